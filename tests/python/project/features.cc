// SPDX-License-Identifier: Apache-2.0
// Uses each optional part of Tenzr from a user's program, which also has an OpenMP of its own.

#include <omp.h>
#include <tenzr/onnx/onnx.h>
#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

int main(int /*argc*/, char** argv) {
  omp_set_num_threads(2);
  const Array turn = Array::From<double>({0, -2, 2, 0}, {2, 2});
  std::cout << tz::Abs(tz::linalg::Eigvals(turn)) << "\n";
  tz::io::SaveNpz("turn.npz", {{"turn", turn}}, {.compress = true});
  std::cout << tz::Sum(tz::Abs(tz::io::LoadNpz("turn.npz").at("turn"))) << "\n";
  std::cout << tz::Sum(tz::random::Sobol(tz::random::Key(0), 8, 100) < 0.5) << "\n";
  std::cout << tz::onnx::Model::Load(argv[1])({Array::From<float>({-1, 2})})[0] << "\n";
  try {
    std::cout << turn + Array::Zeros({3});
  } catch (const tz::Error&) {
    std::cout << "caught\n";
  }
}
