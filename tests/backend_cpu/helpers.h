// SPDX-License-Identifier: Apache-2.0
// Running a function of arrays on cpu, and looking at its plan.
#pragma once

#include <gmock/gmock.h>

#include "backend/cpu/cpu.h"
#include "support/expect.h"

namespace tenzr::test {

inline Array Random(const Shape& shape, DType dtype = DType::kFloat32, double low = -1,
                    double high = 1) {
  static std::mt19937_64 engine(1);
  return RandomArray(engine, shape, dtype, low, high);
}

inline void ExpectAgrees(const Function& f, const Arrays& inputs, double tolerance = 0) {
  EXPECT_SAME(RunIn("cpu", f, inputs), f(inputs), tolerance)
      << inputs[0].shape() << inputs[0].dtype();
}

inline std::string PlanOf(const Function& f, const Arrays& inputs) {
  return backend::cpu::Show(Trace(f, inputs), backend::cpu::Stage::kKernels);
}

inline int64_t TempBytes(const Function& f, const Arrays& inputs) {
  return backend::Get("cpu").Compile(Trace(f, inputs), {})->TempBytes();
}

inline int Count(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace tenzr::test
