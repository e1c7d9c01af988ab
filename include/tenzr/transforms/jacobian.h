// SPDX-License-Identifier: Apache-2.0
// Whole Jacobians and Hessians.
#pragma once

#include "tenzr/transforms/autodiff.h"

#pragma GCC visibility push(default)

namespace tenzr {
namespace detail {

// The block for each pair of a result and an input, results outermost.
Arrays ForwardJacobian(const FlatFn& f, const Arrays& primals);
Arrays ReverseJacobian(const FlatFn& f, const Arrays& primals);

template <size_t kI, class F>
auto Jacobian(const char* op, Arrays (*jacobian)(const FlatFn&, const Arrays&), F f) {
  return [op, jacobian, owned = Owned<F>{std::move(f)}]<class... Args>(const Args&... args) {
    if constexpr (CanDifferentiate<kI, Args...>()) {
      auto restricted = FunctionOf<kI>(owned.f, args...);
      const auto& x = std::get<kI>(std::tie(args...));
      auto call = Flatten(op, restricted, x);
      const Arrays blocks = jacobian(call.Function(), call.Inputs());
      if constexpr (std::is_same_v<std::remove_cvref_t<decltype(x)>, Array>) {
        return call.Wrap(blocks);
      } else {
        static_assert(
            std::is_same_v<typename decltype(call)::Result, Array>,
            "A Jacobian needs the argument or the result to be one Array: Ravel one of them");
        return Rebuild(x, blocks);
      }
    } else {
      return Array();
    }
  };
}

}  // namespace detail

// The Jacobian for one argument. That argument or the result is one Array, and the Jacobian is the
// other's tree; each leaf has the result's axes, then the argument's. Forward mode suits more
// results than inputs, and reverse mode the opposite.
template <size_t kArgument = 0, class F>
auto JacFwd(F f) {
  return detail::Jacobian<kArgument>("JacFwd", detail::ForwardJacobian, std::move(f));
}

template <size_t kArgument = 0, class F>
auto JacRev(F f) {
  return detail::Jacobian<kArgument>("JacRev", detail::ReverseJacobian, std::move(f));
}

// The second derivatives for an argument that is one Array.
template <size_t kArgument = 0, class F>
auto Hessian(F f) {
  return JacFwd<kArgument>(JacRev<kArgument>(std::move(f)));
}

}  // namespace tenzr

#pragma GCC visibility pop
