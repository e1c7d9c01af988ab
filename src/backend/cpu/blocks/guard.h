// SPDX-License-Identifier: Apache-2.0
// The one test under which strict code may fold its products with zero.

#pragma once

// x * 0 is 0 only if x is finite, and a robot's dynamics have thousands of such x. But they are
// polynomials in few values: the inputs, sines and cosines, and the results of a few divisions. If
// those *sources* are of moderate size, nothing that is made of them can overflow. So the code sums
// the squares of the sources, and tests that.

#include "backend/cpu/blocks/graph.h"

namespace tenzr::backend::cpu {

// Stores at the start of this buffer whether the graph's assumptions hold.
void AddGuard(Graph& graph, int32_t buffer, int64_t max_lanes);

}  // namespace tenzr::backend::cpu
