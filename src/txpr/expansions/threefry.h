// SPDX-License-Identifier: Apache-2.0
// The block cipher Threefry-2x32 (Salmon et al., 2011), from which random bits come.

#pragma once

#include <cstdint>
#include <utility>

namespace tenzr::expansions {

inline constexpr auto kRotateLeft = [](const auto& word, int places) {
  return (word << places) | (word >> (32 - places));
};

// Enciphers two words with a key of two. A word is a uint32_t, or an array of them.
template <class Word, class Rotate = decltype(kRotateLeft)>
[[gnu::always_inline]] inline std::pair<Word, Word> Threefry(const Word& first_key,
                                                             const Word& second_key, Word x, Word y,
                                                             const Rotate& rotate = {}) {
  constexpr int kRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  const Word keys[] = {first_key, second_key, first_key ^ second_key ^ 0x1BD11BDAU};
  x = x + keys[0];
  y = y + keys[1];
#pragma GCC unroll 5
  for (uint32_t group = 1; group <= 5; ++group) {
#pragma GCC unroll 4
    for (const int places : kRotations[(group - 1) % 2]) {
      x = x + y;
      y = x ^ rotate(y, places);
    }
    x = x + keys[group % 3];
    y = y + (keys[(group + 1) % 3] + group);
  }
  return {x, y};
}

}  // namespace tenzr::expansions
