// SPDX-License-Identifier: Apache-2.0
// Reductions and selections over sliding windows.

#include "common/dispatch.h"
#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/parallel.h"
#include "kernels/scalar_ops.h"
#include "txpr/builder.h"

namespace tenzr::kernels {
namespace {

// The operand, dense, with its padding and dilation written out.
Tensor Padded(Tensor x, const Tensor& fill, const WindowAttrs& window) {
  PadAttrs pad = {window.pad_low, window.pad_high, window.base_dilation};
  for (int64_t& gap : pad.interior) --gap;
  const Ints none(pad.low.size(), 0);
  if (pad.low == none && pad.high == none && pad.interior == none) return Dense(std::move(x));
  return Pad(x, fill, pad);
}

// The strides of a dense array, `steps` elements at a time.
Ints Stepped(const Ints& dims, const Ints& steps) {
  Ints strides = DenseStrides(dims);
  for (size_t i = 0; i < dims.size(); ++i) strides[i] *= std::min(steps[i], dims[i]);
  return strides;
}

constexpr int64_t kNothing = -1;

// For each window, the offset in the dense operand of the element that it selects, or kNothing.
// keeps(choice, next) takes two offsets.
template <class Keeps>
Tensor Select(const Ints& dims, const WindowAttrs& window, const Shape& counts,
              const Keeps& keeps) {
  // Padding an array of offsets leaves the search free of bounds checks. Trailing axes that the
  // window does not span stay out of it.
  size_t rank = dims.size();
  while (rank > 0 && window.sizes[rank - 1] == 1 && window.strides[rank - 1] == 1 &&
         window.pad_low[rank - 1] == 0 && window.pad_high[rank - 1] == 0) {
    --rank;
  }
  const auto leading = [&](const Ints& list) { return Part(list, 0, rank); };
  const int64_t inner = Product(Part(dims, rank));
  const Tensor offsets = Pad(Offsets(leading(dims), leading(DenseStrides(dims))),
                             Scalar(kNothing).ToTensor(DType::kInt64),
                             {leading(window.pad_low), leading(window.pad_high), Ints(rank, 0)});
  const Tensor starts = Offsets(leading(counts.Dims()), Stepped(offsets.dims(), window.strides));
  const Tensor steps = Offsets(leading(window.sizes), DenseStrides(offsets.dims()));
  Tensor choices = Tensor::Allocate({counts, DType::kInt64});
  ParallelFor(starts.size(), steps.size() * inner, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      int64_t* chosen = choices.data<int64_t>() + i * inner;
      std::fill_n(chosen, inner, kNothing);
      for (const int64_t step : std::span(steps.data<int64_t>(), steps.size())) {
        const int64_t next = offsets.data<int64_t>()[starts.data<int64_t>()[i] + step];
        if (next == kNothing) continue;
        const bool is_first = chosen[0] == kNothing;
        for (int64_t j = 0; j < inner; ++j) {
          // Arithmetic, since the choice is as hard to predict as the data.
          const int64_t moves = is_first || !keeps(chosen[j], next + j);
          chosen[j] += (next + j - chosen[j]) & -moves;
        }
      }
    }
  });
  return choices;
}

Tensor SelectExtremes(Tensor x, const WindowAttrs& window, const Shape& counts) {
  const DType dtype = Widened(x.type.dtype);
  x = Converted(std::move(x), dtype);
  const bool largest = window.combiner == Combiner::kMax;
  return Dispatch(dtype, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      return Select(x.dims(), window, counts, [largest, data = x.data<T>()](int64_t a, int64_t b) {
        return largest ? data[a] >= data[b] : data[a] <= data[b];
      });
    }
    return Tensor();
  });
}

// Calls f(offset in the operand, position of the window) for each window that chose an element.
template <class F>
void ForEachChoice(const Tensor& choices, const F& f) {
  const std::span<const int64_t> offsets(choices.data<int64_t>(), choices.size());
  for (size_t i = 0; i < offsets.size(); ++i) {
    if (offsets[i] != kNothing) f(offsets[i], i);
  }
}

}  // namespace

Tensor ReduceWindow(Tensor x, const WindowAttrs& window, const Shape& shape) {
  const DType dtype = x.type.dtype;
  const int64_t area = Product(window.sizes);
  const bool is_long_sum = window.combiner == Combiner::kAdd && area > 32 && IsInexact(dtype);
  const DType wide = is_long_sum ? PromoteTypes(dtype, DType::kFloat64) : Widened(dtype);
  x = Padded(Converted(std::move(x), wide), IdentityOf(window.combiner, wide).ToTensor(wide),
             window);
  const Ints between = Stepped(x.dims(), window.strides);
  const Ints within = Stepped(x.dims(), window.window_dilation);
  const int64_t size = SizeOf(wide);
  if (shape.NumElements() < 64 && area > shape.NumElements()) {
    const Tensor result = Tensor::Allocate({shape, wide});
    for (int64_t i = 0; i < result.size(); ++i) {
      const View one(x.data() + OffsetAt(i, shape.Dims(), between) * size, wide, window.sizes,
                     within);
      std::copy_n(Reduce(Copy(one), window.combiner, Range(shape.Rank())).data(), size,
                  result.data() + i * size);
    }
    return Converted(result, dtype);
  }
  // One pass over the results for each position in the window.
  Tensor result = Copy(View(x.data(), wide, shape.Dims(), between));
  View operands[] = {result, {x.data(), wide, shape.Dims(), between}};
  for (int64_t i = 1; i < area; ++i) {
    operands[1].data = x.data() + OffsetAt(i, window.sizes, within) * size;
    Map({window.combiner, wide}, operands, result);
  }
  return Converted(std::move(result), dtype);
}

Tensor SelectAndScatter(Tensor x, Tensor source, const WindowAttrs& window) {
  const ArrayType type = x.type;
  const DType wide = Widened(type.dtype);
  source = Converted(std::move(source), wide);
  const Tensor choices = SelectExtremes(std::move(x), window, source.type.shape);
  Tensor result = Copy(Splat(Scalar(0).ToTensor(wide), type.shape));
  Dispatch(wide, [&]<class T>(T) {
    if constexpr (std::is_arithmetic_v<T>) {
      ForEachChoice(choices, [out = result.data<T>(), in = source.data<T>()](
                                 int64_t to, int64_t from) { out[to] = Add(out[to], in[from]); });
    }
  });
  return Converted(std::move(result), type.dtype);
}

Tensor SelectAndGather(Tensor x, Tensor values, const WindowAttrs& window, const ArrayType& type) {
  values = Dense(std::move(values));
  Tensor result = Copy(Splat(Scalar(0).ToTensor(type.dtype), type.shape));
  const int64_t size = SizeOf(type.dtype);
  ForEachChoice(SelectExtremes(std::move(x), window, type.shape), [&](int64_t from, int64_t to) {
    std::copy_n(values.data() + from * size, size, result.data() + to * size);
  });
  return result;
}

}  // namespace tenzr::kernels
