// SPDX-License-Identifier: Apache-2.0
// Two rewrites of a program that has rows: for another number of them, and with them last.

#include <unordered_map>
#include <unordered_set>

#include "common/lists.h"
#include "passes/axis_classes.h"
#include "passes/layouts.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

Attributes ForRowCount(const Txpr& txpr, const Equation& equation, const Rows& rows,
                       int64_t count) {
  if (!rows.AreIn(equation.outputs)) return equation.attributes;
  const VarId result = equation.outputs[0];
  const Ints dims = rows.DimsOf(txpr, result, count);
  switch (equation.op) {
    case kIota:
    case kUninitialized:
      return IotaAttrs{{dims, txpr.DtypeOf(result)}, equation.As<IotaAttrs>().axis};
    case kReshape:
      return ReshapeAttrs{dims};
    case kBroadcast:
      return BroadcastAttrs{dims, equation.As<BroadcastAttrs>().axes};
    case kDynamicSlice:
      return DynamicSliceAttrs{dims};
    case kSlice: {
      SliceAttrs slice = equation.As<SliceAttrs>();
      slice.limits[rows.AxisOf(result)] = count;
      return slice;
    }
    case kGather: {
      GatherAttrs gather = equation.As<GatherAttrs>();
      const int64_t axis = rows.AxisOf(equation.inputs[0]);
      if (axis >= 0 && !Contains(gather.dims.operand_batch_dims, axis))
        gather.slice_sizes[axis] = count;
      return gather;
    }
    default:
      return equation.attributes;
  }
}

struct Resizer {
  VarId AddVar(VarId var) {
    return renamed[var] = out.AddVar(rows.DimsOf(txpr, var, count), txpr.DtypeOf(var));
  }
  void AddInput(VarId var) { out.MarkInput(AddVar(var)); }

  void Copy(const Equation& original) {
    Equation copy = original;
    if (count != rows.count) {
      copy.attributes = ForRowCount(txpr, original, rows, count);
      for (size_t i = 0; HasInnerClasses(original) && i < copy.programs.size(); ++i)
        copy.programs[i] = Resizer{*original.programs[i], rows.Within(original, i), count}.Whole();
    }
    for (VarId& var : copy.inputs) var = renamed.at(var);
    for (VarId& var : copy.outputs) var = AddVar(var);
    out.set_scope(copy.scope);
    out.AppendMultiOutInstruction(copy.op, std::move(copy.inputs), std::move(copy.outputs),
                                  std::move(copy.attributes), std::move(copy.programs));
  }

  Txpr Finish(const VarIds& results) && {
    for (const VarId var : results) out.MarkOutput(renamed.at(var));
    return std::move(out);
  }

  Txpr Whole() && {
    for (const VarId var : txpr.InBinders()) AddInput(var);
    for (const Equation& equation : txpr.Equations()) Copy(equation);
    return std::move(*this).Finish(txpr.OutBinders());
  }

  const Txpr& txpr;
  Rows rows;
  int64_t count;
  Txpr out = {};
  std::unordered_map<VarId, VarId> renamed = {};
};

class RowsLast {
 public:
  RowsLast(const Txpr& txpr, const Rows& rows)
      : txpr_(txpr), rows_(rows), stored_(txpr.Variables().size()) {}

  // A loop or branch takes and gives its arrays as they are stored.
  Txpr Run(bool is_inner) && {
    for (const VarId var : txpr_.InBinders()) {
      const ArrayType& type = txpr_.TypeOf(var);
      stored_[var] = is_inner ? out_.AddInput({DimsOf(var), type.dtype})
                              : b_.Transpose(out_.AddInput(type), OrderOf(var));
    }
    for (const Equation& equation : txpr_.Equations()) {
      out_.set_scope(equation.scope);
      const VarIds results = Rewritten(equation);
      for (size_t i = 0; i < results.size(); ++i) stored_[equation.outputs[i]] = results[i];
    }
    for (const VarId var : txpr_.OutBinders()) out_.MarkOutput(is_inner ? stored_[var] : Seen(var));
    return std::move(out_);
  }

 private:
  // Axis i of what is stored is axis OrderOf(var)[i] of the variable.
  Ints OrderOf(VarId var) const {
    const int64_t rank = txpr_.ShapeOf(var).Rank(), axis = rows_.AxisOf(var);
    return axis < 0 ? Range(rank) : AxesLast(rank, {axis});
  }
  Ints DimsOf(VarId var) const { return Pick(txpr_.ShapeOf(var).Dims(), OrderOf(var)); }
  // Where these axes of the variable lie in what is stored.
  Ints PlacesOf(VarId var, const Ints& axes) const {
    return Pick(InversePermutation(OrderOf(var)), axes);
  }
  VarId Seen(VarId var) { return b_.Transpose(stored_[var], InversePermutation(OrderOf(var))); }

  VarIds Rewritten(const Equation& equation) {
    VarIds in;
    for (const VarId var : equation.inputs) in.push_back(stored_[var]);
    Primitive primitive = equation;
    if (HasInnerClasses(equation)) {
      for (size_t i = 0; i < primitive.programs.size(); ++i)
        primitive.programs[i] =
            RowsLast(*equation.programs[i], rows_.Within(equation, i)).Run(true);
      return out_.Append(primitive, in);
    }
    if (equation.op == kBarrier || !rows_.AreIn(Join(equation.inputs, equation.outputs)))
      return out_.Append(primitive, in);
    if (rows_.AreKeptApartBy(txpr_, equation)) {
      if (const std::optional<VarId> result = OnStored(equation, in)) return {*result};
    }
    for (size_t i = 0; i < in.size(); ++i) in[i] = Seen(equation.inputs[i]);
    VarIds results = out_.Append(primitive, in);
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = b_.Transpose(results[i], OrderOf(equation.outputs[i]));
    return results;
  }

  std::optional<VarId> OnStored(const Equation& equation, const VarIds& in) {
    const OpCode op = equation.op;
    const VarId result = equation.outputs[0];
    const Ints order = OrderOf(result);
    switch (op) {
      case kReshape:
        return b_.Reshape(in[0], DimsOf(result));
      case kTranspose:
        return b_.Transpose(
            in[0], PlacesOf(equation.inputs[0],
                            Pick<int64_t>(equation.As<TransposeAttrs>().permutation, order)));
      case kBroadcast:
        return Broadcast(equation, in[0]);
      case kReduce:
        return AppendReduction(b_, equation, in[0], OrderOf(equation.inputs[0]), order);
      case kDotGeneral:
        return Dot(equation, in);
      case kGather:
      case kScatter:
        return Indexed(equation, in);
      default:
        return AppendReordered(b_, equation, in, order);
    }
  }

  // The operand loses its axes of length 1, since one of them may be spread along the rows.
  VarId Broadcast(const Equation& broadcast, VarId x) {
    const VarId operand = broadcast.inputs[0], result = broadcast.outputs[0];
    Ints kept = OrderOf(operand);
    std::erase_if(kept, [&](int64_t axis) { return txpr_.ShapeOf(operand).Dim(axis) == 1; });
    return b_.Broadcast(b_.Reshape(x, Pick(txpr_.ShapeOf(operand).Dims(), kept)), DimsOf(result),
                        PlacesOf(result, Pick<int64_t>(broadcast.As<BroadcastAttrs>().axes, kept)));
  }

  // A product takes its operands in any layout, but the order of its result's axes is fixed.
  VarId Dot(const Equation& dot, const VarIds& in) {
    DotAttrs attrs = dot.As<DotAttrs>();
    const VarId lhs = dot.inputs[0], rhs = dot.inputs[1], result = dot.outputs[0];
    Ints order = Range(txpr_.ShapeOf(result).Rank());
    if (const int64_t axis = rows_.AxisOf(result); axis >= std::ssize(attrs.lhs_batch)) {
      const int64_t end = rows_.AxisOf(lhs) >= 0
                              ? txpr_.ShapeOf(lhs).Rank() - std::ssize(attrs.lhs_contracting)
                              : std::ssize(order);
      std::rotate(order.begin() + axis, order.begin() + axis + 1, order.begin() + end);
    }
    for (IntList* axes : {&attrs.lhs_batch, &attrs.lhs_contracting}) *axes = PlacesOf(lhs, *axes);
    for (IntList* axes : {&attrs.rhs_batch, &attrs.rhs_contracting}) *axes = PlacesOf(rhs, *axes);
    return b_.Transpose(b_.Op(kDotGeneral, in, attrs),
                        Pick(InversePermutation(order), OrderOf(result)));
  }

  // The last axis of the indices holds their vectors, so their rows come just before it.
  VarId Indexed(const Equation& equation, VarIds in) {
    const VarId operand = equation.inputs[0], indices = equation.inputs[1];
    Ints order = OrderOf(indices);
    if (rows_.AxisOf(indices) >= 0) std::swap(order.end()[-1], order.end()[-2]);
    in[1] = b_.Transpose(in[1], PlacesOf(indices, order));
    const auto reorder = [&](IndexingDims& dims, VarId windows) {
      for (IntList* axes : {&dims.collapsed_dims, &dims.index_map, &dims.operand_batch_dims})
        *axes = PlacesOf(operand, *axes);
      dims.indices_batch_dims = Pick<int64_t>(InversePermutation(order), dims.indices_batch_dims);
      dims.window_dims = PlacesOf(windows, dims.window_dims);
      std::ranges::sort(dims.window_dims);
      dims.indices_batch_dims =
          Pick<int64_t>(dims.indices_batch_dims, SortOrder(dims.operand_batch_dims));
      std::ranges::sort(dims.operand_batch_dims);
    };
    if (equation.op == kScatter) {
      ScatterAttrs attrs = equation.As<ScatterAttrs>();
      reorder(attrs.dims, equation.inputs[2]);
      return b_.Op(kScatter, in, attrs);
    }
    GatherAttrs attrs = equation.As<GatherAttrs>();
    reorder(attrs.dims, equation.outputs[0]);
    attrs.slice_sizes = Pick<int64_t>(attrs.slice_sizes, OrderOf(operand));
    return b_.Op(kGather, in, attrs);
  }

  const Txpr& txpr_;
  const Rows rows_;
  Txpr out_;
  Builder b_{out_};
  VarIds stored_;  // By the old variable.
};

}  // namespace

VarIds OperandsOf(const Txpr& txpr, const std::vector<size_t>& positions) {
  VarIds operands;
  std::unordered_set<VarId> seen;
  for (const size_t e : positions) {
    const Equation& equation = txpr.Equations()[e];
    for (const VarId var : equation.inputs) {
      if (seen.insert(var).second) operands.push_back(var);
    }
    seen.insert(equation.outputs.begin(), equation.outputs.end());
  }
  return operands;
}

Extract::Extract(const Txpr& txpr, const std::vector<size_t>& positions, const VarIds& results,
                 const Rows& rows, int64_t count)
    : operands(OperandsOf(txpr, positions)) {
  Resizer resizer = {txpr, rows, count};
  for (const VarId var : operands) resizer.AddInput(var);
  for (const size_t e : positions) resizer.Copy(txpr.Equations()[e]);
  program = std::move(resizer).Finish(results);
}

Txpr PutRowsLast(const Txpr& txpr, const Rows& rows) {
  return EliminateDeadCode(SimplifyAlgebra(RowsLast(txpr, rows).Run(false)));
}

}  // namespace tenzr::passes
