// SPDX-License-Identifier: Apache-2.0
// What the solvers' tests share.
#pragma once

#include "support/expect.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/solve/solve.h"

namespace tenzr::test {

// Holds two orders of derivatives against differences, in every order of the two modes, and then
// the value, the gradient and the Hessian on each back end against those of the first.
inline void ExpectTwoOrdersEverywhere(const std::function<Array(const Array&)>& f, const Array& x) {
  CheckGrads(Jit(f, {.backend = "interpreter"}), x, {.order = 2});
  const auto loss = [&](const Array& at) { return Sum(Sin(f(at))); };
  const Function all = [&](const Arrays& at) {
    const auto slope = [&](const Array& y) { return Sum(Grad(loss)(y) * x); };
    return Arrays{f(at[0]), Jvp(Grad(loss), at[0], x).second, Grad(slope)(at[0])};
  };
  const Arrays expected = RunIn("interpreter", all, {x});
  EXPECT_SAME(expected[1], expected[2], 1e-7);
  for (const std::string& backend : Backends())
    EXPECT_SAME(RunIn(backend, all, {x}), expected, 1e-7) << backend;
}

// Each element of `got` is within `tolerance` of its own expected size, however small that is.
inline void ExpectRelative(const Array& got, const Array& expected, double tolerance) {
  EXPECT_TRUE(AllClose(got, expected, {.rtol = tolerance, .atol = 0}))
      << got << " for " << expected;
}

template <class Tree>
bool Converged(const Tree& result) {
  return All(result.converged).template Item<bool>();
}

inline bool IsAllNan(const Array& x) { return All(IsNan(x)).Item<bool>(); }

}  // namespace tenzr::test
