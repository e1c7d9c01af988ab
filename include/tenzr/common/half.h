// SPDX-License-Identifier: Apache-2.0
// The two 16-bit floating-point storage types.
#pragma once

#include <bit>
#include <cstdint>

#pragma GCC visibility push(default)

namespace tenzr {

// IEEE binary16. Arithmetic happens in float; construction rounds to nearest, ties to even.
struct Float16 {
  uint16_t bits = 0;

  Float16() = default;
  explicit Float16(float value) {
    const uint32_t word = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = word & 0x7FFFFFFF;
    // Adding 0.5 leaves a subnormal's digits, correctly rounded, at the bottom of the mantissa.
    const uint32_t subnormal =
        std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3F000000;
    const uint32_t normal = (magnitude - 0x38000000 + 0xFFF + ((magnitude >> 13) & 1)) >> 13;
    const uint32_t rounded = magnitude > 0x7F800000    ? 0x7E00
                             : magnitude >= 0x47800000 ? 0x7C00
                             : magnitude < 0x38800000  ? subnormal
                                                       : normal;
    bits = static_cast<uint16_t>(((word >> 16) & 0x8000) | rounded);
  }

  operator float() const {
    const uint32_t magnitude = bits & 0x7FFFU;
    const uint32_t subnormal = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    const uint32_t widened = magnitude >= 0x7C00  ? (magnitude << 13) | 0x7F800000
                             : magnitude < 0x0400 ? subnormal
                                                  : (magnitude << 13) + 0x38000000;
    return std::bit_cast<float>(widened | ((bits & 0x8000U) << 16));
  }
};

// The upper half of a float. Construction rounds to nearest, ties to even.
struct BFloat16 {
  uint16_t bits = 0;

  BFloat16() = default;
  explicit BFloat16(float value) {
    const uint32_t word = std::bit_cast<uint32_t>(value);
    const uint32_t rounded =
        value != value ? word | 0x00400000 : word + 0x7FFF + ((word >> 16) & 1);
    bits = static_cast<uint16_t>(rounded >> 16);
  }

  operator float() const { return std::bit_cast<float>(static_cast<uint32_t>(bits) << 16); }
};

}  // namespace tenzr

#pragma GCC visibility pop
