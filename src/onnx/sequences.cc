// SPDX-License-Identifier: Apache-2.0
// Rules for sequences, which are lists of arrays while tracing and leave nothing in the program.

#include "onnx/rules.h"
#include "tenzr/ops/shape.h"

namespace tenzr::onnx {
namespace {

Data OneSequence(Arrays sequence) { return {Datum(std::move(sequence))}; }

// The position that an operand gives in a sequence of `size`, up to `last`, which is the default.
int64_t PositionIn(const Call& call, size_t operand, int64_t size, int64_t last) {
  const int64_t given = call.Has(operand) ? call.KnownInt(operand) : last;
  if (given < -size || given > last || last < 0)
    Fail("position {} is out of range for {} tensors", given, size);
  return given < 0 ? given + size : given;
}

Array AtRule(const Call& call) {
  const Arrays& sequence = call.Sequence(0);
  return sequence[PositionIn(call, 1, std::ssize(sequence), std::ssize(sequence) - 1)];
}

Data InsertRule(const Call& call) {
  Arrays sequence = call.Sequence(0);
  sequence.insert(
      sequence.begin() + PositionIn(call, 2, std::ssize(sequence), std::ssize(sequence)), call[1]);
  return OneSequence(std::move(sequence));
}

Data EraseRule(const Call& call) {
  Arrays sequence = call.Sequence(0);
  sequence.erase(sequence.begin() +
                 PositionIn(call, 1, std::ssize(sequence), std::ssize(sequence) - 1));
  return OneSequence(std::move(sequence));
}

Array ConcatFromSequenceRule(const Call& call) {
  const int64_t axis = call.Required<int64_t>("axis");
  return call.Flag("new_axis") ? Stack(call.Sequence(0), axis)
                               : Concatenate(call.Sequence(0), axis);
}

// A scalar gives the size of each part but perhaps the last, and a vector all the sizes.
Data SplitToSequenceRule(const Call& call) {
  const int64_t axis = AxisIn(call[0].shape().Rank(), call.Integer("axis", 0));
  if (!call.Has(1) && !call.Flag("keepdims", true)) return OneSequence(Unstack(call[0], axis));
  const int64_t total = call[0].shape().Dim(axis);
  const Ints sizes = call.Has(1) ? call.KnownInts(1) : Ints{1};
  const bool repeats = !call.Has(1) || call[1].shape().Rank() == 0;
  Arrays parts;
  int64_t start = 0;
  for (size_t i = 0; repeats ? start < total : i < sizes.size(); ++i) {
    const int64_t size = repeats ? std::min(sizes[0], total - start) : sizes[i];
    if (size < (repeats ? 1 : 0) || size > total - start) break;
    parts.push_back(Split(call[0], {start, start + size}, axis)[1]);
    start += size;
  }
  if (start != total || (!repeats && parts.size() != sizes.size())) {
    Fail("cannot split a size of {} into parts of {}", total, sizes);
  }
  return OneSequence(std::move(parts));
}

}  // namespace

Rules SequenceRules() {
  return {
      {"ConcatFromSequence", {1, 1}, ConcatFromSequenceRule, {"axis", "new_axis"}},
      {"SequenceAt", {2, 2}, AtRule, {}, {1}},
      {"SequenceConstruct",
       {1, kAnyNumber},
       [](const Call& call) { return OneSequence(call.OfOneType()); }},
      {"SequenceEmpty", {0, 0}, [](const Call&) { return OneSequence({}); }, {"dtype"}},
      {"SequenceErase", {1, 2}, EraseRule, {}, {1}},
      {"SequenceInsert", {2, 3}, InsertRule, {}, {2}},
      {.op = "SequenceLength",
       .operands = {1, 1},
       .apply = [](const Call& call) { return Array(std::ssize(call.Sequence(0))); },
       .type_operands = {0}},
      {"SplitToSequence", {1, 2}, SplitToSequenceRule, {"axis", "keepdims"}, {1}},
  };
}

}  // namespace tenzr::onnx
