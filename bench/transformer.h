// SPDX-License-Identifier: Apache-2.0
// A small causal language model: the largest of the workloads.
#pragma once

#include <cstdint>
#include <vector>

#include "tenzr/frontend/array.h"

namespace bench {

// The embedding, then four matrices for each of four layers.
std::vector<tenzr::Array> TransformerParameters();

// i32[batch, 128], the same for the same seed. It serves as tokens and as targets.
tenzr::Array TransformerTokens(int seed, int64_t batch);

// The mean cross entropy of the targets.
tenzr::Array TransformerLoss(const std::vector<tenzr::Array>& parameters,
                             const tenzr::Array& tokens, const tenzr::Array& targets);

}  // namespace bench
