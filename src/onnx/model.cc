// SPDX-License-Identifier: Apache-2.0
// The public face of a graph.

#include "onnx/read.h"
#include "tenzr/onnx/onnx.h"

namespace tenzr {

struct detail::OnnxGraph : onnx::Graph {};

namespace onnx {

Model Model::Load(const std::string& path) {
  detail::OnnxGraph graph{ReadGraph(path)};
  Model model;
  model.weights = TakeWeights(graph);
  model.graph_ = std::make_shared<const detail::OnnxGraph>(std::move(graph));
  return model;
}

std::vector<Array> Model::operator()(const std::vector<Array>& inputs) const {
  return Run(graph_, weights, inputs);
}

std::vector<std::string> Model::input_names() const { return graph_->NamesOf(graph_->inputs); }

std::vector<std::string> Model::output_names() const { return graph_->NamesOf(graph_->outputs); }

}  // namespace onnx
}  // namespace tenzr
