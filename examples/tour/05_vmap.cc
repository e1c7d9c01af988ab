// SPDX-License-Identifier: Apache-2.0
// Vmap makes a function of one example work on a batch.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

Array Loss(const Array& w, const Array& example) { return tz::Square(tz::Dot(w, example)); }

int main() {
  const Array w = Array::From<float>({1, -1});
  const Array examples = Array::From<float>({1, 0, 0, 2, 3, 3}, {3, 2});

  // A gradient for each example; the weights are shared.
  std::cout << tz::Vmap(tz::Grad(Loss), {.in_axes = {tz::kNoAxis, 0}})(w, examples) << "\n";
}
