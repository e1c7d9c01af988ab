// SPDX-License-Identifier: Apache-2.0
// onnx_resave MODEL OUT: saves a model with its weights doubled.

#include <iostream>

#include "tenzr/onnx/onnx.h"

int main(int, char** argv) try {
  auto model = tenzr::onnx::Model::Load(argv[1]);
  for (auto& [name, weight] : model.weights) weight *= 2;
  model.Save(argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
