// SPDX-License-Identifier: Apache-2.0
// Products, convolutions, transforms and solves against their definitions.

#include <numbers>

#include "kernels/naive.h"

namespace tenzr::test {
namespace {

TEST(Dot, EveryOrientationAroundTileSizes) {
  for (const Ints& sizes : {Ints{1, 1, 70},
                            {70, 1, 33},
                            {1, 50, 19},
                            {8, 17, 257},
                            {31, 131, 5},
                            {130, 150, 260},
                            {200, 70, 300},
                            {98, 530, 45},
                            {5, 2100, 70}}) {
    const int64_t m = sizes[0], n = sizes[1], k = sizes[2];
    const Array a = Whole({m, k}), b = Whole({k, n});
    Naive left(a), right(b), product({m, n});
    for (int64_t i = 0; i < m * n; ++i) {
      for (int64_t p = 0; p < k; ++p)
        product.values[i] += left.values[i / n * k + p] * right.values[p * n + i % n];
    }
    for (const DType dtype :
         {DType::kFloat32, DType::kFloat64, DType::kInt16, DType::kInt64, DType::kComplex64}) {
      for (const int flips : {0, 1, 2, 3}) {
        const Array x = Astype(flips % 2 == 1 ? Transpose(a) : a, dtype);
        const Array y = Astype(flips / 2 == 1 ? Transpose(b) : b, dtype);
        EXPECT_SAME(plax::DotGeneral(x, y, {{1 - flips % 2}, {flips / 2}}), product.As(dtype))
            << m << " " << n << " " << flips;
      }
    }
  }
}

TEST(Dot, SeveralPanelsOnEachThread) {
  // Multiplying by a vector first gives the same, exactly, by another route.
  const Array a = Whole({601, 700}), b = Whole({700, 523}), v = Whole({523}, DType::kFloat64);
  const auto wide = [](const Array& x) { return Astype(x, DType::kFloat64); };
  EXPECT_SAME(Sum(wide(Matmul(a, b)) * v, 1), Sum(wide(a) * Sum(wide(b) * v, 1), 1));
}

// For layouts 0, 1, 2, ...
Naive NaiveConvolution(Naive x, Naive kernel, const ConvolutionAttrs& c, const Ints& dims) {
  Naive out(dims);
  ForEachIndex(dims, [&](const Ints& o) {
    const int64_t group = o[1] / (dims[1] / c.feature_groups / c.batch_groups);
    ForEachIndex(Replaced(kernel.dims, 0, 1), [&](const Ints& k) {
      Ints at = {o[0] + (c.batch_groups > 1 ? group * dims[0] : 0),
                 k[1] + (c.feature_groups > 1 ? group * kernel.dims[1] : 0)};
      for (size_t i = 0; i < c.strides.size(); ++i) {
        const int64_t dilated =
            o[i + 2] * c.strides[i] + k[i + 2] * c.rhs_dilation[i] - c.pad_low[i];
        at.push_back(dilated / c.lhs_dilation[i]);
        if (dilated < 0 || dilated % c.lhs_dilation[i] != 0 || at.back() >= x.dims[i + 2]) return;
      }
      out[o] += x[at] * kernel[Replaced(k, 0, o[1])];
    });
  });
  return out;
}

TEST(Convolution, RandomFormsAndLayouts) {
  std::mt19937_64 engine(2);
  const auto pick = [&](const Ints& choices) { return choices[engine() % choices.size()]; };
  for (int round = 0; round < 400; ++round) {
    ConvolutionAttrs c;
    (round % 2 == 0 ? c.feature_groups : c.batch_groups) = pick({1, 1, 2, 5});
    const int64_t features = pick({1, 3, 8});
    Ints lhs = {pick({1, 2}) * c.batch_groups, features * c.feature_groups};
    Ints rhs = {pick({1, 2, 8}) * c.feature_groups * c.batch_groups, features};
    const int64_t spatial = pick({1, 2, 2});
    const bool dilates_input = round % 3 == 0;
    for (int64_t i = 0; i < spatial; ++i) {
      lhs.push_back(pick({4, 5, spatial == 1 ? 90 : 7}));
      rhs.push_back(pick({1, 2, 3, 4}));
      c.strides.push_back(dilates_input && round % 4 != 0 ? 1 : pick({1, 2}));
      c.pad_low.push_back(pick({-1, 0, 0, 1, 1, 2}));
      c.pad_high.push_back(pick({-1, 0, 0, 1, 1, 2}));
      c.lhs_dilation.push_back(dilates_input ? pick({1, 2, 2, 3, 4}) : 1);
      c.rhs_dilation.push_back(pick({1, 1, 2}));
    }
    for (Ints* layout : {&c.lhs_layout, &c.rhs_layout, &c.out_layout}) {
      std::ranges::shuffle(*layout = Range(spatial + 2), engine);
    }
    constexpr DType kOthers[] = {DType::kInt32, DType::kInt16, DType::kFloat64, DType::kComplex64};
    const Array x =
        Whole(lhs, round % 7 < 4 && round % 5 < 2 ? kOthers[round % 7] : DType::kFloat32);
    const Array kernel = Whole(rhs, x.dtype());
    const Array got = plax::Transpose(
        plax::Convolution(plax::Transpose(x, InversePermutation(c.lhs_layout)),
                          plax::Transpose(kernel, InversePermutation(c.rhs_layout)), c),
        c.out_layout);
    EXPECT_SAME(got, NaiveConvolution(Naive(x), Naive(kernel), c, got.shape().Dims()).As(x.dtype()))
        << round;
  }
}

TEST(Convolution, LargeEnoughForThreadsAndSeveralPanels) {
  const ConvolutionAttrs c = {{0, 1, 2, 3}, {0, 1, 2, 3}, {0, 1, 2, 3}, {1, 2},
                              {1, 1},       {1, 0},       {1, 1},       {1, 1}};
  const Array x = Whole({2, 33, 9, 14});
  const Array kernel = Whole({20, 33, 3, 3});
  const Array got = plax::Convolution(x, kernel, c);
  EXPECT_SAME(got, NaiveConvolution(Naive(x), Naive(kernel), c, got.shape().Dims()).As(x.dtype()));
}

// Each width ends in another mix of blocks, and the second form's sums have several parts.
TEST(Convolution, DepthwiseAtEveryWidth) {
  for (const int64_t groups : {2, 3, 7, 16, 21, 53, 64, 117}) {
    for (const int64_t taps : {3, 300}) {
      const ConvolutionAttrs c = {{0, 1, 2}, {0, 1, 2}, {0, 1, 2}, {2}, {1}, {1}, {1}, {1}, groups};
      const Array x = Whole({1, groups, taps + 4}), kernel = Whole({groups, 1, taps});
      const Array got = plax::Convolution(x, kernel, c);
      EXPECT_SAME(got,
                  NaiveConvolution(Naive(x), Naive(kernel), c, got.shape().Dims()).As(x.dtype()));
    }
  }
}

TEST(Convolution, MultipliesComplexNumbers) {
  using Z = std::complex<float>;
  EXPECT_SAME(plax::Convolution(Array::From<Z>({{1, 2}, {3, -1}}, {1, 1, 2}),
                                Array::From<Z>({{0, 1}, {2, 5}}, {1, 1, 2})),
              Array::From<Z>({Z{9, 14}}, {1, 1, 1}));
}

TEST(Fft, MatchesTheSumForSmoothAndPrimeLengths) {
  using Z = std::complex<double>;
  for (const int n : {1, 2, 12, 35, 41, 202}) {
    const Array x = Whole({n}, DType::kFloat64);
    const Naive in(x);
    std::vector<Z> sums(n);
    for (int k = 0; k < n; ++k) {
      for (int j = 0; j < n; ++j)
        sums[k] += in.values[j] * std::polar(1.0, -2 * std::numbers::pi * j * k / n);
    }
    EXPECT_SAME(plax::Fft(Astype(x, DType::kComplex128), FftKind::kForward, {n}),
                Array::From(sums, {n}), 1e-10);
    EXPECT_SAME(plax::Fft(plax::Fft(x, FftKind::kRealForward, {n}), FftKind::kRealInverse, {n}), x,
                1e-12);
  }
}

TEST(Factorize, CholeskyAndEveryTriangularSolve) {
  const auto random = [] {
    return plax::Complex(Whole({2, 5, 5}, DType::kFloat64), Whole({2, 5, 5}, DType::kFloat64));
  };
  const auto flip = [](const Array& x) { return Transpose(x, {0, 2, 1}); };
  const auto conjugate = [](const Array& x) {
    return plax::Complex(plax::Real(x), -plax::Imag(x));
  };
  const Array lower = Tril(random(), -1) + 3 * Array::Eye(5);
  const Array square = Matmul(lower, conjugate(flip(lower)));
  EXPECT_SAME(plax::Cholesky(square), lower, 1e-10);
  EXPECT_SAME(plax::Cholesky(square, {.lower = false}), conjugate(flip(lower)), 1e-10);
  EXPECT_TRUE(std::isnan(plax::Cholesky(Array::Full({1, 1}, -1.0F)).Item<float>()));
  for (int form = 0; form < 12; ++form) {
    const TriangularSolveAttrs attrs = {form % 2 == 0, form / 2 % 2 == 0, false, form >= 4,
                                        form >= 8};
    const Array a = attrs.lower ? lower : flip(lower);
    const Array used = attrs.conjugate ? conjugate(flip(a)) : attrs.transpose ? flip(a) : a;
    const Array x = random();
    EXPECT_SAME(
        plax::TriangularSolve(a, attrs.left_side ? Matmul(used, x) : Matmul(x, used), attrs), x,
        1e-10)
        << form;
  }
}

// The known-answer vectors of Random123 for a key and counter of zeros.
TEST(Rng, GivesThePublishedWords) {
  const auto words = [](RngAlgorithm algorithm, int count) {
    return plax::RngBitGenerator(Array::Zeros({2}, DType::kUInt64),
                                 {algorithm, {{count}, DType::kUInt32}})
        .second.ToVector<int64_t>();
  };
  EXPECT_EQ(words(RngAlgorithm::kThreeFry, 2), (Ints{0x6b200159, 0x99ba4efe}));
  EXPECT_EQ(words(RngAlgorithm::kPhilox, 4),
            (Ints{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
}

TEST(Rng, AgreesWithEveryBackEnd) {
  const Function f = [](const Arrays& state) {
    Arrays results;
    for (const RngAlgorithm algorithm :
         {RngAlgorithm::kThreeFry, RngAlgorithm::kPhilox, RngAlgorithm::kDefault}) {
      for (const ArrayType& type : {ArrayType{{3, 4, 5}, DType::kUInt32},
                                    {{3, 7, 1}, DType::kUInt32},
                                    {{}, DType::kUInt32},
                                    {{5, 3}, DType::kUInt64},
                                    {{7}, DType::kUInt8},
                                    {{2, 3}, DType::kUInt16}}) {
        const auto [next, bits] = plax::RngBitGenerator(state[0], {algorithm, type});
        results.insert(results.end(), {next, bits});
      }
    }
    return results;
  };
  const Arrays state = {Array::From<uint64_t>({0x123456789ABCDEF, UINT64_MAX - 2})};
  for (const std::string& mode : Modes()) EXPECT_SAME(RunIn(mode, f, state), f(state)) << mode;
}

}  // namespace
}  // namespace tenzr::test
