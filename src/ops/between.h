// SPDX-License-Identifier: Apache-2.0
// Linear interpolation that is exact at its ends.

#pragma once

#include "tenzr/frontend/array.h"

namespace tenzr {

// From `from` at the fraction 0 to `to` at 1, exactly, even if the other end is not finite.
Array Between(const Array& from, const Array& to, const Array& fraction);

}  // namespace tenzr
