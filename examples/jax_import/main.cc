// SPDX-License-Identifier: Apache-2.0
// Loads a simulation that JAX exported (see export.py), then differentiates it and maps it.

#include <tenzr/tenzr.h>

#include <cstdio>
#include <fstream>
#include <iostream>
#include <iterator>
#include <numbers>

namespace tz = tenzr;
using tz::Array;

int main(int argc, char** argv) try {
  const std::string path = argc > 1 ? argv[1] : THROW_MLIR;
  std::ifstream file(path);
  if (!file) throw tz::Error("cannot open " + path);
  const tz::Txpr program = tz::FromStablehlo(std::string(std::istreambuf_iterator(file), {}));

  // Eval makes the program an ordinary function, which every transformation takes.
  const auto distance = [&](const Array& degrees, const Array& drag) {
    return tz::Eval(program, {degrees * (std::numbers::pi / 180), drag})[0];
  };

  // Climbs the gradient to the best angle. Vmap does so for each drag at once.
  const auto best_throw = [&](const Array& drag) {
    const auto climb = [&](const Array&, const Array& degrees) {
      const auto [metres, slope] = tz::ValueAndGrad(distance)(degrees, drag);
      return degrees + 400 * slope / metres;
    };
    const Array degrees = tz::For(0, 20, climb, Array(30.0F));
    return std::pair{degrees, distance(degrees, drag)};
  };
  const Array drags = Array::From<float>({0, 0.01F, 0.02F, 0.05F});
  const auto [angles, distances] = tz::Jit(tz::Vmap(best_throw))(drags);

  std::printf(" drag  best angle  distance\n");
  for (int64_t i = 0; i < drags.shape().Dim(0); ++i) {
    std::printf("%5.2f  %10.1f  %8.2f\n", drags[i].Item<double>(), angles[i].Item<double>(),
                distances[i].Item<double>());
  }
} catch (const tz::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
