// SPDX-License-Identifier: Apache-2.0
// Small programs as straight-line code, and what fast maths may and may not change.

#include "backend_cpu/helpers.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/nn/functions.h"

namespace tenzr::test {
namespace {

constexpr DType kDouble = DType::kFloat64;

cpu::Options BlockOptions(Math math, int64_t vector_bytes = 32) {
  cpu::Options options = PlanOptions(2, vector_bytes);
  options.math = math;
  return options;
}

template <class Predicate>
int64_t CountInstructions(const cpu::Plan& plan, const Predicate& holds) {
  int64_t count = 0;
  for (const cpu::Block& block : StepsOf<cpu::Block>(plan.main)) {
    for (const cpu::Piece& piece : block.pieces) count += std::ranges::count_if(piece.code, holds);
  }
  return count;
}

int64_t CountArithmetic(const cpu::Plan& plan) {
  return CountInstructions(plan, [](const cpu::Instruction& instruction) {
    return instruction.kind == cpu::Instruction::kOp ||
           instruction.kind == cpu::Instruction::kMulAdd;
  });
}

bool IsOneBlock(const cpu::Plan& plan) {
  return plan.main.steps.size() == 1 && plan.main.steps[0].If<cpu::Block>() != nullptr;
}

void ExpectAgreesInBlocks(const Function& f, const Arrays& inputs, double tolerance) {
  const Arrays expected = f(inputs);
  for (const auto& [math, bytes] :
       {std::pair{Math::kStrict, 16}, {Math::kStrict, 64}, {Math::kFast, 32}}) {
    cpu::Options options = BlockOptions(math, bytes);
    options.blocks = cpu::Options::Blocks::kAlways;
    EXPECT_SAME(RunPlan(Trace(f, inputs), inputs, options), expected, tolerance)
        << inputs[0].shape() << " with " << bytes << " bytes";
  }
}

// The tip of a planar chain of links.
Array Tip(const Array& angles) {
  Array tip = F64({0, 0, 1});
  for (int64_t i = 0; i < angles.shape().Dim(0); ++i) {
    const Array c = Cos(angles[i]), s = Sin(angles[i]), zero(0.0), one(1.0);
    tip = Matmul(Stack({Stack({c, -s, one}), Stack({s, c, zero}), Stack({zero, zero, one})}), tip);
  }
  return tip;
}

TEST(Blocks, StrictCodeFoldsZerosUnderAGuard) {
  // A chain of shears, whose zeros meet the inputs, their quotients, and a sign that shows.
  const Function f = [](const Arrays& in) {
    Array m = Array::Eye(4, kDouble);
    for (int64_t i = 0; i < 6; ++i) {
      const Array x = i == 3 ? 1 / in[0][i] : in[0][i] * in[0][i];
      m = Matmul(m, Array::Eye(4, kDouble).At(i % 3, i % 3 + 1).Set(x));
    }
    return Arrays{m, Atan2(in[0][6] + 0 * in[0][7], -1)};
  };
  const Array ordinary = F64({1, 2, 3, 4, 5, 6, 7, 8});
  const cpu::Plan plan = PlanOf(f, {ordinary}, BlockOptions(Math::kStrict));
  ASSERT_TRUE(IsOneBlock(plan));
  EXPECT_FALSE(plan.main.steps[0].If<cpu::Block>()->fallback.empty());
  Arrays rows = {ordinary};
  for (const double odd : {double{NAN}, -double{INFINITY}, 1e200, -0.0}) {
    for (const int64_t i : {0, 3, 6, 7}) rows.push_back(ordinary.At(i).Set(odd));
  }
  const auto jitted = Jit(f, {.backend = "cpu"});
  for (const Array& row : rows) EXPECT_SAME(jitted(Arrays{row}), f({row}), 1e-14) << row;
  const Arrays batch = {Tile(Stack(rows), {3, 1})};
  for (const int bytes : {16, 64}) {
    cpu::Options options = BlockOptions(Math::kStrict, bytes);
    options.blocks = cpu::Options::Blocks::kAlways;
    EXPECT_SAME(RunPlan(Trace(Vmap(f), batch), batch, options), Vmap(f)(batch), 1e-14) << bytes;
  }
}

TEST(Blocks, ZerosAndOnesOfSmallMatricesVanish) {
  const Function f = [](const Arrays& in) { return Arrays{Tip(in[0])}; };
  const Arrays angles = {Random({5}, kDouble)};
  const cpu::Plan plan = PlanOf(f, angles, BlockOptions(Math::kFast));
  EXPECT_TRUE(IsOneBlock(plan));
  // The first angle drops out. The others take four steps each, and one vector each of sines and
  // cosines.
  EXPECT_LE(CountArithmetic(plan), 4 * 4 + 2);
  EXPECT_EQ(
      CountInstructions(plan, [](const auto& i) { return i.Is(OpCode::kSin) && i.lanes == 4; }), 1);
  ExpectAgreesInBlocks(f, angles, 1e-14);
}

TEST(Blocks, SmallProductsAreOneBlock) {
  const Function f = [](const Arrays& x) {
    return Arrays{Matmul(Matmul(x[0], x[0]), Transpose(x[0]))};
  };
  for (const int64_t side : {2, 4, 7, 12}) {
    const Arrays in = {Random({side, side}, kDouble)};
    EXPECT_TRUE(IsOneBlock(PlanOf(f, in))) << side;
    ExpectAgreesInBlocks(f, in, 1e-14);
  }
}

TEST(Blocks, ASparseJacobianCostsOnlyItsEntries) {
  const auto chain = [](const Array& x) { return x * x * Roll(x, 1) + x; };
  const Function f = [&](const Arrays& in) { return Arrays{JacFwd(chain)(in[0])}; };
  const Arrays x = {Random({24}, kDouble)};
  EXPECT_LE(CountArithmetic(PlanOf(f, x, BlockOptions(Math::kFast))), 6 * 24);
  ExpectAgreesInBlocks(f, x, 1e-14);
}

TEST(Blocks, ADenseJacobianRunsAcrossItsDirections) {
  const auto mix = [](const Array& x) {
    Array a = Sum(x * x), b = Prod(x);
    for (int i = 0; i < 20; ++i) b = std::exchange(a, a * b / 2 + 0.5);
    return Stack({a, b});
  };
  // JacFwd would take a cheaper order.
  const Function f = [&](const Arrays& in) {
    const auto along = [&](const Array& direction) { return Jvp(mix, in[0], direction).second; };
    return Arrays{Vmap(along)(Array::Eye(16, kDouble))};
  };
  const Arrays x = {Random({16}, kDouble, 0, 0.2)};
  const cpu::Plan plan = PlanOf(f, x, BlockOptions(Math::kFast));
  EXPECT_GE(CountInstructions(plan, [](const auto& i) { return i.lanes == 4; }), 20 * 4);
  EXPECT_LT(CountArithmetic(plan), 20 * 16 * 2);
  ExpectAgreesInBlocks(f, x, 1e-13);
}

TEST(Blocks, StrictArithmeticKeepsEveryBit) {
  const Function f = [](const Arrays& in) {
    const Array &x = in[0], &y = in[1], weights = F64({0, 1, -1, -0.0, 2, 3, 0.1});
    const Array terms = Stack({x * weights, x + weights, weights - x, -x - y, -x * -y + x,
                               x / weights, x / 3, Sqrt(x) * y - y});
    return Arrays{terms, Signbit(Where(IsNan(terms), 0, terms))};
  };
  for (const double special : {0.0, -0.0, double{INFINITY}, double{NAN}, 0.7}) {
    const Arrays inputs = {Array::Full({7}, special),
                           F64({0, -0.0, 1, 0.3, -0.7, INFINITY, 1e-310})};
    EXPECT_TRUE(IsOneBlock(PlanOf([&](const Arrays& in) { return Arrays{f(in)[0]}; }, inputs)));
    ExpectAgrees(f, inputs);
  }
}

TEST(Blocks, IndicesThatAreNotKnownClampAndDrop) {
  const Function f = [](const Arrays& in) {
    const Array &x = in[0], &i = in[1];
    const Arrays starts = {i[0], i[1]};
    return Arrays{x[i[0]],
                  x[i],
                  x.At(i).Set(x[0]),
                  x.At(i).Add(1.0),
                  TakeAlongAxis(x, ExpandDims(i, 0), 1),
                  plax::DynamicSlice(x, starts, {2, 2}),
                  plax::DynamicUpdateSlice(x, Array::Ones({2, 2}, kDouble), starts)};
  };
  for (const Array& indices : {I32({1, 2, 1}), I32({-1, 9, 3}), I32({-9, 0, 4})}) {
    ExpectAgreesInBlocks(f, {Random({4, 3}, kDouble), indices}, 0);
  }
}

TEST(Blocks, AShortLoopUnrollsWithItsConstants) {
  const Array axes = Reshape(F64({0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 0, 1}), {4, 3});
  const Function f = [&](const Arrays& in) {
    const auto step = [](const Array& v, const Array& axis) {
      return std::pair{v + Cross(axis, v), v};
    };
    return Arrays{Scan(step, in[0], axes).second};
  };
  const Arrays v = {Random({3}, kDouble)};
  const cpu::Plan plan = PlanOf(f, v, BlockOptions(Math::kFast));
  EXPECT_TRUE(IsOneBlock(plan));
  EXPECT_LE(CountArithmetic(plan), 2 * 3);
  ExpectAgreesInBlocks(f, v, 1e-15);
}

TEST(Blocks, ALongLoopsBodySeesTheConstantsThatItCaptures) {
  const Array shift = Diag(Array::Ones({5}, kDouble), 1);
  const Function f = [&](const Arrays& in) {
    return Arrays{
        For(0, 100, [&](const Array&, const Array& x) { return Matmul(shift, x) + in[0]; }, in[0])};
  };
  const Arrays x = {Random({6}, kDouble)};
  EXPECT_LE(CountArithmetic(PlanOf(f, x, BlockOptions(Math::kFast))), 6 + 1);
  ExpectAgreesInBlocks(f, x, 1e-14);
}

TEST(Blocks, ALoopThatStaysFindsItsRowsByAddress) {
  const Function f = [](const Arrays& in) {
    const auto step = [](const Array& v, const Array& m) {
      const Array w = Matmul(m, v) / 4 + v;
      return std::pair{w, Outer(w, v)};
    };
    return Arrays{Scan(step, in[0][0][0], in[0]).second};
  };
  const Arrays x = {Random({12, 6, 6}, kDouble)};
  EXPECT_EQ(CountInstructions(PlanOf(f, x), [](const auto& i) { return i.Is(OpCode::kSelect); }),
            0);
  ExpectAgrees(f, x, 1e-13);
}

Arrays Factorized(const Arrays& in) {
  const Array& a = in[0];
  const Array positive = Matmul(a, SwapAxes(a, -1, -2)) + Array::Eye(a.shape().Dim(-1), a.dtype());
  return Join(plax::Lu(a), plax::Qr(a),
              Arrays{linalg::Cholesky(positive), linalg::Solve(positive, a)});
}

TEST(Blocks, SmallFactorizationsAreUnrolledAloneAndAcrossABatch) {
  for (const Ints& dims :
       std::vector<Ints>{{1, 1}, {3, 3}, {7, 7}, {5, 2, 2}, {301, 4, 4}, {9, 11, 5, 5}}) {
    const Arrays a = {Random(dims, kDouble)};
    const cpu::Plan plan = PlanOf(Factorized, a);
    EXPECT_TRUE(StepsOf<cpu::While>(plan.main).empty() &&
                CallsOf<cpu::Factorize>(plan.main).empty())
        << a[0].shape();
    ExpectAgrees(Factorized, a, 1e-11);
  }
}

TEST(Blocks, AFactorizationOfFloat32IsInDoubleUnlessMathsIsFast) {
  const Function f = [](const Arrays& in) { return Arrays{linalg::Cholesky(in[0])}; };
  const Arrays a = {Reshape(F32({4, 1, 1, 3}), {2, 2})};
  const auto is_double = [](const cpu::Instruction& i) { return i.dtype == kDouble; };
  EXPECT_GT(CountInstructions(PlanOf(f, a), is_double), 0);
  EXPECT_EQ(CountInstructions(PlanOf(f, a, BlockOptions(Math::kFast)), is_double), 0);
  ExpectAgreesInBlocks(f, a, 1e-6);
}

TEST(Blocks, SingularAndIndefiniteMatricesGiveWhatTheKernelsGive) {
  const Function f = [](const Arrays& in) {
    return Join(plax::Lu(in[0]), Arrays{plax::Cholesky(in[0])});
  };
  for (const Array& a :
       {F64({0, 0, 0, 0}), F64({1, 2, 2, 4}), F64({0, 1, 1, 0}), F64({-2, 1, 2, 3})}) {
    ExpectAgreesInBlocks(f, {Reshape(a, {2, 2})}, 0);
  }
}

TEST(Blocks, AMappedModelRunsAcrossRowsAndThreads) {
  const Function f = [](const Arrays& in) { return Arrays{Vmap(JacFwd(Tip))(in[0])}; };
  const Arrays angles = {Random({8003, 5}, kDouble)};
  const auto blocks = StepsOf<cpu::Block>(PlanOf(f, angles).main);
  ASSERT_FALSE(blocks.empty());
  EXPECT_EQ(blocks.back().rows, 8003);
  EXPECT_EQ(blocks.back().tasks, 2);
  ExpectAgrees(f, angles, 1e-13);
}

TEST(Blocks, SoDoesOneWithAShortLoop) {
  const auto tip = [](const Array& angles) {
    const auto link = [](const Array& frame, const Array& angle) {
      const Array c = Cos(angle), s = Sin(angle);
      const Array next = Matmul(frame + 0.25, Reshape(Stack({c, -s, s, c}), {2, 2}));
      return std::pair{next, next[0]};
    };
    return Scan(link, Array::Eye(2, kDouble), angles).second;
  };
  const Function f = [&](const Arrays& in) { return Arrays{Vmap(JacRev(tip))(in[0])}; };
  const Arrays angles = {Random({203, 6}, kDouble)};
  EXPECT_TRUE(StepsOf<cpu::While>(PlanOf(f, angles).main).empty());
  ExpectAgrees(f, angles, 1e-13);
}

TEST(Blocks, LongCodeIsCutIntoPiecesThatPassValuesOn) {
  const auto chain = [](const Array& x) {
    Array a = x[0], b = x[1];
    for (int i = 0; i < 300; ++i)
      b = std::exchange(a, Where(a > b, a * 0.999, Sin(b)) + x[2] * b / 100);
    return a;
  };
  const Function f = [&](const Arrays& in) { return Arrays{Grad(chain)(in[0])}; };
  const Arrays x = {F64({0.3, 0.8, 0.5})};
  EXPECT_GT(StepsOf<cpu::Block>(PlanOf(f, x).main).at(0).pieces.size(), 2);
  ExpectAgrees(f, x, 1e-11);
}

TEST(FastMath, AProductWithZeroIsZeroOnlyThere) {
  const auto f = [](const Array& x) { return x * 0 + 1; };
  for (const int64_t size : {3, 1000}) {
    const Array x = Array::Full({size}, INFINITY);
    EXPECT_SAME(Jit(f, {.backend = "cpu", .math = Math::kFast})(x), OnesLike(x));
    EXPECT_TRUE(All(IsNan(Jit(f, {.backend = "cpu"})(x))).Item<bool>());
    // An inner Jit takes the options of the outer one.
    EXPECT_TRUE(All(IsNan(Jit(Jit(f, {.math = Math::kFast}), {.backend = "cpu"})(x))).Item<bool>());
  }
}

TEST(FastMath, ComparisonsNanAndMasksKeepTheirMeaning) {
  const Function f = [](const Arrays& in) {
    const Array& x = in[0];
    const Array weights =
        nn::Softmax(Where(x > 0, x, 0) * 3 + Where(x > 0, 0, -INFINITY * OnesLike(x)));
    return Arrays{IsNan(x * 2 + 1), x + 1 < INFINITY, x == x, weights, weights == 0};
  };
  for (const int64_t copies : {1, 300}) {
    const Arrays x = {Tile(F32({1, NAN, -2, 0.5, -INFINITY}), {copies})};
    EXPECT_SAME(RunPlan(Trace(f, x), x, BlockOptions(Math::kFast)), f(x), 1e-6);
  }
}

TEST(FastMath, ADifferenceOfEqualNumbersIsPositiveZero) {
  const Function f = [](const Arrays& in) {
    const Array& p = in[0];
    return Arrays{Stack({Atan2(p[1] - p[0], -1.0), Atan2(p[0] - p[1], -1.0)})};
  };
  ExpectAgreesInBlocks(f, {F64({2, 2})}, 0);
}

TEST(FastMath, TheGradientOfMaxFindsItsElement) {
  const auto top = [](const Array& x) { return Max(x * x * 0.3 + x / 7); };
  const Function f = [&](const Arrays& in) { return Arrays{Grad(top)(in[0])}; };
  for (const int64_t size : {7, 33, 5000}) {
    const Arrays x = {Random({size}, kDouble)};
    EXPECT_SAME(RunPlan(Trace(f, x), x, BlockOptions(Math::kFast)), f(x), 1e-14);
  }
}

TEST(Blocks, RowsStayLoopsWhereTheLastAxisFillsAVector) {
  const Function f = [](const Arrays& in) {
    Array x = in[0];
    for (int i = 0; i < 6; ++i) x = nn::Softmax(Matmul(x, in[1]) + 1);
    return Arrays{x};
  };
  EXPECT_TRUE(StepsOf<cpu::Block>(PlanOf(f, {Random({500, 16}), Random({16, 16})}).main).empty());
  const Arrays narrow = {Random({500, 5}), Random({5, 5})};
  EXPECT_TRUE(IsOneBlock(PlanOf(f, narrow)));
  ExpectAgreesInBlocks(f, narrow, 1e-6);
}

}  // namespace
}  // namespace tenzr::test
