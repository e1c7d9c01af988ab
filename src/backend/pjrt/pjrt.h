// SPDX-License-Identifier: Apache-2.0
// The xla, cuda and tpu back ends.
#pragma once

#include "backend/backend.h"

namespace tenzr::backend::pjrt {

// Each loads its plugin on first use. The error says what to install.
Backend& GetXla();
Backend& GetCuda();
Backend& GetTpu();

}  // namespace tenzr::backend::pjrt
