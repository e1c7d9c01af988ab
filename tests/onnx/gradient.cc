// SPDX-License-Identifier: Apache-2.0
// onnx_gradient MODEL OUT INPUT.npy...: saves a model's weights, and their gradient of
// sum(sin(output)).

#include <iostream>

#include "tenzr/onnx/onnx.h"
#include "tenzr/tenzr.h"

namespace tz = tenzr;

int main(int argc, char** argv) try {
  const auto model = tz::onnx::Model::Load(argv[1]);
  std::vector<tz::Array> inputs;
  for (int i = 3; i < argc; ++i) inputs.push_back(tz::io::LoadNpy(argv[i]));
  const auto loss = [&](const tz::io::NamedArrays& weights) {
    auto changed = model;
    changed.weights = weights;
    return tz::Sum(tz::Sin(changed(inputs)[0]));
  };
  tz::io::Save(argv[2], std::pair{model.weights, tz::Jit(tz::Grad(loss))(model.weights)});
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
