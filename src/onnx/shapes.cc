// SPDX-License-Identifier: Apache-2.0
// Rules that make tensors, read their shapes, and rearrange, join and pad them.

#include <cmath>

#include "onnx/rules.h"
#include "onnx/tensors.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

// No axis is longer than this, so sums of a few such sizes do not overflow.
constexpr int64_t kMaxSize = int64_t{1} << 58;

Array ConstantRule(const Call& call) {
  if (const auto value = call.Find<float>("value_float")) return Array(*value);
  if (const auto value = call.Find<int64_t>("value_int")) return Array(*value);
  if (const auto values = call.Find<std::vector<float>>("value_floats"))
    return Array::From(*values);
  if (const auto values = call.Find<Ints>("value_ints")) return Array::From(*values);
  return call.Required<Array>("value");
}

Array ConstantOfShapeRule(const Call& call) {
  const Array value = call.Find<Array>("value").value_or(Array(0.0F));
  return BroadcastTo(Reshape(value, {}), call.KnownInts(0));
}

Array RangeRule(const Call& call) {
  ExpectFloat32Stash(call);
  const DType dtype = call.OfOneType()[0].dtype();
  const auto number = [&](size_t operand) { return call.Known(operand).Item<double>(); };
  if (number(2) == 0) Fail("delta must not be 0");
  double steps = (number(1) - number(0)) / number(2);
  if (IsInteger(dtype)) {
    // A double cannot tell large integers apart, but holds the distance between them.
    const __int128_t distance = __int128_t{call.KnownInt(1)} - call.KnownInt(0);
    steps = static_cast<double>(distance) / number(2);
  }
  if (!(steps < kMaxSize)) Fail("it would have {} elements", steps);
  const auto count = static_cast<int64_t>(std::ceil(std::max(steps, 0.0)));
  const Array start = AtLeastFloat32(call.Single(0));
  return Astype(start + plax::Iota({count}, 0, start.dtype()) * call.Single(2), dtype);
}

Array ShapeRule(const Call& call) {
  const int64_t rank = call[0].shape().Rank();
  const auto bound = [&](std::string_view name, int64_t fallback) {
    const int64_t axis = call.Integer(name, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = bound("start", 0);
  return Array::From(Part(call[0].shape().Dims(), start, std::max(start, bound("end", rank))));
}

Array SizeRule(const Call& call) { return Array(call[0].shape().NumElements()); }

// Unless `allowzero` is set, 0 copies the operand's size.
Array ReshapeRule(const Call& call) {
  Ints sizes = call.KnownInts(1);
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == 0 && !call.Flag("allowzero")) sizes[i] = call[0].shape().Dim(i);
  }
  return Reshape(call[0], sizes);
}

Array FlattenRule(const Call& call) {
  const Ints& dims = call[0].shape().Dims();
  const int64_t rank = std::ssize(dims), given = call.Integer("axis", 1);
  const int64_t axis = given == rank ? rank : AxisIn(rank, given);
  return Reshape(call[0], {Product(Part(dims, 0, axis)), Product(Part(dims, axis))});
}

Array SqueezeRule(const Call& call) {
  const std::optional<Ints> axes = call.ListAt("axes", 1);
  return axes ? Squeeze(call[0], *axes) : Squeeze(call[0]);
}

Array UnsqueezeRule(const Call& call) {
  const std::optional<Ints> axes = call.ListAt("axes", 1);
  if (!axes) Fail("the axes are missing");
  return ExpandDims(call[0], *axes);
}

Array TransposeRule(const Call& call) {
  const std::optional<Ints> permutation = call.Find<Ints>("perm");
  return permutation ? Transpose(call[0], *permutation) : Transpose(call[0]);
}

// The operand and the shape broadcast against each other.
Array ExpandRule(const Call& call) {
  return BroadcastTo(call[0], Shape::Broadcast(call[0].shape(), call.KnownInts(1)));
}

Array TileRule(const Call& call) {
  const Ints repeats = call.KnownInts(1);
  if (std::ssize(repeats) != call[0].shape().Rank()) {
    Fail("the repeats {} need an entry for each axis of {}", repeats, call[0].type());
  }
  return Tile(call[0], repeats);
}

Array ConcatRule(const Call& call) {
  return Concatenate(call.OfOneType(), call.Required<int64_t>("axis"));
}

// Without sizes the parts are equal, except that from opset 18 the last may be smaller.
Arrays SplitRule(const Call& call) {
  const int64_t axis = AxisIn(call[0].shape().Rank(), call.Integer("axis", 0));
  const int64_t total = call[0].shape().Dim(axis), count = call.num_outputs();
  if (call.Integer("num_outputs", count) != count) Fail("num_outputs is not {}", count);
  Ints equal(count, (total + count - 1) / count);
  if (call.opset() >= 18) equal.back() = total - equal[0] * (count - 1);
  const Ints sizes = call.ListAt("split", 1).value_or(equal);
  const auto refuse = [&] {
    Fail("cannot split a size of {} into {} parts of sizes {}", total, count, sizes);
  };
  Ints ends;
  int64_t end = 0;
  for (const int64_t size : sizes) {
    if (size < 0 || size > total - end) refuse();
    ends.push_back(end += size);
  }
  if (end != total || std::ssize(sizes) != count) refuse();
  return Split(call[0], Part(ends, 0, count - 1), axis);
}

// A negative width cuts. Modes that copy elements see only those that are left.
Array PadRule(const Call& call) {
  const Array& x = call[0];
  const int64_t rank = x.shape().Rank();
  const Ints pads = call.KnownInts(1);
  const Ints axes = call.Has(3) ? AxesIn(rank, call.KnownInts(3)) : Range(rank);
  if (pads.size() != 2 * axes.size()) Fail("expected {} pads, got {}", 2 * axes.size(), pads);
  Ints low(rank), high(rank);
  for (size_t i = 0; i < axes.size(); ++i) {
    low[axes[i]] = std::clamp(pads[i], -kMaxSize, kMaxSize);
    high[axes[i]] = std::clamp(pads[i + axes.size()], -kMaxSize, kMaxSize);
  }
  const std::string mode = call.Choice("mode", {"constant", "edge", "reflect", "wrap"});
  if (mode == "constant") {
    return plax::Pad(x, call.Has(2) ? call.Single(2) : Array::Zeros({}, x.dtype()), low, high);
  }
  Ints starts, limits;
  IntPairs widths;
  for (int64_t axis = 0; axis < rank; ++axis) {
    starts.push_back(std::max<int64_t>(-low[axis], 0));
    limits.push_back(x.shape().Dim(axis) + std::min<int64_t>(high[axis], 0));
    widths.emplace_back(std::max<int64_t>(low[axis], 0), std::max<int64_t>(high[axis], 0));
  }
  const PadMode copying = mode == "edge"   ? PadMode::kEdge
                          : mode == "wrap" ? PadMode::kWrap
                                           : PadMode::kReflect;
  return Pad(plax::Slice(x, starts, limits), widths, {.mode = copying});
}

Array TriluRule(const Call& call) {
  const Shape& shape = call[0].shape();
  const int64_t diagonal =
      std::clamp<int64_t>(call.Has(1) ? call.KnownInt(1) : 0, -shape.Dim(-2), shape.Dim(-1));
  return call.Flag("upper", true) ? Triu(call[0], diagonal) : Tril(call[0], diagonal);
}

Array EyeLikeRule(const Call& call) {
  const Shape& shape = call[0].shape();
  if (shape.Rank() != 2) Fail("expected a matrix, got {}", call[0].type());
  const Array is_diagonal =
      plax::Iota(shape, 1, DType::kInt64) - plax::Iota(shape, 0, DType::kInt64) ==
      call.Integer("k", 0);
  const std::optional<int64_t> type = call.Find<int64_t>("dtype");
  return Astype(is_diagonal, type ? ElementType(*type) : call[0].dtype());
}

// An image's blocks of pixels are [batch, channel, row, y, column, x]. As channels they are
// [y, x, channel] in the mode DCR, and [channel, y, x] in CRD.
Array MoveBlocks(const Call& call, bool to_space) {
  const Ints& dims = call[0].shape().Dims();
  const int64_t b = call.Required<int64_t>("blocksize");
  if (dims.size() != 4 || b < 1 || b > INT32_MAX)
    Fail("blocks of {} do not fit {}", b, call[0].type());
  const Ints blocks = to_space ? Ints{dims[0], dims[1] / (b * b), dims[2], b, dims[3], b}
                               : Ints{dims[0], dims[1], dims[2] / b, b, dims[3] / b, b};
  const Ints order = call.Choice("mode", {"DCR", "CRD"}) == "DCR" ? Ints{0, 3, 5, 1, 2, 4}
                                                                  : Ints{0, 1, 3, 5, 2, 4};
  if (!to_space)
    return Reshape(Transpose(Reshape(call[0], blocks), order),
                   {dims[0], dims[1] * b * b, blocks[2], blocks[4]});
  return Reshape(Transpose(Reshape(call[0], Pick(blocks, order)), InversePermutation(order)),
                 {dims[0], blocks[1], dims[2] * b, dims[3] * b});
}

}  // namespace

Rules ShapeRules() {
  return {
      {"Concat", {1, kAnyNumber}, ConcatRule, {"axis"}},
      {"Constant",
       {0, 0},
       ConstantRule,
       {"value", "value_float", "value_floats", "value_int", "value_ints"}},
      {"ConstantOfShape", {1, 1}, ConstantOfShapeRule, {"value"}, {0}},
      {"DepthToSpace",
       {1, 1},
       [](const Call& call) { return MoveBlocks(call, true); },
       {"blocksize", "mode"}},
      {"Expand", {2, 2}, ExpandRule, {}, {1}},
      {.op = "EyeLike",
       .operands = {1, 1},
       .apply = EyeLikeRule,
       .attributes = {"dtype", "k"},
       .type_operands = {0}},
      {"Flatten", {1, 1}, FlattenRule, {"axis"}},
      {"Pad", {2, 4}, PadRule, {"mode"}, {1, 3}},
      {"Range", {3, 3}, RangeRule, {"stash_type"}, {0, 1, 2}},
      {"Reshape", {2, 2}, ReshapeRule, {"allowzero"}, {1}},
      {.op = "Shape",
       .operands = {1, 1},
       .apply = ShapeRule,
       .attributes = {"start", "end"},
       .type_operands = {0}},
      {.op = "Size", .operands = {1, 1}, .apply = SizeRule, .type_operands = {0}},
      {"SpaceToDepth",
       {1, 1},
       [](const Call& call) { return MoveBlocks(call, false); },
       {"blocksize", "mode"}},
      {"Split", {1, 2}, SplitRule, {"axis", "split", "num_outputs"}, {1}, kAnyNumber},
      {"Squeeze", {1, 2}, SqueezeRule, {"axes"}, {1}},
      {"Tile", {2, 2}, TileRule, {}, {1}},
      {"Transpose", {1, 1}, TransposeRule, {"perm"}},
      {"Trilu", {1, 2}, TriluRule, {"upper"}, {1}},
      {"Unsqueeze", {1, 2}, UnsqueezeRule, {"axes"}, {1}},
  };
}

}  // namespace tenzr::onnx
