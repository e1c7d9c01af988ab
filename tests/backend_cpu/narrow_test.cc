// SPDX-License-Identifier: Apache-2.0
// Narrow products against eager mode: in every layout by emulation, and by this machine's
// instructions.

#include "backend/cpu/ir/print.h"
#include "support/expect.h"
#include "support/plans.h"
#include "tenzr/nn/quantized.h"

namespace tenzr::test {
namespace {

using backend::cpu::Packing;
using enum DType;

// With kNone, the machine's own rows.
class Narrow : public testing::TestWithParam<Packing> {
 protected:
  backend::cpu::Options OptionsFor(Precision precision = Precision::kFull) {
    const int turn = turn_++;
    backend::cpu::Options options = PlanOptions(1 + turn % 3, 16 << turn % 3);
    options.general = static_cast<backend::cpu::Options::General>(turn / 3 % 2);
    options.precision = precision;
    options.target.emulated = GetParam();
    if (GetParam() != Packing::kNone) options.target.tile_rows = 0;
    return options;
  }

  static bool HasWords(const Txpr& txpr, const backend::cpu::Options& options) {
    return ToString(MakePlan(txpr, options)).find("dot_of_words") != std::string::npos;
  }

  // Every fourth element is at an end of the type's range.
  Array Bytes(const Shape& shape, DType dtype) {
    return Astype(RandomArray(engine_, shape, kFloat32, -170, 170) + (dtype == kUInt8 ? 128 : 0),
                  dtype);
  }
  Array Reals(const Shape& shape) { return RandomArray(engine_, shape, kFloat32); }

  void ExpectExact(const Function& f, const Arrays& inputs, double tolerance = 0) {
    const Txpr txpr = Trace(f, inputs);
    const backend::cpu::Options options = OptionsFor();
    EXPECT_SAME(RunPlan(txpr, inputs, options), f(inputs), tolerance) << txpr;
    num_narrow_ += HasWords(txpr, options) ? 1 : 0;
  }
  bool TakesIntegers() const {
    return GetParam() != Packing::kNone && GetParam() != Packing::kBFloat16;
  }

  std::mt19937_64 engine_{7};
  int turn_ = 0, num_narrow_ = 0;
};
INSTANTIATE_TEST_SUITE_P(, Narrow,
                         testing::Values(Packing::kNone, Packing::kBytes, Packing::kSignedBytes,
                                         Packing::kShorts, Packing::kBFloat16));

TEST_P(Narrow, IntegerProductsAreExact) {
  int count = 0;
  for (const auto [m, k, n] : {std::array{1, 301, 70}, {7, 67, 65}, {70, 130, 9}, {33, 1700, 17}}) {
    for (int form = 0; form < 4; ++form, ++count) {
      const DType left = (form + m) % 2 == 0 ? kUInt8 : kInt8, right = form < 2 ? kInt8 : kUInt8;
      const Arrays all = {Bytes({m, k}, left), Bytes({k, n}, right), Bytes({m, 1}, left),
                          Bytes({n}, right)};
      // Neither operand is a constant, the right one is, the left one is, and one is transposed.
      const Function f = [&](const Arrays& in) {
        const Array a = Astype((form == 2 ? all : in)[0], kInt32),
                    b = Astype((form == 1 ? all : in)[1], kInt32);
        if (form == 3) return Arrays{Matmul(Transpose(b), Transpose(a - 3))};
        return Arrays{Matmul(a - Astype((form == 2 ? all : in)[2], kInt32),
                             b - Astype((form == 1 ? all : in)[3], kInt32))};
      };
      ExpectExact(f, all);
    }
  }
  ExpectExact([](const Arrays& in) { return Arrays{Matmul(in[0], in[1])}; },
              {Bytes({3, 20, 40}, kInt8), Bytes({3, 40, 30}, kInt8)});
  // Three of the constants are small, and so are widened while compiling.
  if (TakesIntegers()) {
    EXPECT_EQ(num_narrow_, count + 1 - 3);
  }
}

TEST_P(Narrow, QuantisedConvolutionsPadWithTheirZeroPoint) {
  for (const auto [features, groups, stride, zero] :
       {std::array{3, 1, 2, 0}, {16, 2, 1, 0}, {10, 1, 1, 5}}) {
    const Array weights = Bytes({96, features / groups, 3, 3}, kInt8),
                scales = 0.01 * Reals({96, 1, 1, 1});
    for (const DType dtype : {kInt32, kFloat32}) {
      const Function f = [&, groups = groups, stride = stride, zero = zero](const Arrays& in) {
        Array x = Astype(in[0], dtype) - Astype(in[1], dtype), w = Astype(weights, dtype) - zero;
        if (dtype == kFloat32) std::tie(x, w) = std::pair{0.02 * x, w * scales};
        return Arrays{plax::Convolution(x, w,
                                        {.strides = {stride, 1},
                                         .pad_low = {1, 2},
                                         .pad_high = {1, 0},
                                         .feature_groups = groups})};
      };
      ExpectExact(f, {Bytes({2, features, 9, 11}, kUInt8), Bytes({}, kUInt8)}, 2e-5);
    }
  }
  if (TakesIntegers()) {
    EXPECT_GE(num_narrow_, 4);
  }
}

TEST_P(Narrow, AScaleAlongTheTermsStaysInTheSum) {
  const Array weights = Bytes({64, 48}, kInt8), scales = Reals({64, 1});
  ExpectExact(
      [&](const Arrays& in) {
        return Arrays{Matmul(Astype(in[0], kFloat32) / 64, Astype(weights, kFloat32) * scales)};
      },
      {Bytes({20, 64}, kUInt8)}, 1e-3);
  EXPECT_EQ(num_narrow_, 0);
}

TEST_P(Narrow, DepthwiseConvolutionsKeepTheirBytes) {
  for (const DType dtype : {kUInt8, kInt8}) {
    const Array weights = Bytes({120, 1, 5, 5}, dtype), zeros = Bytes({120, 1, 1, 1}, dtype);
    const Function f = [&](const Arrays& in) {
      return Arrays{plax::Convolution(
          Astype(in[0], kInt32) - Astype(in[1], kInt32),
          Astype(weights, kInt32) - Astype(zeros, kInt32),
          {.strides = {1, 2}, .pad_low = {2, 1}, .pad_high = {2, 0}, .feature_groups = 120})};
    };
    ExpectExact(f, {Bytes({1, 120, 13, 14}, dtype), Bytes({}, dtype)});
  }
  if (GetParam() == Packing::kShorts) {
    EXPECT_EQ(num_narrow_, 2);
  }
}

// The activations are whole numbers with 127 in each group, so rounding them changes nothing.
TEST_P(Narrow, WeightsInGroupsAreReadWhereTheyLie) {
  for (const auto& [bits, group] : {std::pair{8, 32}, {4, 32}, {8, 12}, {4, 128}}) {
    const int64_t inputs = 7 * group;
    const auto layer = nn::QuantizedLinear::From(
        {Astype(Reals({inputs, 1601}), group == 32 ? kBFloat16 : kFloat32)}, {bits, group});
    for (const int64_t rows : {1, 3, 9, 70}) {
      const Array x = Astype(Maximum(Bytes({rows, 7, group}, kInt8), -127), kFloat32);
      const Arrays in = {Reshape(x.At(kEllipsis, 0).Set(127), {rows, inputs}), layer.weight};
      const Function f = [&](const Arrays& given) {
        return Arrays{
            nn::QuantizedLinear{
                rows == 3 ? given[1] : layer.weight, layer.scale, {}, layer.bits}(given[0]) /
            1000};
      };
      const backend::cpu::Options options = OptionsFor(Precision::kInt8);
      EXPECT_SAME(RunPlan(Trace(f, in), in, options), f(in), 1e-5) << bits << " " << rows;
      if (!TakesIntegers()) continue;
      const backend::cpu::Plan plan = MakePlan(Trace(f, in), options);
      EXPECT_NE(ToString(plan).find("dot_of_words"), std::string::npos);
      EXPECT_NE(ToString(plan).find("in registers"), std::string::npos);
      EXPECT_LT(plan.arena_bytes, 8 * (rows + 64) * (1601 + inputs) / (rows < 9 ? 8 : 1));
    }
  }
}

TEST_P(Narrow, BFloat16ProductsSumInFloat32) {
  const Array weights = Astype(Reals({133, 70}), kBFloat16);
  const Function f = [&](const Arrays& in) {
    return Arrays{MatmulAs(kFloat32, in[0], weights), MatmulAs(kFloat32, Transpose(in[0]), in[0]),
                  Astype(Matmul(in[0], weights), kFloat32) / 1000};
  };
  ExpectExact(f, {Astype(Reals({37, 133}), kBFloat16)}, 1e-4);
  if (GetParam() == Packing::kBFloat16) {
    EXPECT_EQ(num_narrow_, 1);
  }
}

TEST_P(Narrow, PrecisionRoundsOnlyWhatItMay) {
  const Array weights = Reals({128, 96}), kernel = Reals({32, 8, 3, 3});
  const Function layers = [&](const Arrays& in) {
    return Arrays{Matmul(in[0], weights), plax::Convolution(in[1], kernel, {.pad_low = {1, 1}})};
  };
  const Arrays in = {Reals({40, 128}).At(3).Set(0).At(5).Mul(1e-20), Reals({2, 8, 12, 12})};
  for (const Precision precision : {Precision::kBFloat16, Precision::kInt8}) {
    const backend::cpu::Options options = OptionsFor(precision);
    const Arrays got = RunPlan(Trace(layers, in), in, options), expected = layers(in);
    for (size_t i = 0; i < got.size(); ++i) {
      const Array error = Sum(Square(Astype(got[i] - expected[i], kFloat64)), -1);
      EXPECT_TRUE(All(error <= 1e-3 * Sum(Square(Astype(expected[i], kFloat64)), -1)));
    }
    const bool is_taken =
        precision == Precision::kInt8 ? TakesIntegers() : GetParam() == Packing::kBFloat16;
    if (!is_taken) continue;
    EXPECT_TRUE(HasWords(Trace(layers, in), options));
    const Arrays spoiled = {in[0].At(7, 9).Set(kNan).At(8, 9).Set(kInf), in[1]};
    const Array is_finite = Any(IsFinite(RunPlan(Trace(layers, in), spoiled, options)[0]), -1);
    EXPECT_SAME(is_finite(Slice{6, 10}), Array::From<bool>({true, false, false, true}));
    const auto times = [](const Array& w) { return [w](const Array& x) { return Matmul(x, w); }; };
    EXPECT_FALSE(
        HasWords(Trace(times(Astype(weights, kFloat64)), Astype(in[0], kFloat64)), options));
    EXPECT_FALSE(HasWords(Trace(times(weights), in[0](Slice{0, 2})), options));
    const Array square = Reals({128, 128}) / 10;
    const auto looped = [&](const Array& x) {
      return For(0, 9, [&](const Array&, const Array& y) { return Tanh(Matmul(y, square)); }, x);
    };
    EXPECT_TRUE(HasWords(Trace(looped, in[0]), options));
    EXPECT_SAME(RunPlan(Trace(looped, in[0]), {in[0]}, options)[0], looped(in[0]), 0.02);
    const auto backward = [&](const Array& x, const Array& g) {
      return Vjp(times(weights), x).second(g);
    };
    EXPECT_EQ(HasWords(Trace(backward, in[0], expected[0]), options),
              precision == Precision::kBFloat16);
  }
  EXPECT_FALSE(HasWords(Trace(layers, in), OptionsFor()));
}

}  // namespace
}  // namespace tenzr::test
