// SPDX-License-Identifier: Apache-2.0
// Random numbers are functions of a key, so they compile, map and replay.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

Array EstimatePi(const tz::random::Key& key) {
  const Array points = tz::random::Uniform(key, {10000, 2});
  return 4 * tz::Mean(tz::Sum(points * points, 1) < 1);
}

int main() {
  const auto [one, others] = tz::random::Split<2>(tz::random::Key(42));
  std::cout << EstimatePi(one) << " " << EstimatePi(one) << "\n";
  std::cout << tz::Jit(tz::Vmap(EstimatePi))(tz::random::Split(others, 3)) << "\n";
}
