// SPDX-License-Identifier: Apache-2.0
// The Jacobian of straight-line code on scalars and small arrays, in the order that costs least.

#pragma once

// The linear part of such code is a graph whose edges have slopes, and an entry of the Jacobian
// sums the products along all paths. Forward and reverse mode are two orders for that, and each
// carries a vector along every edge. It is cheaper to bypass a vertex with few edges first, by
// multiplying the slopes on its two sides as scalars. That is A. Griewank and S. Reese's vertex
// elimination. What is left is swept with vectors, in whichever direction costs less.

#include <optional>

#include "transforms/derived.h"

namespace tenzr::accumulation {

// As for ForwardJacobian, given a program and all its operands, of which the last are the
// variables. Nothing if it is not such code, or if the mode that the user asks for is about as
// good.
std::optional<std::pair<Arrays, Arrays>> Jacobian(const Txpr& program, const Arrays& operands,
                                                  size_t num_variables, bool asks_forward);

}  // namespace tenzr::accumulation
