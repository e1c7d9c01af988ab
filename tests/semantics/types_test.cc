// SPDX-License-Identifier: Apache-2.0
// The types of results, eagerly and on each back end.

#include "support/expect.h"

namespace tenzr::test {
namespace {

using enum DType;
using A = const Array&;
class Types : public EveryMode {};
RUN_IN_EVERY_MODE(Types);

TEST_P(Types, FactoriesAndBareNumbersDefaultTo32Bits) {
  const Arrays floats = Run([] {
    return Arrays{Array::Zeros({2}),
                  Array::Full({2}, 1.5),
                  Array::Arange(0.0, 1.0, 0.5),
                  Array::Eye(2),
                  Array::Linspace(0, 1, 3),
                  Maximum(1.0, 2),
                  random::Uniform(random::Key(0), {2})};
  });
  for (A x : floats) EXPECT_EQ(x.dtype(), kFloat32);
  const Arrays integers = Run([] {
    return Arrays{Array::Full({2}, 1), Array::Arange(3), Maximum(1, 2L),
                  random::RandInt(random::Key(0), {2}, 0, 5)};
  });
  for (A x : integers) EXPECT_EQ(x.dtype(), kInt32);
}

TEST_P(Types, IndicesAndNarrowSumsAreInt32) {
  const auto f = [](A x) { return Arrays{ArgMax(x), ArgSort(x), Sum(x), Sum(x > 0)}; };
  EXPECT_SAME(Run(f, Array::From<int8_t>({100, 120, 110})),
              {Array(1), I32({0, 2, 1}), Array(330), Array(3)});
}

TEST_P(Types, ABareNumberTakesTheTypeOfTheArray) {
  EXPECT_EQ(Run([](A x) { return x * 0.1; }, Array::Ones({}, kFloat16)).dtype(), kFloat16);
  EXPECT_SAME(Run([](A x) { return x * 0.1; }, Array(1.0)), Array(0.1));
  EXPECT_SAME(Run([](A x) { return x * 0.5; }, Array(3)), Array(1.5F));
  EXPECT_SAME(Run([](A x) { return x + 1L; }, Array(uint8_t{1})), Array(uint8_t{2}));
  EXPECT_EQ(Run([](A x) { return x * Array(0.1); }, Array(1.0F)).dtype(), kFloat64);
}

TEST_P(Types, ABareNumberBeyondTheTypeKeepsItsMeaning) {
  const Array bytes = Array::From<uint8_t>({0, 100, 255});
  const auto f = [](A x) {
    return Arrays{All(x < 256), Any(x == -1), Clip(x, -5, 300), SearchSorted(x, 300)};
  };
  EXPECT_SAME(Run(f, bytes), {Array(true), Array(false), bytes, Array(3)});
  EXPECT_SAME(Run([](A x) { return x.At(0).Mul(0.5); }, I32({4, INT32_MAX})), I32({2, INT32_MAX}));
}

TEST_P(Types, SomeFunctionsChangeKind) {
  const auto halve = [](A x) { return x / 2; };
  EXPECT_SAME(Run(halve, Array(int64_t{3})), Array(1.5));
  EXPECT_SAME(Run(halve, Array(3)), Array(1.5F));
  EXPECT_SAME(Run(Sin, Array(0)), Array(0.0F));
  EXPECT_SAME(Run(Abs, Array(std::complex<float>(3, 4))), Array(5.0F), 1e-6);
  EXPECT_SAME(Run([](A x) { return Arrays{!x, ~x}; }, I32({0, 2})),
              {Array::From<bool>({true, false}), I32({-1, -3})});
}

TEST_P(Types, AGradientHasItsArgumentsShapeAndType) {
  const auto f = [](A half, const Arrays& rest) { return Sum(half * rest[0] * rest[1]); };
  const auto [d_half, d_rest] =
      Run(Grad<0, 1>(f), Array::Ones({1}, kFloat16), Arrays{F64({1, 2, 3}), Array(2)});
  EXPECT_SAME(d_half, Array::Full({1}, 12, kFloat16));
  EXPECT_SAME(d_rest, Arrays{F64({2, 2, 2}), Array(0)});
}

TEST_P(Types, IndexArithmeticIsNotDoneInTheIndexType) {
  const Array x = Reshape(Array::Arange(900.0), {300, 3});
  const Array narrow = Array::From<int8_t>({-1, 127});
  EXPECT_SAME(Run([](A a, A i) { return a(i, 0); }, x, narrow), F32({897, 381}));
  EXPECT_SAME(Run([](A a, A i) { return a.At(i, 2).Set(-1)(I32({299, 127}), 2); }, x, narrow),
              F32({-1, -1}));
  EXPECT_SAME(Run([](A a, A i) { return a(i, 0); }, x, Array::From<uint64_t>({UINT64_MAX, 1})),
              F32({897, 3}));
}

TEST(Sizes, Are64Bit) {
  const int64_t size = int64_t{3} << 31;
  const Txpr program =
      Trace([](A x) { return Arrays{ArgMax(x), x[Slice{.start = 5}]}; }, Array::Zeros({size}));
  EXPECT_EQ(program.DtypeOf(program.OutBinders()[0]), kInt64);
  EXPECT_EQ(program.ShapeOf(program.OutBinders()[1]), Shape{size - 5});
}

}  // namespace
}  // namespace tenzr::test
