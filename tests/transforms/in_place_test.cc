// SPDX-License-Identifier: Apache-2.0
// Loops whose steps touch only a part of an array, under each transformation.

#include "support/expect.h"

namespace tenzr::test {
namespace {

using A = const Array&;
using Step = std::function<Array(A i, A y)>;

constexpr int kRows = 200, kSteps = 6;

Array Waves(const Shape& shape) {
  return Reshape(Sin(1.7 * Array::Arange(1, shape.NumElements() + 1, DType::kFloat64)), shape);
}

Array Same(A y) { return y; }
Array FromPrevious(A i, A y) { return y.At(i).Set(Sin(y[i - 1]) * y[i]); }

// Each kind of read and update, and each thing that may wrap them.
std::vector<Step> Steps() {
  const auto pair_at = [](A i) { return Stack({i, i * 3 % 4}); };
  return {
      FromPrevious,
      [=](A i, A y) { return y.At(pair_at(i)).Add(Square(y[pair_at(i + 1)])); },
      [=](A i, A y) { return y.At(pair_at(i)).Set(y[pair_at(i - 1)] * y[0]); },
      [](A i, A y) { return y.At(I32({1, 3})).Add(Cos(y[i])); },
      [](A i, A y) { return y.At(Astype(Abs(y[i]) * 5, DType::kInt32)).Set(Sin(3 * y[i - 1])); },
      [](A i, A y) {
        const Array rows = Reshape(y, {-1, 2});
        return Flatten(rows.At(i).Set(rows[i - 1] * rows[i]));
      },
      [](A i, A y) { return FromPrevious(i + 1, FromPrevious(i, y)).At(0).Add(y[i]); },
      [](A i, A y) { return y.At(i).Set((Sin(y) * y + 1)[i - 1]); },
      [](A i, A y) { return y.At(i).Set(Mean(y)); },
      Checkpoint(FromPrevious),
      Jit(FromPrevious),
      [](A i, A y) { return Cond(y[i - 1] > 0, [&](A z) { return FromPrevious(i, z); }, Same, y); },
      [](A i, A y) { return Cond(y[i - 1] > 0, [&](A z) { return FromPrevious(i, z); }, Sin, y); },
      [](A i, A y) { return For(0, 2, [&](A k, A z) { return FromPrevious(i + k, z); }, y); },
      [](A i, A y) { return For(i - i % 2, i + 1, FromPrevious, y); },
  };
}

// The same loop in C++, for an example whose values can be read.
Array Unrolled(const Step& step, Array y, int end, bool only_if_positive) {
  for (int i = 1; i < end; ++i) {
    if (!only_if_positive || y[i].Item<double>() > 0) y = step(Array(i), y);
  }
  return y;
}

// The values, and the gradient of their weighted sum.
Arrays WithSlope(const std::function<Array(A)>& f, A x) {
  const auto [y, pull] = Vjp(f, x);
  return {y, pull(Cos(Waves(x.shape())))};
}

class InPlace : public EveryMode {
 protected:
  // A plugin takes long to compile them all.
  static size_t NumCases() { return GetParam() == PluginBackend() ? 2 : Steps().size(); }
};
RUN_IN_EVERY_MODE(InPlace);

TEST_P(InPlace, MappedLoopsAndBranchesEqualEachExampleAlone) {
  const Array x = Waves({3, kRows}), ends = I32({kSteps, 0, 3});
  const std::vector<Step> steps = Steps();
  for (size_t k = 0; k < NumCases(); ++k) {
    const Step& step = steps[k];
    const auto up_to = [&](A y, A end) { return For(1, end, step, y); };
    const auto if_positive = [&](A i, A y) {
      return Cond(y[i] > 0, [&](A z) { return step(i, z); }, Same, y);
    };
    const auto mapped = [&](A all) {
      return Vmap([&](A y, A end) { return For(1, kSteps, if_positive, up_to(y, end)); })(all,
                                                                                          ends);
    };
    const auto alone = [&](A all) {
      Arrays rows;
      for (int i = 0; i < 3; ++i) {
        const Array first = Unrolled(step, all[i], ends[i].Item<int>(), false);
        rows.push_back(Unrolled(step, first, kSteps, true));
      }
      return Stack(rows);
    };
    const Arrays expected = WithSlope(alone, x);
    // Compiling every gradient would take long, and the transformation is the same in each mode.
    if (k < 2 || GetParam() == "eager") {
      EXPECT_SAME(Run([&](A all) { return WithSlope(mapped, all); }, x), expected, 1e-12) << k;
    } else {
      EXPECT_SAME(Run(mapped, x), expected[0], 1e-12) << k;
    }
  }
}

TEST_P(InPlace, BranchesMayUpdateDifferentArraysOrSwapThem) {
  using Pair = std::pair<Array, Array>;
  const auto choose = [](A index, A a, A b) {
    const auto branches =
        std::make_tuple([&](A p, A q) { return Pair{p.At(index).Set(q[1] * p[2]), q}; },
                        [](A p, A q) { return Pair{q.At(0).Add(Sin(p[3])), p}; },
                        [](A p, A) { return Pair{p, p.At(5).Set(Square(p[4]))}; });
    const auto [p, q] = Switch(index, branches, a, b);
    return p * Cos(q);
  };
  const Array indices = I32({2, 0, 1, 0}), x = Waves({4, kRows});
  const auto mapped = [&](A all) {
    return Vmap(choose, {.in_axes = {0, 0, kNoAxis}})(indices, all, all[0]);
  };
  const auto alone = [&](A all) {
    Arrays rows;
    for (int i = 0; i < 4; ++i) rows.push_back(choose(indices[i], all[i], all[0]));
    return Stack(rows);
  };
  EXPECT_SAME(Run([&](A all) { return WithSlope(mapped, all); }, x), WithSlope(alone, x), 1e-13);
}

TEST_P(InPlace, NestedMapsKeepTheirExamplesApart) {
  const Array x = Waves({2, 2, kRows}), ends = Reshape(I32({4, 0, 2, 5}), {2, 2});
  const auto up_to = [](A y, A end) {
    return For(1, end, Steps()[3], For(1, end, FromPrevious, y));
  };
  EXPECT_SAME(Flatten(Run(Vmap(Vmap(up_to)), x, ends)),
              Flatten(Vmap(up_to)(Reshape(x, {4, kRows}), Flatten(ends))), 1e-13);
}

TEST_P(InPlace, AnExampleThatSitsOutMakesNoNanAndDoesNotHang) {
  const auto grow = [](A y) {
    const Array large = While([](A v) { return v < 2; }, [](A v) { return 2 * v; }, y[0]);
    return y.At(1).Set(Sqrt(y[0]) + large);
  };
  const auto f = [&](A y) { return Cond(y[0] > 0, grow, Same, y)[1]; };
  const Array x = BroadcastTo(Reshape(F64({-1, 0.25}), {2, 1}), {2, kRows});
  const Array slope = Run(Grad([&](A all) { return Sum(Vmap(f)(all)); }), x);
  EXPECT_SAME(Flatten(slope(Slice{}, Slice{0, 2})), F64({0, 1, 9, 0}), 1e-14);
}

TEST_P(InPlace, GradientsOfLoopsEqualTheUnrolledOnes) {
  const Array x = Waves({kRows});
  const std::vector<Step> steps = Steps();
  for (size_t k = 0; k < NumCases(); ++k) {
    const Step& step = steps[k];
    const Array expected = WithSlope([&](A y) { return Unrolled(step, y, 4, false); }, x)[1];
    for (const DType dtype : {DType::kFloat64, DType::kFloat16}) {
      // Step 4 rounds a value to an index, which must not differ.
      if (dtype == DType::kFloat16 ? k == 4 : GetParam() != "eager") continue;
      const auto loops = [&](A y) {
        const Array first = For(1, 3, Checkpoint(step), Astype(y, dtype));
        return Astype(For(3, Array(4), step, first), y.dtype());
      };
      EXPECT_SAME(Run([&](A y) { return WithSlope(loops, y)[1]; }, x), expected,
                  dtype == DType::kFloat16 ? 1e-2 : 1e-12)
          << k;
    }
  }
}

TEST_P(InPlace, AWhileWithLongLeavesEqualsTheScan) {
  const Array x = Waves({1000});
  const auto step = [](A i, A y) { return y.At(i).Set(Sin(y[i - 1]) + y[i]); };
  const auto slope = [&](A y, const Operand& end, Int checkpoints) {
    return Grad([&](A z) { return Sum(For(1, end, step, z, {.checkpoints = checkpoints})); })(y);
  };
  EXPECT_SAME(Run([&](A y, A end) { return slope(y, end, 4); }, x, Array(900)), slope(x, 900, 0),
              1e-12);
}

TEST_P(InPlace, AHalfCotangentIsNotRoundedBetweenSteps) {
  const auto spread = [](A x) {
    const Array y =
        For(1, 600, [](A i, A z) { return z.At(i).Set(z[0]); }, Astype(x, DType::kBFloat16));
    return Sum(Astype(y, x.dtype()));
  };
  // In bfloat16, 256 + 1 is 256.
  EXPECT_SAME(Run(Grad(spread), Array::Ones({600}))[0], Array(600.0F));
}

// The most elements that an op other than an update makes within a loop.
int64_t LargestInLoop(const Txpr& txpr, bool is_in_loop = false) {
  int64_t largest = 0;
  for (const Equation& equation : txpr.Equations()) {
    const OpCode op = equation.op;
    for (const Program& program : equation.programs) {
      const bool is_loop = op == OpCode::kScan || op == OpCode::kWhile;
      largest = std::max(largest, LargestInLoop(*program, is_in_loop || is_loop));
    }
    if (is_in_loop && equation.programs.empty() && op != OpCode::kDynamicUpdateSlice &&
        op != OpCode::kScatter)
      largest = std::max(largest, txpr.ShapeOf(equation.outputs[0]).NumElements());
  }
  return largest;
}

TEST(InPlaceSteps, NothingInThemPassesOverTheArray) {
  const auto total = [](const Step& step) {
    return [=](A x) { return Sum(For(1, kSteps, step, x)); };
  };
  const auto scaled = [](A x) {
    const auto step = [&](A i, A sum) {
      return Cond(i > 1, [&](A so_far) { return so_far + Square((2 * x)[i]); }, Same, sum);
    };
    return For(0, kSteps, step, Array(0.0));
  };
  const Step branching = Steps()[11];
  const Array x = Waves({kRows}), batch = Waves({3, kRows});
  const auto up_to = [&](A y, A end) { return For(1, end, branching, y); };
  EXPECT_LE(LargestInLoop(Trace(Grad(scaled), x)), 1);
  EXPECT_LE(LargestInLoop(Trace(Grad(total(branching)), Astype(x, DType::kBFloat16))), 1);
  EXPECT_LE(LargestInLoop(Trace(Vmap(up_to), batch, I32({1, 2, 3}))), 6);
  EXPECT_LE(LargestInLoop(Trace(Vmap(Grad(total(branching))), batch)), 6);
  EXPECT_SAME(Grad(scaled)(x)(Slice{0, 3}), 8 * x(Slice{0, 3}) * F64({0, 0, 1}), 1e-14);
}

int64_t PeakBytes(const std::function<void()>& run) {
  ResetPeakMemory();
  const int64_t before = HostMemoryUse().live_bytes;
  run();
  return HostMemoryUse().peak_bytes - before;
}

TEST(InPlaceSteps, ACheckpointKeepsNoCopyOfTheArray) {
  const Array x = Waves({1000});
  const auto slope = Jit(Grad([](A y) { return Sum(For(1, 1000, Checkpoint(FromPrevious), y)); }));
  EXPECT_LT(PeakBytes([&] { slope(x); }), 50 * x.type().NumBytes());
}

TEST_P(InPlace, BranchesShareTheirResiduals) {
  const auto slope = [](int count) {
    return Grad([=](A x, A index) {
      std::vector<std::function<Array(A)>> branches;
      for (int k = 0; k < count; ++k)
        branches.emplace_back([k](A y) { return k % 2 == 0 ? Sin(y * k) * y : Exp(y[0]) * y * k; });
      return Sum(Switch(index, branches, x));
    });
  };
  const Array x = F64({0.3, -0.7});
  EXPECT_SAME(Run(Vmap(slope(4), {.in_axes = {kNoAxis, 0}}), x, I32({2, 3})),
              Stack({Sin(2 * x) + 2 * x * Cos(2 * x), 3 * Exp(x[0]) * (1 + F64({1, 0}) * Sum(x))}),
              1e-14);
  const auto variables = [&](int count) {
    return Trace(slope(count), x, Array(0)).Variables().size();
  };
  EXPECT_EQ(variables(4), variables(40));
}

TEST_P(InPlace, ALoopThatMakesNoStepSkipsWhatWasHoistedFromIt) {
  const Array x = Waves({500});
  const auto table = [](A y) { return Sin(Matmul(ExpandDims(y, 1), ExpandDims(y, 0))); };
  const auto loop = [&](A y, A steps) {
    return For(0, steps, [&](A, A z) { return Tanh(Matmul(table(y), z)); }, y);
  };
  EXPECT_SAME(Run(loop, x, Array(2)), Tanh(Matmul(table(x), Tanh(Matmul(table(x), x)))), 1e-9);
  const int64_t bytes = PeakBytes([&] { EXPECT_SAME(Run(loop, x, Array(0)), x); });
  // Compiled code reserves its memory, though it does not touch it.
  if (GetParam() == "interpreter") {
    EXPECT_LT(bytes, 50 * x.type().NumBytes());
  }
}

}  // namespace
}  // namespace tenzr::test
