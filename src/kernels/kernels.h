// SPDX-License-Identifier: Apache-2.0
// The way into the precompiled host kernels.
#pragma once

#include <span>
#include <vector>

#include "tenzr/txpr/txpr.h"

namespace tenzr::kernels {

using detail::Tensor;
using Tensors = std::vector<Tensor>;

// Whether Apply takes it. The rest are control flow, factorisations, or left to their expansions.
bool HasKernel(const Primitive& primitive);

// `result_types` come from InferTypes. Operands may have strides, and so may the result of a
// broadcast. A result may share an operand's buffer. The operands are consumed: one whose buffer
// is exclusive may be overwritten, which makes dynamic updates and scatters work in place.
Tensors Apply(const Primitive& primitive, Tensors operands,
              const std::vector<ArrayType>& result_types);

// A dense copy of a tensor that has strides.
Tensor WrittenOut(const Tensor& tensor);
// The same elements without strides; a dense tensor is returned as it is.
Tensor Dense(Tensor tensor);

}  // namespace tenzr::kernels
