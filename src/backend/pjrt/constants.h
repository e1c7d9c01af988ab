// SPDX-License-Identifier: Apache-2.0
// Keeps a program's constants away from the plugin's constant folder.
#pragma once

#include "backend/backend.h"

namespace tenzr::backend::pjrt {

// Large top-level constants become further inputs, with their values appended to `hoisted`: as text
// they would be printed, parsed and folded. Other arrays, and NaNs, go behind a barrier, because
// the plugin's folder gives minimum(NaN, 1) = 1. Takes a program that passes::Expand has been
// through.
Txpr ShieldConstants(const Txpr& txpr, std::vector<Tensor>& hoisted);

}  // namespace tenzr::backend::pjrt
