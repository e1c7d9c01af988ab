// SPDX-License-Identifier: Apache-2.0
// Stable sorts: by radix on keys mapped to unsigned integers, or by a comparator.

#include "kernels/sort.h"

#include <cmath>

#include "common/dispatch.h"
#include "common/format.h"
#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/parallel.h"
#include "kernels/radix_sort.h"
#include "kernels/scalar_ops.h"

namespace tenzr::kernels {
namespace {

// An unsigned integer that orders as `value` should: NaN last, and -0 with 0.
template <class T>
BitsOf<T> OrderedBits(T value) {
  using Bits = BitsOf<T>;
  constexpr Bits kTop = Bits{1} << (8 * sizeof(T) - 1);
  if constexpr (std::is_floating_point_v<T>) {
    const Bits bits = std::bit_cast<Bits>(value + T{0});
    const Bits flips = -(bits >> (8 * sizeof(T) - 1)) | kTop;
    return std::isnan(value) ? ~Bits{0} : bits ^ flips;
  } else {
    return static_cast<Bits>(value) ^ (std::is_signed_v<T> ? kTop : 0);
  }
}

template <class T, class Word>
TENZR_INLINE void MakeEntries(const T* row, Word flips, Entry<Word>* entries, size_t count) {
#pragma omp simd
  for (size_t i = 0; i < count; ++i) {
    entries[i].key = OrderedBits(row[i]) ^ flips;
    entries[i].position = static_cast<Word>(i);
  }
}

constexpr int64_t kWorkPerKey = 16;

// Writes to `order` the first positions of one row. Equal keys come as in `earlier`, a whole row of
// positions, which may be `order` itself; if it is null, as they lie.
template <class Word>
void SortByKey(const SortRows& sort, const std::byte* keys, const int64_t* earlier, int64_t* order,
               std::byte* scratch) {
  const int64_t length = sort.length;
  const int64_t count = sort.count;
  auto* entries = reinterpret_cast<Entry<Word>*>(scratch);
  const Word flips = sort.descending ? ~Word{0} : 0;
  Dispatch(sort.dtype, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= sizeof(Word)) {
      const T* row = reinterpret_cast<const T*>(keys);
      if (earlier == nullptr) return ForHost<&MakeEntries<T, Word>>()(row, flips, entries, length);
      for (int64_t i = 0; i < length; ++i) {
        entries[i] = {OrderedBits(row[earlier[i]]) ^ flips, static_cast<Word>(earlier[i])};
      }
    }
  });
  if (count < length / 16) {
    std::partial_sort(entries, entries + count, entries + length);
  } else {
    RadixSort<Word>::Sort(entries, entries + length, length);
  }
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) order[i] = static_cast<int64_t>(entries[i].position);
}

void SortRow(const SortRows& sort, const void* keys, int64_t row, const int64_t* earlier,
             int64_t* order, std::byte* scratch) {
  (sort.WordBytes() == 4 ? SortByKey<uint32_t>
                         : SortByKey<uint64_t>)(sort,
                                                static_cast<const std::byte*>(keys) +
                                                    row * sort.length * SizeOf(sort.dtype),
                                                earlier, order, scratch);
}

// The keys as real arrays, least significant first.
Tensors RealKeys(const Tensors& operands, int64_t count) {
  Tensors keys;
  for (int64_t i = count; i-- > 0;) {
    const ArrayType& type = operands[i].type;
    if (!IsComplex(type.dtype)) {
      keys.push_back(Converted(operands[i], Widened(type.dtype)));
      continue;
    }
    for (const OpCode part : {OpCode::kImag, OpCode::kReal}) {
      Tensor whole = operands[i];
      keys.push_back(Elementwise({part}, {&whole, 1}, {type.shape, detail::RealOf(type.dtype)}));
    }
  }
  return keys;
}

void SortByRegion(const Program& region, const Tensors& operands, int64_t start,
                  std::span<int64_t> order, const RegionRunner& run) {
  const auto comes_first = [&](int64_t left, int64_t right) {
    Tensors arguments;
    for (const Tensor& operand : operands) {
      arguments.push_back(ElementAt(operand, start + left));
      arguments.push_back(ElementAt(operand, start + right));
    }
    return *run(region, std::move(arguments))[0].data<bool>();
  };
  // A merge sort stays within bounds whatever a user's comparator answers.
  Ints merged(order.size());
  for (size_t width = 1; width < order.size(); width *= 2) {
    const auto at = [&](size_t i) { return order.data() + std::min(i, order.size()); };
    for (size_t i = 0; i < order.size(); i += 2 * width) {
      std::merge(at(i), at(i + width), at(i + width), at(i + 2 * width), merged.data() + i,
                 comes_first);
    }
    std::ranges::copy(merged, order.begin());
  }
}

}  // namespace

SortRows SortRows::Scheduled(int64_t threads) const {
  SortRows sort = *this;
  sort.tasks = TasksFor(rows, kWorkPerKey * length, threads);
  return sort;
}

int64_t SortRows::ScratchBytes() const {
  // Two entries for each key, and a cache line between the tasks.
  const int64_t entry = 2 * WordBytes();
  int64_t bytes = 0;
  if (__builtin_mul_overflow(2 * length + 8, tasks * entry, &bytes)) {
    Fail("out of memory: cannot sort rows of {} elements", length);
  }
  return bytes;
}

void SortRows::Run(const void* keys, int64_t* positions, std::byte* scratch) const {
  RunTasks(tasks, rows, [&](int64_t task, int64_t begin, int64_t end) {
    std::byte* own = scratch + ScratchBytes() / tasks * task;
    for (int64_t row = begin; row < end; ++row) {
      SortRow(*this, keys, row, nullptr, positions + row * count, own);
    }
  });
}

Tensors Sort(const Primitive& primitive, Tensors operands, const RegionRunner& run) {
  const auto& attrs = primitive.As<SortAttrs>();
  const int64_t length = operands[0].dims()[attrs.axis];
  const Ints axes = Join(OtherAxes(operands[0].type.shape.Rank(), {attrs.axis}), Ints{attrs.axis});
  Tensors results;
  for (Tensor& operand : operands) {
    operand = Transposed(operand, axes);
    results.push_back(Tensor::Allocate(operand.type));
  }
  const bool has_region = !primitive.programs.empty();
  const Tensors keys = RealKeys(operands, has_region ? 0 : attrs.num_keys);
  const int64_t rows = operands[0].size() / length;
  ParallelFor(rows, has_region ? -1 : kWorkPerKey * length, [&](int64_t begin, int64_t end) {
    const Tensor positions = Tensor::Allocate({{length}, DType::kInt64});
    const auto scratch = detail::Buffer::Allocate(2 * length * sizeof(Entry<uint64_t>));
    const std::span order(positions.data<int64_t>(), length);
    for (int64_t row = begin; row < end; ++row) {
      if (keys.empty()) std::iota(order.begin(), order.end(), 0);
      if (has_region) SortByRegion(primitive.programs[0], operands, row * length, order, run);
      for (const Tensor& key : keys) {
        SortRow({rows, length, length, key.type.dtype, attrs.descending}, key.data(), row,
                &key == keys.data() ? nullptr : order.data(), order.data(), scratch.data());
      }
      for (size_t i = 0; i < operands.size(); ++i) {
        const int64_t size = SizeOf(operands[i].type.dtype);
        const int64_t start = row * length * size;
        Take(operands[i].data() + start, order.data(), results[i].data() + start, length, size);
      }
    }
  });
  for (Tensor& result : results) result = Transposed(result, InversePermutation(axes));
  return results;
}

}  // namespace tenzr::kernels
