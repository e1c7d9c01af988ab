// SPDX-License-Identifier: Apache-2.0
// DefineOp adds a primitive that every transformation understands.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

Array Cube(const Array& x) { return tz::CustomOp("cube", {x}); }

int main() {
  tz::DefineOp("cube")
      .Category(tz::OpCategory::kUnaryElementwise)
      .Compute([](const std::vector<tz::InputView>& in, const tz::OutputView& out) {
        std::ranges::transform(in[0].As<float>(), out.As<float>().begin(),
                               [](float x) { return x * x * x; });
      })
      .Jvp([](const std::vector<Array>& x, const std::vector<Array>& dx) {
        return 3 * x[0] * x[0] * dx[0];
      })
      .Register();

  const Array x = Array::From<float>({1, 2, 3});
  std::cout << Cube(x) << " " << tz::Vmap(tz::Grad(Cube))(x) << "\n";
}
