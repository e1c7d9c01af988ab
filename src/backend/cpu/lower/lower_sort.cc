// SPDX-License-Identifier: Apache-2.0
// A sort by keys: a library call for each key finds the order, and nests gather the results.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/lower/lowering.h"
#include "common/lists.h"
#include "common/precision.h"

namespace tenzr::backend::cpu {
namespace {

// The element at `index` of dense i64 `positions` of this shape, as an index below `length`.
ExprId PositionAt(Formulas& f, BufferId positions, const Ints& dims, const ExprIds& index,
                  int64_t length) {
  const ExprId load =
      f.exprs().Load(positions, DType::kInt64, Product(dims), f.Offset(index, dims));
  return f.exprs().Clamped(load, length - 1);
}

}  // namespace

int64_t Lowering::UsedPrefix(const Equation& sort) const {
  const int64_t axis = sort.As<SortAttrs>().axis;
  int64_t count = 0;
  for (const VarId var : sort.outputs) {
    if (uses_.CountOf(var) == 0) continue;
    const Equation* user = uses_.SoleUserOf(var);
    if (user == nullptr || user->op != OpCode::kSlice) return 0;
    const Shape& part = txpr_.ShapeOf(user->outputs[0]);
    if (count == 0) count = part.Dim(axis);
    if (part.NumElements() == 0 || part.Dims() != Replaced(DimsOf(var), axis, count) ||
        user->As<SliceAttrs>().limits[axis] != count) {
      return 0;
    }
  }
  return count;
}

// The first `count` positions of each row, with the operands' axes in `order`. The sorts are
// stable, so sorting by each key in turn, the least significant first, sorts by all.
BufferId Lowering::SortedPositions(const Equation& sort, const Ints& order, int64_t count) {
  const auto& attrs = sort.As<SortAttrs>();
  const Ints dims = Pick(DimsOf(sort.inputs[0]), order);
  const int64_t length = dims.back();
  std::vector<std::pair<VarId, OpCode>> keys;  // With the op that makes each real.
  for (int64_t i = attrs.num_keys; i-- > 0;) {
    const VarId var = sort.inputs[i];
    if (IsComplex(txpr_.DtypeOf(var))) keys.emplace_back(var, OpCode::kImag);
    keys.emplace_back(var, IsComplex(txpr_.DtypeOf(var)) ? OpCode::kReal : OpCode::kConvert);
  }
  BufferId sorted = kNone;
  for (const auto& key : keys) {
    const VarId var = key.first;
    const DType dtype = Widened(detail::RealOf(txpr_.DtypeOf(var)));
    const auto key_in_order = [&](Formulas& f) {
      ExprIds index = f.position();
      if (sorted != kNone) index.back() = PositionAt(f, sorted, dims, index, length);
      return f.exprs().Op(key.second, dtype, {f.At(var, Pick(index, InversePermutation(order)))});
    };
    const bool is_ready =
        sorted == kNone && dtype == txpr_.DtypeOf(var) && std::ranges::is_sorted(order);
    const BufferId rows = is_ready ? Readable(var) : Tabulate(dtype, dims, key_in_order);
    const Ints kept = Replaced(dims, std::ssize(dims) - 1, &key == &keys.back() ? count : length);
    const BufferId moves = plan_.AddBuffer(DType::kInt64, Product(kept), region_.id);
    SortRows routine = {Product(dims) / length, length, kept.back(), dtype, attrs.descending};
    routine.tasks = cost::TasksFor(routine, plan_.target);
    EmitCall(routine, {rows}, {moves});
    const auto composed = [&](Formulas& f) {
      ExprIds index = f.position();
      index.back() = PositionAt(f, moves, kept, index, length);
      return PositionAt(f, sorted, dims, index, length);
    };
    sorted = sorted == kNone ? moves : Tabulate(DType::kInt64, kept, composed);
  }
  return sorted;
}

void Lowering::LowerSort(const Equation& sort) {
  const int64_t axis = sort.As<SortAttrs>().axis;
  const Ints& whole = DimsOf(sort.inputs[0]);
  const int64_t prefix = UsedPrefix(sort);
  const Ints dims = prefix > 0 ? Replaced(whole, axis, prefix) : whole;
  const Ints order = AxesLast(std::ssize(dims), {axis});
  const BufferId positions = SortedPositions(sort, order, dims[axis]);
  for (size_t i = 0; i < sort.outputs.size(); ++i) {
    const VarId var = sort.outputs[i];
    if (uses_.CountOf(var) == 0) continue;
    const auto element = [&](Formulas& f) {
      ExprIds index = f.position();
      index[axis] = PositionAt(f, positions, Pick(dims, order), Pick(index, order), whole[axis]);
      return f.At(sort.inputs[i], index);
    };
    Define(prefix > 0 ? uses_.SoleUserOf(var)->outputs[0] : var,
           Tabulate(txpr_.DtypeOf(var), dims, element));
  }
}

}  // namespace tenzr::backend::cpu
