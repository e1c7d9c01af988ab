// SPDX-License-Identifier: Apache-2.0
// How many forms of one function the transformations keep.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tenzr {

// Beyond this many, the form that was used longest ago is dropped.
inline constexpr size_t kMaxCachedPrograms = 256;
// So it is if they hold more than this, but a few always stay: the first counts all the packed
// weights.
inline constexpr int64_t kMaxCachedBytes = 256 << 20;
inline constexpr size_t kMinCachedPrograms = 8;
inline constexpr int kTracesBeforeWarning = 32;

}  // namespace tenzr
