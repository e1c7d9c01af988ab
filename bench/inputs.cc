// SPDX-License-Identifier: Apache-2.0
// Random inputs, made outside Tenzr so that they cost the same on every back end.

#include <cmath>
#include <random>

#include "workloads.h"

namespace bench {
namespace {

template <class Distribution>
tenzr::Array Drawn(int seed, const tenzr::Shape& shape, Distribution distribution) {
  std::mt19937_64 engine(seed);
  std::vector<typename Distribution::result_type> values(shape.NumElements());
  for (auto& value : values) value = distribution(engine);
  return tenzr::Array::From(values, shape);
}

}  // namespace

int64_t Side(int64_t side, int64_t scale) {
  return std::llround(static_cast<double>(side) * std::sqrt(scale));
}

tenzr::Array Normal(int seed, const tenzr::Shape& shape, double deviation) {
  return Drawn(seed, shape, std::normal_distribution<float>(0, static_cast<float>(deviation)));
}

tenzr::Array Labels(int seed, int classes, const tenzr::Shape& shape) {
  return Drawn(seed, shape, std::uniform_int_distribution<int32_t>(0, classes - 1));
}

}  // namespace bench
