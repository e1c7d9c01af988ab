// SPDX-License-Identifier: Apache-2.0
// Import of the LAPACK calls in programs that JAX lowers for the CPU.
#pragma once

#include "stablehlo/import/rules.h"

namespace tenzr::stablehlo {

// The rule for a custom call's target, as "lapack_sgetrf_ffi"; null if there is none.
Rule* LapackRule(std::string_view target);

}  // namespace tenzr::stablehlo
