// SPDX-License-Identifier: Apache-2.0
// Import of reductions, windows and scans: the built-in form if there is one, else the general.

#include "stablehlo/import/recognize.h"
#include "stablehlo/import/rules.h"
#include "txpr/type_rules.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

bool IsArithmetic(Combiner combiner) { return combiner <= Combiner::kMax; }

// Built-in reductions start from the identity, so any other initial value is combined afterwards.
VarIds WithInitial(Site& s, Combiner combiner, VarId result, VarId initial) {
  const ArrayType type = s.TypeOf(result);
  if (s.definitions().Holds(initial, IdentityOf(combiner, type.dtype))) return {result};
  return {s.Op(OpOf(combiner), {s.Broadcast(initial, type.shape), result})};
}

// Whether `var` counts 0, 1, 2, ... along the axis.
bool IsIota(const Site& s, VarId var, int64_t axis) {
  const auto [shape, dtype] = s.TypeOf(var);
  const int64_t size = shape.Dim(axis);
  if (!IsInteger(dtype) || size == 0 || size > IdentityOf(Combiner::kMin, dtype).AsDouble() + 1) {
    return false;
  }
  if (const Equation* broadcast = s.definitions().Match(var, kBroadcast)) {
    var = broadcast->inputs[0];
    axis = IndexOf(broadcast->As<BroadcastAttrs>().axes, axis);
  }
  const Equation* iota = s.definitions().Match(var, kIota);
  return iota != nullptr && iota->As<IotaAttrs>().axis == axis &&
         s.TypeOf(var).shape.Dim(axis) == size;
}

std::optional<VarIds> AsArgReduce(Site& s, const Txpr& region, const VarIds& in, const Ints& axes) {
  if (in.size() != 4 || axes.size() != 1 || !IsIota(s, in[1], axes[0])) return std::nullopt;
  const std::optional<Combiner> extremum = ArgExtremumOf(region);
  if (!extremum || !s.definitions().Holds(in[2], IdentityOf(*extremum, s.TypeOf(in[0]).dtype)) ||
      !s.definitions().Holds(in[3], 0)) {
    return std::nullopt;
  }
  return VarIds{s.Op(kReduce, {in[0]}, ReduceAttrs{*extremum, axes}),
                s.Op(*extremum == Combiner::kMax ? kArgMax : kArgMin, {in[0]},
                     ArgReduceAttrs{axes[0], s.TypeOf(in[1]).dtype})};
}

VarIds Reduce(Site& s) {
  Ints axes = s.attributes().Integers("dimensions");
  std::ranges::sort(axes);
  const Program region = std::move(s.ClosedRegions(1)[0]);
  const VarIds in = Promoted(s, s.in(), *region);
  const Primitive general = {kReduce, ReduceAttrs{Combiner::kRegion, axes}, {region}};
  s.Check(general, in);
  if (const Combiner combiner = CombinerOf(*region); IsArithmetic(combiner)) {
    return WithInitial(s, combiner, s.Op(kReduce, {in[0]}, ReduceAttrs{combiner, axes}), in[1]);
  }
  if (std::optional<VarIds> results = AsArgReduce(s, *region, in, axes)) return *results;
  return s.Append(general, in);
}

WindowAttrs ReadWindow(const Site& s) {
  const Dictionary& a = s.attributes();
  const Ints ones(s.TypeOf(s.In(0)).shape.Rank(), 1);
  WindowAttrs window{.combiner = Combiner::kRegion,
                     .sizes = a.Integers("window_dimensions", ones),
                     .strides = a.Integers("window_strides", ones),
                     .base_dilation = a.Integers("base_dilations", ones),
                     .window_dilation = a.Integers("window_dilations", ones)};
  SplitPairs(a.Integers("padding", Ints(2 * ones.size(), 0)), window.pad_low, window.pad_high);
  return window;
}

bool IsDilated(const WindowAttrs& window) {
  const Ints ones(window.sizes.size(), 1);
  return window.base_dilation != ones || window.window_dilation != ones;
}

// JAX writes a cumulative op as a window as long as its axis, padded to start at one element.
std::optional<CumulativeAttrs> AsCumulative(const WindowAttrs& window, const Shape& shape) {
  const Ints zeros(shape.Rank(), 0);
  const Ints ones(shape.Rank(), 1);
  if (window.strides != ones || IsDilated(window)) return std::nullopt;
  for (const int64_t axis : Range(shape.Rank())) {
    if (shape.Dim(axis) < 2 || window.sizes != Replaced(ones, axis, shape.Dim(axis))) continue;
    const Ints padding = Replaced(zeros, axis, shape.Dim(axis) - 1);
    if (window.pad_low == padding && window.pad_high == zeros) return {{window.combiner, axis}};
    if (window.pad_high == padding && window.pad_low == zeros)
      return {{window.combiner, axis, true}};
  }
  return std::nullopt;
}

// A cumulative op of any associative region, such as cumlogsumexp's: each step combines every
// element with the one twice as far back as the step before did.
VarIds DoublingScan(Site& s, const Txpr& region, CumulativeAttrs attrs, VarId x, VarId initial) {
  const Shape shape = s.TypeOf(x).shape;
  const int64_t size = shape.Dim(attrs.axis);
  const auto part = [&](int64_t begin, int64_t end) {
    return s.Op(kSlice, {x},
                SliceAttrs{Replaced(Ints(shape.Rank(), 0), attrs.axis, begin),
                           Replaced(shape.Dims(), attrs.axis, end), Ints(shape.Rank(), 1)});
  };
  for (int64_t gap = 1; gap < size; gap *= 2) {
    const VarIds combined = MapRegion(s, region, {part(0, size - gap), part(gap, size)});
    const VarIds pieces = attrs.reverse ? Join(combined, VarIds{part(size - gap, size)})
                                        : Join(VarIds{part(0, gap)}, combined);
    x = s.Op(kConcatenate, pieces, ConcatenateAttrs{attrs.axis});
  }
  return MapRegion(s, region, {s.Broadcast(initial, shape), x});
}

std::optional<VarIds> AsSelectAndGather(Site& s, const Txpr& region, WindowAttrs window,
                                        const VarIds& in) {
  const std::optional<Combiner> extremum = GatherSelectionOf(region);
  const ArrayType type = s.TypeOf(in[0]);
  if (!extremum || IsDilated(window) || s.TypeOf(in[1]) != type) return std::nullopt;
  const Scalar infinity = IdentityOf(*extremum, type.dtype);
  if (!s.definitions().Holds(in[2], infinity) || !s.definitions().Holds(in[3], 0)) {
    return std::nullopt;
  }
  window.combiner = *extremum;
  // The initial key wins its tie with an infinite element.
  const VarId loses = s.Op(kEq, {in[0], s.Full(type, infinity)});
  const VarId values = s.Op(kSelect, {loses, s.Full(type, 0), in[1]});
  return VarIds{s.Op(kReduceWindow, {in[0]}, window),
                s.Op(kSelectAndGather, {in[0], values}, window)};
}

VarIds ReduceWindow(Site& s) {
  const WindowAttrs window = ReadWindow(s);
  return ReduceWindows(s, window, std::move(s.ClosedRegions(1)[0]));
}

VarIds SelectAndScatter(Site& s) {
  WindowAttrs window = ReadWindow(s);
  const std::vector<Txpr> regions = s.ClosedRegions(2);
  const Primitive general = {kSelectAndScatter, window, {regions[0], regions[1]}};
  s.Check(general, s.in());
  const std::optional<Combiner> extremum = SelectionOf(regions[0]);
  if (!extremum || CombinerOf(regions[1]) != Combiner::kAdd) return s.Append(general, s.in());
  window.combiner = *extremum;
  return WithInitial(s, Combiner::kAdd, s.Op(kSelectAndScatter, {s.In(0), s.In(1)}, window),
                     s.In(2));
}

// The carry follows the inputs among the operands, and the outputs among the results. The region
// takes each input without the scanned axis.
VarIds Scan(Site& s) {
  const Dictionary a = s.op().name == "stablehlo.composite"
                           ? s.attributes().Nested("composite_attributes")
                           : s.attributes();
  const int64_t axis = a.Integer("dimension");
  const bool reverse = a.Integer("is_reverse", 0) != 0;
  VarIds captured;
  const Txpr region = std::move(s.Regions(1, captured)[0]);
  const Types arguments = Part(region.InputTypes(), captured.size());
  const int64_t num_operands = std::ssize(s.in());
  const int64_t num_results = std::ssize(region.OutputTypes());
  if (arguments.size() != num_operands) Fail("its region must take one value for each operand");
  int64_t num_inputs = 0;
  while (num_inputs < num_operands && s.TypeOf(s.In(num_inputs)) != arguments[num_inputs]) {
    types::ExpectAxes("the dimension", {axis}, s.TypeOf(s.In(num_inputs++)).shape.Rank());
  }
  const int64_t num_carry = num_operands - num_inputs;
  const int64_t num_outputs = num_results - num_carry;
  if (num_outputs < 0) Fail("its region must return the carry");
  const int64_t length =
      num_inputs > 0 ? s.TypeOf(s.In(0)).shape.Dim(axis) : a.Integer("scan_dim_size");

  const int64_t first = std::ssize(captured);
  const Program body =
      Rearranged(region,
                 Join(Range(first), Range(first + num_inputs, first + num_operands),
                      Range(first, first + num_inputs)),
                 Join(Range(num_outputs, num_results), Range(num_outputs)));
  const auto axis_first = [&](VarId x) {
    const int64_t rank = s.TypeOf(x).shape.Rank();
    types::ExpectAxes("the dimension", {axis}, rank);
    return AxesFirst(rank, {axis});
  };
  VarIds in = Join(captured, Part(s.in(), num_inputs));
  for (const VarId x : Part(s.in(), 0, num_inputs)) in.push_back(s.Transpose(x, axis_first(x)));
  auto [carry, outputs] =
      Chop(s.Append({kScan, ScanAttrs{length, first, num_carry, reverse}, {body}}, in), num_carry);
  for (VarId& y : outputs) y = s.Transpose(y, InversePermutation(axis_first(y)));

  // A running sum, product or extreme: the region is one such op, and returns its result twice.
  if (num_inputs != 1 || num_carry != 1 || num_outputs != 1 || first != 0)
    return Join(outputs, carry);
  const auto& equations = region.Equations();
  for (const Combiner combiner : {Combiner::kAdd, Combiner::kMul, Combiner::kMin, Combiner::kMax}) {
    if (equations.size() == 1 && equations[0].op == OpOf(combiner) &&
        std::ranges::is_permutation(equations[0].inputs, region.InBinders()) &&
        region.OutBinders() == VarIds(2, equations[0].outputs[0]) &&
        s.definitions().Holds(s.In(1), IdentityOf(combiner, arguments[0].dtype))) {
      outputs = {s.Op(kCumulative, {s.In(0)}, CumulativeAttrs{combiner, axis, reverse})};
    }
  }
  return Join(outputs, carry);
}

VarIds Map(Site& s) {
  const Txpr region = std::move(s.ClosedRegions(1)[0]);
  s.In(0);
  const Types operands = s.draft().txpr.TypesOf(s.in());
  types::ExpectSameShapes(operands);
  types::ExpectSignature("the region", region, types::WithShape(operands, {}),
                         {{{}, s.Declared().dtype}});
  return MapRegion(s, region, s.in());
}

constexpr NamedRule kReductionRules[] = {
    {"stablehlo.reduce", Reduce},
    {"stablehlo.reduce_window", ReduceWindow},
    {"stablehlo.select_and_scatter", SelectAndScatter},
    {"stablehlo.map", Map},
    {"chlo.scan", Scan},
};

}  // namespace

std::span<const NamedRule> ReductionRules() { return kReductionRules; }

VarIds ReduceWindows(Site& s, WindowAttrs window, const Program& region) {
  const VarIds in = Promoted(s, s.in(), *region);
  const Primitive general = {kReduceWindow, window, {region}};
  s.Check(general, in);
  window.combiner = CombinerOf(*region);
  const std::optional<CumulativeAttrs> cumulative = AsCumulative(window, s.TypeOf(in[0]).shape);
  if (IsArithmetic(window.combiner)) {
    const VarId result =
        cumulative ? s.Op(kCumulative, {in[0]}, *cumulative) : s.Op(kReduceWindow, {in[0]}, window);
    return WithInitial(s, window.combiner, result, in[1]);
  }
  const std::optional<VarIds> results = cumulative && in.size() == 2
                                            ? DoublingScan(s, *region, *cumulative, in[0], in[1])
                                            : AsSelectAndGather(s, *region, window, in);
  return results ? *results : s.Append(general, in);
}

}  // namespace tenzr::stablehlo
