// SPDX-License-Identifier: Apache-2.0
// Keeping 16-bit floats in float32 from one node to the next.
#pragma once

#include <unordered_map>

#include "onnx/graph.h"

namespace tenzr::onnx {

// The float32 values that the 16-bit values of one body were rounded from.
class Unrounded {
 public:
  // Applies the node's rule, to the float32 values where it can. The results have their declared
  // types. `values` is by position in Graph::values.
  Data Apply(const Graph& graph, const Node& node, const Data& values);

  void Forget(int64_t value) { wide_.erase(value); }

 private:
  std::optional<DType> TypeToWiden(const Node& node, const Data& operands) const;
  Datum InFloat32(int64_t value, const Datum& declared) const;

  std::unordered_map<int64_t, Array> wide_;  // By position in Graph::values.
};

}  // namespace tenzr::onnx
