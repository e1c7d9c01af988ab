// SPDX-License-Identifier: Apache-2.0
// Derivatives in forward and reverse mode.
#pragma once

// A derivative has the form of a tree. Its integer and boolean leaves are zeros, and its floating
// settings, such as a `double` field, are NaN. An argument with only such leaves is an error.

#include "tenzr/frontend/flat.h"
#include "tenzr/plax/plax.h"

#pragma GCC visibility push(default)

namespace tenzr {
namespace detail {

std::pair<Arrays, Arrays> JvpFlat(const FlatFn& f, const Arrays& primals, const Arrays& tangents);

// The derivative of a function at a point.
class LinearMap {
 public:
  // Runs `f` once. Returns its results too.
  static std::pair<Arrays, LinearMap> Of(const FlatFn& f, const Arrays& primals);

  Arrays Apply(const Arrays& tangents) const;
  // An empty Array is a zero cotangent.
  Arrays ApplyTransposed(const Arrays& cotangents) const;
  // The same, for a caller that follows structural zeros itself.
  Arrays RunBackward(const Arrays& cotangents) const;

 private:
  struct Rep;
  std::shared_ptr<const Rep> rep_;
};

// The results of `f`, and the gradient of the first.
std::pair<Arrays, Arrays> ValueAndGradFlat(const FlatFn& f, const Arrays& primals);

// Throws if the argument has arrays, but none that is floating or complex.
void CheckDifferentiable(const char* op, TreeRef argument);

// Argument kK of a call: from `chosen` if it is one of kI, else from `all`.
template <size_t kK, size_t... kI, class All, class Chosen>
const auto& ArgumentAt(const All& all, const Chosen& chosen) {
  if constexpr (((kK == kI) || ...)) {
    constexpr size_t kPosition = [] {
      size_t position = 0;
      static_cast<void>(((kK == kI || (++position, false)) || ...));
      return position;
    }();
    return std::get<kPosition>(chosen);
  } else {
    return std::get<kK>(all);
  }
}

// `f` as a function of its arguments kI alone. It refers to `f` and `args`.
template <size_t... kI, class F, class... Args>
auto FunctionOf(F& f, const Args&... args) {
  return [&f, all = std::tie(args...)](const auto&... chosen) {
    return [&]<size_t... kK>(std::index_sequence<kK...>) {
      return Invoke(f, ArgumentAt<kK, kI...>(all, std::tie(chosen...))...);
    }(std::index_sequence_for<Args...>());
  };
}

template <size_t kI, class... Args>
using ArgumentType = std::tuple_element_t<kI, std::tuple<Args...>>;
// One type as it is, and several as a tuple.
template <class... T>
using OneOrTuple = std::conditional_t<sizeof...(T) == 1, std::tuple_element_t<0, std::tuple<T...>>,
                                      std::tuple<T...>>;

template <size_t kI, class... Args>
constexpr bool IsDifferentiable() {
  if constexpr (kI < sizeof...(Args)) return HoldsArrays<ArgumentType<kI, Args...>>();
  return false;
}

// Reports argument kI unless it IsDifferentiable.
template <size_t kI, class... Args>
struct ReportArgument {
  static_assert(kI < sizeof...(Args),
                "The argument to differentiate is beyond those passed. They count from 0: "
                "Grad<1>(f)(w, x) is for x");
  static_assert(kI >= sizeof...(Args) || IsDifferentiable<kI, Args...>(),
                "A differentiated argument must hold an Array: pass Array(2.0f), not 2.0f, and "
                "Array::From(values), not a vector of numbers");
};

template <class T>
inline constexpr bool kIsLoss = std::is_same_v<T, Array>;
template <class Extra>
inline constexpr bool kIsLoss<std::pair<Array, Extra>> = true;

// Whether f(args...) can be differentiated for the arguments kI.
template <class Chosen, class F, class... Args>
inline constexpr bool kDifferentiates = false;
template <size_t... kI, class F, class... Args>
  requires(IsDifferentiable<kI, Args...>() && ...) && Callable<F, Args...>
inline constexpr bool kDifferentiates<std::index_sequence<kI...>, F, Args...> =
    !PlainNumbers<ResultOf<F, Args...>>;

// Reports why not. It stands in for pair{f(args...), a tree like the arguments kI}.
template <class F, class... Args, size_t... kI>
auto ReportDerivative(std::index_sequence<kI...>) {
  if constexpr ((IsDifferentiable<kI, Args...>() && ...)) {
    if constexpr (Callable<F, Args...>) {
      static_assert(kFits<F>,
                    "The function returns a C++ number, which has no derivative. Return the Array "
                    "itself, without Item, and compute with Tenzr's functions");
    } else {
      ReportCall<F, Args...>();
    }
    return StandIn<std::pair<LikelyResult<F, Args...>, OneOrTuple<ArgumentType<kI, Args...>...>>>();
  } else {
    (ReportArgument<kI, Args...>(), ...);
    return StandIn<
        std::pair<LikelyResult<F, Args...>, OneOrTuple<decltype(void(kI), Array())...>>>();
  }
}

template <size_t... kI, class F, class... Args>
auto CallValueAndGrad(F& f, const Args&... args) {
  if constexpr (!kDifferentiates<std::index_sequence<kI...>, F, Args...>) {
    return ReportDerivative<F, Args...>(std::index_sequence<kI...>());
  } else if constexpr (!kIsLoss<ResultOf<F, Args...>>) {
    using Result = ResultOf<F, Args...>;
    static_assert(!ScalarLeaf<Result>,
                  "Grad's function returns a Number, but must return an Array: return Array(y)");
    static_assert(ScalarLeaf<Result>,
                  "Grad needs a function that returns an Array or std::pair{Array, extra}. For "
                  "several results, use Vjp or JacRev");
    return StandIn<std::pair<Result, OneOrTuple<ArgumentType<kI, Args...>...>>>();
  } else {
    ExpectTrees<ArgumentType<kI, Args...>..., ResultOf<F, Args...>>();
    auto restricted = FunctionOf<kI...>(f, args...);
    const std::tuple<ArgumentType<kI, Args...>...> chosen(std::get<kI>(std::tie(args...))...);
    (CheckDifferentiable("Grad", std::get<kI>(std::tie(args...))), ...);
    FlatCall call("Grad", restricted, chosen);
    const auto [values, gradients] = ValueAndGradFlat(call.Function(), call.Inputs());
    if constexpr (sizeof...(kI) == 1) {
      return std::pair{call.Wrap(values), RebuildDerivative(std::get<0>(chosen), gradients)};
    } else {
      return std::pair{call.Wrap(values), RebuildDerivative(chosen, gradients)};
    }
  }
}

template <class F, class X>
auto LinearizeTree(const char* op, F& f, const X& x) {
  if constexpr (kDifferentiates<std::index_sequence<0>, F, X>) {
    ExpectTrees<X, ResultOf<F, X>>();
    CheckDifferentiable(op, x);
    auto call = Flatten(op, f, x);
    auto [results, map] = LinearMap::Of(call.Function(), call.Inputs());
    return std::pair{call.Wrap(results), std::move(map)};
  } else {
    return std::pair{ReportDerivative<F, X>(std::index_sequence<0>()).first, LinearMap()};
  }
}

struct StopGradientFn {
  template <class Tree>
  Tree operator()(const Tree& tree) const {
    return TreeMap(plax::StopGradient, tree);
  }
};

}  // namespace detail

// A function that gives pair{f(args...), gradient}. `f` returns a real scalar, or pair{scalar,
// extra}. The gradient is for argument 0, or the one named, or a tuple for several; it has that
// argument's structure, shapes and types.
template <size_t... kArguments, class F>
auto ValueAndGrad(F f) {
  if constexpr (sizeof...(kArguments) == 0) {
    return ValueAndGrad<0>(std::move(f));
  } else {
    return [owned = detail::Owned<F>{std::move(f)}](const auto&... args) {
      return detail::CallValueAndGrad<kArguments...>(owned.f, args...);
    };
  }
}
template <size_t...>
TENZR_DETAIL_REFUSE(
    "ValueAndGrad takes one function and gives another: write ValueAndGrad(f)(x). Choose an "
    "argument with ValueAndGrad<1>(f). If f is overloaded or a template, wrap it in a lambda",
    ValueAndGrad(...));

// The same, giving only the gradient.
template <size_t... kArguments, class F>
auto Grad(F f) {
  if constexpr (sizeof...(kArguments) == 0) {
    return Grad<0>(std::move(f));
  } else {
    return [owned = detail::Owned<F>{std::move(f)}](const auto&... args) {
      return detail::CallValueAndGrad<kArguments...>(owned.f, args...).second;
    };
  }
}
template <size_t...>
TENZR_DETAIL_REFUSE(
    "Grad takes one function and gives another: write Grad(f)(x). Choose an argument with "
    "Grad<1>(f). If f is overloaded or a template, wrap it in a lambda",
    Grad(...));

// pair{f(x), its change along `tangent`}. The tangent has the structure, shapes and types of x.
template <class F, class X>
auto Jvp(F&& f, const X& x, const std::type_identity_t<X>& tangent) {
  using Fn = std::remove_reference_t<F>;
  if constexpr (detail::kDifferentiates<std::index_sequence<0>, Fn, X>) {
    detail::ExpectTrees<X, detail::ResultOf<Fn, X>>();
    detail::CheckDifferentiable("Jvp", x);
    auto call = detail::Flatten("Jvp", f, x);
    const detail::Arrays primals = call.Inputs();
    detail::CheckAlike("Jvp", "the tangent", x, tangent, detail::Likeness::kTypes);
    const auto [results, changes] =
        detail::JvpFlat(call.Function(), primals, detail::Leaves(tangent));
    return std::pair{call.Wrap(results), detail::RebuildDerivative(call.result(), changes)};
  } else {
    const auto y = detail::ReportDerivative<Fn, X>(std::index_sequence<0>()).first;
    return std::pair{y, y};
  }
}
template <int = 0>
TENZR_DETAIL_REFUSE(
    "Jvp(f, x, tangent) takes one x, and a tangent of its type. Put several in a std::tuple, or "
    "capture them. If f is overloaded or a template, wrap it in a lambda",
    Jvp(...));

// pair{f(x), a function from a tangent of x to one of f(x)}. Calling that does not run f again.
template <class F, class X>
auto Linearize(F&& f, const X& x) {
  auto linearized = detail::LinearizeTree("Linearize", f, x);
  auto apply = [x, y = linearized.first, map = linearized.second](const X& tangent) {
    detail::CheckAlike("Linearize", "the tangent", x, tangent, detail::Likeness::kTypes);
    return detail::RebuildDerivative(y, map.Apply(detail::Leaves(tangent)));
  };
  return std::pair{std::move(linearized.first), std::move(apply)};
}
template <int = 0>
TENZR_DETAIL_REFUSE(
    "Linearize(f, x) takes one x. Put several in a std::tuple, or capture them. If f is overloaded "
    "or a template, wrap it in a lambda",
    Linearize(...));

// pair{f(x), a function from a cotangent of f(x) to one of x}.
template <class F, class X>
auto Vjp(F&& f, const X& x) {
  auto linearized = detail::LinearizeTree("Vjp", f, x);
  using Y = decltype(linearized.first);
  auto pullback = [x, y = linearized.first, map = linearized.second](const Y& cotangent) {
    detail::CheckAlike("Vjp", "the cotangent", y, cotangent, detail::Likeness::kTypes);
    return detail::RebuildDerivative(x, map.ApplyTransposed(detail::Leaves(cotangent)));
  };
  return std::pair{std::move(linearized.first), std::move(pullback)};
}
template <int = 0>
TENZR_DETAIL_REFUSE(
    "Vjp(f, x) takes one x. Put several in a std::tuple, or capture them. If f is overloaded or a "
    "template, wrap it in a lambda",
    Vjp(...));

// StopGradient(tree) is the tree, as a constant for every derivative.
inline constexpr detail::StopGradientFn StopGradient;

}  // namespace tenzr

#pragma GCC visibility pop
