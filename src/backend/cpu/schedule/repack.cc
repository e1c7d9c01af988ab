// SPDX-License-Identifier: Apache-2.0
// Copies small strided operands once, so that every row can load whole vectors of them.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// The axes of the nest that an expression depends on.
Ints AxesIn(const Nest& nest, const Expr& expr) {
  Ints axes = Range(nest.rank());
  std::erase_if(axes, [&](int64_t axis) { return (expr.axes & AxisBit(axis)) == 0; });
  return axes;
}

bool IsWorthCopying(const Nest& nest, const Expr& load) {
  const int64_t last = nest.rank() - 1;
  return load.kind == Expr::kLoad && (load.axes & AxisBit(0)) == 0 &&
         nest.extents[0] >= cost::kMinRepackReuse &&
         nest.extents[last] >= cost::kMinRepackColumns &&
         std::abs(nest.exprs.Stride(load.args[0], last).value_or(2)) > 1;
}

// A nest that writes all the values of one expression densely to `buffer`.
Nest Tabulation(const Nest& nest, ExprId value, BufferId buffer) {
  const Ints used = AxesIn(nest, nest.exprs[value]);
  Nest table = {Pick(nest.extents, used)};
  const ExprIds own = AxesOf(table);
  ExprIds axes(nest.rank(), table.exprs.Index(0));
  for (size_t i = 0; i < used.size(); ++i) axes[used[i]] = own[i];
  Nest source = nest;
  source.stores = {{buffer, source.exprs.Index(0), value}};
  Import(source, axes, table);
  table.stores[0].offset = table.exprs.Sum(own, DenseStrides(table.extents));
  return table;
}

void Repack(Plan& plan, Region& region, Kernel kernel) {
  const BufferIds written = StepOf(kernel).writes;
  std::vector<std::pair<Nest, BufferId>> made;  // Each table, before it has a buffer, and that.
  for (Nest& nest : kernel.nests) {
    if (nest.role != Role::kPlain) continue;
    std::unordered_map<const Expr*, BufferId> copy_of;
    for (ExprId id = 0; id < nest.exprs.size(); ++id) {
      const Expr& load = nest.exprs[id];
      if (!IsWorthCopying(nest, load)) continue;
      Nest table = Tabulation(nest, id, kNone);
      if (Overlap(BuffersOf(table), written)) continue;
      auto entry = std::ranges::find(made, table, &std::pair<Nest, BufferId>::first);
      if (entry == made.end()) {
        entry = made.emplace(entry, table,
                             plan.AddBuffer(load.dtype, Product(table.extents), region.id));
        table.stores[0].buffer = entry->second;
        region.steps.push_back(StepOf(std::move(table)));
      }
      copy_of[&load] = entry->second;
    }
    if (copy_of.empty()) continue;
    Nest direct = {nest.extents, nest.inner, nest.is_ordered};
    const ExprIds axes = AxesOf(direct);
    Import(nest, axes, direct, [&](const Expr& load, ExprId) {
      if (!copy_of.contains(&load)) return kNone;
      const Ints used = AxesIn(nest, load);
      const Ints dims = Pick(nest.extents, used);
      return direct.exprs.Load(copy_of[&load], load.dtype, Product(dims),
                               direct.exprs.Sum(Pick(axes, used), DenseStrides(dims)));
    });
    nest = Compacted(direct);
  }
  region.steps.push_back(StepOf(std::move(kernel)));
}

}  // namespace

void RepackOperands(Plan& plan) {
  RewriteTiledKernels(
      plan, [&](Region& region, Kernel kernel) { Repack(plan, region, std::move(kernel)); });
}

}  // namespace tenzr::backend::cpu
