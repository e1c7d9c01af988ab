// SPDX-License-Identifier: Apache-2.0
// Why a user's function cannot be called, as one error from the compiler.
#pragma once

// A transformation asks Callable before it does anything else. If the answer is no, it reports that
// and returns a stand-in of the likely type. So the error has a short backtrace, and neither the
// transformation's own code nor its caller adds more.

#include <cstdlib>
#include <functional>
#include <tuple>

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

namespace tenzr::detail {

// An Array's parentheses index it, and do not make it a function.
template <class F, class... Args>
concept Indexes = std::is_same_v<std::remove_cv_t<F>, Array> && sizeof...(Args) > 0;
// std::is_invocable would put its own layers into the backtrace of every error inside `f`.
template <class F, class... Args>
concept Callable = (std::is_member_pointer_v<F> && std::is_invocable_v<F&, const Args&...>) ||
                   (!Indexes<F, Args...> && requires(F& f, const Args&... args) { f(args...); });

// A C++ number, or a container of them.
template <class T>
concept PlainNumbers = Element<T> || Element<typename T::value_type>;

// For a static_assert that fails only where it is instantiated.
template <class... T>
inline constexpr bool kFits = false;

// A value for code that follows a failed static_assert.
template <class T>
T StandIn() {
  std::abort();
}

enum class Misfit : uint8_t {
  kNone,
  kNotAFunction,
  kTooFew,
  kTooMany,
  kReference,
  kTakesNumber,
  kTakesArray,
  kOther,
};

template <class Parameter, class Arg>
constexpr Misfit MisfitOfParameter() {
  using Plain = std::remove_cvref_t<Parameter>;
  if (std::is_convertible_v<const Arg&, Parameter>) return Misfit::kNone;
  if (std::is_convertible_v<const Arg&, Plain>) return Misfit::kReference;
  if (Element<Plain> && std::is_same_v<Arg, Array>) return Misfit::kTakesNumber;
  if (std::is_same_v<Plain, Array> && PlainNumbers<Arg>) return Misfit::kTakesArray;
  return Misfit::kOther;
}

// What can be told of a function that is not Callable. A generic lambda has no signature to read.
template <class F>
struct FunctionTraits {
  using Result = Array;

  template <class... Args>
  static constexpr Misfit MisfitOf() {
    const bool is_value = std::is_same_v<std::remove_cv_t<F>, Array> || std::is_arithmetic_v<F>;
    return is_value ? Misfit::kNotAFunction : Misfit::kOther;
  }
};

template <class F>
  requires requires(F& f) { std::function(f); }
struct FunctionTraits<F> : FunctionTraits<decltype(std::function(std::declval<F&>()))> {};

template <class R, class... Parameters>
struct FunctionTraits<std::function<R(Parameters...)>> {
  using Result = std::conditional_t<std::is_void_v<R>, std::tuple<>, std::decay_t<R>>;

  template <class... Args>
  static constexpr Misfit MisfitOf() {
    if constexpr (sizeof...(Args) != sizeof...(Parameters)) {
      return sizeof...(Args) < sizeof...(Parameters) ? Misfit::kTooFew : Misfit::kTooMany;
    } else {
      for (const Misfit misfit : {MisfitOfParameter<Parameters, Args>()..., Misfit::kOther}) {
        if (misfit != Misfit::kNone) return misfit;
      }
      return Misfit::kOther;
    }
  }
};

// Reports a mistake in one parameter, if that is why `f` is not Callable. If it is not, `value` is
// false, and the caller says what form of function it needs.
template <class F, class... Args>
struct ReportParameter {
  static constexpr Misfit kMisfit = FunctionTraits<F>::template MisfitOf<Args...>();
  static constexpr bool value = kMisfit == Misfit::kReference || kMisfit == Misfit::kTakesNumber ||
                                kMisfit == Misfit::kTakesArray;

  static_assert(kMisfit != Misfit::kReference,
                "The function takes a reference that is not const, but cannot change its "
                "arguments. Take const T& or T, and return the new value");
  static_assert(kMisfit != Misfit::kTakesNumber,
                "The function takes a C++ number where it is given an Array. Make that parameter "
                "a const Array&");
  static_assert(kMisfit != Misfit::kTakesArray,
                "The function takes an Array where it is given C++ numbers. Pass Array(2.0f) for "
                "a number, or Array::From(values) for a vector");
};

// Reports any reason why `f` is not Callable.
template <class F, class... Args>
auto ReportCall() {
  constexpr Misfit kMisfit = ReportParameter<F, Args...>::kMisfit;
  static_assert(kMisfit != Misfit::kNotAFunction,
                "A value stands where a function is needed. Pass the function itself: "
                "Grad(Loss)(w), not Grad(Loss(w))");
  static_assert(kMisfit != Misfit::kTooFew,
                "The function is given fewer arguments than it takes. Pass them all; wrap one "
                "with default arguments, such as Sum, in a lambda");
  static_assert(kMisfit != Misfit::kTooMany,
                "The function is given more arguments than it takes. Pass one for each parameter");
  static_assert(kMisfit != Misfit::kOther,
                "The function cannot be called with these arguments. Check their number, order "
                "and types; it takes each by value or const reference");
  return StandIn<typename FunctionTraits<F>::Result>();
}

}  // namespace tenzr::detail

#pragma GCC visibility pop
