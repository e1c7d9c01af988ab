// SPDX-License-Identifier: Apache-2.0
// Arrays are immutable values that broadcast, promote and index as in NumPy.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

int main() {
  const Array grid = tz::Reshape(Array::Arange(6.0), {2, 3});
  std::cout << grid * 2 + Array::From<float>({10, 20, 30}) << "\n";
  std::cout << tz::Sum(grid, 1) << " " << grid(tz::kAll, -1) << "\n";

  // An update makes a new array.
  std::cout << grid.At(0, tz::Slice{.start = 1}).Set(-1)[0] << " " << grid[0] << "\n";
}
