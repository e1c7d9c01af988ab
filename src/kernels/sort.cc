// SPDX-License-Identifier: Apache-2.0
// A stable sort, by radix on keys mapped to unsigned integers.

#include <cmath>

#include "common/dispatch.h"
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

// Sorts the positions in `order` by one row of keys, keeping the order of equal keys. For the first
// key that it is given, `order` holds nothing yet.
template <class Word>
void SortByKey(const Tensor& keys, int64_t row, bool descending, bool is_first,
               std::span<int64_t> order, std::byte* scratch) {
  const int64_t length = std::ssize(order);
  auto* entries = reinterpret_cast<Entry<Word>*>(scratch);
  const Word flips = descending ? ~Word{0} : 0;
  Dispatch(keys.type.dtype, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= sizeof(Word)) {
      const T* own = keys.data<T>() + row * length;
      if (is_first) return ForHost<&MakeEntries<T, Word>>()(own, flips, entries, length);
      for (int64_t i = 0; i < length; ++i)
        entries[i] = {OrderedBits(own[order[i]]) ^ flips, static_cast<Word>(order[i])};
    }
  });
  RadixSort<Word>::Sort(entries, entries + length, length);
#pragma omp simd
  for (int64_t i = 0; i < length; ++i) order[i] = static_cast<int64_t>(entries[i].position);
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

}  // namespace

Tensors Sort(Tensors operands, const SortAttrs& attrs) {
  if (operands[0].size() == 0) return operands;
  const int64_t length = operands[0].dims()[attrs.axis];
  const Ints axes = AxesLast(operands[0].type.shape.Rank(), {attrs.axis});
  Tensors results;
  for (Tensor& operand : operands) {
    operand = Transposed(operand, axes);
    results.push_back(Tensor::Allocate(operand.type));
  }
  const Tensors keys = RealKeys(operands, attrs.num_keys);
  const int64_t rows = operands[0].size() / length;
  ParallelFor(rows, kWorkPerKey * length, [&](int64_t begin, int64_t end) {
    const Tensor positions = Tensor::Allocate({{length}, DType::kInt64});
    const auto scratch = detail::Buffer::Allocate(2 * length * sizeof(Entry<uint64_t>));
    const std::span order(positions.data<int64_t>(), length);
    for (int64_t row = begin; row < end; ++row) {
      for (const Tensor& key : keys) {
        const bool is_narrow = SizeOf(key.type.dtype) <= 4 && length <= UINT32_MAX;
        (is_narrow ? SortByKey<uint32_t> : SortByKey<uint64_t>)(key, row, attrs.descending,
                                                                &key == keys.data(), order,
                                                                scratch.data());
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
