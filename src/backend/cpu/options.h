// SPDX-License-Identifier: Apache-2.0
// What a compilation for `cpu` depends on, besides the program.
#pragma once

#include "backend/cpu/ir/target.h"
#include "tenzr/common/math_mode.h"
#include "tenzr/common/shape.h"

namespace tenzr::backend::cpu {

struct Options {
  Target target;
  Math math = Math::kStrict;
  Precision precision = Precision::kFull;
  Ints donated;  // The inputs that the program may overwrite.
  // Whether it is for CompiledFunction. Then no library call allocates, but for users' ops and
  // DebugPrint, and each result is written to memory of its own. Nothing is borrowed.
  bool real_time = false;
  bool is_subroutine = false;  // Then too each result has memory of its own.
  bool is_chunk = false;  // Whether it is a subroutine for a few examples, which calls no library.
  // Whether its machine code takes sizes at run time, so that other shapes can use it. Tests can
  // have that even where it costs time.
  enum class General : uint8_t { kNever, kByCost, kAlways } general = General::kNever;
  // Tests can have every cluster that fits a block become one, and every batch go in chunks. Or
  // they can have no chunks, and blocks only for the factorisations.
  enum class Blocks : uint8_t { kByCost, kAlways, kNever } blocks = Blocks::kByCost;
  bool profiles = false;  // Whether steps note their origins.
  bool verifies = false;  // Whether the plan is checked after each pass.

  bool FactorizesInDouble() const { return math == Math::kStrict && target.has_doubles; }
};

}  // namespace tenzr::backend::cpu
