// SPDX-License-Identifier: Apache-2.0
// Compiles on the named back ends in turn, in one process.

#include "tenzr/tenzr.h"

int main(int argc, char** argv) {
  const auto f = [](const tenzr::Array& x) { return tenzr::Sum(x * x); };
  for (int i = 1; i < argc; ++i) {
    const auto compiled = tenzr::Jit(f, {.backend = argv[i]});
    if (compiled(tenzr::Array::Full({100 * i}, 2)).Item<int>() != 400 * i) return 1;
  }
  return argc > 1 ? 0 : 1;
}
