// SPDX-License-Identifier: Apache-2.0
// Structural zeros: the side that a Where does not take, and a Jacobian's seed.

#include "support/expect.h"
#include "tenzr/fft/fft.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/sparse/sparse.h"

namespace tenzr::test {
namespace {

using A = const Array&;
using Unary = std::function<Array(A)>;

class StructuralZeros : public EveryMode {
 protected:
  // Of the sum, by every route.
  void ExpectSlopes(const Unary& f, A at, A expected) const {
    const auto total = [&](A x) { return Sum(f(x)); };
    EXPECT_SAME(Run(Grad(total), at), expected, 1e-6);
    EXPECT_SAME(Run(JacFwd(total), at), expected, 1e-6);
    EXPECT_SAME(Run(JacRev(total), at), expected, 1e-6);
    const auto along_ones = [&](A x) { return Jvp(total, x, OnesLike(x)).second; };
    const auto linearized = [&](A x) { return Linearize(total, x).second(OnesLike(x)); };
    EXPECT_SAME(Run(along_ones, at), Sum(expected), 1e-6);
    EXPECT_SAME(Run(linearized, at), Sum(expected), 1e-6);
  }
  void ExpectHessian(const Unary& f, A at, A expected) const {
    const auto total = [&](A x) { return Sum(f(x)); };
    EXPECT_SAME(Run(JacFwd(Grad(total)), at), expected, 1e-6);
    EXPECT_SAME(Run(JacRev(Grad(total)), at), expected, 1e-6);
    EXPECT_SAME(Run(JacRev(JacFwd(total)), at), expected, 1e-6);
    EXPECT_SAME(Run(JacFwd(JacFwd(total)), at), expected, 1e-6);
  }
};
RUN_IN_EVERY_MODE(StructuralZeros);

Array LogOfPositive(A x) { return Where(x > 0, Log(x), 0); }

TEST_P(StructuralZeros, TheSideNotTakenAddsNothingAtAnyOrder) {
  const Array at = F32({0, -1, 2});
  ExpectSlopes(LogOfPositive, at, F32({0, 0, 0.5}));
  ExpectHessian(LogOfPositive, at, Diag(F32({0, 0, -0.25})));
  EXPECT_SAME(Run(Vmap(Grad(Grad(Grad(LogOfPositive)))), at), F32({0, 0, 0.25}), 1e-6);
  const auto sinc = [](A x) { return Where(x == 0, 1 - x * x / 6, Sin(x) / x); };
  ExpectHessian(sinc, F32({0}), Diag(F32({-1.0 / 3})));
  const auto nested = [](A x) { return Where(x >= 0, Where(x == 0, 3 * x, Sqrt(x)), Sqrt(-x)); };
  ExpectSlopes(nested, F32({0, 4, -4}), F32({3, 0.25, -0.25}));
}

TEST_P(StructuralZeros, AGuardedNormHasAHessian) {
  const auto f = [](A v) { return Where(Any(v != 0), Cos(linalg::Norm(v)), 1 - Sum(v * v) / 2); };
  ExpectHessian(f, F32({0, 0}), -Array::Eye(2));
}

TEST_P(StructuralZeros, AnArithmeticZeroIsNotOne) {
  const auto f = [](A x) { return Square(Sqrt(x)); };
  EXPECT_SAME(Run(Grad(f), Array(0.0F)), Array(kNan));
  EXPECT_SAME(Run(JacFwd(f), Array(0.0F)), Array(kNan));
  const auto taken = [](A x) { return Where(x <= 0, Sqrt(x), 0); };
  EXPECT_SAME(Run(Vmap(Grad(taken)), F32({0, -1})), F32({kInf, kNan}));
}

TEST_P(StructuralZeros, NorToParametersThatAreBroadcast) {
  const Array x = F32({0, -1, 1, 4});
  ExpectSlopes([&](A w) { return Where(x > 0, w * Sqrt(x) + w / x, w); }, Array(3.0F),
               Array(6.25F));
  // The parameter itself is where the side goes wrong.
  ExpectSlopes([&](A w) { return Where(x > 9, Sqrt(w) * x, w); }, Array(0.0F), Array(4.0F));
}

TEST_P(StructuralZeros, KinksAndSlicesAreBranchesToo) {
  ExpectSlopes([](A x) { return Maximum(Log(x), -9); }, F32({0, 2}), F32({0, 0.5}));
  ExpectSlopes([](A x) { return Sqrt(Relu(x)); }, F32({-1, 4}), F32({0, 0.25}));
  ExpectSlopes([](A x) { return Sqrt(x)[1]; }, F32({0, 4}), F32({0, 0.25}));
}

TEST_P(StructuralZeros, TheyPassThroughMovesAndSums) {
  const auto lengths = [](A points) {
    const Array length = Sqrt(Sum(Square(points), 1));
    return Where(length > 0, length, 0);
  };
  ExpectSlopes(lengths, Array::From<float>({0, 0, 3, 4}, {2, 2}),
               Array::From<float>({0, 0, 0.6, 0.8}, {2, 2}));
  const auto moved = [](A x) {
    const Array roots = CumSum(Flip(Sqrt(x))[I32({1, 0})], 0);
    return Where(I32({1, 0}), Concatenate({roots[Slice{0, 1}], roots[Slice{1}]}), 0);
  };
  ExpectSlopes(moved, F32({4, 0}), F32({0.25, 0}));
  const auto spectra = [](A x) {
    return Where(x > 0, Real(fft::Fft(ExpandDims(Sqrt(x), 1)))(kAll, 0), 0);
  };
  ExpectSlopes(spectra, F32({4, 0}), F32({0.25, 0}));
}

TEST_P(StructuralZeros, ARowThatIsNotTakenStaysOutOfProducts) {
  const Array rows = Array::From<float>({1, 2, kNan, kInf, 3, 4}, {3, 2});
  const auto masked = [](A y) { return Where(IsFinite(y), y, 0); };
  ExpectSlopes([&](A w) { return masked(Matmul(rows, w)); }, Array::Ones({2, 2}),
               Array::From<float>({4, 4, 6, 6}, {2, 2}));
  const auto convolved = [&](A w) { return masked(plax::Convolution(ExpandDims(rows, 1), w, {})); };
  ExpectSlopes(convolved, Array::Ones({1, 1, 2}), Array::From<float>({4, 6}, {1, 1, 2}));
  const auto inverse = [](A a) { return Where(a == 0, 0, linalg::Solve(a, OnesLike(a))); };
  ExpectSlopes(inverse, Array::From<float>({0, 2}, {2, 1, 1}),
               Array::From<float>({0, -0.25}, {2, 1, 1}));
}

TEST_P(StructuralZeros, TheyCrossCallsBranchesAndLoops) {
  const auto root = [](A x) { return Sqrt(x); };
  const auto once = [](const Array&, A x) { return Sqrt(x); };
  const std::vector<std::function<Array(const Unary&, A)>> wrappers = {
      [](const Unary& f, A x) { return Jit(f)(x); },
      [](const Unary& f, A x) { return Checkpoint(f)(x); },
      [](const Unary& f, A x) {
        return Cond(Sum(x) < 99, f, [](A y) { return Stack({y[0], y[1]}); }, x);
      },
      [](const Unary& f, A x) { return For(0, 1, [&](A, A y) { return f(y); }, x); },
      [](const Unary& f, A x) { return For(0, Array(1), [&](A, A y) { return f(y); }, x); },
      [](const Unary& f, A x) {
        return Scan([&](A c, A y) { return std::pair{c, f(y)}; }, x, ExpandDims(x, 0)).second[0];
      }};
  const Array at = F32({0, 4}), is_taken = at > 0, slopes = F32({0, 0.25});
  for (const auto& within : wrappers) {
    SCOPED_TRACE(&within - wrappers.data());
    const auto outside = [&](A x) { return Where(is_taken, within(root, x), 0); };
    EXPECT_SAME(Run(Grad([&](A x) { return Sum(outside(x)); }), at), slopes);
    const auto inside = [&](A x) {
      return within([&](A y) { return Where(is_taken, Sqrt(y), 0); }, x);
    };
    EXPECT_SAME(Run(Grad([&](A x) { return Sum(inside(x)); }), at), slopes);
    EXPECT_SAME(Run(JacFwd([&](A x) { return within(root, x); }), at), Diag(F32({kInf, 0.25})));
  }
  const auto choose = Jit([&](A y) { return Where(is_taken, y, 0); });
  ExpectSlopes([&](A x) { return choose(Sqrt(x)); }, at, slopes);
  ExpectSlopes([&](A x) { return Where(is_taken, For(0, 2, once, x), 0); }, F32({0, 1}), slopes);
}

// Rodrigues' formula, with a series near the identity.
Array Rotation(A v) {
  const Array angle = Sqrt(Sum(Square(v))), axis = v / angle;
  const auto skew = [](A u) { return Cross(Array::Eye(3), u); };
  const Array k = skew(axis), near = skew(v);
  return Array::Eye(3) + Where(angle > 1e-4, Sin(angle) * k + (1 - Cos(angle)) * Matmul(k, k),
                               near + Matmul(near, near) / 2);
}

TEST_P(StructuralZeros, ARotationHasItsDerivativesAtTheIdentity) {
  const auto series = [](A v) {
    const Array k = Cross(Array::Eye(3), v);
    return k + Matmul(k, k) / 2;
  };
  const Array zero = Array::Zeros({3});
  EXPECT_SAME(Run(JacRev(Rotation), zero), JacFwd(series)(zero));
  EXPECT_SAME(Run(JacFwd(Rotation), zero), JacFwd(series)(zero));
  EXPECT_SAME(Run(Hessian(Rotation), zero), Hessian(series)(zero));
}

TEST_P(StructuralZeros, ASeedKeepsAnInfiniteEntryFromTheOthers) {
  const auto f = [](A x) { return Sqrt(x[Slice{.stop = -1}]) + 2 * x[Slice{1}]; };
  const Array zeros = Array::Zeros({3}),
              dense = Array::From<float>({kInf, 2, 0, 0, kInf, 2}, {2, 3});
  EXPECT_SAME(Run(JacFwd(f), zeros), dense);
  EXPECT_SAME(Run(JacRev(f), zeros), dense);
  EXPECT_SAME(Run(SparseJacobian(f, zeros), zeros), F32({kInf, 2, kInf, 2}));
  // From this size the passes are a loop, and the masks are not constants.
  const Array many = Array::Zeros({300});
  EXPECT_SAME(Run(SparseJacobian(f, many), many), Tile(F32({kInf, 2}), {299}));
  EXPECT_SAME(Run(JacFwd(f), many)[7][Slice{6, 10}], F32({0, kInf, 2, 0}));
  const auto energy = [](A x) { return Sum(Pow(x, 1.5)) + x[0] * x[1]; };
  EXPECT_SAME(Run(Hessian(energy), F32({0, 1})), Array::From<float>({kInf, 1, 1, 0.75}, {2, 2}));
  EXPECT_SAME(Run(SparseHessian(energy, F32({0, 1})), F32({0, 1})), F32({kInf, 1, 0.75}));
}

TEST(Supports, FastMathsKeepsThem) {
  const auto total = [](A x) { return Sum(LogOfPositive(x)); };
  EXPECT_SAME(Jit(Grad(total), {.math = Math::kFast})(F32({0, 2})), F32({0, 0.5}));
}

TEST(Supports, ALongChainTakesNoStack) {
  const auto f = [](A x) {
    Array y = Sqrt(x);
    for (int i = 0; i < 20000; ++i) y = Flip(y);
    return Sum(Where(x > 0, y, 0));
  };
  EXPECT_SAME(Grad(f)(F32({0, 4})), F32({0, 0.25}));
}

}  // namespace
}  // namespace tenzr::test
