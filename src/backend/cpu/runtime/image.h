// SPDX-License-Identifier: Apache-2.0
// All that it takes to load and run a compiled plan.
#pragma once

#include "backend/cpu/constants/derived.h"
#include "backend/cpu/runtime/code.h"

namespace tenzr::backend::cpu {

class Stopwatch;

struct Image {
  struct Constant : HeldConstant {
    int64_t slot;
  };

  PlanCode code;
  int64_t arena_bytes, work_bytes;
  int64_t team_size;  // Of OpenMP's team, or 0 if no step could start one.
  bool has_tasks;
  Ints overwritten;   // The inputs that it writes to. An input's slot is its position.
  Ints result_slots;  // Results that are one buffer have one slot.
  std::vector<Constant> constants;
  std::vector<HostOp> host_ops;
  Stopwatch* stopwatch = nullptr;  // For a profiled plan.
};

// Loads the code of a finished plan, and computes its constants.
Image ImageOf(Plan plan);

}  // namespace tenzr::backend::cpu
