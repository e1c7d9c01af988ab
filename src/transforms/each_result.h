// SPDX-License-Identifier: Apache-2.0
// A mask over the results of a sub-program.
#pragma once

#include "common/mask.h"
#include "tenzr/txpr/txpr.h"

namespace tenzr {

inline Mask EachResult(const Program& program, bool value) {
  return Mask(program->OutBinders().size(), value);
}

}  // namespace tenzr
