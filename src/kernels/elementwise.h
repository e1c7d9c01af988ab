// SPDX-License-Identifier: Apache-2.0
// Elementwise ops of any type, on contiguous runs and on strided views.
#pragma once

#include "common/precision.h"
#include "kernels/loops.h"
#include "kernels/strided.h"

namespace tenzr::kernels {

// One op on one type. 16-bit floats pass through float32 in blocks.
class ElementFunction {
 public:
  static constexpr int kMaxArity = 3;

  // `operand` is the type of the last operand.
  ElementFunction(const Primitive& primitive, DType operand, DType result);
  ElementFunction(Combiner combiner, DType dtype);

  // Otherwise it may not be called, and the op's expansion must serve.
  bool HasLoop() const { return loop_ != nullptr; }
  void operator()(const void* const* in, void* out, int64_t count) const;

  // A rough time per element, in additions.
  int64_t cost() const { return cost_; }

 private:
  void RunWidened(const void* const* in, void* out, int64_t count) const;

  Loop loop_ = nullptr;
  Loop widen_ = nullptr;
  Loop narrow_ = nullptr;
  int arity_;
  int64_t operand_size_;
  int64_t result_size_;
  int64_t cost_ = 1;
};

// The loop of an elementwise op other than convert, or null if it has none of its own in that type.
Loop LoopOf(OpCode op, DType dtype);

// Fills the dense `out` from views of its shape. It may be one of them.
void Map(const ElementFunction& function, std::span<const View> in, const Tensor& out);

// May overwrite an operand whose buffer is exclusive.
Tensor Elementwise(const Primitive& primitive, std::span<Tensor> operands, const ArrayType& type);

// Dense.
Tensor Converted(Tensor tensor, DType dtype);

}  // namespace tenzr::kernels
