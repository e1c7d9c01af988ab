// SPDX-License-Identifier: Apache-2.0
// Reductions over the axis that tiles and threads divide.

// Each task combines its own rows into its own accumulators in memory. One step before the kernel
// clears those, and one after it combines them in the order of the tasks, so that the result does
// not depend on which thread ran what.

#include "backend/cpu/ir/loops.h"
#include "backend/cpu/schedule/cost_model.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/cpu/schedule/rewrite.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

bool IsSingleSum(const Store& store, DType dtype) {
  return dtype == DType::kFloat32 && store.combiner == Combiner::kAdd;
}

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
      std::unordered_map<BufferId, BufferId> replacements;
      for (Store& store : nest.stores) {
        if (store.mode != Store::kReduce) continue;
        if (sums_columns) {
          AddToRow(nest, store);
          continue;
        }
        const auto [entry, is_new] = replacements.try_emplace(store.buffer);
        if (is_new) entry->second = AddAccumulators(store, nest.exprs[store.value].dtype);
        store.buffer = entry->second;
        store.mode = Store::kPartial;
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

  // Finishes a nest whose last axis is the tasks, and whose one store has its place but no value.
  void Combine(Nest combine, BufferId accumulators) {
    const Buffer& buffer = plan_.buffers[accumulators];
    const Ints strides = Join(DenseStrides(Part(combine.extents, 0, combine.rank() - 1)),
                              Ints{buffer.size / kernel_.tasks});
    combine.inner = AxisBit(combine.rank() - 1);
    combine.stores[0].value = combine.exprs.Load(accumulators, buffer.dtype, buffer.size,
                                                 combine.exprs.Sum(AxesOf(combine), strides));
    combining_.push_back(StepOf(std::move(combine)));
  }

  // Accumulators that lie as the result does.
  BufferId AddAccumulators(const Store& store, DType dtype) {
    const int64_t size = plan_.buffers[store.buffer].size;
    const BufferId accumulators =
        AddParts(IsSingleSum(store, dtype) ? DType::kFloat64 : dtype, size, store.combiner);
    Nest combine = {{size, kernel_.tasks}};
    combine.stores = {{store.buffer, AxesOf(combine)[0], kNone, Store::kReduce, store.combiner}};
    Combine(std::move(combine), accumulators);
    return accumulators;
  }

  // Has each row of the nest add its terms to a dense row of accumulators in memory.
  void AddToRow(Nest& nest, Store& store) {
    const Ints columns = Part(nest.extents, 1);
    const int64_t size = Product(columns);
    const DType dtype = nest.exprs[store.value].dtype;
    const bool widens = IsSingleSum(store, dtype);
    const BufferId accumulators = AddParts(widens ? DType::kFloat64 : dtype, size, store.combiner);

    Nest place = nest;
    place.stores = {{store.buffer, store.offset, store.offset, Store::kReduce, store.combiner}};
    Nest combine = {Join(columns, Ints{kernel_.tasks})};
    Import(place, Join(ExprIds{combine.exprs.Index(0)}, AxesOf(combine)), combine);
    Combine(std::move(combine), accumulators);

    store.buffer = widens ? AddSingleRow(accumulators, size) : accumulators;
    store.offset = nest.exprs.Sum(Part(AxesOf(nest), 1), DenseStrides(columns));
    store.mode = Store::kTerm;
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
