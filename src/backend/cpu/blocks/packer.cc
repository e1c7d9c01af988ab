// SPDX-License-Identifier: Apache-2.0
// Choosing between scalars and vectors, a tuple of elements at a time.

#include "backend/cpu/blocks/packer.h"

#include <unordered_set>

#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {

size_t Packer::TupleHash::operator()(const Tuple& tuple) const {
  uint64_t hash = 0;
  for (const Node node : tuple.nodes()) hash = MixHash(hash, node);
  return hash;
}

Packer::Tuple Packer::TupleAt(const Nodes& elements, Span span) {
  Tuple tuple = {.size = span.size};
  for (int64_t i = 0; i < span.size; ++i) tuple.all[i] = elements[span.first + i * span.step];
  return tuple;
}

template <class F>
void Packer::ForEachSpan(const Ints& dims, int64_t axis, const F& f) const {
  const int64_t size = Product(dims);
  const int64_t length = axis == kNone ? 1 : dims[axis];
  const int64_t step = axis == kNone ? 1 : Product(Part(dims, axis + 1));
  for (int64_t outer = 0; outer < size; outer += length * step) {
    for (int64_t along = 0; along < length; along += width_) {
      for (int64_t inner = 0; inner < step; ++inner) {
        f(Span{outer + along * step + inner, step, std::min(width_, length - along)});
      }
    }
  }
}

Node Packer::Existing(const Tuple& tuple) const {
  if (std::ranges::count(tuple.nodes(), tuple.all[0]) == tuple.size) return tuple.all[0];
  const auto found = vectors_.find(tuple);
  return found != vectors_.end() ? found->second : kNone;
}

bool Packer::AreAdjacentLoads(const Tuple& tuple) const {
  const Instruction& first = graph_[tuple.all[0]];
  for (int64_t i = 0; i < tuple.size; ++i) {
    const Instruction& load = graph_[tuple.all[i]];
    if (load.kind != Instruction::kLoad || load.buffer != first.buffer ||
        load.value != first.value + i * SizeOf(first.dtype)) {
      return false;
    }
  }
  return true;
}

// About one instruction for each scalar or vector that the lanes come from.
int64_t Packer::CostOfPacking(const Tuple& tuple) const {
  if (Existing(tuple) != kNone || AreAdjacentLoads(tuple)) return 0;
  return cost::NumSources(graph_.code(), tuple.nodes());
}

Node Packer::Pack(const Tuple& tuple) {
  if (const Node existing = Existing(tuple); existing != kNone) return existing;
  Instruction vector = graph_[tuple.all[0]];
  if (!AreAdjacentLoads(tuple)) {
    vector = Instruction{Instruction::kPack, vector.dtype}.With(tuple.nodes());
  }
  vector.lanes = static_cast<uint8_t>(tuple.size);
  return vectors_[tuple] = graph_.Intern(vector);
}

int64_t Packer::BestAxis(const Ints& dims, const Operands& operands, bool last_is_summed) const {
  Ints axes;
  for (int64_t axis = 0; axis < std::min(std::ssize(dims), num_axes_); ++axis) {
    if (dims[axis] >= min_length_) axes.push_back(axis);
  }
  if (axes.size() <= 1 && !last_is_summed) return axes.empty() ? kNone : axes[0];
  int64_t best = kNone;
  int64_t least = Product(dims);
  for (const int64_t axis : axes) {
    const bool is_summed = last_is_summed && axis + 1 == std::ssize(dims);
    int64_t cost = is_summed ? Product(dims) / dims[axis] * 2 * (width_ - 1) : 0;
    std::unordered_set<Tuple, TupleHash> packed;
    ForEachSpan(dims, axis, [&](Span span) {
      ++cost;
      for (const Nodes* operand : operands) {
        const Tuple tuple = TupleAt(*operand, span);
        const int64_t packing = CostOfPacking(tuple);
        if (packing > 0 && packed.insert(tuple).second) cost += packing;
      }
    });
    // Vectors that are dear to make pay later, unless their lanes are summed at once.
    if (cost > least && (best != kNone || is_summed)) continue;
    least = cost;
    best = axis;
  }
  return best;
}

Packer::Tuple Packer::ApplyToTuples(Operation operation, std::span<const Tuple> operands) {
  std::array<Node, 3> all_args = {};
  const auto args_of = [&](const auto& f) {
    std::ranges::transform(operands, all_args.begin(), f);
    return std::span(all_args).first(operands.size());
  };
  const auto args_at = [&](int64_t lane) {
    return args_of([&](const Tuple& tuple) { return tuple.all[lane]; });
  };
  Tuple result = {.size = operands[0].size};
  int64_t busy_lanes = 0;
  bool reads_vector = false;
  for (int64_t lane = 0; lane < result.size; ++lane) {
    result.all[lane] = graph_.FreeResult(operation, args_at(lane));
    if (result.all[lane] != kNone) continue;
    ++busy_lanes;
    for (const Node arg : args_at(lane)) reads_vector |= graph_[arg].kind == Instruction::kLane;
  }
  // One busy lane is better off as a scalar, unless it would have to be taken out of a vector.
  const bool is_scalar = result.size == 1 || busy_lanes < (reads_vector ? 1 : 2);
  const Node vector =
      is_scalar ? kNone
                : graph_.Apply(operation, args_of([&](const Tuple& tuple) { return Pack(tuple); }));
  // A Jacobian's zeros must stay known. Another folded number might differ from its lane in the
  // last bit, and an element has only one value.
  const auto stays_known = [&](Node element) {
    return graph_.IsConstant(element) &&
           (!IsFloating(operation.dtype) || operation.op == OpCode::kSelect ||
            graph_.IsZero(element));
  };
  for (int64_t lane = 0; lane < result.size; ++lane) {
    Node& element = result.all[lane];
    if (is_scalar) {
      if (element == kNone) element = graph_.Apply(operation, args_at(lane));
    } else if (element == kNone || !stays_known(element)) {
      element = graph_.LaneOf(vector, lane);
    }
  }
  if (!is_scalar && graph_[vector].lanes > 1) vectors_.try_emplace(result, vector);
  return result;
}

Nodes Packer::Map(Operation operation, const Ints& dims, const Operands& operands, int64_t axis) {
  Nodes result(operands[0]->size());
  ForEachSpan(dims, axis, [&](Span span) {
    std::array<Tuple, 3> tuples;
    for (size_t i = 0; i < operands.size(); ++i) tuples[i] = TupleAt(*operands[i], span);
    const Tuple tuple = ApplyToTuples(operation, std::span(tuples).first(operands.size()));
    for (int64_t i = 0; i < span.size; ++i) result[span.first + i * span.step] = tuple.all[i];
  });
  return result;
}

void Packer::Store(int32_t buffer, const Nodes& elements, const Ints& offsets) {
  const DType dtype = graph_[elements[0]].dtype;
  for (int64_t at = 0; at < std::ssize(elements);) {
    // The longest tuple that is at hand, or else cheaper to pack than to store in parts.
    int64_t longest = std::min(width_, std::ssize(elements) - at);
    while (offsets[at + longest - 1] >= offsets[at] + longest) --longest;
    int64_t size = 1;
    for (int64_t tried = longest; tried > 1; --tried) {
      const Tuple tuple = TupleAt(elements, {at, 1, tried});
      const int64_t cost = CostOfPacking(tuple);
      if (cost == 0 || (size == 1 && 2 * cost <= tried && tried % 2 == 0)) size = tried;
      if (cost == 0) break;
    }
    const Node value = Pack(TupleAt(elements, {at, 1, size}));
    graph_.Intern(Instruction{.kind = Instruction::kStore,
                              .dtype = dtype,
                              .lanes = static_cast<uint8_t>(size),
                              .buffer = buffer,
                              .value = offsets[at] * SizeOf(dtype),
                              .stride = SizeOf(dtype)}
                      .With({&value, 1}));
    at += size;
  }
}

}  // namespace tenzr::backend::cpu
