// SPDX-License-Identifier: Apache-2.0
// Values at the edges, eagerly and on each back end.

#include <bit>

#include "support/expect.h"
#include "tenzr/nn/functions.h"

namespace tenzr::test {
namespace {

using A = const Array&;
class Values : public EveryMode {};
RUN_IN_EVERY_MODE(Values);

TEST_P(Values, RoundingAndRemainders) {
  EXPECT_SAME(Run(Round, F32({2.5, 3.5, -0.5})), F32({2, 4, 0}));
  const auto both = [](A x, A y) { return Arrays{Remainder(x, y), plax::Rem(x, y)}; };
  EXPECT_SAME(Run(both, Array(-1.0F), Array(2.0F)), {Array(1.0F), Array(-1.0F)});
  EXPECT_SAME(Run(both, Array(-1), Array(2)), {Array(1), Array(-1)});
}

TEST_P(Values, IntegerDivisionNeverTraps) {
  const auto f = [](A x, A y) { return Arrays{plax::Div(x, y), plax::Rem(x, y)}; };
  EXPECT_SAME(Run(f, I32({7, INT32_MIN}), I32({0, -1})), {I32({-1, INT32_MIN}), I32({7, 0})});
  EXPECT_SAME(Run(f, Array(INT64_MIN), Array(int64_t{-1})), {Array(INT64_MIN), Array(int64_t{0})});
}

TEST_P(Values, ShiftsPastTheWidthInBodyAndTail) {
  const auto f = [](A x, A n) { return Arrays{ShiftLeft(x, n), ShiftRight(x, n)}; };
  for (const int copies : {1, 23}) {
    EXPECT_SAME(Run(f, Tile(I32({1, 1, -8}), {copies}), Tile(I32({32, -1, 40}), {copies})),
                {Tile(I32({0, 0, 0}), {copies}), Tile(I32({0, 0, -1}), {copies})});
  }
}

TEST_P(Values, NanInOrderings) {
  const auto f = [](A x) { return Arrays{Max(x), ArgMax(x), Sort(x), CumMax(x)}; };
  EXPECT_SAME(Run(f, F32({3, kNan, 1, 5})),
              {Array(kNan), Array(1), F32({1, 3, 5, kNan}), F32({3, kNan, kNan, kNan})});
  EXPECT_SAME(Run([](A x) { return ArgSort(x); }, F32({1, 0, -kNan, -0.0F, 1, 0})),
              I32({1, 3, 5, 0, 4, 2}));
}

TEST_P(Values, NanSurvivesAlgebra) {
  const auto f = [](A x) { return Arrays{Maximum(1, x[0]), x * 0, x - x}; };
  EXPECT_SAME(Run(f, F32({kNan, kInf})), {Array(kNan), F32({kNan, kNan}), F32({kNan, kNan})});
}

TEST_P(Values, LogSumExpOfInfinities) {
  const Array rows = Array::From<float>({-kInf, -kInf, -kInf, 1, kInf, 1}, {3, 2});
  EXPECT_SAME(Run([](A x) { return LogSumExp(x, 1); }, rows), F32({-kInf, 1, kInf}));
}

TEST_P(Values, LongSumsAreAccurate) {
  const Array flat = Array::From(std::vector<float>(1'000'000, 0.1F));
  EXPECT_NEAR(Run([](A x) { return Sum(x); }, flat).Item<double>(), 100000, 0.1);
  EXPECT_NEAR(Run([](A x) { return Sum(x, 0); }, Stack({flat, flat}, 1))[1].Item<double>(), 100000,
              0.1);
  EXPECT_SAME(Run([](A x) { return Sum(x); }, Array::Ones({1000}, DType::kBFloat16)),
              Array(BFloat16(1000)));
  EXPECT_SAME(Run([](A x) { return Mean(x); }, Array::Ones({70000}, DType::kFloat16)),
              Array(Float16(1)));
}

TEST_P(Values, EmptyArrays) {
  EXPECT_SAME(Run(Matmul, Array::Ones({2, 0}), Array::Ones({0, 2})), Array::Zeros({2, 2}));
  EXPECT_SAME(Run([](A x) { return Arrays{Sum(x), Prod(x), Mean(x)}; }, Array::Ones({0})),
              {Array(0.0F), Array(1.0F), Array(kNan)});
  EXPECT_ERROR(Run([](A x) { return Max(x); }, Array::Ones({0})),
               "Max: axes [0] of f32[0] hold no element");
}

TEST_P(Values, ConstantsKeepEveryBit) {
  const auto f = [] {
    return Arrays{Array((int64_t{1} << 53) + 1), Array(1.0 / 3), Array(1.0F / 3), Array(-0.0F),
                  Array(std::bit_cast<float>(0x7FC01234))};
  };
  const auto bits = [](A x) { return plax::BitcastConvert(x, DType::kUInt8); };
  const Txpr through_text = FromStablehlo(ToStablehlo(Trace(f)));
  EXPECT_SAME(TreeMap(bits, Run(f)), TreeMap(bits, f()));
  EXPECT_SAME(TreeMap(bits, Run([&] { return Eval(through_text, {}); })), TreeMap(bits, f()));
}

TEST_P(Values, IndicesOutOfRange) {
  const Array x = F32({10, 20, 30});
  EXPECT_ERROR(Run([](A a) { return a[3]; }, x), "Index: 3 is out of range for axis 0 of f32[3]");
  EXPECT_ERROR(Run([](A a) { return a.At(-4).Set(0); }, x), "-4 is out of range");
  const auto read = [](A a, A i) { return a[i]; };
  EXPECT_SAME(Run(read, x, I32({-1, 7, -7})), F32({30, 30, 10}));
  EXPECT_SAME(Run(read, x, Array(7)), Array(30.0F));
  EXPECT_SAME(Run(Grad([&](A a, A i) { return Sum(read(a, i)); }), x, I32({-1, 7, -7})),
              F32({1, 0, 2}));
  const auto write = [](A a, A i) { return a.At(i).Set(0); };
  EXPECT_SAME(Run(write, x, I32({-2, 7, -7})), F32({10, 0, 30}));
  EXPECT_SAME(Run(write, x, Array(7)), x);
}

TEST_P(Values, ArithmeticIsExactlyEager) {
  if (GetParam() == PluginBackend()) GTEST_SKIP() << "XLA contracts and reorders arithmetic";
  std::mt19937_64 engine(1);
  const Array x = RandomArray(engine, {1003}, DType::kFloat32, 0.1, 9);
  const auto f = [](A a, A b) { return Sqrt(a * b + a / 3) - b * b / (a + 0.1); };
  EXPECT_SAME(Run(f, x, Flip(x)), f(x, Flip(x)));
  EXPECT_SAME(
      Run([](A a) { return nn::Softmax(0.3 * a); }, Array::From<float>({1e12, 0}, {1, 2}))[0],
      F32({1, 0}));
  EXPECT_SAME(Run([](A a) { return Log(Exp(a)); }, Array(100.0F)), Array(kInf));
}

}  // namespace
}  // namespace tenzr::test
