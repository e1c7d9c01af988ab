// SPDX-License-Identifier: Apache-2.0
// A loaded plan as what Jit runs.
#pragma once

#include "backend/backend.h"
#include "backend/cpu/runtime/image.h"

namespace tenzr::backend::cpu {

// It allocates the results, which have these types, and a work area for each run.
std::unique_ptr<Executable> MakeExecutable(Image image, const Types& results);

}  // namespace tenzr::backend::cpu
