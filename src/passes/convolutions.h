// SPDX-License-Identifier: Apache-2.0
// The pass that turns convolutions into matrix products.
#pragma once

#include "tenzr/txpr/txpr.h"

namespace tenzr::passes {

// Replaces each convolution that the engine cannot do by a gather of its windows and a product.
// The windows take as much memory as the input times the kernel's spatial size.
Txpr LimitConvolutions(const Txpr& txpr, bool (*can_convolve)(const ConvolutionAttrs&, DType));

}  // namespace tenzr::passes
