// SPDX-License-Identifier: Apache-2.0
// What the expansions of ops with regions share.
#pragma once

#include "txpr/expansions/value.h"

namespace tenzr::expansions {

template <class F>
Values Each(const Values& values, const F& f) {
  Values results;
  for (const Value& value : values) results.push_back(f(value));
  return results;
}

// A region of scalars, applied to each position of arrays of one shape.
Values MapRegion(const Txpr& region, const Values& arrays);

// An array of the shape of x that holds each element's position in row-major order.
Value OffsetsOf(const Value& x);

// The elements of x at these offsets, which are clamped.
Value ElementsAt(const Value& x, const Value& offsets);

}  // namespace tenzr::expansions
