// SPDX-License-Identifier: Apache-2.0
// The part of the verifier that follows single elements.
#pragma once

// Several steps may each make a part of one buffer, such as the panels of a product or the operands
// of a concatenation. So it is not enough to know that a buffer has been written.

#include "backend/cpu/ir/plan.h"

namespace tenzr::backend::cpu {

// Throws unless all of this holds, of a plan that is otherwise well formed:
//
// - Each element is written before it is read, on every path, and each result is written whole.
// - Each element is written once, but for stores that say that they update it. So a step that
//   leaves its own part meets another's. This ends when buffers come to be reused.
// - Every kernel passes the check below.
//
// One thing is taken on trust: that a loop fills a buffer that `starts_undefined`. That depends on
// the values of its counter, and CountedLoop proves it of the Txpr.
void VerifyElements(const Plan& plan);

// Throws unless no iteration of a nest, and no tile of the kernel, touches an element that another
// writes. Vectors and threads may then run them in any order.
void VerifyIndependence(const Plan& plan, const Kernel& kernel);

}  // namespace tenzr::backend::cpu
