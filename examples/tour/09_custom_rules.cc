// SPDX-License-Identifier: Apache-2.0
// CustomVjp replaces a derivative, and Checkpoint trades time for memory.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

Array Same(const Array& x) { return x; }

int main() {
  const auto clip_gradient = tz::CustomVjp(
      "clip_gradient", Same, [](const Array& x) { return std::pair{x, std::tuple{}}; },
      [](std::tuple<>, const Array& g) { return tz::Clip(g, -1, 1); });
  const auto steep = [&](const Array& x) { return tz::Exp(clip_gradient(x)); };
  std::cout << tz::Vmap(tz::Grad(steep))(Array::From<float>({-1, 5})) << "\n";

  // The same gradient, but the backward pass computes the inner sine again.
  const auto block = [](const Array& x) { return tz::Sin(tz::Sin(x)); };
  std::cout << tz::Grad(block)(Array(1.0F)) << " " << tz::Grad(tz::Checkpoint(block))(Array(1.0F))
            << "\n";
}
