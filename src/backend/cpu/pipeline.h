// SPDX-License-Identifier: Apache-2.0
// From a Txpr to a plan that is ready for code generation.
#pragma once

#include "backend/cpu/cpu.h"
#include "backend/cpu/ir/plan.h"
#include "backend/cpu/options.h"

namespace tenzr::backend::cpu {

// For this machine. `threads` is the most to use, or 0 for the process's setting.
Options HostOptions(int threads = 0, Math math = Math::kStrict,
                    Precision precision = Precision::kFull);

// Takes any valid program. Stops after the passes of the stage `last`.
Plan MakePlan(const Txpr& txpr, const Options& options, Stage last = Stage::kKernels);

}  // namespace tenzr::backend::cpu
