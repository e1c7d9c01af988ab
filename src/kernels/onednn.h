// SPDX-License-Identifier: Apache-2.0
// Float32 products and convolutions on oneDNN.
#pragma once

#include "kernels/gemm.h"
#include "kernels/gemm_block.h"
#include "kernels/strided.h"

namespace tenzr::kernels {

// Whether it is able to take these matrices, and is faster on them than the library's own product.
bool OneDnnSuits(const Gemm& gemm);
void OneDnnGemm(const Block& block);

// The axes of all three are in the order that their layouts list. Returns false, having done
// nothing, if oneDNN is no faster on this form than a product with patches.
bool OneDnnConvolve(const View& input, const View& kernel, const ConvolutionAttrs& attrs,
                    const View& output);

}  // namespace tenzr::kernels
