// SPDX-License-Identifier: Apache-2.0
// Loops, branches and checkpoints over trees. A body is traced once, and may capture any array.
#pragma once

#include "tenzr/plax/control.h"

#pragma GCC visibility push(default)

namespace tenzr {

struct ScanOptions {
  std::optional<Int> length = std::nullopt;  // Needed only when `xs` holds no array.
  bool reverse = false;                      // The stacked results keep the order of `xs`.
};

struct LoopOptions {
  // How many of the loop's states reverse mode keeps; it computes the others again. 0 chooses from
  // 16 to 256, by the size of the state.
  Int checkpoints = 0;
};

namespace detail {

// The common size of the first axes.
int64_t ScanLength(TreeRef xs, std::optional<int64_t> length);
// A rank-0 value as bool[].
Array AsPredicate(const char* op, const Operand& value);
// A rank-0 integer as i32[], clamped to [0, count).
Array AsBranchIndex(const Operand& index, size_t count);
// The number of steps, if both bounds are C++ integers.
std::optional<int64_t> KnownLength(const Operand& begin, const Operand& end);
Array Incremented(const Array& counter);

// For's bounds as i32[].
struct Counting {
  Counting(const Operand& begin, const Operand& end);
  Array Continues(const Array& counter) const;

  Array start, stop;
  bool may_wrap;
};

// Reports a loop's state that holds no Array.
template <class State>
struct ReportState {
  static_assert(kFits<State>,
                "A loop's state must hold an Array: start from Array(0.0f), not 0.0f");
};

template <class State>
constexpr bool IsState() {
  return HoldsArrays<State>() || std::is_same_v<State, std::tuple<>>;
}

// The leaves of `after`. `form` is the loop's own copy of its first state.
template <class State>
Arrays NextState(const char* op, State& form, const std::type_identity_t<State>& after) {
  if constexpr (!IsState<State>()) ReportState<State>();
  CheckAlike(op, "the state that the body returns", form, after, Likeness::kStatics);
  FillBlanks(form, after);
  return CheckedLeaves(op, after);
}

template <class Test, class Body, class State>
State WhileLoop(const char* op, Test& test, Body& body, State init, const LoopOptions& options) {
  const auto flat_test = [&](const Arrays& leaves) {
    return Arrays{AsPredicate(op, Invoke(test, Rebuild(init, leaves)))};
  };
  const auto flat_body = [&](const Arrays& leaves) {
    return NextState(op, init, Invoke(body, Rebuild(init, leaves)));
  };
  Fill(init, plax::While(flat_test, flat_body, CheckedLeaves(op, init), options.checkpoints));
  return init;
}

template <class F, class Carry, class Xs>
auto ScanLoop(F& f, Carry init, const Xs& xs, const ScanOptions& options) {
  using Y = std::remove_cvref_t<decltype(std::get<1>(Invoke(f, init, xs)))>;
  const Arrays carry = CheckedLeaves("Scan", init);
  std::optional<Y> y;
  const auto body = [&](const Arrays& leaves) {
    const auto step =
        Invoke(f, Rebuild(init, leaves), Rebuild(xs, std::span(leaves).subspan(carry.size())));
    Arrays results = NextState("Scan", init, std::get<0>(step));
    for (const Array& leaf : CheckedLeaves("Scan", KeepResult("Scan", y, std::get<1>(step)))) {
      results.push_back(leaf);
    }
    return results;
  };
  const int64_t length = ScanLength(xs, options.length);
  const Arrays results = plax::Scan(body, carry, Leaves(xs), length, options.reverse);
  return std::pair{Rebuild(init, results), Rebuild(*y, std::span(results).subspan(carry.size()))};
}

// An expression of Eigen's as a matrix.
template <class T>
auto Evaluated(T value) {
  if constexpr (requires { typename T::PlainObject; }) {
    return typename T::PlainObject(value);
  } else {
    return value;
  }
}

// Reports a branch that does not give a Result.
template <class Result, class F, class... Operands>
auto ReportBranch() {
  if constexpr (!Callable<F, Operands...>) {
    static_assert(ReportParameter<F, Operands...>::value,
                  "Each branch of a Cond or Switch is a function of all the operands: "
                  "Cond(test, f, g, x) gives f(x) or g(x). Wrap one with default arguments, such "
                  "as Sum, in a lambda. To choose between values, use Where");
  } else {
    static_assert(Gives<Result, F, Operands...>,
                  "Every branch of a Cond or Switch must return the same C++ type: return "
                  "Array(0.0f), not 0.0f");
  }
}

// The same, put off until a generic lambda's body is needed anyway, as for ExpectTrees.
template <class Result, class F, class... Operands>
void ExpectBranch() {
  ReportBranch<Result, F, Operands...>();
}

template <class Tuple, class F, size_t... kI>
void ForEachOf(Tuple& tuple, const F& f, std::index_sequence<kI...>) {
  (f(std::get<kI>(tuple)), ...);
}

// `for_each(add)` calls `add` on each branch in order.
template <class Result, class ForEach, class... Operands>
Result Branch(const char* op, const Array& index, const ForEach& for_each,
              const Operands&... operands) {
  const Pack<Operands...> pack(operands...);
  std::optional<Result> first;
  std::vector<plax::Function> branches;
  for_each([&]<class F>(F& branch) {
    branches.push_back([&](const Arrays& leaves) {
      if constexpr (Gives<Result, F, Held<Operands>...>) {
        const Result result = InvokeWith(branch, Rebuild(pack, leaves));
        if (!first) first.emplace(result);
        CheckAlike(op, "every branch's result", *first, result, Likeness::kStatics);
        FillBlanks(*first, result);
        return CheckedLeaves(op, result);
      } else {
        ReportBranch<Result, F, Held<Operands>...>();
        return leaves;
      }
    });
  });
  const Arrays results = plax::Case(index, branches, CheckedLeaves(op, pack));
  return Rebuild(*first, results);
}

}  // namespace detail

// pair{last carry, stacked ys}, where f(carry, x) returns pair{carry, y} for each slice x along the
// first axis of `xs`. std::tuple{} stands for no xs or no y. The carry keeps its shapes and types.
template <class F, class Carry, class Xs>
auto Scan(F&& f, const Carry& init, const Xs& xs, const ScanOptions& options = {}) {
  using Fn = std::remove_reference_t<F>;
  if constexpr (detail::Number<Carry>) {
    detail::ReportState<Carry>();
    return std::pair{Array(), Array()};
  } else if constexpr (!detail::Callable<Fn, Carry, Xs>) {
    static_assert(detail::ReportParameter<Fn, Carry, Xs>::value,
                  "Scan calls f(carry, x) with the types of init and xs, in that order. Keep "
                  "several values in a std::pair or a struct; std::tuple{} stands for no x");
    return std::pair{init, xs};
  } else if constexpr (!detail::ReturnsPair<Fn, Carry, Xs>) {
    static_assert(detail::kFits<detail::ResultOf<Fn, Carry, Xs>>,
                  "Scan's function must return std::pair{carry, y}; std::tuple{} stands for no y");
    return std::pair{init, xs};
  } else if constexpr (!detail::Becomes<
                           decltype(std::get<0>(
                               std::declval<const detail::ResultOf<Fn, Carry, Xs>&>())),
                           const Carry&>) {
    static_assert(detail::kFits<Carry, detail::ResultOf<Fn, Carry, Xs>>,
                  "Scan's function must return the carry first, with the same C++ type as init");
    return std::pair{init, xs};
  } else {
    detail::ExpectTrees<Carry, Xs>();
    return detail::ScanLoop(f, init, xs, options);
  }
}
template <int = 0>
TENZR_DETAIL_REFUSE(
    "Scan(f, init, xs) takes one init and one xs. Keep several values in a std::pair or a struct. "
    "With no xs, pass std::tuple{} and {.length = n}",
    Scan(...));

// state = body(state) while test(state). Its reverse-mode derivative takes memory that does not
// grow with the steps.
template <class Test, class Body, class State>
State While(Test&& test, Body&& body, const State& init, const LoopOptions& options = {}) {
  using TestFn = std::remove_reference_t<Test>;
  using BodyFn = std::remove_reference_t<Body>;
  detail::ExpectTrees<State>();
  if constexpr (!detail::IsState<State>()) {
    detail::ReportState<State>();
  } else if constexpr (!detail::Gives<const Operand&, TestFn, State>) {
    static_assert(detail::ReportParameter<TestFn, State>::value,
                  "While(test, body, init) calls test(state), which must return one boolean Array. "
                  "Keep several values in one state, such as a std::pair");
  } else if constexpr (!detail::Gives<const State&, BodyFn, State>) {
    static_assert(detail::ReportParameter<BodyFn, State>::value,
                  "While(test, body, init) calls body(state), which must return the next state, of "
                  "the same C++ type as init");
  } else {
    return detail::WhileLoop("While", test, body, init, options);
  }
  return init;
}

// state = body(i, state) for each int32 Array i in [begin, end). It is a Scan when both bounds are
// C++ integers, and a While when one is an Array or checkpoints are asked for. A range that int32
// cannot hold is an error.
template <class Body, class State>
State For(const Operand& begin, const Operand& end, Body&& body, const State& init,
          const LoopOptions& options = {}) {
  using BodyFn = std::remove_reference_t<Body>;
  detail::ExpectTrees<State>();
  if constexpr (!detail::IsState<State>()) {
    detail::ReportState<State>();
  } else if constexpr (!detail::Gives<const State&, BodyFn, Array, State>) {
    static_assert(detail::ReportParameter<BodyFn, Array, State>::value,
                  "For(begin, end, body, init) calls body(i, state) with an Array i, which must "
                  "return the next state, of the same C++ type as init");
  } else {
    using Counted = std::pair<Array, State>;
    const detail::Counting counting(begin, end);
    const Counted start{counting.start, init};
    const auto step = [&](const Counted& now) {
      State form = init;
      const detail::Arrays next =
          detail::NextState("For", form, detail::Invoke(body, now.first, now.second));
      return Counted{detail::Incremented(now.first), detail::Rebuild(form, next)};
    };
    const std::optional<int64_t> length = detail::KnownLength(begin, end);
    if (length && options.checkpoints == 0) {
      const auto scan_step = [&](const Counted& now, std::tuple<> none) {
        return std::pair{step(now), none};
      };
      return Scan(scan_step, start, std::tuple{}, {.length = length}).first.second;
    }
    const auto test = [&](const Counted& now) { return counting.Continues(now.first); };
    return detail::WhileLoop("For", test, step, start, options).second;
  }
  return init;
}
template <int = 0>
TENZR_DETAIL_REFUSE(
    "For(begin, end, body, init) takes both bounds and one init. Keep several values in a "
    "std::pair or a struct",
    For(...));

// on_true(operands...) or on_false(operands...), by a rank-0 predicate. Both are traced, and must
// return the same structure, shapes and types; only one runs.
template <class OnTrue, class OnFalse, class... Operands>
auto Cond(const Operand& predicate, OnTrue&& on_true, OnFalse&& on_false,
          const Operands&... operands) {
  using First = std::remove_reference_t<OnTrue>;
  using Result = detail::LikelyResult<First, Operands...>;
  detail::ExpectTrees<detail::Held<Operands>..., Result>();
  if constexpr (detail::Callable<First, Operands...>) {
    detail::ExpectBranch<Result, std::remove_reference_t<OnFalse>, detail::Held<Operands>...>();
    const auto for_each = [&](const auto& add) {
      add(on_false);
      add(on_true);
    };
    return detail::Branch<Result>("Cond",
                                  detail::AsBranchIndex(detail::AsPredicate("Cond", predicate), 2),
                                  for_each, operands...);
  } else {
    detail::ReportBranch<Result, First, Operands...>();
    return detail::StandIn<Result>();
  }
}

// The same for a tuple or vector of branches. An index out of range takes the nearest.
template <class Branches, class... Operands>
auto Switch(const Operand& index, Branches branches, const Operands&... operands) {
  if constexpr (detail::kIsTuple<Branches>) {
    using Result = detail::LikelyResult<std::remove_reference_t<std::tuple_element_t<0, Branches>>,
                                        Operands...>;
    const auto for_each = [&](const auto& add) {
      detail::ForEachOf(branches, add, std::make_index_sequence<std::tuple_size_v<Branches>>());
    };
    return detail::Branch<Result>(
        "Switch", detail::AsBranchIndex(index, std::tuple_size_v<Branches>), for_each, operands...);
  } else if constexpr (!requires { branches.size(); }) {
    static_assert(detail::kFits<Branches>,
                  "Switch takes its branches as one argument: Switch(i, std::make_tuple(f, g), x)");
    return Array();
  } else {
    using Result =
        detail::LikelyResult<std::remove_reference_t<decltype(branches[0])>, Operands...>;
    const auto for_each = [&](const auto& add) {
      for (auto& branch : branches) add(branch);
    };
    return detail::Branch<Result>("Switch", detail::AsBranchIndex(index, branches.size()), for_each,
                                  operands...);
  }
}

// `f`, with the paths of its C++ branches on traced values joined where it returns. So they add to
// those of its other calls, and do not multiply. It may take anything, and returns a tree.
template <class F>
auto Joined(F f) {
  return [owned = detail::Owned<F>{std::move(f)}](const auto&... args) {
    const auto run = [&] { return detail::Evaluated(detail::Invoke(owned.f, args...)); };
    if (!detail::MayBranch()) return run();
    auto call = detail::Flatten("Joined", run);
    return call.Wrap(detail::JoinPaths(call.Function()));
  };
}

// `f`, but reverse mode keeps only its inputs, and computes the rest again in the backward pass.
template <class F>
auto Checkpoint(F f) {
  return [owned = detail::Owned<F>{std::move(f)}]<class... Args>(const Args&... args) {
    if constexpr (detail::Flattens<F, Args...>) {
      detail::ExpectTrees<detail::Held<Args>..., detail::ResultOf<F, detail::Held<Args>...>>();
      auto call = detail::Flatten("Checkpoint", owned.f, args...);
      return call.Wrap(plax::Checkpoint(call.Function(), call.Inputs()));
    } else {
      return detail::ReportFlatten<F, Args...>();
    }
  };
}
template <int = 0>
TENZR_DETAIL_REFUSE(
    "Checkpoint takes one function and gives another: write Checkpoint(f)(x). If f is overloaded "
    "or a template, wrap it in a lambda",
    Checkpoint(...));

}  // namespace tenzr

#pragma GCC visibility pop
