// SPDX-License-Identifier: Apache-2.0
// Random words: those of rng_bit_generator, and of random::Bits outside a trace.
#pragma once

#include "kernels/kernels.h"

namespace tenzr::kernels {

inline constexpr int kThreefryRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
inline constexpr uint32_t kThreefryParity = 0x1BD11BDA;
inline constexpr uint32_t kPhiloxFactors[] = {0xD2511F53, 0xCD9E8D57};
inline constexpr uint32_t kPhiloxSteps[] = {0x9E3779B9, 0xBB67AE85};

// How one use of rng_bit_generator, for 32-bit or 64-bit elements, lays out its words.
struct RandomWords {
  int64_t count;   // Of 32-bit words.
  int64_t blocks;  // Each takes one step of the counter.
  // Threefry's two words of a block are neighbours along an axis of this length and stride.
  int64_t length, stride;
  RngAlgorithm algorithm;
  int64_t state_size;

  static RandomWords Of(RngAlgorithm algorithm, int64_t state_size, const ArrayType& words);
};

// Element i is the exclusive or of the two words that Threefry makes of (0, i) under this key.
// There are fewer than 2^32.
Tensor ThreefryWords(uint32_t first, uint32_t second, const Shape& shape);

}  // namespace tenzr::kernels
