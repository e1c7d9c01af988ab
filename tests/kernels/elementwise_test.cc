// SPDX-License-Identifier: Apache-2.0
// Elementwise kernels: accuracy, tails, broadcasts and the edges of each type.

#include "kernels/naive.h"
#include "kernels/parallel.h"
#include "kernels/ulp.h"

namespace tenzr::test {
namespace {

using Z = std::complex<double>;

TEST(Maths, RealFunctionsAreWithinFourUlp) {
  for (const RealFunction& f : RealFunctions()) {
    EXPECT_LE(WorstUlp<float>(f.op, f.exact), 4) << f.name;
    EXPECT_LE(WorstUlp<double>(f.op, f.exact), 4) << f.name;
  }
}

TEST(Maths, ErfInvUndoesErf) {
  for (const double y : {1e-200, 1e-6, 0.009, 0.3, -0.9, 1.5}) {
    EXPECT_NEAR(ErfInv(Array(std::erf(y))).Item<double>() / y, 1, 2e-15);
  }
  EXPECT_NEAR(std::erfc(ErfInv(Array(1 - 0x1p-50)).Item<double>()) / 0x1p-50, 1, 1e-13);
  EXPECT_SAME(ErfInv(F32({0, 0.5F, -0.999F, 1, 2})), F32({0, 0.4769363F, -2.326756F, kInf, kNan}),
              1e-5);
}

TEST(Maths, ComplexFunctionsMindCutsAndSmallArguments) {
  const auto at = [](Array (*f)(const Array&), Z z) {
    return f(Array::From<Z>({z})).ToVector<Z>()[0];
  };
  EXPECT_EQ(at(Sqrt, {-4, -0.0}), Z(0, -2));
  EXPECT_EQ(at(Sqrt, {-4, 0.0}), Z(0, 2));
  EXPECT_EQ(at(Log1p, {1e-30, 1e-30}), Z(1e-30, 1e-30));
  EXPECT_EQ(at(Expm1, {1e-30, 1e-30}), Z(1e-30, 1e-30));
  EXPECT_EQ(at(Tanh, {1000, 0}), Z(1, 0));
  EXPECT_EQ(at(plax::Logistic, {-1000, 0}), Z(0, 0));
}

TEST(Elementwise, BroadcastOperandsAtEverySizeAndType) {
  const int64_t threaded = kernels::kParallelWork / 3 + 1;
  for (const int64_t n : Ints{0, 1, 7, 8, 9, 63, 65, 513, threaded}) {
    for (const DType dtype : {DType::kInt8, DType::kBFloat16, DType::kFloat32, DType::kInt64}) {
      const Arrays in = {Whole({3, n}, dtype), Whole({n}, dtype), Whole({3, 1}, dtype)};
      Naive x(in[0]), row(in[1]), column(in[2]);
      for (int64_t i = 0; i < 3 * n; ++i) {
        x.values[i] = std::max(x.values[i] * row.values[i % n], column.values[i / n]) - 2;
      }
      EXPECT_SAME(Maximum(in[0] * in[1], in[2]) - 2, x.As(dtype)) << n;
    }
  }
}

TEST(Elementwise, OpsOnBits) {
  EXPECT_SAME(plax::NextAfter(F32({0, 1, -1, kInf}), F32({-1, 2, 0, 0})),
              F32({-0x1p-149F, 0x1.000002p0F, -0x1.fffffep-1F, 0x1.fffffep127F}));
  EXPECT_SAME(plax::ReducePrecision(F32({1.125F, 1.375F, 1e6F, 1e-6F, kNan}), 5, 2),
              F32({1, 1.5F, kInf, 0, kNan}));
  EXPECT_SAME(plax::Convert(F32({-1e20F, -1.9F, kNan, 1e20F}), DType::kInt32),
              I32({INT32_MIN, -1, 0, INT32_MAX}));
  EXPECT_SAME(plax::Pow(I32({2, -1, -1, 3}), I32({-1, -3, -2, 4})), I32({0, -1, 1, 81}));
}

TEST(Threads, AnExceptionLeavesAParallelLoop) {
  const auto fail_last = [](int64_t, int64_t end) {
    if (end == 100) throw Error("the last run failed");
  };
  EXPECT_ERROR(kernels::ParallelFor(100, kernels::kParallelWork, fail_last), "the last run");
}

}  // namespace
}  // namespace tenzr::test
