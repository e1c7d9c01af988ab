// SPDX-License-Identifier: Apache-2.0
// The checks and conversions that layers share.
#pragma once

#include "common/format.h"
#include "ops/promotion.h"
#include "tenzr/frontend/flat.h"
#include "tenzr/nn/layers.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/txpr/scope.h"

namespace tenzr::nn {

// Names a layer's ops by the path of its weights in a transformed function's arguments.
inline Scope LayerScope(const Array& weight) {
  return Scope(detail::ArgumentNames::OwnerOf(weight));
}
// The same for a layer that is made of others, from one of them.
inline Scope LayerScope(const Linear& part) {
  const std::string path = detail::ArgumentNames::OwnerOf(part.weight);
  return Scope(path.substr(0, path.find('.') == std::string::npos ? 0 : path.rfind('.')));
}

inline void ExpectFeatures(const char* op, const Array& x, int64_t features) {
  if (x.shape().Rank() == 0 || x.shape().Dim(-1) != features) {
    Fail("{}: expected {} features on the last axis, got {}", op, features, x.type());
  }
}

// Whether it broadcasts to `wanted` without changing it.
inline bool BroadcastsTo(const Shape& shape, const Shape& wanted) {
  bool fits = shape.Rank() <= wanted.Rank();
  for (int64_t i = -1; fits && i >= -shape.Rank(); --i) {
    fits = shape.Dim(i) == 1 || shape.Dim(i) == wanted.Dim(i);
  }
  return fits;
}

// The weight that `options` ask for, checked since the initialiser may be the user's.
Array NewWeight(const char* op, const random::Key& key, const Shape& shape,
                const InitOptions& options);
std::optional<Array> NewBias(int64_t features, const InitOptions& options);
Array AddBias(const char* op, const Array& y, const std::optional<Array>& bias);

}  // namespace tenzr::nn
