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

// Holds the static_asserts on a differentiated argument; false if one failed.
template <size_t kI, class... Args>
constexpr bool CanDifferentiate() {
  static_assert(kI < sizeof...(Args), "The argument to differentiate is beyond those passed");
  if constexpr (kI < sizeof...(Args)) {
    constexpr bool kHolds = HoldsArrays<std::tuple_element_t<kI, std::tuple<Args...>>>();
    static_assert(kHolds,
                  "A differentiated argument must hold an Array: pass Array(2.0f), not 2.0f");
    return kHolds;
  }
  return false;
}

template <class T>
inline constexpr bool kIsLoss = std::is_same_v<T, Array>;
template <class Extra>
inline constexpr bool kIsLoss<std::pair<Array, Extra>> = true;

template <size_t... kI, class F, class... Args>
auto CallValueAndGrad(F& f, const Args&... args) {
  if constexpr ((CanDifferentiate<kI, Args...>() && ...)) {
    auto restricted = FunctionOf<kI...>(f, args...);
    const std::tuple<std::tuple_element_t<kI, std::tuple<Args...>>...> chosen(
        std::get<kI>(std::tie(args...))...);
    (CheckDifferentiable("Grad", std::get<kI>(std::tie(args...))), ...);
    FlatCall call("Grad", restricted, chosen);
    static_assert(kIsLoss<typename decltype(call)::Result>,
                  "Grad needs a function that returns an Array or std::pair{Array, extra}");
    const auto [values, gradients] = ValueAndGradFlat(call.Function(), call.Inputs());
    if constexpr (sizeof...(kI) == 1) {
      return std::pair{call.Wrap(values), RebuildDerivative(std::get<0>(chosen), gradients)};
    } else {
      return std::pair{call.Wrap(values), RebuildDerivative(chosen, gradients)};
    }
  } else {
    return std::pair{Array(), Array()};
  }
}

template <class F, class X>
auto LinearizeTree(const char* op, F& f, const X& x) {
  CanDifferentiate<0, X>();
  CheckDifferentiable(op, x);
  auto call = Flatten(op, f, x);
  auto [results, map] = LinearMap::Of(call.Function(), call.Inputs());
  return std::pair{call.Wrap(results), std::move(map)};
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

// The same, giving only the gradient.
template <size_t... kArguments, class F>
auto Grad(F f) {
  return [both = ValueAndGrad<kArguments...>(std::move(f))](const auto&... args) {
    return both(args...).second;
  };
}

// pair{f(x), its change along `tangent`}. The tangent has the structure, shapes and types of x.
template <class F, class X>
auto Jvp(F&& f, const X& x, const std::type_identity_t<X>& tangent) {
  detail::CanDifferentiate<0, X>();
  detail::CheckDifferentiable("Jvp", x);
  auto call = detail::Flatten("Jvp", f, x);
  const detail::Arrays primals = call.Inputs();
  detail::CheckAlike("Jvp", "the tangent", x, tangent, detail::Likeness::kTypes);
  const auto [results, changes] =
      detail::JvpFlat(call.Function(), primals, detail::Leaves(tangent));
  return std::pair{call.Wrap(results), detail::RebuildDerivative(call.result(), changes)};
}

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

// StopGradient(tree) is the tree, as a constant for every derivative.
inline constexpr detail::StopGradientFn StopGradient;

}  // namespace tenzr

#pragma GCC visibility pop
