// SPDX-License-Identifier: Apache-2.0
// C++ branches on traced values, against the same code on known ones.

#include <random>

#include "support/expect.h"
#include "tenzr/number.h"
#include "tenzr/tenzr.h"

namespace tenzr::test {
namespace {

using A = const Array&;

template <class T>
T Huber(const T& r) noexcept {
  using std::abs;
  if (abs(r) < 1) return r * r / 2;
  return abs(r) - 0.5;
}

template <class F>
auto OnNumbers(F f) {
  return [f](A x) { return Array(Number(f(ToNumbers(x)))); };
}

class Paths : public EveryMode {
 protected:
  // Each row is a point. Eagerly, the branches are plain C++.
  template <class F>
  void ExpectAsEagerly(const F& f, A points) const {
    const auto all = [&](A x) { return Arrays{f(x), Grad(f)(x), JacFwd(f)(x)}; };
    std::vector<Arrays> columns(3);
    for (const Array& x : Unstack(points)) {
      const Arrays expected = all(x);
      for (size_t i = 0; i < 3; ++i) columns[i].push_back(expected[i]);
    }
    const Arrays expected = {Stack(columns[0]), Stack(columns[1]), Stack(columns[2])};
    EXPECT_SAME(expected[1], expected[2], 1e-12);
    EXPECT_SAME(Run(Vmap(all), points), expected, 1e-12);
    const auto in_turn = [&](A xs) {
      return Scan([&](std::tuple<> none, A x) { return std::pair{none, all(x)}; }, std::tuple{}, xs)
          .second;
    };
    EXPECT_SAME(Run(in_turn, points), expected, 1e-12);
    EXPECT_SAME(Run(Grad([&](A xs) { return Sum(Vmap(f)(xs)); }), points), expected[1], 1e-12);
  }

  static Array Points(int64_t count, int64_t size) {
    return 1.5 * random::Normal(random::Key(1), {count, size}, DType::kFloat64);
  }
};
RUN_IN_EVERY_MODE(Paths);

TEST_P(Paths, EveryKindOfBranch) {
  ExpectAsEagerly(OnNumbers([](std::vector<Number> x) {
                    const Number first = x[0] > 0 && x[1] < 1 ? Huber(x[2]) : std::max(x[0], x[1]);
                    std::sort(x.begin(), x.end());
                    return first * x[0] + (x[1] < -1 || x[2] > 1 ? x[1] : sin(x[2]));
                  }),
                  Points(40, 3));
}

TEST_P(Paths, TheSideNotTakenSpoilsNothing) {
  ExpectAsEagerly(OnNumbers([](const auto& x) {
                    const Number root = sqrt(x[0]);
                    return exp(x[0] > 0 ? x[1] / root + log(x[0]) : x[1] * x[0]);
                  }),
                  Reshape(F64({0, 1, -1, 2, 4, 3}), {3, 2}));
}

TEST_P(Paths, AValueThatOnlyTheOtherBranchUsesSpoilsNothing) {
  const auto f = [](A x) {
    const Array root = x[0] > 0 ? Sqrt(x[0]) : x[1], product = root * x[0];
    Array y = root;
    if (x[1] > 0) {
      y = product;
      for (int i = 0; i < 14; ++i) y = Sin(y) + Sqrt(x[1]);
    }
    return product + y;
  };
  const Array x = F64({-1, -1});
  EXPECT_SAME(Run(JacRev(f), x), F64({-1, 0}));
  EXPECT_SAME(Run(Grad(Jit(f)), x), F64({-1, 0}));
  EXPECT_SAME(Run(Hessian(f), x), Reshape(F64({0, 1, 1, 0}), {2, 2}));
}

TEST_P(Paths, ALoopOnTheOtherSideDoesNotRun) {
  const auto f = [](A x) {
    if (x[0] <= 0) return Sum(x * x);
    return While([](A y) { return y < 100; }, [&](A y) { return y * (1 + x[0]); }, Abs(x[1]) + 1);
  };
  ExpectAsEagerly(f, Points(6, 2));
  EXPECT_EQ(CountOps(Trace(f, F64({1, 2})), OpCode::kCase), 1);
}

// Statements draw on earlier values, and some are `if`s of several statements.
Array RandomBranches(uint64_t seed, A x) {
  const std::function<void(Arrays&, uint64_t, int)> run = [&](Arrays& v, uint64_t own, int depth) {
    std::mt19937_64 engine(own);
    for (int step = 0; step < 5 - depth; ++step) {
      const uint64_t kind = engine() % 9, inner = engine();
      const Array a = v[engine() % 4], b = v[engine() % 4];
      Array& target = v[engine() % 4];
      if (kind < 3 && step < 3 - depth) {
        run(v, Sum(a) > Sum(b * b) - 1 ? inner : inner + 1, depth + 2);
      } else if (kind == 3) {
        target = For(0, 2, [&](A, A y) { return y[0] > 0 ? Sin(y) : y * b; }, a);
      } else if (kind == 4) {
        target = a / linalg::Norm(2 + Tanh(b));
      } else {
        target = kind < 6    ? Tanh(a * b)
                 : kind == 6 ? Cos(a) - b
                 : kind == 7 ? Flip(a)
                             : Sqrt(a * a + 1);
      }
    }
  };
  Arrays values = {x, 2 * x, Flip(x), OnesLike(x)};
  run(values, seed, 0);
  return Sum(values[0] * values[1] + values[2] * Sin(values[3]));
}

TEST(RandomPaths, AgreeWithEagerMode) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    const auto f = [&](A x) { return RandomBranches(seed, x); };
    const Array points =
        random::Normal(random::Key(seed), {5, seed % 3 == 0 ? 70 : 2}, DType::kFloat64);
    const auto both = [](const auto& g) {
      return [g](A x) { return TreeLeaves(ValueAndGrad(g)(x)); };
    };
    const JitOptions options = {.backend = seed % 10 == 0 ? "" : "interpreter"};
    const auto outside = Jit(both(f), options);
    const auto inside = both(Jit(f, options));
    const Arrays mapped = Vmap(both(f))(points);
    for (int64_t i = 0; i < 5; ++i) {
      const Arrays expected = both(f)(points[i]);
      EXPECT_SAME(outside(points[i]), expected, 1e-10) << seed;
      EXPECT_SAME(inside(points[i]), expected, 1e-10) << seed;
      EXPECT_SAME(Arrays({mapped[0][i], mapped[1][i]}), expected, 1e-10) << seed;
    }
  }
}

TEST(Joining, SharesTheWorkBeforeAndAfter) {
  int runs = 0;
  const auto f = [&](A x) {
    ++runs;
    Number sum = 0;
    for (const Number& r : ToNumbers(Tanh(x))) sum = sin(sum + Huber(3 * r));
    return Array(sum);
  };
  const Txpr txpr = Trace(f, F64({1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(runs, 256);
  EXPECT_EQ(CountOps(txpr, OpCode::kTanh), 1);
  EXPECT_EQ(CountOps(txpr, OpCode::kSin), 8);
  EXPECT_EQ(CountOps(txpr, OpCode::kCase), 0);
  runs = 0;
  Jit(Grad(f))(F64({1, 2}));
  EXPECT_EQ(runs, 4);
}

TEST(Joining, JoinedAddsPathsUp) {
  int runs = 0;
  const auto huber = Joined([&](const Number& r) { return ++runs, Huber(r); });
  const auto f = OnNumbers([&](const auto& x) {
    Number sum = 0;
    for (const Number& r : x) sum += huber(r);
    return sum;
  });
  const Array x = Array::Linspace(-3, 3, 50, DType::kFloat64), gradient = Jit(Grad(f))(x);
  EXPECT_EQ(runs, 100);
  EXPECT_SAME(gradient, Clip(x, -1, 1), 1e-15);
  EXPECT_SAME(Vmap(Grad(f))(x[kNewAxis])[0], gradient, 1e-15);
}

TEST(Joining, ATestThatFollowsFromOthersIsNoBranch) {
  int runs = 0;
  const auto f = OnNumbers([&](const auto& x) {
    ++runs;
    const bool is_less = sin(x[0]) < 1;
    EXPECT_EQ(is_less, bool{1 > sin(x[0])});
    EXPECT_NE(is_less, bool{!(sin(x[0]) < 1)});
    if (is_less && (sin(x[0]) >= 1 || sin(x[0]) > 2)) ADD_FAILURE();
    return x[0];
  });
  Trace(f, F64({1}));
  EXPECT_EQ(runs, 2);
  Vmap(f)(Array::Ones({2, 1}));
}

TEST(Joining, TooManyPathsNameTheLine) {
  const auto f = OnNumbers([](auto x) {
    while (x[0] > 1) x[0] /= 2;
    return x[0];
  });
  for (const char* part : {"paths_test.cc:", "Joined", "While"}) {
    EXPECT_ERROR(Jit(f)(F64({9})), part);
    EXPECT_ERROR(Vmap(f)(Array::Ones({2, 1})), part);
  }
  const auto halved = [](const Number& x) {
    return While([](const Number& y) { return y > 1; }, [](const Number& y) { return y / 2; }, x);
  };
  EXPECT_EQ(static_cast<double>(Jit(halved)(Number(9))), 0.5625);
}

TEST(Joining, PathsMustGiveTheSameForm) {
  const Array one(1.0F);
  EXPECT_ERROR(Jit([](A x) { return x > 0 ? x : Stack({x, x}); })(one), "same shapes and types");
  EXPECT_ERROR(Jit([](A x) { return Arrays(x > 0 ? 1 : 2, x); })(one), "every path's result");
  EXPECT_ERROR(Trace([](A x) { return std::pair{x, x > 0 ? 1 : 2}; }, one), "static value");
  int runs = 0;
  EXPECT_ERROR(Trace([&](A x) { return x > ++runs ? x : -x; }, one), "the same tests each time");
}

TEST_P(Paths, AThrowCountsOnlyWhenItsPathIsTaken) {
  const auto f = [](A x) {
    if (x < 0) throw Error("the mass is negative");
    return Sqrt(x);
  };
  EXPECT_SAME(Run(Vmap(Grad(f)), F64({1, 4})), F64({0.5, 0.25}));
  if (GetParam() == "xla") {
    EXPECT_SAME(Run(Grad(Jit(f)), Array(-1.0F)), Array(NAN));
  } else {
    EXPECT_ERROR(Run(f, Array(-1.0F)), "the mass is negative");
    EXPECT_ERROR(Run(Vmap(f), F64({1, -4})), "the mass is negative");
  }
}

TEST(Joining, PrintsOnceAndOnlyOnItsOwnSide) {
  const auto f = [](A x) {
    DebugPrint("before {}", x);
    if (x > 0) DebugPrint("inside {}", x);
    DebugPrint("after {}", x);
    return x;
  };
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  Jit(f)(Array(-1));
  Vmap(f)(Array::From<int32_t>({2}));
  const std::string out = testing::internal::GetCapturedStdout();
  EXPECT_EQ(out + testing::internal::GetCapturedStderr(),
            "before -1\nafter -1\nbefore 2\ninside 2\nafter 2\n");
}

TEST_P(Paths, ARuleThatBranchesStaysLinear) {
  const auto f = CustomJvp(
      "f", [](A x) { return x; },
      [](const auto& x, const auto& dx) {
        const Array &y = std::get<0>(x), &d = std::get<0>(dx);
        return std::pair{y, y > 0 ? (3 * d) * y * y * y * y : (d * y) * y * y * y * y};
      });
  EXPECT_SAME(Run(Vmap(Grad(Jit(f))), F64({1, -2})), F64({3, -32}));
}

}  // namespace
}  // namespace tenzr::test
