// SPDX-License-Identifier: Apache-2.0
// The samplers that loop, as elementwise ops.

#pragma once

#include "tenzr/random/random.h"

namespace tenzr::random {

// Each draws an array of this shape, from parameters of one floating type that broadcast to it. An
// invalid parameter gives NaN.
Array DrawGamma(const Key& key, const Shape& shape, const Array& a);
Array DrawLogGamma(const Key& key, const Shape& shape, const Array& a);
// These take and give float64.
Array DrawPoisson(const Key& key, const Shape& shape, const Array& rate);
Array DrawBinomial(const Key& key, const Shape& shape, const Array& n, const Array& p);

}  // namespace tenzr::random
