// SPDX-License-Identifier: Apache-2.0
// Matrix products and convolutions: which way their vectors lie, and where their results go.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/lower/lowering.h"
#include "common/lists.h"
#include "kernels/strided.h"

namespace tenzr::backend::cpu {

namespace {

// Those of an array that lies with its axes in this order, and then its offset.
Ints StridesInOrder(const Ints& dims, const Ints& order) {
  return Join(Pick(DenseStrides(Pick(dims, order)), InversePermutation(order)), Ints{0});
}

}  // namespace

// The arrays that a product could write straight into. They follow the chain of its sole users:
// views that only move the elements become strides, and so does a place in a concatenation.
std::vector<Lowering::Destination> Lowering::DestinationsOf(VarId result) const {
  const Ints& dims = DimsOf(result);
  std::vector<Destination> found = {{result, kNone, Join(DenseStrides(dims), Ints{0})}};
  Formulas f = Loops(dims);
  ExprIds index = f.position();
  for (VarId var = result; const Equation* user = uses_.SoleUserOf(var);) {
    if (is_stored_[var]) break;
    const VarId next = user->outputs.empty() ? kNone : user->outputs[0];
    const bool is_part =
        user->op == OpCode::kConcatenate && TreatmentOf(txpr_, *user) == Treatment::kNest;
    if (is_part) {
      const int64_t axis = user->As<ConcatenateAttrs>().axis;
      for (auto part = user->inputs.begin(); *part != var; ++part) {
        index[axis] = f.exprs().Sum({index[axis]}, {1}, DimsOf(*part)[axis]);
      }
    } else if (user->op == OpCode::kTranspose) {
      index = Pick(index, user->As<TransposeAttrs>().permutation);
    } else if (user->op == OpCode::kReshape) {
      index = f.Reshaped(index, DimsOf(var), DimsOf(next));
    } else {
      break;
    }
    const std::optional<Ints> strides = f.StridesOf(f.Offset(index, DimsOf(next)), dims);
    // After a reshape alone, the elements would lie just as they do.
    if (strides && (is_part || *strides != found.back().strides))
      found.push_back({next, is_part ? var : kNone, *strides});
    if (is_part) break;
    var = next;
  }
  return found;
}

BufferId Lowering::Claim(const Destination& destination) {
  if (destination.part != kNone) is_in_place_[destination.part] = true;
  const VarId var = destination.var;
  return buffer_of_[var] != kNone ? buffer_of_[var] : Define(var, NewBuffer(var));
}

ExprId Lowering::Multiplier::operator()(Formulas& f, ExprId of_rows, ExprId of_columns) const {
  if (packing == Packing::kNone) return f.Combine(Combiner::kMul, of_rows, of_columns);
  if (rows_are_right) std::swap(of_rows, of_columns);
  return f.exprs().WordDot(packing, of_rows, of_columns);
}

// One operand of a dot_general, with its axes as [batch, free, terms].
struct Lowering::DotOperand {
  DotOperand(const Lowering& lowering, const Equation& dot, int side)
      : factor(
            lowering.FactorOf({}, [](Formulas& f, const ExprIds&) { return f.exprs().Index(0); })) {
    const auto& attrs = dot.As<DotAttrs>();
    const Ints& batch_axes = side == 0 ? attrs.lhs_batch : attrs.rhs_batch;
    const Ints& term_axes = side == 0 ? attrs.lhs_contracting : attrs.rhs_contracting;
    const Ints& dims = lowering.DimsOf(dot.inputs[side]);
    const Ints own = OtherAxes(std::ssize(dims), Join(batch_axes, term_axes));
    const Ints order = Join(batch_axes, own, term_axes);
    factor = lowering.FactorOf(Pick(dims, order), [&](Formulas& f, const ExprIds& index) {
      return f.At(dot.inputs[side], Pick(index, InversePermutation(order)));
    });
    const int64_t first = std::ssize(batch_axes), count = std::ssize(own);
    free = Range(first, first + count);
    terms = Range(first + count, std::ssize(dims));
    const int64_t end = lowering.txpr_.ShapeOf(dot.outputs[0]).Rank();
    in_result = side == 0 ? free : Range(end - count, end);
  }

  Ints FreeDims() const { return Pick(factor.dims(), free); }
  Ints TermDims() const { return Pick(factor.dims(), terms); }

  // Whether its free axes are consecutive elements of the destination.
  bool IsLastIn(const Destination& destination, const Ints& result) const {
    return kernels::MergedStride(result, destination.strides, in_result) == 1;
  }

  Factor factor;
  Ints free, terms;  // Axes of the factor.
  Ints in_result;    // The axes of the result that are its free ones.
};

void Lowering::LowerProduct(const Equation& dot) {
  const VarId result = dot.outputs[0];
  const DotOperand operands[] = {{*this, dot, 0}, {*this, dot, 1}};
  const std::vector<Destination> destinations = DestinationsOf(result);
  const Ints batch = Range(std::ssize(dot.As<DotAttrs>().lhs_batch));
  const int64_t matrices = Product(Pick(DimsOf(result), batch));
  const auto summary = [&](int side) -> cost::ProductSide {
    const auto& [factor, free, terms, in_result] = operands[side];
    return {Product(operands[side].FreeDims()),
            factor.IsConstant(plan_),
            factor.IsLoad(),
            factor.RunsAlong(terms),
            factor.RunsAlong(free),
            operands[side].IsLastIn(destinations.back(), DimsOf(result)),
            matrices > 1 && factor.IsLoad() && factor.RunsAlong(batch)};
  };
  const cost::ProductSide sides[] = {summary(0), summary(1)};
  const int64_t terms = Product(operands[0].TermDims());
  const int64_t lanes = plan_.target.vector_bytes / SizeOf(txpr_.DtypeOf(result));
  // By whether the vectors lie along the terms, and then by the side that is not streamed.
  double times[] = {cost::OfProductAcross(sides[0], sides[1], terms, lanes),
                    cost::OfProductAcross(sides[1], sides[0], terms, lanes),
                    cost::OfProductAlong(sides[0], sides[1], terms, lanes),
                    cost::OfProductAlong(sides[1], sides[0], terms, lanes)};
  // Weights have one packed form, whatever the number of rows.
  for (const int side : {0, 1}) {
    if (sides[side].is_constant && !sides[1 - side].is_constant &&
        sides[side].size >= cost::kMinAlwaysPacked &&
        sides[1 - side].size > cost::MaxUnpackedRows(sides[side])) {
      times[side] = times[3 - side] = INFINITY;
    }
  }
  const int64_t best = std::ranges::min_element(times) - times;
  const DotOperand &rows = operands[best % 2], &streamed = operands[1 - best % 2];
  const Multiplier multiply = {dot.As<DotAttrs>().packing, best % 2 == 1};
  const bool has_batch_last = matrices > 1 && destinations.back().strides[batch.back()] == 1;
  if (matrices >= cost::kMinRowsLast && multiply.packing == Packing::kNone &&
      cost::MultipliesAcrossBatch(sides[0], sides[1], terms, DimsOf(result)[batch.back()],
                                  has_batch_last, times[best], lanes)) {
    return MultiplyAcrossBatch(operands[0], operands[1], result,
                               has_batch_last ? &destinations.back() : nullptr);
  }
  if (best >= 2) return MultiplyAlongTerms(rows, streamed, destinations.back(), multiply);
  MultiplyAcrossColumns(rows, streamed, result, destinations, multiply);
}

void Lowering::MultiplyAlongTerms(const DotOperand& rows, const DotOperand& matrix,
                                  const Destination& destination, Multiplier multiply) {
  const bool is_ready = rows.factor.IsLoad() && rows.factor.RunsAlong(rows.terms);
  const Factor few = is_ready ? rows.factor : Stored(rows.factor, Role::kPlain);
  const size_t batch = matrix.factor.dims().size() - matrix.free.size() - matrix.terms.size();
  const Ints kept = Join(Part(matrix.factor.dims(), 0, batch), matrix.FreeDims(), rows.FreeDims());
  const Ints dims = Join(kept, rows.TermDims());
  Formulas f = Loops(dims, Range(std::ssize(kept), std::ssize(dims)));
  const auto [shared, of_matrix, of_rows, terms] =
      Chop(f.position(), batch, matrix.free.size(), rows.free.size());
  const ExprId left = few.At(Join(shared, of_rows, terms), f.nest());
  const ExprId right = matrix.factor.At(Join(shared, of_matrix, terms), f.nest());
  const Ints axes = Join(Range(static_cast<int64_t>(batch)), matrix.in_result, rows.in_result);
  const ExprId offset = f.exprs().Sum(Join(shared, of_matrix, of_rows),
                                      Pick(destination.strides, axes), destination.strides.back());
  f.nest().stores = {
      {Claim(destination), offset, multiply(f, left, right), Store::kReduce, Combiner::kAdd}};
  EmitProduct(std::move(f.nest()));
}

// Each factor is stored with the last axis of the batch last, unless it lies so already. Without a
// destination that has it last too, the product is written so and then transposed.
void Lowering::MultiplyAcrossBatch(const DotOperand& left, const DotOperand& right, VarId result,
                                   const Destination* destination) {
  const Ints& dims = DimsOf(result);
  const int64_t lane = std::ssize(dims) - std::ssize(Join(left.free, right.free)) - 1;
  const auto with_lane_last = [&](size_t rank) {
    return AxesLast(static_cast<int64_t>(rank), {lane});
  };
  const auto packed = [&](const Factor& factor) {
    const Ints order = with_lane_last(factor.dims().size());
    const Factor moved = FactorOf(Pick(factor.dims(), order), [&](Formulas& f, const ExprIds& at) {
      return factor.At(Pick(at, InversePermutation(order)), f.nest());
    });
    return factor.IsLoad() && factor.RunsAlong({lane}) ? moved : Stored(moved, Role::kPlain);
  };
  const Factor factors[] = {packed(left.factor), packed(right.factor)};
  const Ints order = with_lane_last(dims.size());
  const Ints strides = destination != nullptr ? destination->strides : StridesInOrder(dims, order);
  const BufferId buffer = destination != nullptr ? Claim(*destination) : NewBuffer(result);
  // The loop that threads divide follows the larger factor.
  const bool is_left_first = Product(left.FreeDims()) >= Product(right.FreeDims());
  const Ints loops = Join(Range(lane), (is_left_first ? left : right).in_result,
                          (is_left_first ? right : left).in_result, Ints{lane});
  const int64_t rank = std::ssize(dims);
  Formulas f =
      Loops(Join(Pick(dims, loops), left.TermDims()), Range(rank, rank + std::ssize(left.terms)));
  const ExprIds index = Pick(f.position(), InversePermutation(loops)),
                terms = Part(f.position(), rank);
  const auto element = [&](const Factor& factor, const DotOperand& operand) {
    return factor.At(
        Join(Part(index, 0, lane), Pick(index, operand.in_result), terms, ExprIds{index[lane]}),
        f.nest());
  };
  const ExprId first = element(factors[0], left), second = element(factors[1], right);
  f.nest().stores = {{buffer, f.exprs().Sum(index, Part(strides, 0, rank), strides.back()),
                      f.Combine(Combiner::kMul, first, second), Store::kReduce, Combiner::kAdd}};
  EmitProduct(std::move(f.nest()));
  if (destination == nullptr) DefineFromStrided(result, buffer, strides);
}

void Lowering::DefineFromStrided(VarId var, BufferId buffer, const Ints& strides) {
  const DType dtype = txpr_.DtypeOf(var);
  Define(var, Tabulate(dtype, DimsOf(var), [&](Formulas& f) {
           return f.exprs().Load(buffer, dtype, Product(DimsOf(var)),
                                 f.exprs().Sum(f.position(), strides));
         }));
}

// If no destination has the columns last, the product is written so and then transposed.
void Lowering::MultiplyAcrossColumns(const DotOperand& rows, const DotOperand& columns,
                                     VarId result, const std::vector<Destination>& destinations,
                                     Multiplier multiply) {
  const Ints& dims = DimsOf(result);
  const Ints batch = Range(std::ssize(dims) - std::ssize(Join(rows.free, columns.free)));
  const Ints leading = Join(batch, rows.in_result), order = Join(leading, columns.in_result);
  const auto found = std::find_if(destinations.rbegin(), destinations.rend(),
                                  [&](const auto& one) { return columns.IsLastIn(one, dims); });
  const bool is_direct = found != destinations.rend();
  const Ints strides = is_direct ? found->strides : StridesInOrder(dims, order);
  const BufferId buffer = is_direct ? Claim(*found) : NewBuffer(result);
  const int64_t count = Product(columns.FreeDims());
  const auto right = [&](Formulas& f, const ExprIds& at, ExprId column, const ExprIds& terms) {
    const ExprIds free = f.Reshaped({column}, {count}, columns.FreeDims());
    return columns.factor.At(Join(at, free, terms), f.nest());
  };
  // Across its terms the left factor is read once for each panel, so one panel needs no copy.
  const Factor& left = rows.factor;
  const bool is_ready =
      left.IsLoad() &&
      (left.RunsAlong(rows.terms) || count <= cost::PanelColumns(left.dtype(), plan_.target) ||
       left.Reach(Join(rows.free, rows.terms)) <= cost::kMaxUnpackedBytes);
  LowerContraction({Pick(dims, batch),
                    rows.FreeDims(),
                    count,
                    rows.TermDims(),
                    left,
                    right,
                    {buffer, strides.back(), Pick(strides, leading)},
                    multiply},
                   !is_ready);
  if (!is_direct) DefineFromStrided(result, buffer, strides);
}

// It has no padding, and its result has the features last. The rows are the result's other axes,
// and the terms are the input features and taps, in the order in which the input holds them.
void Lowering::LowerConvolution(const Equation& convolution) {
  const auto& attrs = convolution.As<ConvolutionAttrs>();
  const VarId x = convolution.inputs[0], weights = convolution.inputs[1];
  const VarId result = convolution.outputs[0];
  if (!AsStrided(x)) buffer_of_[x] = Write(x);
  const Ints& dims = DimsOf(result);
  const size_t last = dims.size() - 1;
  const int64_t groups = attrs.feature_groups * attrs.batch_groups, columns = dims[last] / groups;
  const Ints order = SortOrder(Part<int64_t>(attrs.lhs_layout, 1));
  const Ints terms = Pick(Part(Pick(DimsOf(weights), attrs.rhs_layout), 1), order);
  const Ints rows = Part(dims, 0, last);
  const Factor left =
      FactorOf(Join(Ints{groups}, rows, terms), [&](Formulas& f, const ExprIds& at) {
        const ExprId feature = f.exprs().Sum({at[0]}, {columns});
        const ExprIds index = Join(Part(at, 1, last + 1), ExprIds{feature});
        return f.At(x, f.ConvolvedIndex(convolution, index,
                                        Pick(Part(at, last + 1), InversePermutation(order))));
      });
  const auto right = [&](Formulas& f, const ExprIds& group, ExprId column, const ExprIds& at) {
    const ExprIds feature = {f.exprs().Sum({group[0], column}, {columns, 1})};
    const ExprIds index = Join(feature, Pick(at, InversePermutation(order)));
    return f.At(weights, Pick(index, InversePermutation(attrs.rhs_layout)));
  };
  const Strided out = {Define(result, NewBuffer(result)), 0,
                       Join(Ints{columns}, Part(DenseStrides(dims), 0, last))};
  LowerContraction({{groups}, rows, columns, terms, left, right, out, {attrs.packing, false}, true},
                   false);
}

}  // namespace tenzr::backend::cpu
