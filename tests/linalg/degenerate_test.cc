// SPDX-License-Identifier: Apache-2.0
// Derivatives at repeated values and at the kinks of norms: right or NaN, and never merely finite.

#include "support/expect.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::test {
namespace {

using enum DType;
using ArrayFn = std::function<Array(const Array&)>;

class Degenerate : public EveryMode {};
RUN_IN_EVERY_MODE(Degenerate);

// Both modes of the gradient, stacked.
ArrayFn Gradients(const ArrayFn& f) {
  return [f](const Array& x) { return Stack({Grad(f)(x), JacFwd(f)(x)}); };
}

void ExpectRightOrNan(const Array& got, const Array& expected, double tolerance) {
  const Array all = BroadcastTo(Astype(expected, got.dtype()), got.shape());
  EXPECT_SAME(Where(IsFinite(got), got, all), all, tolerance);
}

// Dense symmetric matrices, with each row of `spectra` as their eigenvalues.
Array WithSpectra(const Array& spectra, DType dtype) {
  std::mt19937_64 engine(1);
  const int64_t count = spectra.shape().Dim(0), n = spectra.shape().Dim(1);
  const Array q = linalg::Qr(RandomArray(engine, {count, n, n}, kFloat64)).q;
  return Astype(Matmul(q * ExpandDims(spectra, 1), SwapAxes(q, 1, 2)), dtype);
}

Array ByEigh(const Array& a) {
  const auto [w, v] = linalg::Eigh(a);
  return Matmul(v * w, Transpose(v))(0, 1);
}

Array BySvd(const Array& a) {
  const auto [u, s, vh] = linalg::Svd(a, {.full_matrices = false});
  return Matmul(u * s, vh)(0, 1);
}

Array ByQr(const Array& a) {
  const auto [q, r] = linalg::Qr(a);
  return Matmul(q, r)(0, 1);
}

const Array& Corner() {
  static const Array kCorner = Array::Zeros({3, 3}).At(0, 1).Set(1);
  return kCorner;
}

TEST_P(Degenerate, ProductsOfFactorsAtRepeatedValues) {
  const Array spectra = Reshape(F64({1, 1, 4, 1, 1, 1, 0, 0, 1, 1, 1, 1e4, -2, 2, 2}), {5, 3});
  for (const auto& [dtype, tolerance] : {std::pair{kFloat64, 1e-9}, {kFloat32, 1e-3}}) {
    const Array plain = Stack({Array::Eye(3) + 1, Array::Ones({3, 3}), Diag(F32({0, 0, 1}))});
    const Array a = Concatenate({Astype(plain, dtype), WithSpectra(Tile(spectra, {4, 1}), dtype)});
    ExpectRightOrNan(Run(Vmap(Gradients(ByEigh)), a), (Corner() + Transpose(Corner())) / 2,
                     tolerance);
    ExpectRightOrNan(Run(Vmap(Gradients(BySvd)), a), Corner(), tolerance);
    ExpectRightOrNan(Run(Vmap(Gradients(ByQr)), a), Corner(), tolerance);
  }
}

TEST_P(Degenerate, CloseAndGradedValuesKeepTheirGradients) {
  const Array half = (Corner() + Transpose(Corner())) / 2;
  const Array close = WithSpectra(Reshape(F64({1, 1 + 1e-8, 4}), {1, 3}), kFloat64)[0];
  EXPECT_SAME(Run(Gradients(ByEigh), close), Astype(Stack({half, half}), kFloat64), 1e-6);
  const Array graded = Array::From<float>({2, 1, 0, 1, 3, 5, 0, 5, 1e8}, {3, 3});
  EXPECT_SAME(Run(Gradients(ByEigh), graded), Stack({half, half}), 1e-4);
}

TEST(DenseSpectrum, KeepsItsGradientInFloat32BesideOneLargeValue) {
  std::mt19937_64 engine(2);
  const Array x = RandomArray(engine, {128, 256}, kFloat64, 0.5, 1.5);
  const auto logarithm = Grad([](const Array& a) {
    const auto [w, v] = linalg::Eigh(a);
    return Matmul(v * Log(w), Transpose(v))(0, 1);
  });
  const Array a = Matmul(x, Transpose(x)) / 16;
  EXPECT_SAME(logarithm(Astype(a, kFloat32)), Astype(logarithm(a), kFloat32), 1e-3);
}

TEST_P(Degenerate, WhatIsWellDefinedBesideRepeatedValuesKeepsItsGradient) {
  // The last eigenvector is stationary to first order along itself, and moves by 1 / gap across.
  const Array a = WithSpectra(Reshape(F64({1, 1 + 1e-13, 4}), {1, 3}), kFloat64)[0];
  const Array v = linalg::Eigh(a).eigenvectors(kAll, 2);
  const Array across = Outer((Array::Eye(3) - Outer(v, v))[0], v) / 3;
  const Array expected = (across + Transpose(across)) / 2;
  EXPECT_SAME(Run(Gradients([](const Array& x) { return linalg::Eigh(x).eigenvectors(0, 2); }), a),
              Stack({expected, expected}), 1e-9);
  const auto squares = [](const Array& x) {
    return Sum(Square(linalg::Eigh(x).eigenvalues) + Square(linalg::Svd(x).s));
  };
  EXPECT_SAME(Run(Gradients(squares), a), Stack({4 * a, 4 * a}), 1e-12);
  // The projector onto what a matrix of orthonormal columns leaves out.
  const Array tall = linalg::Qr(a).q(kAll, Slice{0, 2});
  const auto by_svd = [](const Array& x) { return Square(linalg::Svd(x).u(0, 2)); };
  const auto by_pinv = [](const Array& x) { return 1 - Matmul(x, linalg::Pinv(x))(0, 0); };
  const Array apart = tall * F64({1, 1 + 1e-13});
  EXPECT_SAME(Run(Grad(by_svd), apart), Grad(by_pinv)(apart), 1e-9);
}

TEST_P(Degenerate, SecondDerivativesOfRepeatedValues) {
  const auto squares = [](const Array& x) { return Sum(Square(linalg::Eigvalsh(x))); };
  const auto direct = [](const Array& x) { return Sum(Square((x + Transpose(x)) / 2)); };
  const Array a = Array::Eye(3, kFloat64) + 1;
  ExpectRightOrNan(Run(Hessian(squares), a), Hessian(direct)(a), 1e-9);
}

TEST_P(Degenerate, SquaresOfNormsAreNotFlatAtZero) {
  const auto norm = [](const linalg::NormOptions& options, bool of_matrix) -> ArrayFn {
    return [=](const Array& x) { return linalg::Norm(of_matrix ? Diag(x) : x, kAll, options); };
  };
  const std::vector<ArrayFn> norms = {
      norm({}, false),
      norm({.ord = 1}, false),
      norm({.ord = 3}, false),
      norm({.ord = kInf}, false),
      norm({}, true),
      norm({.ord = 1}, true),
      [](const Array& x) { return Std(x); },
      [](const Array& x) { return Hypot(x[0], x[1]); },
      [](const Array& x) { return Abs(plax::Complex(x[0], x[1])); }};
  const auto derivatives = [&](const Array& x) {
    Arrays first, second;
    for (const ArrayFn& f : norms) {
      const auto square = [&](const Array& y) { return Square(f(y)); };
      first.push_back(Gradients(f)(x));
      second.push_back(Stack({Diag(Hessian(square)(x)), Diag(JacRev(Grad(square))(x)),
                              Diag(JacFwd(JacFwd(square))(x))}));
    }
    return Arrays{Stack(first), Stack(second)};
  };
  const Arrays got = Run(derivatives, Array::Zeros({2}));
  EXPECT_SAME(got, (Arrays{ZerosLike(got[0]), FullLike(got[1], kNan)}));
}

TEST_P(Degenerate, SquaresOfNormsHaveTheirCurvatureNearZero) {
  const auto squares = [](const Array& x) {
    return Square(linalg::Norm(x)) + Square(Hypot(x[0], x[1])) +
           Square(Abs(plax::Complex(x[0], x[1])));
  };
  for (const Array& x : {F32({1e-10, 0}), F32({3, -4})})
    EXPECT_SAME(Run(Hessian(squares), x), 6 * Array::Eye(2), 1e-5);
}

}  // namespace
}  // namespace tenzr::test
