// SPDX-License-Identifier: Apache-2.0
// Ops that are defined by an OpDef, whether a user's or the library's own.

#pragma once

#include "frontend/bind.h"
#include "tenzr/txpr/op_def.h"

namespace tenzr {

// The op, with the steps that follow from its others. It needs no name in the registry.
Primitive PrimitiveOf(OpDef def);

}  // namespace tenzr
