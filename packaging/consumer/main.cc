// SPDX-License-Identifier: Apache-2.0
// Checks a compiled gradient, a solve and a Fourier transform, and fails if one is wrong.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;

int main() {
  const auto loss = [](const tz::Array& w) { return tz::Sum(tz::Square(w - 3)); };
  const tz::Array ones = tz::Array::Ones({64});
  const tz::Array errors[] = {tz::Jit(tz::Grad(loss))(ones) + 4,
                              tz::linalg::Solve(2 * tz::Array::Eye(64), ones) - 0.5,
                              tz::fft::Irfft(tz::fft::Rfft(ones)) - 1};
  for (const tz::Array& error : errors) {
    if (tz::All(tz::Abs(error) < 1e-5)) continue;
    std::cerr << "expected zeros, got " << error << '\n';
    return 1;
  }
  std::cout << "Tenzr works on " << tz::Devices()[0].backend << '\n';
}
