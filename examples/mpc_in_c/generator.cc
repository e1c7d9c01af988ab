// SPDX-License-Identifier: Apache-2.0
// Exports the controller of the mpc example, and the arm's dynamics, as the C library `arm`.

#include <iostream>

#include "../mpc/ilqr.h"

namespace tz = tenzr;

// tenzr_add_library passes the folder, the target and the processor.
int main(int argc, char** argv) try {
  if (argc != 4) throw tz::Error("usage: arm_generator FOLDER TARGET CPU");
  const auto like = [](const tz::Shape& shape) {
    return tz::Array::Zeros(shape, tz::DType::kFloat64);
  };
  const tz::Array state = like({2 * arm::kJoints}), torques = like({arm::kJoints});
  const tz::Array plan = like({arm::kHorizon, arm::kJoints});
  tz::ExportLibrary(argv[1], "arm",
                    {{"tick", tz::Trace(arm::Tick, state, plan, state)},
                     {"step", tz::Trace(arm::Step, state, torques)}},
                    {.target = argv[2], .cpu = argv[3], .math = tz::Math::kFast});
} catch (const tz::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
