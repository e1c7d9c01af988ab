// SPDX-License-Identifier: Apache-2.0
// A bound on the number of batch sizes for which a program's mapped forms are kept.
#pragma once

#include "tenzr/txpr/txpr.h"

namespace tenzr {

// An empty program on which to keep, with Memo, what is derived from `program` for one batch size.
// That of the size used longest ago is dropped when there are too many.
Program HolderFor(const Program& program, int64_t size);

// Warns, once, when the program of a Jit has been mapped over many sizes.
void WarnOfManySizes(const Program& program);

}  // namespace tenzr
