// SPDX-License-Identifier: Apache-2.0
// The error for the two primitives that can be transformed but not run.
#pragma once

#include "common/format.h"
#include "txpr/op_table.h"

namespace tenzr {

[[noreturn]] inline void FailToRun(const Primitive& primitive) {
  if (primitive.op == OpCode::kCustomLinear) {
    Fail(
        "{}: forward mode cannot use a reverse-mode rule; define the derivative with CustomJvp (or "
        "an op's Jvp step), which serves both modes",
        primitive.As<CustomLinearAttrs>().name);
  }
  Fail("the program captured a traced {}, so only Eval inside that trace can run it",
       primitive.As<CapturedAttrs>().type);
}

// The map of a custom_linear, if it has more than its transpose.
inline const Program& ForwardOf(const Primitive& linear) {
  if (linear.programs.size() < 2) FailToRun(linear);
  return linear.programs[1];
}

}  // namespace tenzr
