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
        if (sums_columns) {
          AddToRow(nest, store);
          continue;
        }
        const auto [entry, is_new] = totals_of.try_emplace(store.buffer);
        if (is_new) entry->second = AddTotals(store, nest.exprs[store.value].dtype);
        store.buffer = entry->second;
        store.mode = Store::kPartial;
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
    const int64_t stride = PaddedSize(size, dtype, kernel_.tasks);
    const BufferId parts = plan_.AddBuffer(dtype, stride * kernel_.tasks, region_);
    kernel_.task_buffers.push_back({parts, stride, 0});
    kernel_.writes.push_back(parts);
    Nest clear = {{kernel_.tasks, size}};
    clear.stores = {{parts, clear.exprs.Sum(AxesOf(clear), {stride, 1}),
                     clear.exprs.Constant(NeutralOf(combiner, dtype), dtype)}};
    steps_.before.push_back(KernelOf(std::move(clear)));
    return parts;
  }

  // Finishes a nest whose last axis is the tasks, and whose one store has its place but no value.
  void Combine(Nest combine, BufferId totals) {
    const Buffer& buffer = plan_.buffers[totals];
    const Ints strides = Join(DenseStrides(Part(combine.extents, 0, combine.rank() - 1)),
                              Ints{buffer.size / kernel_.tasks});
    combine.inner = AxisBit(combine.rank() - 1);
    combine.stores[0].value = combine.exprs.Load(totals, buffer.dtype, buffer.size,
                                                 combine.exprs.Sum(AxesOf(combine), strides));
    std::erase(kernel_.writes, combine.stores[0].buffer);
    steps_.after.push_back(KernelOf(std::move(combine)));
  }

  // Totals that lie as the result does.
  BufferId AddTotals(const Store& store, DType dtype) {
    const int64_t size = plan_.buffers[store.buffer].size;
    const BufferId totals =
        AddParts(IsSingleSum(store, dtype) ? DType::kFloat64 : dtype, size, store.combiner);
    Nest combine = {{size, kernel_.tasks}};
    combine.stores = {{store.buffer, AxesOf(combine)[0], kNone, Store::kReduce, store.combiner}};
    Combine(std::move(combine), totals);
    return totals;
  }

  // Has each row of the nest add its terms to a dense row of totals in memory.
  void AddToRow(Nest& nest, Store& store) {
    const Ints columns = Part(nest.extents, 1);
    const int64_t size = Product(columns);
    const DType dtype = nest.exprs[store.value].dtype;
    const bool widens = IsSingleSum(store, dtype);
    const BufferId totals = AddParts(widens ? DType::kFloat64 : dtype, size, store.combiner);

    Nest place = nest;
    place.stores = {{store.buffer, store.offset, store.offset, Store::kReduce, store.combiner}};
    Nest combine = {Join(columns, Ints{kernel_.tasks})};
    Import(place, Join(ExprIds{combine.exprs.Index(0)}, AxesOf(combine)), combine);
    Combine(std::move(combine), totals);

    store.buffer = widens ? AddSingleRow(totals, size) : totals;
    store.offset = nest.exprs.Sum(Part(AxesOf(nest), 1), DenseStrides(columns));
    store.mode = Store::kTerm;
  }

  // A float32 row that is moved into `totals` before it has taken too many terms.
  BufferId AddSingleRow(BufferId totals, int64_t size) {
    constexpr DType kSingle = DType::kFloat32;
    const BufferId row = AddParts(kSingle, size, Combiner::kAdd);
    Nest flush = {.extents = {size}, .period = kMaxSingleTerms};
    const ExprId at = AxesOf(flush)[0];
    flush.stores = {
        {totals, at, flush.exprs.Load(row, kSingle, size, at), Store::kUpdate, Combiner::kAdd},
        {row, at, flush.exprs.Constant(NeutralOf(Combiner::kAdd, kSingle), kSingle)}};
    steps_.flushes.push_back(std::move(flush));
    return row;
  }

  Plan& plan_;
  int32_t region_;
  Step& kernel_;
  TotalSteps steps_;
};

}  // namespace

int64_t PaddedSize(int64_t size, DType dtype, int64_t tasks) {
  // A prefetcher runs on past the end of a part, and would take the next task's lines from it.
  constexpr int64_t kLine = detail::Buffer::kAlignment;
  const int64_t lines = kernels::CeilDiv(size * SizeOf(dtype), kLine);
  const int64_t gap = tasks == 1 ? 0 : std::clamp<int64_t>(lines, 4, 64);
  return (lines + gap) * kLine / SizeOf(dtype);
}

TotalSteps SplitTotals(Plan& plan, int32_t region, Step& kernel) {
  return Splitter(plan, region, kernel).Run();
}

}  // namespace tenzr::backend::cpu
