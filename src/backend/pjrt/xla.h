// SPDX-License-Identifier: Apache-2.0
// The xla back end.
#pragma once

#include "backend/backend.h"

namespace tenzr::backend::pjrt {

// Loads XLA's CPU plugin: the file named by TENZR_PJRT_PLUGIN, or else xla_cpu_pjrt.so beside this
// library, or else the one found when the library was configured.
Backend& GetXla();

}  // namespace tenzr::backend::pjrt
