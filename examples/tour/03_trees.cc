// SPDX-License-Identifier: Apache-2.0
// Your own structs go in and come out of every transformation.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

struct Line {
  Array slope, offset;
};
TENZR_TREE(Line, slope, offset);

Array Loss(const Line& line, const Array& x, const Array& y) {
  return tz::Mean(tz::Square(line.slope * x + line.offset - y));
}

int main() {
  const Array x = Array::Linspace(-1, 1, 20);
  Line line{Array(0.0F), Array(0.0F)};
  for (int step = 0; step < 100; ++step) {
    const Line gradient = tz::Grad(Loss)(line, x, 3 * x - 2);
    line = tz::TreeMap([](const Array& p, const Array& g) { return p - 0.5 * g; }, line, gradient);
  }
  std::cout << line.slope << " " << line.offset << "\n";
}
