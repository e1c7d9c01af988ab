// SPDX-License-Identifier: Apache-2.0
// Reductions over the axis that tiles and threads divide.

// Each task combines its own rows into its own accumulators in memory. One step before the kernel
// clears those, and one after it combines them in the order of the tasks, so that the result does
// not depend on which thread ran what.
//
// There is an accumulator for each result of the nest, which may be only a part of a buffer: the
// last panel of a product, say, or one operand of a concatenation.

#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/loops.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

// Whether the nest reduces only over its rows, which are long and lie in order, if perhaps
// interleaved.
bool SumsLongColumns(const Nest& nest) {
  const int64_t last = nest.rank() - 1;
  bool is_in_order = true;
  ForEachAccess(nest, [&](BufferId, ExprId offset, const Store*) {
    const bool moves = (nest.exprs[offset].axes & AxisBit(0)) != 0;
    is_in_order =
        is_in_order && (!moves || std::abs(nest.exprs.Stride(offset, last).value_or(INT32_MAX)) <
                                      cost::kMaxInterleavedStride);
  });
  return is_in_order && nest.inner == AxisBit(0) && last > 0 &&
         nest.extents[last] >= cost::kMinLongRow;
}

class Splitter {
 public:
  Splitter(Plan& plan, Region& region, Kernel kernel)
      : plan_(plan), region_(region), kernel_(std::move(kernel)) {}

  void Run() && {
    for (Nest& nest : kernel_.nests) {
      if (!nest.IsInner(0)) continue;
      const bool is_product = nest.role == Role::kProduct;
      const bool sums_columns = !is_product && SumsLongColumns(nest);
      for (const Store& store : nest.stores) {
        if (store.mode == Store::kReduce) Redirect(nest, store.buffer, sums_columns);
      }
      const int64_t last = nest.rank() - 1;
      const bool sums_long_rows =
          !is_product && last > 0 && nest.IsInner(last) && nest.extents[last] >= cost::kMinLongRow;
      if (sums_columns || sums_long_rows) nest.inner &= ~AxisBit(0);
    }
    region_.steps.push_back(StepOf(std::move(kernel_)));
    std::ranges::move(combining_, std::back_inserter(region_.steps));
  }

 private:
  // A buffer with a cleared part of `size` for each task.
  BufferId AddParts(DType dtype, int64_t size, Combiner combiner) {
    const int64_t stride = cost::TaskStride(size, dtype, kernel_.tasks);
    const BufferId parts = plan_.AddBuffer(dtype, stride * kernel_.tasks, region_.id);
    kernel_.task_buffers.push_back({parts, stride, 0});
    Nest clear = {{kernel_.tasks, size}};
    clear.stores = {{parts, clear.exprs.Sum(AxesOf(clear), {stride, 1}),
                     clear.exprs.Constant(NeutralOf(combiner, dtype), dtype)}};
    region_.steps.push_back(StepOf(std::move(clear)));
    return parts;
  }

  // Has the nest's reductions to `result` go to accumulators instead. Those of one store lie
  // densely, and then come those of the next. With `by_rows`, each row adds its terms to memory.
  void Redirect(Nest& nest, BufferId result, bool by_rows) {
    Nest reductions = nest;
    std::erase_if(reductions.stores, [&](const Store& store) { return store.buffer != result; });
    Ints kept = Range(nest.rank());
    std::erase_if(kept, [&](int64_t axis) { return nest.IsInner(axis); });
    const Ints dims = Pick(nest.extents, kept);
    const int64_t size = Product(dims) * std::ssize(reductions.stores);
    const Combiner combiner = reductions.stores[0].combiner;
    const DType dtype = nest.exprs[reductions.stores[0].value].dtype;
    const bool widens = dtype == DType::kFloat32 && combiner == Combiner::kAdd;
    const BufferId accumulators =
        AddParts(widens ? plan_.target.WideType() : dtype, size, combiner);
    Combine(std::move(reductions), kept, accumulators);

    const BufferId target = by_rows && widens ? AddSingleRow(accumulators, size) : accumulators;
    int64_t start = 0;
    for (Store& store : nest.stores) {
      if (store.buffer != result) continue;
      store.buffer = target;
      store.offset = nest.exprs.Sum(Pick(AxesOf(nest), kept), DenseStrides(dims), start);
      store.mode = by_rows ? Store::kTerm : Store::kPartial;
      start += Product(dims);
    }
  }

  // Adds the step that reduces the accumulators over the tasks, and stores just where `reductions`
  // would have. `kept` are the axes that those do not reduce.
  void Combine(Nest reductions, const Ints& kept, BufferId accumulators) {
    const Ints dims = Pick(reductions.extents, kept);
    Nest combine = {Join(dims, Ints{kernel_.tasks}), AxisBit(std::ssize(dims))};
    const ExprIds own = AxesOf(combine);
    ExprIds axes(reductions.rank(), combine.exprs.Index(0));
    for (size_t i = 0; i < kept.size(); ++i) axes[kept[i]] = own[i];
    for (Store& store : reductions.stores) store.value = store.offset;  // Only places are wanted.
    Import(reductions, axes, combine);

    const Buffer& buffer = plan_.buffers[accumulators];
    const Ints strides = Join(DenseStrides(dims), Ints{buffer.size / kernel_.tasks});
    int64_t start = 0;
    for (Store& store : combine.stores) {
      store.value = combine.exprs.Load(accumulators, buffer.dtype, buffer.size,
                                       combine.exprs.Sum(own, strides, start));
      start += Product(dims);
    }
    combining_.push_back(StepOf(SimplifyAxes(std::move(combine), 0)));
  }

  // A float32 row that is moved into `accumulators` before it has taken too many terms.
  BufferId AddSingleRow(BufferId accumulators, int64_t size) {
    constexpr DType kSingle = DType::kFloat32;
    const BufferId row = AddParts(kSingle, size, Combiner::kAdd);
    Nest flush = {{size}};
    const ExprId at = AxesOf(flush)[0];
    flush.stores = {{accumulators, at, flush.exprs.Load(row, kSingle, size, at), Store::kUpdate,
                     Combiner::kAdd},
                    {row, at, flush.exprs.Constant(NeutralOf(Combiner::kAdd, kSingle), kSingle)}};
    kernel_.flushes.push_back(std::move(flush));
    return row;
  }

  Plan& plan_;
  Region& region_;
  Kernel kernel_;
  std::vector<Step> combining_;  // The steps that follow the kernel.
};

}  // namespace

void SplitAccumulators(Plan& plan) {
  RewriteTiledKernels(plan, [&](Region& region, Kernel kernel) {
    Splitter(plan, region, std::move(kernel)).Run();
  });
}

}  // namespace tenzr::backend::cpu
