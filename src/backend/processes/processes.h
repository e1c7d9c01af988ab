// SPDX-License-Identifier: Apache-2.0
// The back end of distributed::Jit: the host's compiler, with collectives sent between processes.
#pragma once

#include "backend/backend.h"

namespace tenzr::backend::processes {

// Throws unless a transport has been set.
Backend& GetBackend();

}  // namespace tenzr::backend::processes
