// SPDX-License-Identifier: Apache-2.0
// The public face of a graph.

#include "onnx/read.h"
#include "onnx/save.h"
#include "tenzr/onnx/onnx.h"

namespace tenzr {

struct detail::OnnxGraph : onnx::Graph {};

namespace onnx {

Model Model::Load(const std::string& path) {
  detail::OnnxGraph graph{ReadGraph(path)};
  Model model;
  model.weights = TakeWeights(graph);
  // It is the words of Key(0), which no transformation can have traced.
  model.key = random::Key::FromData(Array::From<uint32_t>({0, 0}));
  model.graph_ = std::make_shared<const detail::OnnxGraph>(std::move(graph));
  return model;
}

std::vector<Array> Model::operator()(const std::vector<Array>& inputs) const {
  return Run(graph_, weights, key, inputs);
}

void Model::Save(const std::string& path) const { SaveGraph(*graph_, weights, path); }

std::vector<std::string> Model::input_names() const { return graph_->NamesOf(graph_->inputs); }

std::vector<std::string> Model::output_names() const { return graph_->NamesOf(graph_->outputs); }

}  // namespace onnx
}  // namespace tenzr
