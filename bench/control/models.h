// SPDX-License-Identifier: Apache-2.0
// The small float64 models of the `control` benchmark. casadi_models.py has their twins.
#pragma once

#include <tenzr/tenzr.h>

namespace control {

using Arrays = std::vector<tenzr::Array>;

struct Model {
  std::string name;
  Arrays inputs;
  std::function<Arrays(const Arrays&)> function;
};

std::vector<Model> Models();
// Those among them that are written for any scalar type.
std::vector<Model> TemplatedModels();

}  // namespace control
