// SPDX-License-Identifier: Apache-2.0
// Weights of 8 and 4 bits.

#include "tenzr/nn/quantized.h"

#include "support/expect.h"

namespace tenzr::test {
namespace {

class Quantized : public EveryMode {};
RUN_IN_EVERY_MODE(Quantized);

// Eight bits are within half a step. Four leave less error than steps of a seventh of the largest.
TEST_P(Quantized, EachGroupIsRoundedClosely) {
  std::mt19937_64 engine(5);
  const nn::Linear linear = {
      RandomArray(engine, {16, 5}, DType::kFloat64).At(Slice{0, 8}, 0).Set(0),
      F64({1, 2, 3, 4, 5})};
  const Array groups = Reshape(linear.weight, {2, 8, 5});
  const Array largest = Max(Abs(groups), 1, {.keepdims = true});
  const auto error_of = [&](int bits) {
    const auto layer = nn::QuantizedLinear::From(linear, {.bits = bits, .group = 8});
    EXPECT_EQ(layer.weight.type().NumBytes(), 16 * 5 * bits / 8);
    return Reshape(Run(layer, Array::Eye(16, DType::kFloat64)) - *linear.bias, {2, 8, 5}) - groups;
  };
  EXPECT_TRUE(All(Abs(error_of(8)) <= 0.5001 * largest / 127));
  const Array step = Where(largest == 0, 1, largest / 7);
  const Array plain = Sum(Square(Round(groups / step) * step - groups), 1);
  const Array least = Sum(Square(error_of(4)), 1);
  EXPECT_TRUE(All(least <= plain + 1e-12));
  EXPECT_TRUE(Sum(least) < 0.8 * Sum(plain));
}

TEST_P(Quantized, TinyFloat16WeightsKeepTheirScale) {
  std::mt19937_64 engine(7);
  const Array sizes = Pow(10, Array::Linspace(-7.2, -2, 40));
  const Array weight =
      Astype(RandomArray(engine, {32, 40}, DType::kFloat32) * sizes, DType::kFloat16);
  const Array wide = Astype(weight, DType::kFloat32);
  for (const auto& [bits, steps] : {std::pair{8, 127}, {4, 7}}) {
    const auto layer =
        Run([&](const Array& w) { return nn::QuantizedLinear::From({w}, {.bits = bits}); }, weight);
    EXPECT_EQ(layer.scale.dtype(), DType::kFloat16);
    // Half a step, and half of the weights' own spacing.
    const Array bound = 0.501 * Max(Abs(wide), 0) / steps + 0x1p-25;
    // Four bits may clip one weight for the sake of the others.
    const Array error = Abs(Run(layer, Array::Eye(32)) - wide);
    EXPECT_TRUE(All((bits == 8 ? error : Sqrt(Mean(Square(error / bound), 0)) * bound) <= bound))
        << bits;
  }
}

TEST_P(Quantized, AFewRowsGiveWhatManyGive) {
  std::mt19937_64 engine(6);
  const nn::Linear linear = {RandomArray(engine, {64, 600}, DType::kFloat32)};
  const Array x = RandomArray(engine, {12, 64}, DType::kFloat32);
  for (const int bits : {8, 4}) {
    const auto layer = nn::QuantizedLinear::From(linear, {.bits = bits});
    for (const int rows : {1, 3})
      EXPECT_SAME(Run(layer, x(Slice{0, rows})), layer(x)(Slice{0, rows}), 1e-5);
  }
}

TEST(QuantizedLinear, NamesWhatDoesNotFit) {
  const nn::Linear linear = {Array::Ones({6, 2})};
  EXPECT_ERROR(nn::QuantizedLinear::From(linear, {.bits = 2}), "8 or 4");
  EXPECT_ERROR(nn::QuantizedLinear::From(linear), "must divide the 6 inputs");
  EXPECT_ERROR(nn::QuantizedLinear::From(linear, {.bits = 4, .group = 3}), "even for 4 bits");
  EXPECT_ERROR(nn::QuantizedLinear::From(linear, {.group = 3})(Array::Ones({5})),
               "expected 6 features");
}

}  // namespace
}  // namespace tenzr::test
