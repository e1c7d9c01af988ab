// SPDX-License-Identifier: Apache-2.0
// The loops that save and restore a loop's states.

#include "transforms/autodiff/checkpoints.h"

#include "tenzr/transforms/control_flow.h"

namespace tenzr {
namespace {

// By default, saved states take about this much memory, and so do the residuals of a leaf.
constexpr int64_t kTapeBytes = 4 << 20;
constexpr int64_t kMinSlots = 16, kMaxSlots = 256, kMaxLeafSteps = 128;
// The states of the loops here hold whole tapes, so a higher derivative saves only a few of them.
constexpr LoopOptions kFewCheckpoints = {.checkpoints = 8};

Array Count64(int64_t value) { return Array(value); }

int64_t TotalBytes(const Types& types) {
  int64_t bytes = 1;
  for (const ArrayType& type : types) bytes += type.NumBytes();
  return bytes;
}

Arrays EmptyStacks(const Types& types, int64_t size) {
  Arrays stacks;
  for (const auto& [shape, dtype] : types) {
    stacks.push_back(
        BindOne(OpCode::kUninitialized, {}, IotaAttrs{{Inserted(shape.Dims(), 0, size), dtype}}));
  }
  return stacks;
}

Arrays StartsOfRow(const Array& stack, const Array& row) {
  return Join(Arrays{row}, Arrays(stack.shape().Rank() - 1, Count64(0)));
}

Array RowOf(const Array& stack, const Array& row) {
  const Ints dims = Part(stack.shape().Dims(), 1);
  return plax::Reshape(plax::DynamicSlice(stack, StartsOfRow(stack, row), Inserted(dims, 0, 1)),
                       dims);
}

Arrays RowsOf(Arrays stacks, const Array& row) {
  for (Array& stack : stacks) stack = RowOf(stack, row);
  return stacks;
}

Arrays WithRows(Arrays stacks, const Array& row, const Arrays& values) {
  for (size_t i = 0; i < stacks.size(); ++i) {
    stacks[i] =
        plax::DynamicUpdateSlice(stacks[i], ExpandDims(values[i], 0), StartsOfRow(stacks[i], row));
  }
  return stacks;
}

Array ForAnyExample(const Array& holds) { return Bind({OpCode::kBatchTest}, {holds})[0]; }

// `holds` is true for some example. Without Vmap, no branch is left in the compiled loop.
Arrays OnlyWhere(const Array& holds, const FlatFn& step, const FlatFn& skip, const Arrays& x) {
  return Cond(Bind({OpCode::kBatchTest}, {holds})[1], step, skip, x);
}

Arrays Unchanged(const Arrays& x) { return x; }

// With s slots, and no step run more than r times, C(s + r, r) leaves can be reversed. Of those,
// C(s + r - 1, r) may lie beyond the next saved state.
Array LeavesToSkip(const Array& leaves, const Array& slots) {
  using Reach = std::array<Array, 4>;  // r, and the reach with r - 2, r - 1 and r.
  const auto is_short = [&](const Reach& now) { return now[3] < leaves; };
  const auto repeat_more = [&](const Reach& now) {
    const Array r = now[0] + 1;
    return Reach{r, now[2], now[3], plax::Div(now[3] * (slots + r), r)};
  };
  const Reach reach =
      While(is_short, repeat_more, Reach{Count64(0), Count64(0), Count64(0), Count64(1)});
  return Maximum(Maximum(reach[1], leaves - (reach[3] - reach[2])), 1);
}

// The saved states, and the step before which each was saved.
struct SavedStates {
  Arrays slots;
  Array starts, top;
  TENZR_FIELDS(slots, starts, top);
};

class Reversal {
 public:
  Reversal(const Checkpointing& sizes, const Tape& tape, const Checkpointing::Steps& steps)
      : sizes_(sizes), tape_(tape), steps_(steps) {}

  Arrays Run(const Arrays& carry) const {
    struct State {
      SavedStates stack;
      Array end;  // The steps from here on have been reversed.
      Arrays residuals, carry;
      TENZR_FIELDS(stack, end, residuals, carry);
    };
    const auto has_steps = [](const State& now) { return now.end > 0; };
    const auto reverse_leaf = [&](const State& now) {
      SavedStates stack = UpToLastLeaf(now.stack, now.end);
      const Array start = RowOf(stack.starts, stack.top);
      const Arrays residuals = Recorded(TopOf(stack), start, now.end, now.residuals);
      stack.top -= 1;
      return State{stack, start, residuals, Retreated(now.carry, start, now.end, residuals)};
    };
    const SavedStates stack = {tape_.slots,
                               Array::Arange(sizes_.slots + 1, DType::kInt64) * tape_.stride,
                               tape_.count - 1};
    const State first = {stack, tape_.steps, EmptyStacks(steps_.residuals, sizes_.leaf_steps),
                         carry};
    return While(has_steps, reverse_leaf, first, kFewCheckpoints).carry;
  }

 private:
  // state = body(i, state) for each i from `start` up to `end`.
  template <class State, class Body>
  static State Through(const Array& start, const Array& end, const Body& body, const State& state) {
    using Counted = std::pair<Array, State>;
    return While([&](const Counted& now) { return now.first < end; },
                 [&](const Counted& now) {
                   return Counted{now.first + 1, body(now.first, now.second)};
                 },
                 Counted{start, state}, kFewCheckpoints)
        .second;
  }

  Arrays TopOf(const SavedStates& stack) const {
    return RowsOf(stack.slots, RowOf(tape_.order, stack.top));
  }

  // There is one slot more than was asked for, which holds only the start of a last leaf.
  SavedStates UpToLastLeaf(const SavedStates& stack, const Array& end) const {
    const int64_t leaf = sizes_.leaf_steps;
    const auto is_far = [&](const SavedStates& now) {
      return end - RowOf(now.starts, now.top) > leaf;
    };
    const auto push = [&](const SavedStates& now) {
      const Array start = RowOf(now.starts, now.top), top = now.top + 1;
      const Array leaves = plax::Div(end - start + (leaf - 1), Count64(leaf));
      const Array stop = start + leaf * LeavesToSkip(leaves, sizes_.slots - now.top);
      const auto advance = [&](const Array& i, const Arrays& state) {
        return OnlyWhere(i < tape_.own_steps, steps_.advance, Unchanged, state);
      };
      const Arrays state = Through(start, stop, advance, TopOf(now));
      return SavedStates{WithRows(now.slots, RowOf(tape_.order, top), state),
                         WithRows({now.starts}, top, {stop})[0], top};
    };
    return While(is_far, push, stack, kFewCheckpoints);
  }

  Arrays Recorded(const Arrays& state, const Array& start, const Array& end,
                  const Arrays& residuals) const {
    const auto skip = [&](const Arrays& now) {
      return Join(now, Instantiated(Arrays(residuals.size()), steps_.residuals));
    };
    const auto record = [&](const Array& i, const std::pair<Arrays, Arrays>& now) {
      const auto [next, made] =
          Chop(OnlyWhere(i < tape_.own_steps, steps_.record, skip, now.first), state.size());
      return std::pair{next, WithRows(now.second, i - start, made)};
    };
    return Through(start, end, record, std::pair{state, residuals}).second;
  }

  Arrays Retreated(const Arrays& carry, const Array& start, const Array& end,
                   const Arrays& residuals) const {
    const auto retreat = [&](const Array& done, const Arrays& now) {
      const Array i = end - 1 - done;
      const Arrays own = RowsOf(residuals, i - start);
      const auto step = [&](const Arrays& x) { return steps_.retreat(own, x); };
      return OnlyWhere(i < tape_.own_steps, step, Unchanged, now);
    };
    return Through(Count64(0), end - start, retreat, carry);
  }

  const Checkpointing& sizes_;
  const Tape& tape_;
  const Checkpointing::Steps& steps_;
};

}  // namespace

Checkpointing ChooseCheckpointing(int64_t checkpoints, const Types& saved, const Types& residuals) {
  const int64_t slots = checkpoints > 0
                            ? checkpoints
                            : std::clamp(kTapeBytes / TotalBytes(saved), kMinSlots, kMaxSlots);
  const int64_t step_bytes = TotalBytes(residuals);
  const int64_t leaf_steps =
      std::clamp<int64_t>(kTapeBytes / step_bytes, 1, std::min(slots, kMaxLeafSteps));
  // Each leaf copies a state. If its steps touch only parts of that, it needs enough of them to pay
  // for the copy, so their residuals may take as much memory as one more state.
  return {slots, std::max(leaf_steps, TotalBytes(saved) / step_bytes)};
}

std::pair<Arrays, Tape> Checkpointing::Forward(const FlatFn& test, const FlatFn& body,
                                               const Arrays& state, const Mask& saved) const {
  // A walk is whether the loop goes on, the steps that it has taken, and its state.
  const auto step = [&](const Arrays& walk) {
    const Arrays next = body(Part(walk, 2));
    return Join(Arrays{test(next)[0], walk[1] + 1}, next);
  };
  using Counted = std::pair<Array, Arrays>;
  const auto run_until = [&](const Array& limit, const Counted& start) {
    return While(
        [&](const Counted& now) { return ForAnyExample(now.second[0]) & (now.first < limit); },
        [&](const Counted& now) {
          return Counted{now.first + 1, OnlyWhere(now.second[0], step, Unchanged, now.second)};
        },
        start, kFewCheckpoints);
  };
  // An even number, so that the state which finds them full is one that the new stride keeps.
  const int64_t room = slots / 4 * 2;
  Ints thinned;
  for (const int64_t parity : {0, 1}) {
    for (int64_t i = parity; i < room; i += 2) thinned.push_back(i);
  }
  const Array thinning = Array::From<int64_t>(Join(thinned, Range(room, slots + 1)));
  using Taped = std::pair<Arrays, Tape>;
  const auto save_and_run = [&](const Taped& now) {
    auto [walk, tape] = now;
    const Array is_full = (tape.count == room) & (room > 0);
    tape.order = Cond(
        is_full, [&](const Array& order) { return Take(order, thinning); },
        [](const Array& order) { return order; }, tape.order);
    tape.count = Where(is_full, room / 2, tape.count);
    tape.stride = Where(is_full, 2 * tape.stride, tape.stride);
    tape.slots = WithRows(tape.slots, RowOf(tape.order, tape.count), Keep(Part(walk, 2), saved));
    tape.count += 1;
    std::tie(tape.steps, walk) = run_until(tape.steps + tape.stride, {tape.steps, walk});
    return Taped{walk, tape};
  };
  const Array zero = Count64(0);
  const Tape empty = {EmptyStacks(Keep(TypesOf(state), saved), slots + 1),
                      Array::Arange(slots + 1, DType::kInt64),
                      zero,
                      Count64(room > 0 ? leaf_steps : INT64_MAX / 4),
                      zero,
                      zero};
  auto [walk, tape] =
      While([](const Taped& now) { return ForAnyExample(now.first[0]); }, save_and_run,
            Taped{Join(Arrays{test(state)[0], zero}, state), empty}, kFewCheckpoints);
  tape.own_steps = walk[1];
  return {Part(walk, 2), tape};
}

Arrays Checkpointing::Backward(const Tape& tape, const Steps& steps, const Arrays& carry) const {
  return Reversal(*this, tape, steps).Run(carry);
}

}  // namespace tenzr
