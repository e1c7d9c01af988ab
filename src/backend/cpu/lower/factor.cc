// SPDX-License-Identifier: Apache-2.0
// Questions about a factor, and its packed forms.

#include "backend/cpu/lower/factor.h"

#include "backend/cpu/constants/derived.h"
#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/ir/product.h"
#include "common/lists.h"
#include "kernels/strided.h"

namespace tenzr::backend::cpu {

Factor::Factor(Ints dims, Nest nest, ExprId value) : dims_(std::move(dims)) {
  nest.stores = {{kNone, nest.exprs.Sum(AxesOf(nest), DenseStrides(nest.extents)), value}};
  nest_ = Compacted(nest);
}

int64_t Factor::LoopOf(int64_t axis) const {
  return std::count_if(dims_.begin(), dims_.begin() + axis, [](int64_t size) { return size > 1; });
}

bool Factor::IsLoad() const {
  const Expr& load = nest_.exprs[value()];
  return load.kind == Expr::kLoad && nest_.exprs.Affine(load.args[0], nest_.rank());
}

bool Factor::IsConstant(const Plan& plan) const {
  return std::ranges::all_of(LoadsIn(nest_.exprs, value()), [&](ExprId load) {
    return static_cast<bool>(plan.buffers[nest_.exprs[load].value].constant.buffer);
  });
}

bool Factor::RunsAlong(const Ints& axes) const {
  if (cost::OfFormula(nest_.exprs, value()) > cost::kMaxWideningCost) return false;
  for (int64_t axis = 0; axis < nest_.rank(); ++axis) {
    if (!HasStrides(nest_, axis)) return false;
  }
  for (size_t i = axes.size(); i-- > 0;) {
    if (dims_[axes[i]] > 1) return LoadsWholeVectors(nest_, value(), LoopOf(axes[i]));
  }
  return false;
}

int64_t Factor::Reach(const Ints& axes) const {
  int64_t most = 0;
  for (const ExprId id : LoadsIn(nest_.exprs, value())) {
    const Expr& load = nest_.exprs[id];
    int64_t reach = 1;
    for (const int64_t axis : axes) {
      if (dims_[axis] == 1) continue;
      const std::optional<int64_t> stride = nest_.exprs.Stride(load.args[0], LoopOf(axis));
      reach += stride ? std::abs(*stride) * (dims_[axis] - 1) : load.factors[0];
    }
    most = std::max(most, reach * SizeOf(load.dtype));
  }
  return most;
}

ExprId Factor::At(const ExprIds& index, Nest& nest) const {
  ExprIds axes;
  for (size_t i = 0; i < dims_.size(); ++i) {
    if (dims_[i] > 1) axes.push_back(index[i]);
  }
  Import(nest_, axes, nest);
  const ExprId element = nest.stores.back().value;
  nest.stores.pop_back();
  return element;
}

Nest Factor::Writing(BufferId buffer) const {
  Nest nest = nest_;
  nest.stores[0].buffer = buffer;
  return nest;
}

Factor Factor::Reading(BufferId buffer) const {
  Nest nest = nest_;
  const ExprId load = nest.exprs.Load(buffer, dtype(), Product(dims_), nest.stores[0].offset);
  return {dims_, std::move(nest), load};
}

std::optional<Factor> Factor::Reordered(
    const Plan& plan, const std::function<BufferId(detail::Tensor)>& add_constant) const {
  for (const ExprId id : LoadsIn(nest_.exprs, value())) {
    const Expr& load = nest_.exprs[id];
    const Expr& offset = nest_.exprs[load.args[0]];
    const bool is_inside = offset.low >= 0 && offset.high < load.factors[0];
    if (!is_inside || !nest_.exprs.Affine(load.args[0], nest_.rank())) return std::nullopt;
  }
  Nest nest = {nest_.extents};
  const ExprIds axes = AxesOf(nest);
  Import(nest_, axes, nest, [&](const Expr& load, ExprId) {
    const Ints form = *nest_.exprs.Affine(load.args[0], nest_.rank());
    Ints used = Range(nest_.rank());
    std::erase_if(used, [&](int64_t axis) { return form[axis] == 0; });
    const Ints sizes = Pick(nest_.extents, used), strides = Pick(form, used);
    if (strides == DenseStrides(sizes)) return kNone;
    const detail::Tensor& source = plan.buffers[load.value].constant;
    const BufferId copy = add_constant(CopyLater(source, form.back(), sizes, strides));
    return nest.exprs.Load(copy, load.dtype, Product(sizes),
                           nest.exprs.Sum(Pick(axes, used), DenseStrides(sizes)));
  });
  const ExprId element = nest.stores[0].value;
  return Factor(dims_, std::move(nest), element);
}

}  // namespace tenzr::backend::cpu
