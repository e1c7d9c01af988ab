// SPDX-License-Identifier: Apache-2.0
// The machine that a plan is made for.
#pragma once

#include <cstdint>
#include <string>

#include "backend/cpu/ir/tile_table.h"
#include "tenzr/common/dtype.h"

namespace tenzr::backend::cpu {

// Passes learn of the machine only through this, so a test can plan for one that it does not have.
struct Target {
  // As LLVM spells them.
  std::string triple, cpu, features;

  int64_t vector_bytes = 16;
  int64_t vector_registers = 16;
  bool has_fma = false;
  bool has_masks = false;  // Whether a store of some lanes is as quick as any other.
  bool converts_float16 = false;
  bool has_doubles = true;          // If not, float32 is summed and factorised in float32.
  bool is_microcontroller = false;  // It has 32-bit addresses, and loads only aligned floats.

  int64_t second_cache_bytes = 512 << 10;  // Of one core.
  int64_t last_cache_bytes = 32 << 20;

  // The most tasks into which a step is divided. A run may get fewer threads, and gives the same
  // bits.
  int64_t threads = 1;

  // Whether the code runs where Tenzr does not, and so may call only the C library.
  bool is_standalone = false;
  // Whether it is printed as C. That has no vectors, and its functions are libm's.
  bool is_source = false;

  uint32_t tile_rows = 0;  // A bit for each row of kTileTable that it has.
  // For tests: a layout that is used as if it had a row, but computed by plain instructions.
  Packing emulated = Packing::kNone;

  // Null if it has none.
  const TileRow* RowFor(Packing packing) const {
    for (const TileRow& row : kTileTable) {
      if (row.packing == packing && (tile_rows >> (&row - kTileTable) & 1) != 0) return &row;
    }
    return nullptr;
  }
  bool Takes(Packing packing) const { return emulated == packing || RowFor(packing) != nullptr; }

  // Whether general code takes the ragged end of an axis this long under a mask. Otherwise it has a
  // variant for each width. Without AVX-512, a masked store can cost as much as a short row.
  bool MasksEndOf(int64_t extent) const {
    return has_masks ? extent > 4 : vector_bytes >= 32 && extent > 16;
  }
  // Of the accumulators to which long sums of float32 move.
  DType WideType() const { return has_doubles ? DType::kFloat64 : DType::kFloat32; }
};

}  // namespace tenzr::backend::cpu
