// SPDX-License-Identifier: Apache-2.0
// Float32 products and convolutions on oneDNN.
#pragma once

#include "kernels/gemm.h"
#include "kernels/strided.h"

namespace tenzr::kernels {

// Whether oneDNN takes these matrices, and they are large enough to repay its start.
bool OneDnnSuits(const Gemm& gemm);
// `m` by `n` results of one matrix of the batch.
void OneDnnGemm(const Gemm& gemm, int64_t m, int64_t n, const void* lhs, const void* rhs,
                void* out);

// The axes of all three are in the order that their layouts list. Returns false, having done
// nothing, if oneDNN has no fast code for this form.
bool OneDnnConvolve(const View& input, const View& kernel, const ConvolutionAttrs& attrs,
                    const View& output);

}  // namespace tenzr::kernels
