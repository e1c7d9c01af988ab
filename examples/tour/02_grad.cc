// SPDX-License-Identifier: Apache-2.0
// Grad turns a function into its derivative, and nests.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

// Under Grad an array still has its value, so a plain `if` works.
Array Huber(const Array& x) {
  if (tz::Abs(x) < 1) return x * x / 2;
  return tz::Abs(x) - 0.5;
}

int main() {
  std::cout << tz::Grad(Huber)(Array(0.5F)) << " " << tz::Grad(Huber)(Array(-3.0F)) << "\n";
  std::cout << tz::Grad(tz::Grad(tz::Sin))(Array(1.0F)) << "\n";

  // Throws if two orders of derivatives disagree with finite differences.
  tz::CheckGrads(Huber, Array(0.5));
}
