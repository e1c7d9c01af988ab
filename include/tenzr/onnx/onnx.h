// SPDX-License-Identifier: Apache-2.0
// ONNX models as functions of arrays. Link Tenzr::onnx.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "tenzr/frontend/array.h"
#include "tenzr/random/random.h"

#pragma GCC visibility push(default)

namespace tenzr::detail {
struct OnnxGraph;
}  // namespace tenzr::detail

namespace tenzr::onnx {

// A function like any other: it runs eagerly, and under Jit, Grad and Vmap. Copies share the graph.
class Model {
 public:
  // Reads a file of opset 11 or later, and any external data in its folder. Throws if it is cut or
  // inconsistent, or with a list of all the ops in it that are not supported.
  static Model Load(const std::string& path);

  // Takes an array for each of input_names(), and returns one for each of output_names(). Symbolic
  // dimensions take their sizes from the inputs.
  std::vector<Array> operator()(const std::vector<Array>& inputs) const;

  // Writes the graph that was loaded, with the present `weights`. If it throws, what was at `path`
  // is unchanged. A model of over 2 GB also gets a new file of external data beside it.
  void Save(const std::string& path) const;

  // In the graph's order.
  std::vector<std::string> input_names() const;
  std::vector<std::string> output_names() const;

  // The floating initializers by name, except scalars and those that decide a shape. Each may be
  // replaced by an array of the same shape and type.
  std::map<std::string, Array> weights;
  // What its random ops draw from: Key(0) at first. The same key gives the same numbers.
  random::Key key;

 private:
  Model() = default;

  std::shared_ptr<const detail::OnnxGraph> graph_;
};

}  // namespace tenzr::onnx

#pragma GCC visibility pop
