// SPDX-License-Identifier: Apache-2.0
// Finds the factors of a product, and sorts its axes.

#include "backend/cpu/ir/product.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// A tile repeats the formula many times, so it must be short.
constexpr ExprId kMaxProductExprs = 72;

int64_t VectorAxisOf(const Nest& nest) {
  const Store& store = nest.stores[0];
  int64_t last_inner = kNone;
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    if (nest.IsInner(axis)) {
      last_inner = axis;
    } else if (nest.exprs.Stride(store.offset, axis) == 1 &&
               (nest.exprs[store.value].axes & AxisBit(axis)) != 0 &&
               LoadsWholeVectors(nest, store.value, axis)) {
      return axis;
    }
  }
  return last_inner != kNone && LoadsWholeVectors(nest, store.value, last_inner) ? last_inner
                                                                                 : kNone;
}

// How many different values the expression takes.
int64_t NumValues(const Nest& nest, ExprId id) {
  int64_t count = 1;
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    if ((nest.exprs[id].axes & AxisBit(axis)) != 0) count *= nest.extents[axis];
  }
  return count;
}

}  // namespace

std::optional<ProductAxes> ProductAxes::Of(const Nest& nest) {
  if (nest.role != Role::kProduct || nest.inner == 0) return std::nullopt;
  if (nest.exprs.size() > kMaxProductExprs) return std::nullopt;
  const auto words = std::ranges::find(nest.exprs, Expr::kWordDot, &Expr::kind);
  const Expr& term = words != nest.exprs.end() ? *words : nest.exprs[nest.stores[0].value];
  const int64_t lanes = VectorAxisOf(nest);
  if (lanes == kNone || !HasStrides(nest, std::bit_width(nest.inner) - 1) ||
      (term.kind != Expr::kWordDot && (term.kind != Expr::kOp || term.op != OpCode::kMul)))
    return std::nullopt;
  const auto moves = [&](ExprId id, int64_t axis) {
    return (nest.exprs[id].axes & AxisBit(axis)) != 0;
  };
  // If both factors are vectors, the streamed one is a depthwise convolution's weights, or the
  // matrix of a product along the terms.
  const auto precedence = [&](ExprId id) {
    return std::pair(moves(id, lanes), NumValues(nest, id) * (nest.IsInner(lanes) ? 1 : -1));
  };
  const int side = precedence(term.args[0]) > precedence(term.args[1]) ? 0 : 1;
  ProductAxes axes = {lanes, term.args[side], term.args[1 - side]};
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    if (nest.IsInner(axis)) {
      axes.terms.push_back(axis);
    } else if (axis != lanes && !moves(axes.streamed, axis)) {
      axes.rows.push_back(axis);
    } else if (axis != lanes) {
      (moves(axes.shared, axis) ? axes.batch : axes.columns).push_back(axis);
    }
  }
  return axes;
}

std::optional<ExprId> IntegerPartOf(const Nest& nest, int64_t axis) {
  std::optional<ExprId> found;
  // As a polynomial in that part. Anything else that moves along the axis counts as 2.
  const std::function<int(ExprId)> degree = [&](ExprId id) {
    const Expr& expr = nest.exprs[id];
    if ((expr.axes & AxisBit(axis)) == 0) return 0;
    const auto of = [&](int i) { return degree(expr.args[i]); };
    if (expr.kind == Expr::kMulAdd) return std::max(of(0) + of(1), of(2));
    if (expr.kind != Expr::kOp) return 2;
    if (expr.op == OpCode::kMul) return of(0) + of(1);
    if (expr.op == OpCode::kAdd || expr.op == OpCode::kSub) return std::max(of(0), of(1));
    const bool is_it = expr.op == OpCode::kConvert && found.value_or(id) == id &&
                       nest.exprs[expr.args[0]].dtype == DType::kInt32;
    if (is_it) found = id;
    return is_it ? 1 : 2;
  };
  const bool has_words = std::ranges::count(nest.exprs, Expr::kWordDot, &Expr::kind) > 0;
  return has_words && degree(nest.stores[0].value) == 1 ? found : std::nullopt;
}

bool HasStrides(const Nest& nest, int64_t axis) {
  bool has = true;
  ForEachAccess(nest, [&](BufferId, ExprId offset, const Store*) {
    has = has && nest.exprs.Stride(offset, axis).has_value();
  });
  return has;
}

bool LoadsWholeVectors(const Nest& nest, ExprId value, int64_t axis) {
  const Expr& expr = nest.exprs[value];
  if (expr.kind == Expr::kLoad) {
    const Expr& offset = nest.exprs[expr.args[0]];
    const int64_t stride = nest.exprs.Stride(expr.args[0], axis).value_or(-1);
    return (stride == 0 || stride == 1) && offset.low >= 0 && offset.high < expr.factors[0];
  }
  return (expr.kind == Expr::kConstant || expr.kind == Expr::kOp || expr.kind == Expr::kMulAdd ||
          expr.kind == Expr::kWordDot) &&
         std::ranges::all_of(expr.args,
                             [&](ExprId arg) { return LoadsWholeVectors(nest, arg, axis); });
}

std::vector<bool> PartsOf(const Exprs& exprs, ExprId value) {
  std::vector<bool> is_part(exprs.size());
  is_part[value] = true;
  for (ExprId id = value; id >= 0; --id) {
    if (!is_part[id]) continue;
    for (const ExprId arg : exprs[id].args) is_part[arg] = true;
  }
  return is_part;
}

ExprIds LoadsIn(const Exprs& exprs, ExprId value) {
  const std::vector<bool> is_part = PartsOf(exprs, value);
  ExprIds loads;
  for (ExprId id = 0; id <= value; ++id) {
    if (is_part[id] && exprs[id].kind == Expr::kLoad) loads.push_back(id);
  }
  std::ranges::stable_sort(loads, std::greater(), [&](ExprId id) { return exprs[id].factors[0]; });
  return loads;
}

bool HasProduct(const std::vector<Nest>& nests) {
  return std::ranges::count(nests, Role::kProduct, &Nest::role) > 0;
}

}  // namespace tenzr::backend::cpu
