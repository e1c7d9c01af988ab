// SPDX-License-Identifier: Apache-2.0
// From a graph back to an ONNX file.
#pragma once

#include <unordered_map>

#include "onnx/graph.h"

namespace tenzr::onnx {

namespace proto {
class ModelProto;
class TensorProto;
}  // namespace proto

using HomesByTensor = std::unordered_map<const proto::TensorProto*, Skeleton::Home>;

// Takes the elements out of the model, which was read from `path`. A tensor that has no home
// keeps its own, unless they are external: then they are read now.
Skeleton SkeletonOf(proto::ModelProto& model, const HomesByTensor& homes, const std::string& path);

// See Model::Save.
void SaveGraph(const Graph& graph, const Weights& weights, const std::string& path);

}  // namespace tenzr::onnx
