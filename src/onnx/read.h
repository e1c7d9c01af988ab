// SPDX-License-Identifier: Apache-2.0
// From an ONNX file to a graph.
#pragma once

#include "onnx/graph.h"

namespace tenzr::onnx {

// Throws, naming the file and the cause, unless the graph is whole and every node has a rule.
Graph ReadGraph(const std::string& path);

}  // namespace tenzr::onnx
