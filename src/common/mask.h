// SPDX-License-Identifier: Apache-2.0
// Lists of flags that choose among a list of values.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tenzr {

using Mask = std::vector<bool>;

inline int64_t Count(const Mask& mask) { return std::count(mask.begin(), mask.end(), true); }

inline Mask Either(Mask a, const Mask& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] = a[i] || b[i];
  return a;
}

inline Mask Inverted(Mask mask) {
  mask.flip();
  return mask;
}

template <class T>
std::vector<T> Keep(const std::vector<T>& list, const Mask& mask) {
  std::vector<T> kept;
  kept.reserve(list.size());
  for (size_t i = 0; i < list.size(); ++i) {
    if (mask[i]) kept.push_back(list[i]);
  }
  return kept;
}

// The inverse of Keep: `chosen` where the mask is set, and `others` (or T{} after them) elsewhere.
template <class T>
std::vector<T> Merge(const Mask& mask, const std::vector<T>& chosen,
                     const std::vector<T>& others = {}) {
  std::vector<T> merged;
  size_t next_chosen = 0;
  size_t next_other = 0;
  for (const bool flag : mask) {
    merged.push_back(flag                         ? chosen[next_chosen++]
                     : next_other < others.size() ? others[next_other++]
                                                  : T{});
  }
  return merged;
}

}  // namespace tenzr
