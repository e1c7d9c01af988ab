// SPDX-License-Identifier: Apache-2.0
// The instructions that multiply and add several narrow terms at once.

#pragma once

// Each takes two vectors of 32-bit words, and adds to each lane of an accumulator the dot product
// of the terms in that lane's two words. So to the rest of the compiler a narrow product is one of
// words, with fewer terms, and it is packed, tiled and fused as any other.

#include <array>

#include "tenzr/txpr/attributes.h"

namespace tenzr::backend::cpu {

using detail::Packing;

struct TileRow {
  Packing packing;
  const char* family;    // LLVM's name for its back end.
  const char* features;  // That it needs.
  // For vectors of 16, 32 and 64 bytes.
  std::array<const char*, 3> intrinsics;
  bool takes_accumulator = true;
};

// All are exact for integers, which pmaddubsw is not. The first that a target has is used.
// clang-format off
inline constexpr TileRow kTileTable[] = {
    {Packing::kBytes, "X86", "+avx512vnni,+avx512vl",
     {"x86.avx512.vpdpbusd.128", "x86.avx512.vpdpbusd.256", "x86.avx512.vpdpbusd.512"}},
    {Packing::kBytes, "X86", "+avxvnni", {"x86.avx512.vpdpbusd.128", "x86.avx512.vpdpbusd.256"}},
    {Packing::kShorts, "X86", "+avx512vnni,+avx512vl",
     {"x86.avx512.vpdpwssd.128", "x86.avx512.vpdpwssd.256", "x86.avx512.vpdpwssd.512"}},
    {Packing::kShorts, "X86", "+avxvnni", {"x86.avx512.vpdpwssd.128", "x86.avx512.vpdpwssd.256"}},
    {Packing::kShorts, "X86", "+avx512bw",
     {"x86.sse2.pmadd.wd", "x86.avx2.pmadd.wd", "x86.avx512.pmaddw.d.512"}, false},
    {Packing::kShorts, "X86", "+avx2", {"x86.sse2.pmadd.wd", "x86.avx2.pmadd.wd"}, false},
    {Packing::kBFloat16, "X86", "+avx512bf16,+avx512vl",
     {"x86.avx512bf16.dpbf16ps.128", "x86.avx512bf16.dpbf16ps.256", "x86.avx512bf16.dpbf16ps.512"}},
    {Packing::kBytes, "AArch64", "+i8mm", {"aarch64.neon.usdot"}},
    {Packing::kSignedBytes, "AArch64", "+dotprod", {"aarch64.neon.sdot"}},
    {Packing::kBFloat16, "AArch64", "+bf16", {"aarch64.neon.bfdot"}},
};
// clang-format on

constexpr int64_t TermsInWord(Packing packing) {
  return packing == Packing::kNone                                        ? 1
         : packing == Packing::kBytes || packing == Packing::kSignedBytes ? 4
                                                                          : 2;
}

}  // namespace tenzr::backend::cpu
