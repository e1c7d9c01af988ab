// SPDX-License-Identifier: Apache-2.0
// Import of the ops that make, rearrange and index arrays.

#include "stablehlo/import/recognize.h"
#include "stablehlo/import/rules.h"
#include "stablehlo/spelling.h"
#include "txpr/type_rules.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

VarIds Constant(Site& s) { return {s.Literal(s.attributes().Text({"value", "0"}), s.Result())}; }

VarIds Iota(Site& s) {
  return {
      s.Op(kIota, {}, IotaAttrs{s.Result(), s.attributes().Integer({"iota_dimension", "dim"})})};
}

VarIds BitcastConvert(Site& s) {
  return {s.Op(kBitcastConvert, s.in(), ConvertAttrs{s.Declared().dtype})};
}

VarIds Reshape(Site& s) {
  const VarId result = s.Reshape(s.In(0), s.Result().shape);
  return {s.attributes().Find(kStopGradientAttribute) ? s.Op(OpCode::kStopGradient, {result})
                                                      : result};
}

VarIds Transpose(Site& s) {
  return {s.Transpose(s.In(0), s.attributes().Integers({"permutation", "dims"}))};
}

// StableHLO's broadcast may also permute.
VarIds BroadcastInDim(Site& s) {
  const Ints axes = s.attributes().Integers({"broadcast_dimensions", "dims"});
  types::ExpectAxes("dims", axes, s.Result().shape.Rank());
  const Ints order = SortOrder(axes);
  return {s.Broadcast(s.Transpose(s.In(0), order), s.Result().shape, Pick(axes, order))};
}

VarIds BroadcastLeading(Site& s) {
  const int64_t rank = s.Result().shape.Rank();
  return {
      s.Broadcast(s.In(0), s.Result().shape, Range(rank - s.TypeOf(s.In(0)).shape.Rank(), rank))};
}

// As in "[0:4, 1:6:2]".
SliceAttrs ParseRanges(std::string_view text) {
  SliceAttrs attrs;
  Lexer lexer(text);
  lexer.Expect("[");
  lexer.List("]", [&] {
    attrs.starts.push_back(lexer.ExpectInteger());
    lexer.Expect(":");
    attrs.limits.push_back(lexer.ExpectInteger());
    attrs.strides.push_back(lexer.Accept(":") ? lexer.ExpectInteger() : 1);
  });
  return attrs;
}

VarIds Slice(Site& s) {
  const Dictionary& a = s.attributes();
  if (const auto ranges = a.Find("0")) return {s.Op(kSlice, s.in(), ParseRanges(*ranges))};
  return {s.Op(
      kSlice, s.in(),
      SliceAttrs{a.Integers("start_indices"), a.Integers("limit_indices"), a.Integers("strides")})};
}

VarIds Pad(Site& s) {
  const Dictionary& a = s.attributes();
  return {s.Op(
      kPad, s.in(),
      PadAttrs{a.Integers({"edge_padding_low", "low"}), a.Integers({"edge_padding_high", "high"}),
               a.Integers({"interior_padding", "interior"})})};
}

VarIds Reverse(Site& s) {
  return {s.Op(kReverse, s.in(), ReverseAttrs{s.attributes().Integers({"dimensions", "dims"})})};
}

VarIds Concatenate(Site& s) {
  return {
      s.Op(kConcatenate, s.in(), ConcatenateAttrs{s.attributes().Integer({"dimension", "dim"})})};
}

VarIds GetDimensionSize(Site& s) {
  const int64_t axis = s.attributes().Integer({"dimension", "dim"});
  return {s.Full({{}, DType::kInt32}, s.TypeOf(s.In(0)).shape.Dim(axis))};
}

VarIds DynamicSlice(Site& s) {
  const Ints sizes = s.attributes().Integers({"slice_sizes", "sizes"});
  return {s.Op(kDynamicSlice, s.in(), DynamicSliceAttrs{sizes})};
}

VarIds DynamicUpdateSlice(Site& s) { return {s.Op(kDynamicUpdateSlice, s.in())}; }

// Also moves the index vectors of `indices` to the last axis, where Txpr has them.
IndexingDims ReadIndexing(Site& s, const IndexingNames& names, VarId& indices) {
  const Dictionary fields = s.attributes().Nested(names.attribute);
  const auto list = [&](std::string_view name) { return fields.Integers(name, Ints()); };
  IndexingDims dims{list(names.window), list(names.collapsed), list(names.index_map),
                    list(names.operand_batch), list(names.indices_batch)};
  const int64_t vector_axis = fields.Integer("index_vector_dim", 0);
  const Shape shape = s.TypeOf(indices).shape;
  types::ExpectAxis(vector_axis, shape.Rank() + 1);
  if (vector_axis == shape.Rank()) {
    indices = s.Reshape(indices, Join(shape.Dims(), Ints{1}));
  } else {
    indices = s.Transpose(indices, AxesLast(shape.Rank(), {vector_axis}));
    for (int64_t& axis : dims.indices_batch_dims) axis -= axis > vector_axis ? 1 : 0;
  }
  return dims;
}

VarIds Gather(Site& s) {
  VarId indices = s.In(1);
  const bool is_dynamic = s.op().name == "stablehlo.dynamic_gather";
  const GatherAttrs attrs{
      ReadIndexing(s, kGatherNames, indices),
      is_dynamic ? KnownIntegers(s, s.In(2)) : s.attributes().Integers("slice_sizes")};
  return {s.Op(kGather, {s.In(0), indices}, attrs)};
}

VarIds Scatter(Site& s) {
  const size_t count = s.in().size() / 2;
  VarId indices = s.In(count);
  ScatterAttrs attrs{ReadIndexing(s, kScatterNames, indices), Combiner::kRegion,
                     s.attributes().Integer("unique_indices", 0) != 0};
  const Program region = std::move(s.ClosedRegions(1)[0]);
  VarIds in = Promoted(s, Join(Part(s.in(), 0, count), Part(s.in(), count + 1)), *region);
  in.insert(in.begin() + static_cast<ptrdiff_t>(count), indices);
  const Primitive general = {kScatter, attrs, {region}};
  InferTypes(general, s.draft().txpr.TypesOf(in));
  if (Subtracts(*region)) {
    in[2] = s.Op(kNeg, {in[2]});
    attrs.combiner = Combiner::kAdd;
  } else {
    attrs.combiner = CombinerOf(*region);
  }
  return s.Append(attrs.combiner == Combiner::kRegion ? general : Primitive{kScatter, attrs}, in);
}

constexpr NamedRule kShapeRules[] = {
    {"stablehlo.constant", Constant},
    {"chlo.constant", Constant},
    {"arith.constant", Constant},
    {"stablehlo.iota", Iota},
    {"stablehlo.bitcast_convert", BitcastConvert},
    {"stablehlo.reshape", Reshape},
    {"stablehlo.transpose", Transpose},
    {"stablehlo.broadcast_in_dim", BroadcastInDim},
    {"stablehlo.broadcast", BroadcastLeading},
    {"stablehlo.slice", Slice},
    {"stablehlo.pad", Pad},
    {"stablehlo.reverse", Reverse},
    {"stablehlo.concatenate", Concatenate},
    {"stablehlo.get_dimension_size", GetDimensionSize},
    {"stablehlo.dynamic_slice", DynamicSlice},
    {"stablehlo.dynamic_update_slice", DynamicUpdateSlice},
    {"stablehlo.gather", Gather},
    {"stablehlo.dynamic_gather", Gather},
    {"stablehlo.scatter", Scatter},
};

}  // namespace

std::span<const NamedRule> ShapeRules() { return kShapeRules; }

}  // namespace tenzr::stablehlo
