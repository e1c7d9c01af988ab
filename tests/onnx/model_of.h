// SPDX-License-Identifier: Apache-2.0
// Models from ONNX's text format.
#pragma once

#include <onnx/defs/parser.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "support/expect.h"
#include "tenzr/onnx/onnx.h"

namespace tenzr::test {

// `graph` is a signature and a body.
inline onnx::Model ModelOf(const std::string& graph, int opset = 17) {
  const std::string text =
      R"(<ir_version: 8, opset_import: ["": )" + std::to_string(opset) + "]> test " + graph;
  ::onnx::ModelProto proto;
  const auto status = ::onnx::OnnxParser::Parse(proto, text.c_str());
  EXPECT_TRUE(status.IsOK()) << status.ErrorMessage();
  const std::string path = testing::TempDir() + "model" + std::to_string(getpid()) + ".onnx";
  std::ofstream(path, std::ios::binary) << proto.SerializeAsString();
  onnx::Model model = onnx::Model::Load(path);
  std::filesystem::remove(path);
  return model;
}

}  // namespace tenzr::test
