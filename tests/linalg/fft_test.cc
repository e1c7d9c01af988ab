// SPDX-License-Identifier: Apache-2.0
// Fourier transforms against their defining sum.

#include "tenzr/fft/fft.h"

#include <numbers>

#include "support/expect.h"

namespace tenzr::test {
namespace {

using enum DType;
using A = const Array&;

class FourierOn : public EveryMode {};
RUN_IN_EVERY_MODE(FourierOn);

Array Signal(const Shape& shape, DType dtype) {
  std::mt19937_64 engine(1);
  return RandomArray(engine, shape, dtype);
}

// exp(2 pi i turns / n).
Array Wave(A turns, int64_t n) {
  return Exp(Astype(turns % n, kFloat64) * std::complex(0.0, 2 * std::numbers::pi / n));
}

Array BySum(A x, int64_t axis) {
  const Array j = Array::Arange(x.shape().Dim(axis));
  return MoveAxis(Matmul(MoveAxis(x, axis, -1), Wave(-Outer(j, j), x.shape().Dim(axis))), -1, axis);
}

TEST(Fourier, EveryLengthEqualsTheSum) {
  for (int n = 1; n <= 130; ++n) {
    const Array x = Signal({3, n}, kComplex128), spectrum = BySum(x, 1);
    EXPECT_SAME(fft::Fft(x), spectrum, 1e-12) << n;
    EXPECT_SAME(fft::Ifft(spectrum), x, 1e-12) << n;
    const Array half = BySum(Real(x), 1)(kAll, Slice{.stop = n / 2 + 1});
    EXPECT_SAME(fft::Rfft(Real(x)), half, 1e-12) << n;
    // A frequency that is its own mirror image has no imaginary part to give.
    const Array is_own = 2 * Array::Arange(n / 2 + 1) % n == 0;
    EXPECT_SAME(fft::Irfft(half + Where(is_own, std::complex(0.0, 1.0), 0), {n}), Real(x), 1e-12)
        << n;
  }
}

// Each kind of pass first, in the middle and last, and the largest radix beside one too large.
TEST(Fourier, ProductsOfRadicesEqualTheSum) {
  for (const int n : {512, 243, 625, 343, 11 * 11 * 11, 4 * 2 * 3 * 5 * 7, 31 * 37, 8 * 41}) {
    const Array x = Signal({n}, kComplex128);
    EXPECT_SAME(fft::Fft(x), BySum(x, 0), 1e-11) << n;
  }
}

TEST(Fourier, ARealSignalMayReachTheLargestNumbers) {
  EXPECT_SAME(Real(fft::Rfft(F64({1e308, 0}))), F64({1e308, 1e308}), 1e-15);
}

// A prime, a power of two and a mixture. The sum would take 10^10 steps.
TEST(Fourier, LongSignals) {
  for (const int64_t n : {100003, 1 << 17, 2 * 27 * 49 * 37}) {
    const Array j = Array::Arange(n, kInt64), wave = Wave(j * 777, n);
    EXPECT_SAME(fft::Fft(wave, {.norm = fft::Norm::kForward}), Astype(j == 777, kComplex128),
                1e-13);
    EXPECT_SAME(fft::Fft(Astype(j == 777, kFloat64)), Conj(wave), 1e-13);
  }
}

// The root mean square of the error, over that of the truth.
double RelativeError(A got, A truth) {
  return Sqrt(Sum(Square(Abs(got - truth))) / Sum(Square(Abs(truth)))).Item<double>();
}

// `cpu` writes transforms out as passes, for Run as for Jit.
void ExpectGeneratedTransforms(const Shape& shape, int rank, DType dtype,
                               Math math = Math::kStrict) {
  if (std::ranges::count(Backends(), "cpu") == 0) GTEST_SKIP() << "this build has no LLVM";
  SCOPED_TRACE(shape.ToString());
  const Ints lengths(shape.Dims().end() - rank, shape.Dims().end());
  const Array x = Signal(shape, dtype);
  Array spectrum = Astype(x, kComplex128), half = Real(spectrum);
  for (int axis = -rank; axis < 0; ++axis) {
    const bool is_long = shape.Dim(axis) > 1100;  // The eager kernel is held to the sum above.
    spectrum = is_long ? fft::Fft(spectrum, {.axis = axis}) : BySum(spectrum, axis);
    half = is_long ? fft::Fft(half, {.axis = axis}) : BySum(half, axis);
  }
  half = half(kEllipsis, Slice{.stop = lengths.back() / 2 + 1});
  // A frequency that is its own mirror image has no imaginary part to give.
  const Array is_own = 2 * Array::Arange(half.shape().Dim(-1)) % lengths.back() == 0;
  const Array noise = Where(is_own & (rank == 1), std::complex(0.0, 1.0), 0);
  const auto all = [&](A a, A b, A c) {
    return Arrays{fft::Fftn(a, {lengths}), fft::Rfftn(Real(a), {lengths}), fft::Ifftn(b, {lengths}),
                  fft::Irfftn(c, {lengths})};
  };
  const Arrays got = Jit(all, {.backend = "cpu", .math = math})(x, Astype(spectrum, dtype),
                                                                Astype(half + noise, dtype));
  const Arrays truth = {spectrum, half, x, Real(x)};
  for (size_t i = 0; i < got.size(); ++i) {
    ASSERT_EQ(got[i].shape(), truth[i].shape());
    EXPECT_LT(RelativeError(got[i], truth[i]), dtype == kComplex64 ? 2.5e-7 : 2e-15) << i;
  }
}

TEST(GeneratedFourier, EveryRadixAndAConvolution) {
  for (const int n : {1, 2, 3, 4, 6, 8, 10, 14, 22, 26, 34, 61, 67, 134, 17 * 19}) {
    ExpectGeneratedTransforms({3, n}, 1, kComplex128);
  }
}

TEST(GeneratedFourier, BatchesLongVectorsAndSeveralAxes) {
  for (const Shape& shape :
       {Shape{96, 32}, Shape{67, 12}, Shape{2, 70, 512}, Shape{1 << 16}, Shape{1009}}) {
    ExpectGeneratedTransforms(shape, 1, kComplex64);
  }
  ExpectGeneratedTransforms({128, 128}, 2, kComplex64, Math::kFast);
  ExpectGeneratedTransforms({2, 67, 9}, 2, kComplex128);
  ExpectGeneratedTransforms({17, 1, 6}, 3, kComplex128);
}

TEST_P(FourierOn, ABadValueStaysInItsOwnSignal) {
  const Array x = Signal({16, 12}, kFloat32);
  const Array y = Run([](A a) { return fft::Irfft(fft::Rfft(a)); }, x.At(15, 3).Set(kNan));
  EXPECT_SAME(y[Slice{.stop = 15}], x[Slice{.stop = 15}], 1e-6);
  EXPECT_TRUE(IsNan(y(15, 3)));
}

TEST_P(FourierOn, MoreAxesThanOnePrimitiveTakes) {
  const Array x = Signal({2, 3, 4, 2, 5}, kFloat64);
  Array spectrum = x;
  for (int axis = 0; axis < 5; ++axis) spectrum = BySum(spectrum, axis);
  const auto all = [](A a) {
    return Arrays{fft::Fftn(a), fft::Rfftn(a), Real(fft::Ifftn(fft::Fftn(a))),
                  fft::Irfftn(fft::Rfftn(a), {a.shape().Dims()})};
  };
  EXPECT_SAME(Run(all, x), (Arrays{spectrum, spectrum(kEllipsis, Slice{0, 3}), x, x}), 1e-12);
}

TEST_P(FourierOn, MappedGradientsObeyParseval) {
  const auto energy = [](A x) {
    const Array y = fft::Fft2(fft::Irfft(fft::Rfft(x), {5}), {.norm = fft::Norm::kOrtho});
    return Sum(Real(y * Conj(y)));
  };
  const Array x = Signal({2, 3, 5}, kFloat32);
  EXPECT_SAME(Run(Vmap(Grad(energy)), x), 2 * x, 1e-5);
}

TEST(Fourier, DerivativesTypesAndErrors) {
  CheckGrads([](A x) { return Sin(fft::Irfft2(x)) * fft::Hfft(x); }, Signal({3, 4}, kComplex128));
  EXPECT_EQ(fft::Fft(I32({1, 2})).dtype(), kComplex64);
  EXPECT_EQ(fft::Irfft(Array::Ones({2}, kFloat16)).dtype(), kFloat32);
  EXPECT_EQ(fft::Rfft(Array::Ones({0, 4})).shape(), (Shape{0, 3}));
  EXPECT_SAME(fft::Fft(Array::Ones({0}), {2}), Array::Zeros({2}, kComplex64));
  const Array x = Array::Ones({2, 1});
  EXPECT_ERROR(fft::Fft(x, {0}), "Fft: lengths must be positive, got [0] for f32[2,1]");
  EXPECT_ERROR(fft::Irfft(x), "Irfft: lengths must be positive");
  EXPECT_ERROR(fft::Rfft(fft::Fft(x)), "Rfft: expected a real array, got c64[2,1]");
  EXPECT_ERROR(fft::Fft2(x, {{2}}), "Fft2: expected a length for each of the axes");
  EXPECT_ERROR(fft::Fft2(x[0]), "Fft2");
  EXPECT_ERROR(fft::Rfftn(Array(1.0F)), "expected at least one axis");
  EXPECT_ERROR(fft::FftFreq(0), "the number of samples must be positive");
  EXPECT_ERROR(fft::FftFreq(int64_t{1} << 50), "out of memory");
  EXPECT_ERROR(fft::RfftFreq(2, 1, kInt32), "expected a floating type");
}

}  // namespace
}  // namespace tenzr::test
