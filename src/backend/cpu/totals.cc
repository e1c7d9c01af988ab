// SPDX-License-Identifier: Apache-2.0
// Reductions over the axis that tiles and threads divide.

#include "backend/cpu/nest.h"
#include "backend/cpu/tiling.h"
#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {
namespace {

// Rows this long are finished one at a time, which reads memory in order and gives a reduction over
// rows the same loops as its neighbours.
constexpr int64_t kMinLongRow = 256;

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
        is_in_order && (!moves || std::abs(nest.exprs.Stride(offset, last).value_or(4)) < 4);
  });
  return is_in_order && nest.inner == AxisBit(0) && last > 0 && nest.extents[last] >= kMinLongRow;
}

class Splitter {
 public:
  Splitter(Plan& plan, int32_t region, Step& kernel)
      : plan_(plan), region_(region), kernel_(kernel) {}

  TotalSteps Run() && {
    for (Nest& nest : kernel_.nests) {
      if (!nest.IsInner(0)) continue;
      const bool sums_columns = SumsLongColumns(nest);
      std::unordered_map<BufferId, BufferId> totals_of;
      for (Store& store : nest.stores) {
        if (store.mode != Store::kReduce) continue;
        const auto [entry, is_new] = totals_of.try_emplace(store.buffer);
        if (is_new) entry->second = AddTotals(store, nest.exprs[store.value].dtype);
        store.buffer = entry->second;
        store.mode = sums_columns ? Store::kTerm : Store::kPartial;
        if (sums_columns && IsSingleSum(store, nest.exprs[store.value].dtype)) {
          SumInSinglePrecision(nest, store);
        }
      }
      const int64_t last = nest.rank() - 1;
      const bool sums_long_rows =
          last > 0 && nest.IsInner(last) && nest.extents[last] >= kMinLongRow;
      if (sums_columns || sums_long_rows) nest.inner &= ~AxisBit(0);
    }
    return std::move(steps_);
  }

 private:
  // A buffer with a cleared part of `size` for each task.
  BufferId AddParts(DType dtype, int64_t size, Combiner combiner) {
    const int64_t stride = PaddedSize(size, dtype);
    const BufferId parts = plan_.AddBuffer(dtype, stride * kernel_.tasks, region_);
    kernel_.task_buffers.push_back({parts, stride, 0});
    kernel_.writes.push_back(parts);
    Nest clear = {{stride * kernel_.tasks}};
    clear.stores = {
        {parts, AxesOf(clear)[0], clear.exprs.Constant(NeutralOf(combiner, dtype), dtype)}};
    steps_.before.push_back(KernelOf(std::move(clear)));
    return parts;
  }

  BufferId AddTotals(const Store& store, DType dtype) {
    if (IsSingleSum(store, dtype)) dtype = DType::kFloat64;
    const int64_t size = plan_.buffers[store.buffer].size;
    const BufferId totals = AddParts(dtype, size, store.combiner);
    std::erase(kernel_.writes, store.buffer);

    Nest combine = {{size, kernel_.tasks}, AxisBit(1)};
    const ExprIds axes = AxesOf(combine);
    const ExprId part = combine.exprs.Load(totals, dtype, plan_.buffers[totals].size,
                                           combine.exprs.Sum(axes, {1, PaddedSize(size, dtype)}));
    combine.stores = {{store.buffer, axes[0], part, Store::kReduce, store.combiner}};
    steps_.after.push_back(KernelOf(std::move(combine)));
    return totals;
  }

  // Has the store add to a dense float32 row, which is moved into its totals before it has taken
  // too many terms.
  void SumInSinglePrecision(Nest& nest, Store& store) {
    constexpr DType kSingle = DType::kFloat32;
    Nest flush = {Part(nest.extents, 1)};
    const int64_t size = Product(flush.extents);
    const Ints strides = DenseStrides(flush.extents);
    const BufferId row = AddParts(kSingle, size, Combiner::kAdd);

    Nest place = nest;
    place.stores = {{store.buffer, store.offset, store.offset, Store::kUpdate, Combiner::kAdd}};
    Import(place, Join(ExprIds{flush.exprs.Index(0)}, AxesOf(flush)), flush);
    const ExprId offset = flush.exprs.Sum(AxesOf(flush), strides);
    flush.stores[0].value = flush.exprs.Load(row, kSingle, size, offset);
    flush.stores.push_back({row, offset, flush.exprs.Constant(-0.0, kSingle)});
    flush.period = kMaxSingleTerms;
    steps_.flushes.push_back(std::move(flush));

    store.buffer = row;
    store.offset = nest.exprs.Sum(Part(AxesOf(nest), 1), strides);
  }

  Plan& plan_;
  int32_t region_;
  Step& kernel_;
  TotalSteps steps_;
};

}  // namespace

int64_t PaddedSize(int64_t size, DType dtype) {
  const int64_t line = detail::Buffer::kAlignment / SizeOf(dtype);
  return kernels::CeilDiv(size, line) * line;
}

TotalSteps SplitTotals(Plan& plan, int32_t region, Step& kernel) {
  return Splitter(plan, region, kernel).Run();
}

}  // namespace tenzr::backend::cpu
