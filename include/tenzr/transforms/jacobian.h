// SPDX-License-Identifier: Apache-2.0
// Whole Jacobians and Hessians.
#pragma once

#include "tenzr/transforms/autodiff.h"

#pragma GCC visibility push(default)

namespace tenzr {
namespace detail {

// The results, and the block for each pair of a result and an input, results outermost.
std::pair<Arrays, Arrays> ForwardJacobian(const FlatFn& f, const Arrays& primals);
std::pair<Arrays, Arrays> ReverseJacobian(const FlatFn& f, const Arrays& primals);
// Takes the blocks of the next `count` inputs out of those for `total`.
Arrays TakeBlocks(Arrays& blocks, size_t& total, size_t count);

template <class Y, class X>
auto JacobianTree(const Y& y, const X& x, const Arrays& blocks) {
  if constexpr (std::is_same_v<X, Array>) {
    return RebuildDerivative(y, blocks);
  } else {
    return RebuildDerivative(x, blocks);
  }
}

template <size_t... kI, class F>
auto ValueAndJacobian(const char* op, decltype(ForwardJacobian)* jacobian, F f) {
  return [op, jacobian, owned = Owned<F>{std::move(f)}]<class... Args>(const Args&... args) {
    if constexpr (!kDifferentiates<std::index_sequence<kI...>, F, Args...>) {
      return ReportDerivative<F, Args...>(std::index_sequence<kI...>());
    } else if constexpr (!std::is_same_v<ResultOf<F, Args...>, Array> &&
                         !(std::is_same_v<ArgumentType<kI, Args...>, Array> && ...)) {
      static_assert(
          kFits<ResultOf<F, Args...>>,
          "A Jacobian needs the argument or the result to be one Array: Ravel one of them");
      return StandIn<std::pair<ResultOf<F, Args...>, OneOrTuple<ArgumentType<kI, Args...>...>>>();
    } else {
      ExpectTrees<ArgumentType<kI, Args...>..., ResultOf<F, Args...>>();
      auto restricted = FunctionOf<kI...>(owned.f, args...);
      const auto all = std::tie(args...);
      (CheckDifferentiable(op, std::get<kI>(all)), ...);
      auto call = Flatten(op, restricted, std::get<kI>(all)...);
      auto both = jacobian(call.Function(), call.Inputs());
      const auto y = call.Wrap(both.first);
      size_t left = call.Inputs().size();
      const auto next = [&](const auto& x) {
        return JacobianTree(y, x, TakeBlocks(both.second, left, Leaves(x).size()));
      };
      if constexpr (sizeof...(kI) == 1) {
        return std::pair{y, next(std::get<kI>(all)...)};
      } else {
        return std::pair{
            y, std::tuple<decltype(next(std::get<kI>(all)))...>{next(std::get<kI>(all))...}};
      }
    }
  };
}

template <class F>
auto SecondOf(F both) {
  return [both = std::move(both)](const auto&... args) { return both(args...).second; };
}

}  // namespace detail

// The Jacobian for argument 0, or the one named, or a tuple for several. An argument or the result
// is one Array, and its Jacobian is the other's tree; each leaf has the result's axes, then the
// argument's. Forward mode suits more results than inputs, and reverse mode the opposite.
template <size_t kArgument = 0, size_t... kMore, class F>
auto JacFwd(F f) {
  return detail::SecondOf(detail::ValueAndJacobian<kArgument, kMore...>(
      "JacFwd", detail::ForwardJacobian, std::move(f)));
}
template <size_t...>
TENZR_DETAIL_REFUSE(
    "JacFwd takes one function and gives another: write JacFwd(f)(x). If f is overloaded or a "
    "template, wrap it in a lambda",
    JacFwd(...));

template <size_t kArgument = 0, size_t... kMore, class F>
auto JacRev(F f) {
  return detail::SecondOf(detail::ValueAndJacobian<kArgument, kMore...>(
      "JacRev", detail::ReverseJacobian, std::move(f)));
}
template <size_t...>
TENZR_DETAIL_REFUSE(
    "JacRev takes one function and gives another: write JacRev(f)(x). If f is overloaded or a "
    "template, wrap it in a lambda",
    JacRev(...));

// The same, giving pair{f(args...), Jacobian} from one run of `f`.
template <size_t kArgument = 0, size_t... kMore, class F>
auto ValueAndJacFwd(F f) {
  return detail::ValueAndJacobian<kArgument, kMore...>("ValueAndJacFwd", detail::ForwardJacobian,
                                                       std::move(f));
}
template <size_t...>
TENZR_DETAIL_REFUSE(
    "ValueAndJacFwd takes one function and gives another: write ValueAndJacFwd(f)(x)",
    ValueAndJacFwd(...));

template <size_t kArgument = 0, size_t... kMore, class F>
auto ValueAndJacRev(F f) {
  return detail::ValueAndJacobian<kArgument, kMore...>("ValueAndJacRev", detail::ReverseJacobian,
                                                       std::move(f));
}
template <size_t...>
TENZR_DETAIL_REFUSE(
    "ValueAndJacRev takes one function and gives another: write ValueAndJacRev(f)(x)",
    ValueAndJacRev(...));

// The second derivatives for an argument that is one Array.
template <size_t kArgument = 0, class F>
auto Hessian(F f) {
  return JacFwd<kArgument>(JacRev<kArgument>(std::move(f)));
}
template <size_t...>
TENZR_DETAIL_REFUSE(
    "Hessian takes one function and gives another: write Hessian(f)(x). If f is overloaded or a "
    "template, wrap it in a lambda",
    Hessian(...));

}  // namespace tenzr

#pragma GCC visibility pop
