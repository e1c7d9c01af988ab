// SPDX-License-Identifier: Apache-2.0
// Running a Txpr one kernel at a time, as eager mode does.
#pragma once

#include "backend/backend.h"
#include "kernels/kernels.h"

namespace tenzr::backend::interpreter {

using kernels::Tensors;

// Runs any one primitive, sub-programs included. Consumes the operands, as kernels::Apply does.
Tensors Apply(const Primitive& primitive, Tensors operands,
              const std::vector<ArrayType>& result_types);

// The same without any checks, for what is not control flow: by its kernel, or else its expansion.
Tensors Compute(const Primitive& primitive, Tensors operands,
                const std::vector<ArrayType>& result_types);

// Frees each value after its last use. Results may have strides.
Tensors Run(const Program& program, Tensors inputs);

Backend& GetBackend();

}  // namespace tenzr::backend::interpreter
