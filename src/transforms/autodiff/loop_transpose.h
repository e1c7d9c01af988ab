// SPDX-License-Identifier: Apache-2.0
// The backward pass of a while loop, for when it is itself differentiated in reverse mode.
#pragma once

// That pass is several nested loops, and reversing each of them would make the program some fifteen
// times as large with every order. But as a function it is only B(k, g) = L(k)^T g, where L(k) is
// the loop as a linear map of its tangents, and k are its known operands. For a cotangent u of B,
// <u, B(k, g)> = <g, L(k) u>. So the cotangent of g is L(k) u, and that of k comes from reversing
// this one loop, whose body is that of forward mode.

#include "transforms/autodiff/partial.h"

namespace tenzr {

// A while loop that is linear in some operands.
struct LinearLoop {
  Arrays Apply(const Arrays& known, const Arrays& tangents) const {
    return Keep(Bind(loop, Merge(operands, tangents, known)), results);
  }
  size_t NumKnown() const { return Count(Inverted(operands)); }

  Primitive loop;
  Mask operands, results;  // Which are linear.
};

// Whether another reverse pass encloses the tracer's, and the rule above can serve it.
bool IsReversedAgain(const PartialTracer& tracer, const LinearLoop& linear,
                     const SplitProgram& body);

// Runs `transposed`, from the known operands and the cotangents, with that rule for its derivative.
Arrays BindLoopTranspose(const LinearLoop& linear, const Program& transposed,
                         const Arrays& operands);

}  // namespace tenzr
