// SPDX-License-Identifier: Apache-2.0
// The nests of a product whose vectors lie across its columns, and of the packing that it needs.
//
// The columns are cut into panels, each as wide as a tile of accumulators. Packing lays out the
// right factor as [batch, panel, terms, column], which is the order in which the product reads it.
// The formula of the factor fuses into that copy. A constant is packed here, while compiling.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/ir/product.h"
#include "backend/cpu/lower/lowering.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {

Factor Lowering::FactorOf(const Ints& dims,
                          const std::function<ExprId(Formulas&, const ExprIds&)>& element) const {
  Formulas f = Loops(dims);
  const ExprId value = element(f, f.position());
  return {dims, std::move(f.nest()), value};
}

Factor Lowering::Stored(const Factor& factor, Role role) {
  const BufferId buffer = plan_.AddBuffer(factor.dtype(), Product(factor.dims()), region_.id);
  Nest nest = factor.Writing(buffer);
  nest.role = role;
  Emit(nest);
  return factor.Reading(buffer);
}

Factor Lowering::PackedIfConstant(const Factor& factor) {
  const auto add = [&](detail::Tensor value) { return AddConstant(std::move(value)); };
  return factor.IsConstant(plan_) ? factor.Reordered(plan_, add).value_or(factor) : factor;
}

void Lowering::EmitProduct(Nest nest) {
  nest.role = Role::kProduct;
  const std::optional<ProductAxes> axes = ProductAxes::Of(nest);
  if (!axes) {
    nest.role = Role::kPlain;
    return Emit(nest);
  }
  const int64_t terms = Product(Pick(nest.extents, axes->terms));
  const int64_t results = plan_.buffers[nest.stores[0].buffer].size;
  const int64_t rows = Product(Pick(nest.extents, axes->rows));
  const bool is_whole = results * terms == Product(nest.extents);
  if (is_whole && axes->terms[0] != axes->lanes &&
      cost::DividesTerms(results, std::max(rows, results / rows), terms)) {
    nest = WithAxisFirst(nest, axes->terms[0]);
  }
  Emit(nest);
}

// Its axes are the batch, the panels, the terms, and the columns of a panel.
Factor Lowering::PackedPanels(const Contraction& product, const Panels& panels, Role role) {
  const size_t batch = product.batch.size();
  const Ints dims = Join(product.batch, Ints{panels.count}, product.terms, Ints{panels.width});
  const int64_t last = std::ssize(dims) - 1;
  Factor factor = FactorOf(dims, [&](Formulas& f, const ExprIds& at) {
    const ExprId column = f.exprs().Sum({at[batch], at[last]}, {panels.width, 1}, panels.first);
    return product.right(f, Part(at, 0, batch), column, Part(at, batch + 1, last));
  });
  const bool has_few_rows = Product(product.rows) <= cost::kMaxUnpackedRows;
  if (has_few_rows && factor.RunsAlong({last})) return factor;
  factor = PackedIfConstant(factor);
  const Ints within = Range(static_cast<int64_t>(batch) + 1, last + 1);
  const int64_t dense_bytes = Product(Pick(dims, within)) * SizeOf(factor.dtype());
  const bool is_ready = factor.RunsAlong({last}) && (factor.IsLoad() || has_few_rows) &&
                        factor.Reach(within) <= std::max(dense_bytes, cost::kMaxUnpackedBytes);
  return is_ready ? factor : Stored(factor, role);
}

void Lowering::EmitPanels(const Contraction& product, const Panels& panels, const Factor& right,
                          bool divides_panels) {
  // The axes as [batch, rows, panel, column, terms], and the order of their loops.
  const int64_t first_row = std::ssize(product.batch), panel = first_row + std::ssize(product.rows);
  const Ints dims =
      Join(product.batch, product.rows, Ints{panels.count, panels.width}, product.terms);
  const Ints batch = Range(first_row), rows = Range(first_row, panel);
  const Ints terms = Range(panel + 2, std::ssize(dims));
  const Ints outer = divides_panels       ? Join(batch, Ints{panel}, rows)
                     : product.has_groups ? Join(rows, batch, Ints{panel})
                                          : Range(panel + 1);
  const Ints order = Join(outer, Ints{panel + 1}, terms);
  Formulas f = Loops(Pick(dims, order), terms);
  const ExprIds at = Pick(f.position(), InversePermutation(order));
  const ExprId left = product.left.At(Pick(at, Join(batch, rows, terms)), f.nest());
  const ExprId vector =
      right.At(Pick(at, Join(batch, Ints{panel}, terms, Ints{panel + 1})), f.nest());
  const Strided& out = product.out;
  const ExprId offset = f.exprs().Sum(
      Part(at, 0, panel + 2), Join(out.strides, Ints{panels.width, 1}), out.offset + panels.first);
  f.nest().stores = {{out.buffer, offset, product.multiply(f, left, vector),
                      f.nest().inner != 0 ? Store::kReduce : Store::kPlain, Combiner::kAdd}};
  EmitProduct(std::move(f.nest()));
}

void Lowering::LowerContraction(Contraction product, bool packs_left) {
  const int64_t width = cost::PanelColumns(product.left.dtype(), plan_.target);
  const int64_t count = product.columns / width, rest = product.columns % width;
  for (const Panels& panels : {Panels{0, count, width}, Panels{count * width, 1, rest}}) {
    if (panels.count * panels.width == 0) continue;
    const bool divides_panels =
        Product(product.batch) == 1 &&
        cost::DividesPanels(Product(product.rows), panels.count, plan_.target);
    // Of the two copies, the one that shares its rows with the product comes next to it.
    const auto pack_left = [&] {
      if (std::exchange(packs_left, false)) product.left = Stored(product.left, Role::kPlain);
    };
    if (divides_panels) pack_left();
    const Factor right =
        PackedPanels(product, panels, divides_panels ? Role::kPanelPacking : Role::kPacking);
    pack_left();
    EmitPanels(product, panels, right, divides_panels);
  }
}

}  // namespace tenzr::backend::cpu
