// SPDX-License-Identifier: Apache-2.0
// Jacobians whose order of accumulation is chosen, against the plain modes that eager calls take.

#include "support/expect.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::test {
namespace {

using A = const Array&;

// Scalar code with untaken sides that are NaN, zeros, and every op on arrays that has edges.
Array ScalarCode(uint64_t seed, A x, A scale) {
  std::mt19937_64 engine(seed);
  Arrays v = Unstack(x);
  const auto any = [&] { return v[v.size() - 1 - engine() % std::min<size_t>(v.size(), 12)]; };
  const auto matrix = [&](const Shape& shape) {
    Arrays elements;
    while (std::ssize(elements) < shape.NumElements()) elements.push_back(any());
    return Reshape(Stack(elements), shape);
  };
  const auto coin = [&] { return engine() % 2 == 0; };
  for (int step = 0; step < 250; ++step) {
    const Array a = any(), b = any(), c = any();
    const Array choices[] = {Sin(a * b + c), Tanh(a - 2 * b) * scale, a / (2 + b * b) + 0 * c,
                             Where(a > 0.1, Sqrt(a - 0.1) / 2, -b), Cos(a) - a * 0.5};
    v.push_back(Tanh(choices[engine() % std::size(choices)]));
    if (step != 100) continue;
    const Array square = matrix({2, 3, 3}) / 4 + Flip(Array::Eye(3, x.dtype()), {0}) / 2 +
                         2 * Array::Eye(3, x.dtype());
    const TriangularSolveAttrs attrs = {coin(), coin(), coin(), coin()};
    const Array sides = matrix(attrs.left_side ? Shape{2, 3, 2} : Shape{2, 2, 3});
    const Array result = seed % 4 == 0   ? plax::TriangularSolve(square, sides, attrs)
                         : seed % 4 == 1 ? linalg::Solve(Flip(square[0], {0}), matrix({3}))
                         : seed % 4 == 2 ? Sum(Matmul(square, matrix({2, 3, 2})), {1})
                                         : linalg::Inv(square[1]);
    for (A element : Unstack(Flatten(result))) v.push_back(Tanh(element));
  }
  return matrix({static_cast<int64_t>(1 + seed % 11)}) + v[v.size() / 2];
}

Array PointOf(uint64_t seed) {
  return random::Normal(random::Key(seed), {static_cast<int64_t>(2 + seed % 17)}, DType::kFloat64);
}

TEST(Accumulation, AgreesWithBothModes) {
  const Array scale(0.7);
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const auto f = std::bind_front(ScalarCode, seed);
    const Array x = PointOf(seed), s = Astype(scale, x.dtype());
    const Arrays expected = TreeLeaves(JacRev<0, 1>(f)(x, s));
    const JitOptions options = {.backend = seed % 12 == 0 ? "" : "interpreter"};
    EXPECT_GT(CountOps(Trace(JacFwd(f), x, s), OpCode::kMulAdd), 0) << seed;
    EXPECT_SAME(TreeLeaves(Jit(JacFwd<0, 1>(f), options)(x, s)), expected, 1e-11) << seed;
    EXPECT_SAME(TreeLeaves(Jit(JacRev<0, 1>(f), options)(x, s)), expected, 1e-11) << seed;
  }
}

TEST(Accumulation, ComposesWithOtherTransformations) {
  for (uint64_t seed = 0; seed < 4; ++seed) {
    const Array x = PointOf(seed), points = Stack({x, -x});
    const auto jacobian = JacFwd([&](A y) { return ScalarCode(seed, y, y[0]); });
    const auto slope = Grad([&](A y) { return Sum(Square(jacobian(y))); });
    const JitOptions options = {.backend = "interpreter"};
    EXPECT_SAME(Jit(slope, options)(x), slope(x), 1e-10) << seed;
    EXPECT_SAME(Jit(JacRev(jacobian), options)(x), JacRev(jacobian)(x), 1e-10) << seed;
    EXPECT_SAME(Jit(Vmap(jacobian), options)(points), Stack({jacobian(x), jacobian(-x)}), 1e-11);
  }
}

TEST(Accumulation, AProductWithZeroKeepsItsValue) {
  const auto f = [](A x) {
    Array y = x[2];
    for (int i = 0; i < 30; ++i) y = Sin(y);
    return y * Atan2(x[0] * 0, x[1]) + Where(IsNan(0 * x[3]), 2 * x[1], 3 * x[1]);
  };
  const Array x = F64({-1, -1, 2, kInf});
  EXPECT_SAME(Jit(JacFwd(f))(x), JacFwd(f)(x), 1e-14);
}

TEST(Accumulation, AnInfiniteSlopeLeavesOtherEntriesAlone) {
  const auto f = [](A x) {
    Arrays y = Unstack(x);
    for (Array& element : y) {
      for (int i = 0; i < 10; ++i) element = Sin(element);
    }
    return Stack({Sqrt(y[0]) + y[1], y[1] * y[2], Sqrt(y[2])});
  };
  const Array x = F64({0, 0, 0}),
              expected = Reshape(F64({kInf, 1, 0, 0, 0, 0, 0, 0, kInf}), {3, 3});
  EXPECT_SAME(Jit(JacFwd(f))(x), expected);
  EXPECT_SAME(Jit(JacRev(f))(x), expected);
}

}  // namespace
}  // namespace tenzr::test
