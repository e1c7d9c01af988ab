// SPDX-License-Identifier: Apache-2.0
// The error after which Jit runs a function in parts.

#pragma once

#include "frontend/array_impl.h"

namespace tenzr {

// A shape depends on the elements of a traced array.
class ShapeFromData : public StructureError {
 public:
  using StructureError::StructureError;
};

}  // namespace tenzr
