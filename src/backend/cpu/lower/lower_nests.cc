// SPDX-License-Identifier: Apache-2.0
// The primitives that get loops of their own.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/lower/lowering.h"
#include "common/lists.h"
#include "common/precision.h"
#include "txpr/indexing.h"

namespace tenzr::backend::cpu {

void Lowering::LowerNest(const Equation& equation) {
  const VarId result = equation.outputs[0];
  if (equation.op == OpCode::kReduceWindow) {
    const auto& window = equation.As<WindowAttrs>();
    const auto term = [&](Formulas& f, const ExprIds& index, const ExprIds& position) {
      return f.WindowTerm(equation, index, position);
    };
    return Emit(Accumulation(result, window.combiner, window.sizes, false, term));
  }
  // clang-format off
  switch (equation.op) {
    case OpCode::kReduce: return LowerReduce(equation);
    case OpCode::kCumulative: return LowerCumulative(equation);
    case OpCode::kDotGeneral: return LowerDot(equation);
    case OpCode::kConvolution: return LowerThinConvolution(equation);
    case OpCode::kConcatenate: return LowerConcatenate(equation);
    case OpCode::kDynamicUpdateSlice: return LowerUpdate(equation);
    default: return LowerScatter(equation);
  }
  // clang-format on
}

Nest Lowering::Accumulation(
    VarId result, Combiner combiner, const Ints& reduced, bool reduced_first,
    const std::function<ExprId(Formulas&, const ExprIds&, const ExprIds&)>& term,
    bool may_reorder) {
  const Ints& kept = DimsOf(result);
  const int64_t start = reduced_first ? 0 : std::ssize(kept);
  const Ints inner = Range(start, start + std::ssize(reduced));
  Formulas f = Loops(reduced_first ? Join(reduced, kept) : Join(kept, reduced), inner);
  const ExprIds index = Pick(f.position(), OtherAxes(std::ssize(f.position()), inner));
  const Store::Mode mode = f.nest().inner != 0 ? Store::kReduce : Store::kPlain;
  const std::vector<Destination> destinations = DestinationsOf(result);
  const Destination& destination = may_reorder ? destinations.back() : destinations[0];
  const Ints& strides = destination.strides;
  f.nest().stores = {{Claim(destination),
                      f.exprs().Sum(index, Part(strides, 0, kept.size()), strides.back()),
                      term(f, index, Pick(f.position(), inner)), mode, combiner}};
  return std::move(f.nest());
}

void Lowering::LowerReduce(const Equation& reduce) {
  const auto& [combiner, axes] = reduce.As<ReduceAttrs>();
  const VarId x = reduce.inputs[0];
  const VarId result = reduce.outputs[0];
  Formulas f = Loops(DimsOf(x), axes);
  const ExprIds kept = Pick(f.position(), OtherAxes(txpr_.ShapeOf(x).Rank(), axes));
  const ExprId offset = f.Offset(kept, DimsOf(result)), term = f.WideAt(x, f.position());
  if (std::ranges::count(f.exprs(), Expr::kWordDot, &Expr::kind) > 0) {
    return EmitProduct(
        Accumulation(result, combiner, Pick(DimsOf(x), axes), false,
                     [&](Formulas& g, const ExprIds& index, const ExprIds& terms) {
                       return g.WideAt(x, Interleave(reduce.As<ReduceAttrs>().axes, terms, index));
                     }));
  }
  f.nest().stores = {{Define(result, NewBuffer(result)), offset, term, Store::kReduce, combiner}};
  Emit(f.nest());
}

void Lowering::LowerCumulative(const Equation& cumulative) {
  const auto& [combiner, axis, reverse] = cumulative.As<CumulativeAttrs>();
  const VarId x = cumulative.inputs[0];
  const VarId result = cumulative.outputs[0];
  const Ints& dims = DimsOf(x);
  if (dims[axis] == 1) {
    Define(result, Write(x));
    return;
  }
  Formulas f = Loops(dims, {axis});
  ExprIds index = f.position();
  if (reverse) index[axis] = f.exprs().Sum({index[axis]}, {-1}, dims[axis] - 1);
  f.nest().stores = {{Define(result, NewBuffer(result)), f.Offset(index, dims), f.WideAt(x, index),
                      Store::kScan, combiner}};
  Emit(f.nest());
}

void Lowering::LowerDot(const Equation& dot) {
  const auto& attrs = dot.As<DotAttrs>();
  // The first loop, which tiles divide, follows the rows of the larger operand.
  const ProductSizes sizes(txpr_, dot);
  const bool has_batch_last = HasBatchLast(txpr_, dot);
  const bool sums_rows =
      Contains(sizes.m >= sizes.n ? attrs.lhs_contracting : attrs.rhs_contracting, 0);
  const auto term = [&](Formulas& f, const ExprIds& index, const ExprIds& contracted) {
    return f.DotTerm(dot, index, contracted);
  };
  Nest nest = Accumulation(dot.outputs[0], Combiner::kAdd,
                           Pick(DimsOf(dot.inputs[0]), attrs.lhs_contracting), sums_rows, term,
                           has_batch_last);
  const DType dtype = txpr_.DtypeOf(dot.outputs[0]);
  const bool is_tiled = !sums_rows && !has_batch_last && !IsComplex(dtype) &&
                        SizeOf(Widened(dtype)) >= 4 &&
                        cost::TilesMatrixVector(std::max(sizes.m, sizes.n), sizes.k);
  is_tiled ? EmitProduct(std::move(nest)) : Emit(nest);
}

// Its vectors lie along the input features, or else across the output features, as in a depthwise
// one. Constant weights are put in the order in which those read them.
void Lowering::LowerThinConvolution(const Equation& convolution) {
  const auto& attrs = convolution.As<ConvolutionAttrs>();
  const VarId x = convolution.inputs[0], weights = convolution.inputs[1];
  const bool is_along = SumsAlongFeatures(txpr_, convolution);
  // Of the weights' axes as [output, input, spatial...].
  const int64_t rank = std::ssize(attrs.rhs_layout);
  const Ints terms = is_along ? Join(Range(2, rank), Ints{1}) : Range(1, rank);
  const Ints order = is_along ? Join(Ints{0}, terms) : Join(terms, Ints{0});
  const Ints dims = Pick(DimsOf(weights), attrs.rhs_layout);
  const auto read = [&](Formulas& f, const ExprIds& at) {
    return f.WideAt(weights, Pick(at, InversePermutation(Pick<int64_t>(attrs.rhs_layout, order))));
  };
  Factor packed = PackedIfConstant(FactorOf(Pick(dims, order), read));
  const bool is_in_order = packed.IsConstant(plan_) && packed.RunsAlong({rank - 1});
  if (is_along && !is_in_order) packed = Stored(packed, Role::kPlain);
  const bool is_packed = is_along || is_in_order;
  if (!is_packed && !AsStrided(weights)) buffer_of_[weights] = Write(weights);
  const auto term = [&](Formulas& f, const ExprIds& index, const ExprIds& summed) {
    const ExprIds tap = Pick(summed, SortOrder(terms));
    const ExprIds at = Pick(Join(ExprIds{index[attrs.out_layout[1]]}, tap), order);
    const ExprId left = f.WideAt(x, f.ConvolvedIndex(convolution, index, tap));
    return Multiplier{attrs.packing, false}(f, left,
                                            is_packed ? packed.At(at, f.nest()) : read(f, at));
  };
  EmitProduct(Accumulation(convolution.outputs[0], Combiner::kAdd, Pick(dims, terms), false, term));
}

void Lowering::LowerConcatenate(const Equation& concatenate) {
  const int64_t axis = concatenate.As<ConcatenateAttrs>().axis;
  const VarId result = concatenate.outputs[0];
  const BufferId buffer = Claim({result, kNone});
  int64_t end = 0;
  for (const VarId part : concatenate.inputs) {
    const int64_t start = std::exchange(end, end + DimsOf(part)[axis]);
    if (is_in_place_[part]) continue;
    Formulas f = Loops(DimsOf(part));
    ExprIds index = f.position();
    index[axis] = f.exprs().Sum({index[axis]}, {1}, start);
    f.nest().stores = {{buffer, f.Offset(index, DimsOf(result)), f.At(part, f.position())}};
    Emit(f.nest());
  }
}

// Writes what lies around a window: along each axis in turn, the parts before and after it.
BufferId Lowering::WriteFrame(VarId var, const Ints& starts, const Ints& window) {
  const BufferId buffer = NewBuffer(var);
  const Ints& whole = DimsOf(var);
  Ints first(whole.size()), dims = whole;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    const int64_t end = starts[axis] + window[axis];
    for (const auto& [start, count] :
         {std::pair<int64_t, int64_t>{0, starts[axis]}, {end, whole[axis] - end}}) {
      if (count == 0) continue;
      first[axis] = start;
      Formulas f = Loops(Replaced(dims, axis, count));
      ExprIds index = f.position();
      for (size_t i = 0; i <= axis; ++i) index[i] = f.exprs().Sum({index[i]}, {1}, first[i]);
      f.nest().stores = {{buffer, f.Offset(index, whole), f.At(var, index)}};
      Emit(f.nest());
    }
    first[axis] = starts[axis];
    dims[axis] = window[axis];
  }
  return buffer;
}

void Lowering::LowerUpdate(const Equation& update) {
  const VarIds& in = update.inputs;
  const Ints &whole = DimsOf(in[0]), &window = DimsOf(in[1]);
  Formulas f = Loops(window);
  const ExprIds index = f.InWindow(f.position(), Part(in, 2), window, whole);
  const ExprId offset = f.Offset(index, whole);
  const bool is_framed = buffer_of_[in[0]] == kNone && f.StridesOf(offset, window) &&
                         cost::IsFrame(Product(window), Product(whole));
  Ints starts;
  for (const ExprId id : index) starts.push_back(f.exprs()[id].low);
  const BufferId buffer =
      Define(update.outputs[0], is_framed ? WriteFrame(in[0], starts, window) : Writable(in[0]));
  f.nest().stores = {{buffer, offset, f.At(in[1], f.position())}};
  f.nest().stores[0].overwrites = !is_framed;
  Emit(f.nest());
}

void Lowering::LowerScatter(const Equation& scatter) {
  const auto& attrs = scatter.As<ScatterAttrs>();
  const VarIds& in = scatter.inputs;
  const BufferId buffer = Define(scatter.outputs[0], Writable(in[0]));
  const Shape& updates = txpr_.ShapeOf(in[2]);
  // Axes of the window that come before every indexed one never collide. They go outermost, where
  // they keep the updates near one another, and threads can divide them.
  const Ints windowed = WindowedAxes(attrs.dims, std::ssize(DimsOf(in[0])));
  size_t leading = 0;
  while (leading < windowed.size() && windowed[leading] == static_cast<int64_t>(leading) &&
         !Contains(attrs.dims.index_map, windowed[leading])) {
    ++leading;
  }
  const Ints window = attrs.dims.window_dims;
  const Ints order =
      Join(Part(window, 0, leading), OtherAxes(updates.Rank(), window), Part(window, leading));
  Formulas f = Loops(Pick(updates.Dims(), order));
  const ExprIds index = Pick(f.position(), InversePermutation(order));
  const Formulas::Target target =
      f.Locate(attrs.dims, DimsOf(in[0]), ScatterWindow(attrs.dims, txpr_.ShapeOf(in[0]), updates),
               in[1], index);
  f.nest().is_ordered = true;
  f.nest().stores = {{buffer, f.Offset(target.index, DimsOf(in[0])), f.At(in[2], index),
                      attrs.combiner == Combiner::kSet ? Store::kPlain : Store::kUpdate,
                      attrs.combiner, target.fits}};
  f.nest().stores[0].overwrites = true;
  Emit(f.nest());
}

}  // namespace tenzr::backend::cpu
