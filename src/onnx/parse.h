// SPDX-License-Identifier: Apache-2.0
// An ONNX file's protobuf, with its weights read straight into arrays' memory.

#pragma once

#include "onnx/tensors.h"
#include "onnx_schema.pb.h"

namespace tenzr::onnx {

struct ParsedModel {
  proto::ModelProto model;
  std::vector<RawData> raw_data;  // By initializer of the main graph, whose messages then lack it.
};

// Throws if the file cannot be read, or is not a whole ONNX model.
ParsedModel ParseModel(const std::string& path);

}  // namespace tenzr::onnx
