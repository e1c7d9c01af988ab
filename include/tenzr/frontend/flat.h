// SPDX-License-Identifier: Apache-2.0
// From a user's function over trees to a function over lists of arrays.
#pragma once

#include "tenzr/frontend/misfit.h"
#include "tenzr/frontend/tree.h"

#pragma GCC visibility push(default)

namespace tenzr::detail {

using FlatFn = std::function<Arrays(const Arrays&)>;

// Primals and tangents to results and their tangents.
using FlatRule = std::function<std::pair<Arrays, Arrays>(const Arrays&, const Arrays&)>;

// f(arguments), differentiated by `rule`. The rule may be kept and called after this returns.
// It is a shortcut if the derivative of `f` itself is right too, so that export may drop the rule.
Arrays CallWithRule(const std::string& name, const FlatFn& f, FlatRule rule,
                    const Arrays& arguments, bool is_shortcut = false);

// Whether a value here may be unknown, so that a C++ branch on it makes two paths.
bool MayBranch();
// f({}), with its paths joined where it returns.
Arrays JoinPaths(const FlatFn& f);

// Keeps what a function has returned. It may have run before, along another path.
template <class T>
const T& KeepResult(const char* op, std::optional<T>& kept, std::type_identity_t<T> result) {
  if (kept) {
    CheckAlike(op, "every path's result", Rebuild(*kept, {}), Rebuild(result, {}),
               Likeness::kStatics);
  }
  return kept.emplace(std::move(result));
}

// Calls f; a function that returns nothing gives the empty tree.
template <class F, class... Args>
auto Invoke(F& f, const Args&... args) {
  if constexpr (!Callable<F, Args...>) {
    return ReportCall<F, Args...>();
  } else if constexpr (std::is_void_v<std::invoke_result_t<F&, const Args&...>>) {
    std::invoke(f, args...);
    return std::tuple{};
  } else {
    return std::invoke(f, args...);
  }
}

template <class F, class... Args>
using ResultOf = decltype(detail::Invoke(std::declval<F&>(), std::declval<const Args&>()...));

// Whether the conversion changes the type of a static number, and so perhaps its value.
template <class From, class To>
inline constexpr bool kConvertsNumber = Element<From> && Element<To> && !std::is_same_v<From, To>;
template <template <class...> class A, class... From, template <class...> class B, class... To>
  requires(kIsTuple<A<From...>> && kIsTuple<B<To...>> && sizeof...(From) == sizeof...(To))
inline constexpr bool kConvertsNumber<A<From...>, B<To...>> = (kConvertsNumber<From, To> || ...);
template <class From, class To>
inline constexpr bool kConvertsNumber<From, std::optional<To>> = kConvertsNumber<From, To>;
template <class From, class To>
inline constexpr bool kConvertsNumber<std::optional<From>, std::optional<To>> =
    kConvertsNumber<From, To>;

template <class From, class To>
concept Becomes = std::is_convertible_v<From, To> &&
                  !kConvertsNumber<std::remove_cvref_t<From>, std::remove_cvref_t<To>>;
template <class To, class F, class... Args>
concept Gives = Callable<F, Args...> && Becomes<ResultOf<F, Args...>, To>;

// The type of f(args...), or a guess at it if there is no such call. It reports nothing.
template <class F, class... Args>
auto GuessResult() {
  if constexpr (Callable<F, Args...>) {
    return std::type_identity<ResultOf<F, Args...>>();
  } else {
    return std::type_identity<typename FunctionTraits<F>::Result>();
  }
}
template <class F, class... Args>
using LikelyResult = typename decltype(GuessResult<F, Args...>())::type;

template <class F, class Tuple>
auto InvokeWith(F& f, const Tuple& args) {
  return std::apply([&](const auto&... arg) { return Invoke(f, arg...); }, args);
}

template <class T>
concept PairLike = std::tuple_size<T>::value == 2 && !Nothing<std::tuple_element_t<1, T>>;
template <class F, class... Args>
concept ReturnsPair = Callable<F, Args...> && PairLike<ResultOf<F, Args...>>;

// Arguments held by value.
template <class T>
using Held = std::decay_t<const std::remove_reference_t<T>&>;
template <class... Args>
using Pack = std::tuple<Held<Args>...>;

// Whether Flatten takes these. If not, a transformation returns ReportFlatten in place of f(args).
template <class F, class... Args>
concept Flattens =
    (std::is_constructible_v<Held<Args>, const Args&> && ...) && Callable<F, Held<Args>...>;

template <class F, class... Args>
auto ReportFlatten() {
  if constexpr (Callable<F, Held<Args>...>) {
    static_assert(kFits<Args...>,
                  "An argument cannot be copied, and so is not a tree. Pass its arrays, or capture "
                  "it by reference in the function");
    return StandIn<ResultOf<F, Held<Args>...>>();
  } else {
    return ReportCall<F, Held<Args>...>();
  }
}

// While it lives, a layer can ask where in a transformed function's arguments its weights are.
class ArgumentNames {
 public:
  // `given` is the tuple of arguments that the function gets, and `passed` the same from the
  // caller. A trace is reused if it may serve other callers too, whose names for them differ.
  ArgumentNames(TreeRef passed, TreeRef given, bool is_reused);
  ArgumentNames(const ArgumentNames&) = delete;
  ArgumentNames& operator=(const ArgumentNames&) = delete;
  ~ArgumentNames();

  // The path of what holds the array in the outermost argument that has it, as in "blocks.3.query"
  // for that layer's weight. Empty if no argument has it.
  static std::string OwnerOf(const Array& array);

 private:
  struct Table;

  TreeRef passed_, given_;
  bool is_reused_;
  ArgumentNames* outer_;
  std::unique_ptr<Table> table_;  // Made for the first layer that asks.
};

// `f` as a function of its arguments' leaves. It remembers the tree that `f` returned, so that a
// transformation's results can be given the same form.
template <class F, class Arguments>
class FlatCall {
 public:
  using Result = decltype(InvokeWith(std::declval<F&>(), std::declval<Arguments>()));

  FlatCall(const char* op, F& f, Arguments arguments)
      : op_(op), f_(f), arguments_(std::move(arguments)) {}

  Arrays Inputs() const { return CheckedLeaves(op_, arguments_); }
  FlatFn Function(bool is_reused = false) {
    return [this, is_reused](const Arrays& leaves) {
      const Arguments given = Rebuild(arguments_, leaves);
      const ArgumentNames names(arguments_, given, is_reused);
      return CheckedLeaves(op_, KeepResult(op_, result_, InvokeWith(f_, given)));
    };
  }

  // These need Function() to have been called.
  const Result& result() const { return *result_; }
  Result Wrap(std::span<const Array> leaves) const { return Rebuild(*result_, leaves); }

 private:
  const char* op_;
  F& f_;
  Arguments arguments_;
  std::optional<Result> result_;
};

template <class F, class... Args>
FlatCall<F, Pack<Args...>> Flatten(const char* op, F& f, const Args&... args) {
  return {op, f, Pack<Args...>(args...)};
}

// Lets a transformed function with a const call operator own a callable without one.
template <class F>
struct Owned {
  mutable F f;
};

}  // namespace tenzr::detail

#pragma GCC visibility pop
