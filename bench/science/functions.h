// SPDX-License-Identifier: Apache-2.0
// The scientific library by name, for the benchmark and for the tests against SciPy.

#pragma once

#include <functional>
#include <map>
#include <string>

#include "tenzr/frontend/array.h"

namespace bench {

using Arrays = std::vector<tenzr::Array>;

// A sampler takes its parameters and then any array of the shape to draw, whose first element is
// the seed.
const std::map<std::string, std::function<Arrays(const Arrays&)>>& ScienceFunctions();

}  // namespace bench
