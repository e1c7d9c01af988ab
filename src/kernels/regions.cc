// SPDX-License-Identifier: Apache-2.0
// Reductions whose combiner is a sub-program, run an element at a time.

#include <cstring>

#include "common/lists.h"
#include "kernels/families.h"

namespace tenzr::kernels {

Tensor ElementAt(const Tensor& tensor, int64_t offset) {
  const int64_t size = SizeOf(tensor.type.dtype);
  Tensor element = Tensor::Allocate({{}, tensor.type.dtype});
  std::memcpy(element.data(), tensor.data() + offset * size, size);
  return element;
}

void SetElement(const Tensor& tensor, int64_t offset, const Tensor& value) {
  const int64_t size = SizeOf(tensor.type.dtype);
  std::memcpy(tensor.data() + offset * size, value.data(), size);
}

Tensors FoldRegion(const Program& region, const Tensors& arrays, const Tensors& initial,
                   const Tensor& starts, const Tensor& steps, const RegionRunner& run) {
  Tensors results;
  for (const Tensor& array : arrays) {
    results.push_back(Tensor::Allocate({starts.type.shape, array.type.dtype}));
  }
  for (int64_t i = 0; i < starts.size(); ++i) {
    Tensors state = initial;
    for (int64_t j = 0; j < steps.size(); ++j) {
      const int64_t offset = starts.data<int64_t>()[i] + steps.data<int64_t>()[j];
      for (const Tensor& array : arrays) state.push_back(ElementAt(array, offset));
      state = run(region, std::move(state));
    }
    for (size_t k = 0; k < results.size(); ++k) SetElement(results[k], i, state[k]);
  }
  return results;
}

Tensors ReduceRegion(const Primitive& primitive, Tensors operands, const RegionRunner& run) {
  for (Tensor& operand : operands) operand = Dense(std::move(operand));
  const View x = operands[0];
  const Ints& axes = primitive.As<ReduceAttrs>().axes;
  const Ints kept = OtherAxes(std::ssize(x.dims), axes);
  const size_t count = operands.size() / 2;
  return FoldRegion(primitive.programs[0], Part(operands, 0, count), Part(operands, count),
                    Offsets(Pick(x.dims, kept), Pick(x.strides, kept)),
                    Offsets(Pick(x.dims, axes), Pick(x.strides, axes)), run);
}

}  // namespace tenzr::kernels
