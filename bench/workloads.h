// SPDX-License-Identifier: Apache-2.0
// The programs that are timed, and their inputs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tenzr/frontend/array.h"

namespace bench {

using Arrays = std::vector<tenzr::Array>;

struct Workload {
  std::string name;
  std::function<Arrays(const Arrays&)> function;
  // With a scale of n, the function has about n times as much to do.
  std::function<Arrays(int64_t scale)> inputs;
};

// Sixteen programs, to be compiled.
std::vector<Workload> Programs();

// Convolutions, products and Fourier transforms, to be compiled.
std::vector<Workload> Kernels();

// Single operations on large arrays, to be run as they are.
std::vector<Workload> EagerOps();

// The side of a square with `scale` times the area.
int64_t Side(int64_t side, int64_t scale);

// Inputs that are the same for the same seed.
tenzr::Array Normal(int seed, const tenzr::Shape& shape, double deviation = 1);
tenzr::Array Labels(int seed, int classes, const tenzr::Shape& shape);

}  // namespace bench
