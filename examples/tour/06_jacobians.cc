// SPDX-License-Identifier: Apache-2.0
// Jvp pushes a change forward, Vjp pulls one back, and Jacobians do so for a basis.

#include <tenzr/tenzr.h>

#include <iostream>

namespace tz = tenzr;
using tz::Array;

// Where the tip of a two-link arm is.
Array Tip(const Array& joints) {
  const Array angles = tz::CumSum(joints);
  return tz::Stack({tz::Sum(tz::Cos(angles)), tz::Sum(tz::Sin(angles))});
}

int main() {
  const Array joints = Array::From<float>({0, 1});
  std::cout << "velocity " << tz::Jvp(Tip, joints, Array::From<float>({1, 0})).second << "\n";
  std::cout << "torques " << tz::Vjp(Tip, joints).second(Array::From<float>({0, -1})) << "\n";
  std::cout << tz::JacFwd(Tip)(joints) << "\n";
}
