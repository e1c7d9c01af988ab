// SPDX-License-Identifier: Apache-2.0
// Jit traces a function once for each signature, and compiles the trace.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

Array Norm(const Array& x) {
  std::cout << "tracing " << x << "\n";
  return tz::Sqrt(tz::Sum(x * x));
}

int main() {
  const auto norm = tz::Jit(Norm);
  for (const Array& x :
       {Array::From<float>({3, 4}), Array::From<float>({5, 12}), Array::Ones({4})}) {
    std::cout << norm(x) << "\n";
  }
  std::cout << tz::Trace(Norm, Array::Ones({2}));
}
