// SPDX-License-Identifier: Apache-2.0
// Each primitive that fuses, as index arithmetic and scalar operations.

#include "backend/cpu/lower/formula.h"

#include "common/lists.h"
#include "common/precision.h"
#include "txpr/builder.h"
#include "txpr/indexing.h"

namespace tenzr::backend::cpu {

using enum OpCode;

ExprIds Interleave(const Ints& first_axes, const ExprIds& first, const ExprIds& rest) {
  const Ints axes = AxesFirst(std::ssize(first) + std::ssize(rest), first_axes);
  return Pick(Join(first, rest), InversePermutation(axes));
}

Formulas::Formulas(const Txpr& txpr, const Uses& uses, const Plan& plan, const BufferIds& buffer_of,
                   const Ints& dims, const Ints& inner_axes)
    : txpr_(txpr), uses_(uses), plan_(plan), buffer_of_(buffer_of) {
  for (int64_t i = 0; i < std::ssize(dims); ++i) {
    position_.push_back(dims[i] == 1 ? exprs().Index(0) : exprs().Axis(nest_.rank(), dims[i]));
    if (dims[i] == 1) continue;
    if (Contains(inner_axes, i)) nest_.inner |= AxisBit(nest_.rank());
    nest_.extents.push_back(dims[i]);
  }
}

ExprId Formulas::At(VarId var, const ExprIds& index) {
  if (buffer_of_[var] != kNone) return Read(buffer_of_[var], Offset(index, DimsOf(var)));
  const auto [entry, is_new] = known_.try_emplace({var, index});
  if (is_new) {
    entry->second = exprs().Convert(Compute(*uses_.DefinitionOf(var), index), txpr_.DtypeOf(var));
  }
  return entry->second;
}

ExprId Formulas::WideAt(VarId var, const ExprIds& index) {
  return exprs().Convert(At(var, index), Widened(txpr_.DtypeOf(var)));
}

ExprId Formulas::Read(BufferId id, ExprId offset) {
  const Buffer& buffer = plan_.buffers[id];
  if (buffer.constant.buffer && buffer.size == 1 && SizeOf(buffer.dtype) <= 8) {
    Expr constant = {Expr::kConstant, buffer.dtype};
    std::copy_n(buffer.constant.data(), buffer.bytes(),
                reinterpret_cast<std::byte*>(&constant.value));
    return exprs().Rebuild(constant, {});
  }
  return exprs().Load(id, buffer.dtype, buffer.size, offset);
}

ExprId Formulas::Offset(const ExprIds& index, const Ints& dims) {
  Ints strides = DenseStrides(dims);
  for (size_t i = 0; i < dims.size(); ++i) strides[i] *= dims[i] == 1 ? 0 : 1;
  return exprs().Sum(index, strides);
}

ExprId Formulas::Combine(Combiner combiner, ExprId a, ExprId b) {
  return exprs().Op(OpOf(combiner), exprs()[a].dtype, {a, b});
}

ExprIds Formulas::IndexAt(int64_t position, const Ints& dims) {
  ExprIds index(dims.size());
  for (size_t i = dims.size(); i-- > 0; position /= dims[i]) {
    index[i] = exprs().Index(position % dims[i]);
  }
  return index;
}

template <class Term>
ExprId Formulas::Fold(Combiner combiner, const Ints& dims, const Term& term) {
  ExprId total = term(IndexAt(0, dims));
  for (int64_t i = 1; i < Product(dims); ++i) {
    const ExprId next = term(IndexAt(i, dims));
    total =
        combiner == Combiner::kAdd ? exprs().AddTerm(total, next) : Combine(combiner, total, next);
  }
  return total;
}

ExprId Formulas::Compute(const Equation& equation, const ExprIds& index) {
  const VarIds& in = equation.inputs;
  if (IsElementwise(equation.op) || equation.op == kBitcastConvert) {
    return Elementwise(equation, index);
  }
  switch (equation.op) {
    case kIota:
      return index[equation.As<IotaAttrs>().axis];
    case kUninitialized:
      return exprs().Constant(0, equation.As<IotaAttrs>().type.dtype);
    case kPad:
      return Padded(equation, index);
    case kConcatenate:
      return Concatenated(equation, index);
    case kGather: {
      const auto& [dims, sizes] = equation.As<GatherAttrs>();
      return At(in[0], Locate(dims, DimsOf(in[0]), sizes, in[1], index).index);
    }
    case kReduce:
      return Reduced(equation, index);
    case kReduceWindow:
      return Fold(equation.As<WindowAttrs>().combiner, equation.As<WindowAttrs>().sizes,
                  [&](const ExprIds& position) { return WindowTerm(equation, index, position); });
    case kDotGeneral:
      return Fold(Combiner::kAdd, Pick(DimsOf(in[0]), equation.As<DotAttrs>().lhs_contracting),
                  [&](const ExprIds& contracted) { return DotTerm(equation, index, contracted); });
    default:
      return At(in[0], ViewedIndex(equation, index));
  }
}

ExprId Formulas::Elementwise(const Equation& equation, const ExprIds& index) {
  const OpCode op = equation.op;
  const DType dtype = txpr_.DtypeOf(equation.outputs[0]);
  if (op == kConvert || op == kStopGradient) return At(equation.inputs[0], index);
  const bool is_on_bits = HasTrait(op, kOnBits) || op == kMap;
  ExprIds args;
  for (const VarId var : equation.inputs) {
    args.push_back(is_on_bits ? At(var, index) : WideAt(var, index));
  }
  const bool has_attributes = op == kMap || op == kReducePrecision;
  return exprs().Op(
      op, is_on_bits ? dtype : Widened(dtype), args,
      has_attributes ? ElementProgramOf(equation, txpr_.TypesOf(equation.inputs)) : nullptr);
}

ExprIds Formulas::ViewedIndex(const Equation& view, ExprIds index) {
  const Ints& from = DimsOf(view.inputs[0]);
  const Ints& to = DimsOf(view.outputs[0]);
  switch (view.op) {
    case kTranspose:
      return Pick(index, InversePermutation(view.As<TransposeAttrs>().permutation));
    case kDynamicSlice:
      return InWindow(index, Part(view.inputs, 1), to, from);
    case kBroadcast:
      index = Pick(index, view.As<BroadcastAttrs>().axes);
      for (size_t i = 0; i < from.size(); ++i)
        index[i] = from[i] == 1 ? exprs().Index(0) : index[i];
      return index;
    case kReverse:
      for (const int64_t i : view.As<ReverseAttrs>().axes) {
        index[i] = exprs().Sum({index[i]}, {-1}, from[i] - 1);
      }
      return index;
    case kSlice:
      for (size_t i = 0; i < from.size(); ++i) {
        const auto& attrs = view.As<SliceAttrs>();
        index[i] = exprs().Sum({index[i]}, {to[i] == 1 ? 0 : attrs.strides[i]}, attrs.starts[i]);
      }
      return index;
    default:
      return Reshaped(index, to, from);
  }
}

ExprIds Formulas::Reshaped(const ExprIds& index, const Ints& from, const Ints& to) {
  // A reshape that only adds or drops axes of size 1 keeps an index that padding took out of range.
  ExprIds kept;
  Ints sizes;
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] == 1) continue;
    kept.push_back(index[i]);
    sizes.push_back(from[i]);
  }
  const size_t first = std::ranges::find_if(to, [](int64_t n) { return n > 1; }) - to.begin();
  ExprIds reshaped(to.size(), exprs().Index(0));
  size_t end = to.size();
  for (; end > 0 && (to[end - 1] == 1 || to[end - 1] == sizes.back()); --end) {
    if (to[end - 1] == 1) continue;
    reshaped[end - 1] = kept.back();
    kept.pop_back();
    sizes.pop_back();
  }
  ExprId rest = Offset(kept, sizes);
  while (end-- > first) {
    reshaped[end] = end == first ? rest : exprs().Modulo(rest, to[end]);
    rest = exprs().Quotient(rest, to[end]);
  }
  return reshaped;
}

std::optional<Ints> Formulas::StridesOf(ExprId offset, const Ints& dims) const {
  const std::optional<Ints> form = nest_.exprs.Affine(offset, nest_.rank());
  if (!form) return std::nullopt;
  Ints strides = Join(DenseStrides(dims), Ints{form->back()});
  for (size_t i = 0, axis = 0; i < dims.size(); ++i) {
    if (dims[i] > 1) strides[i] = (*form)[axis++];
  }
  return strides;
}

ExprId Formulas::Padded(const Equation& pad, ExprIds index) {
  const auto& attrs = pad.As<PadAttrs>();
  const Ints& dims = DimsOf(pad.inputs[0]);
  Exprs& e = exprs();
  ExprId is_inside = e.Constant(true, DType::kBool);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (attrs.low[i] == 0 && attrs.high[i] == 0 && attrs.interior[i] == 0) continue;
    const int64_t step = attrs.interior[i] + 1;
    const ExprId shifted = e.Sum({index[i]}, {1}, -attrs.low[i]);
    index[i] = e.Quotient(shifted, step);
    is_inside = e.And(is_inside, e.Below(index[i], dims[i]));
    is_inside = e.And(is_inside, e.Below(e.Modulo(shifted, step), 1));
  }
  const ExprId inside = At(pad.inputs[0], index);
  return e.Select(is_inside, inside, At(pad.inputs[1], {}));
}

// The test is for the larger of the two parts, which makes that the nest's interior.
ExprId Formulas::Concatenated(const Equation& concatenate, const ExprIds& index) {
  const int64_t axis = concatenate.As<ConcatenateAttrs>().axis;
  const VarIds& parts = concatenate.inputs;
  ExprIds indices[] = {index, index};
  indices[1][axis] = exprs().Sum({index[axis]}, {1}, -DimsOf(parts[0])[axis]);
  const int large = DimsOf(parts[1])[axis] > DimsOf(parts[0])[axis] ? 1 : 0;
  const ExprId test = exprs().Below(indices[large][axis], DimsOf(parts[large])[axis]);
  const ExprId inside = At(parts[large], indices[large]);
  return exprs().Select(test, inside, At(parts[1 - large], indices[1 - large]));
}

ExprId Formulas::Reduced(const Equation& reduce, const ExprIds& index) {
  const auto& attrs = reduce.As<ReduceAttrs>();
  const VarId x = reduce.inputs[0];
  return Fold(attrs.combiner, Pick(DimsOf(x), attrs.axes), [&](const ExprIds& reduced) {
    return WideAt(x, Interleave(attrs.axes, reduced, index));
  });
}

ExprId Formulas::WindowTerm(const Equation& reduce, const ExprIds& index, ExprIds position) {
  const auto& window = reduce.As<WindowAttrs>();
  const VarId x = reduce.inputs[0];
  const DType wide = Widened(txpr_.DtypeOf(x));
  Exprs& e = exprs();
  ExprId is_inside = e.Constant(true, DType::kBool);
  for (size_t i = 0; i < position.size(); ++i) {
    position[i] = e.Sum({index[i], position[i]}, {window.strides[i], window.window_dilation[i]},
                        -window.pad_low[i]);
    is_inside = e.And(is_inside, e.Below(position[i], DimsOf(x)[i]));
  }
  const ExprId inside = WideAt(x, position);
  return e.Select(is_inside, inside, e.Constant(IdentityOf(window.combiner, wide), wide));
}

ExprIds Formulas::ConvolvedIndex(const Equation& convolution, const ExprIds& index,
                                 const ExprIds& tap) {
  const auto& attrs = convolution.As<ConvolutionAttrs>();
  const VarId x = convolution.inputs[0];
  const VarId weights = convolution.inputs[1];
  Exprs& e = exprs();
  // All three are [batch or output feature, feature, spatial...] here.
  const ExprIds out = Pick(index, attrs.out_layout);
  const Ints sizes = Pick(DimsOf(x), attrs.lhs_layout);
  ExprIds at = Join(ExprIds{out[0]}, tap);
  for (size_t i = 2; i < at.size(); ++i) {
    at[i] = e.Sum({out[i], at[i]}, {attrs.strides[i - 2], attrs.rhs_dilation[i - 2]});
  }
  const int64_t groups = attrs.feature_groups * attrs.batch_groups;
  const int grouped = attrs.batch_groups > 1 ? 0 : 1;
  const ExprId group = e.Quotient(out[1], DimsOf(weights)[attrs.rhs_layout[0]] / groups);
  at[grouped] = e.Sum({group, at[grouped]}, {sizes[grouped] / groups, 1});
  return Pick(at, InversePermutation(attrs.lhs_layout));
}

ExprId Formulas::DotTerm(const Equation& dot, const ExprIds& index, const ExprIds& contracted) {
  const auto& attrs = dot.As<DotAttrs>();
  const size_t batch = attrs.lhs_batch.size();
  const size_t split = DimsOf(dot.inputs[0]).size() - contracted.size();
  const ExprIds shared = Join(Part(index, 0, batch), contracted);
  const ExprId left = WideAt(dot.inputs[0], Interleave(Join(attrs.lhs_batch, attrs.lhs_contracting),
                                                       shared, Part(index, batch, split)));
  const ExprId right =
      WideAt(dot.inputs[1],
             Interleave(Join(attrs.rhs_batch, attrs.rhs_contracting), shared, Part(index, split)));
  return attrs.packing == Packing::kNone ? Combine(Combiner::kMul, left, right)
                                         : exprs().WordDot(attrs.packing, left, right);
}

ExprIds Formulas::InWindow(ExprIds index, const VarIds& starts, const Ints& window,
                           const Ints& dims) {
  for (size_t i = 0; i < index.size(); ++i) {
    const ExprId start = exprs().Clamped(At(starts[i], {}), dims[i] - window[i]);
    index[i] = exprs().Sum({index[i], start}, {1, 1});
  }
  return index;
}

Formulas::Target Formulas::Locate(const IndexingDims& dims, const Ints& operand, const Ints& window,
                                  VarId indices, const ExprIds& index) {
  Exprs& e = exprs();
  const ExprIds point = Pick(index, OtherAxes(std::ssize(index), dims.window_dims));
  Target target = {ExprIds(operand.size(), e.Index(0)), e.Constant(true, DType::kBool)};
  const Ints windowed = WindowedAxes(dims, std::ssize(operand));
  for (size_t i = 0; i < windowed.size(); ++i)
    target.index[windowed[i]] = index[dims.window_dims[i]];
  for (size_t i = 0; i < dims.operand_batch_dims.size(); ++i) {
    target.index[dims.operand_batch_dims[i]] = point[dims.indices_batch_dims[i]];
  }
  for (int64_t i = 0; i < std::ssize(dims.index_map); ++i) {
    const int64_t axis = dims.index_map[i];
    const int64_t last = operand[axis] - window[axis];
    const ExprId start = At(indices, Join(point, ExprIds{e.Index(i)}));
    target.index[axis] = e.Sum({target.index[axis], e.Clamped(start, last)}, {1, 1});
    target.fits = e.And(target.fits, e.Below(e.Convert(start, DType::kInt64), last + 1));
  }
  return target;
}

}  // namespace tenzr::backend::cpu
