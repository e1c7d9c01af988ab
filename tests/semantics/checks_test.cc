// SPDX-License-Identifier: Apache-2.0
// What TENZR_CHECKS=1 refuses, and what it lets through.

#include "support/expect.h"

namespace tenzr::test {
namespace {

using A = const Array&;
class Checks : public EveryMode {};
RUN_IN_EVERY_MODE(Checks);

TEST_P(Checks, NameTheFirstOpThatMakesANan) {
  EXPECT_ERROR(Run([](A x) { return Sqrt(Log(x - 2)); }, F32({3, 1})),
               "log made a NaN from (f32[2])");
  EXPECT_ERROR(
      Run([](A x) { return For(0, 3, [](A, A s) { return Sqrt(s - 1); }, x); }, Array(2.0F)),
      "sqrt made");
  EXPECT_ERROR(Run(Grad([](A x) { return 0 * Sqrt(x); }), Array(0.0F)), "made a NaN");
}

TEST_P(Checks, NameAnIndexOutOfRange) {
  const Array x = F32({1, 2, 3});
  EXPECT_ERROR(Run([](A a, A i) { return a[i]; }, x, I32({0, 3})),
               "gather: index 3 is out of range for axis 0 of f32[3]");
  EXPECT_ERROR(Run([](A a, A i) { return a[i]; }, x, Array(5)), "index 5 is out of range");
  EXPECT_ERROR(Run([](A a, A i) { return a.At(i).Add(1); }, x, I32({0, -4})), "scatter: index");
}

TEST_P(Checks, LetSoundProgramsRun) {
  const auto safe_log = Vmap([](A x) { return Cond(x > 0, Log, ZerosLike, x); });
  EXPECT_SAME(Run(Grad([&](A x) { return Sum(safe_log(x)[I32({-1, 0})]); }), F32({-1, 2})),
              F32({0, 0.5}));
  EXPECT_SAME(Run([](A x) { return x + 1; }, Array(kNan)), Array(kNan));
  EXPECT_SAME(Run(
                  [](A x) {
                    return Arrays{Hypot(x, x), LogAddExp(x, x), NanToNum(x),
                                  Var(x[Slice{.stop = 1}])};
                  },
                  F32({0, kInf}))[0],
              F32({0, kInf}));
}

}  // namespace
}  // namespace tenzr::test
