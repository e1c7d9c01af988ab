// SPDX-License-Identifier: Apache-2.0
// Scopes, profiles and the reports of checks.

#include <set>

#include "support/expect.h"
#include "tenzr/nn/attention.h"
#include "tenzr/stablehlo/stablehlo.h"
#include "tenzr/transforms/profile.h"

namespace tenzr::test {
namespace {

using Names = std::set<std::string>;

Names ScopesOf(const Txpr& txpr, OpCode op, const ScopePath& outer = {}) {
  Names names;
  for (const Equation& equation : txpr.Equations()) {
    const ScopePath path = outer.Then(equation.scope);
    if (equation.op == op) names.emplace(path.text());
    for (const Program& program : equation.programs) names.merge(ScopesOf(*program, op, path));
  }
  return names;
}

Array Named(const Array& x) {
  const Scope outer("outer");
  const auto step = [](const Array&, const Array& y) {
    const Scope inner("inner");
    return Sin(y);
  };
  return Sum(For(0, 2, step, x));
}

struct Block {
  nn::Linear query;
  nn::MultiHeadAttention attention;
  TENZR_FIELDS(query, attention);
};

struct Network {
  std::vector<Block> blocks;
  TENZR_FIELDS(blocks);
};

Network NewNetwork() {
  const auto block = [] {
    return Block{nn::Linear::Init(random::Key(0), 64, 64),
                 nn::MultiHeadAttention::Init(random::Key(1), 64, 2)};
  };
  return {{block(), block()}};
}

Array NetworkLoss(const Network& network, Array x) {
  const auto apply = Checkpoint(
      [](const Block& block, const Array& y) { return block.attention(Tanh(block.query(y))); });
  for (const Block& block : network.blocks) x = apply(block, x);
  return Sum(Square(x));
}

TEST(Scopes, SurviveEveryTransformationAndExport) {
  const Scope around("not part of the trace");
  const Txpr program = Trace(Vmap(Grad(Jit(Named))), Array::Ones({2, 3}));
  for (const Txpr& txpr : {program, FromStablehlo(ToStablehlo(program))}) {
    EXPECT_EQ(ScopesOf(txpr, OpCode::kCos), Names{"outer/inner"});
    EXPECT_EQ(ScopesOf(txpr, OpCode::kMul), Names{"backward/outer/inner"});
  }
}

TEST(Scopes, OfAReusedTraceFollowEachCaller) {
  const auto shared = Jit(Exp);
  const auto f = [&](Array x) {
    for (const char* name : {"first", "second"}) {
      const Scope scope(name);
      x = shared(x);
    }
    return x;
  };
  EXPECT_EQ(ScopesOf(Trace(f, Array(1.0F)), OpCode::kExp), (Names{"first", "second"}));
}

TEST(Scopes, StayTextInStablehlo) {
  const std::string name = "a\") \\ \n\xC3\xA9 {}";
  const auto f = [&](const Array& x) {
    const Scope scope(name);
    return Exp(x);
  };
  EXPECT_EQ(ScopesOf(FromStablehlo(ToStablehlo(Trace(f, Array(1.0F)))), OpCode::kExp), Names{name});
  for (const std::string& backend : Backends())
    EXPECT_SAME(Jit(f, {.backend = backend})(Array(0.0F)), Array(1.0F));
}

TEST(Scopes, OfLayersAreThePathsOfTheirWeights) {
  const Names names =
      ScopesOf(Trace(Grad(NetworkLoss), NewNetwork(), Array::Ones({8, 64})), OpCode::kDotGeneral);
  for (const char* name : {"blocks.0.query", "blocks.1.attention", "blocks.1.attention.key",
                           "backward/blocks.1.query"}) {
    EXPECT_TRUE(names.contains(name)) << name << " is not in " << testing::PrintToString(names);
  }
}

class Profiles : public testing::Test {
 protected:
  void SetUp() override {
    if (std::ranges::count(Backends(), "cpu") == 0) GTEST_SKIP() << "it needs cpu";
  }
};

TEST_F(Profiles, NameEachKernelAndCountItsWork) {
  const auto f = [](const Array& a) {
    const Scope scope("layer");
    return Tanh(Matmul(a, a));
  };
  const ProfileTable table = Profile(Jit(f, {.backend = "cpu"}), Array::Eye(192));
  double flops = 0;
  Names ops;
  for (const ProfileTable::Row& row : table.rows) {
    flops += row.flops;
    ops.insert(row.ops.begin(), row.ops.end());
    EXPECT_EQ(row.scopes, std::vector<std::string>{"layer"});
    EXPECT_EQ(row.runs, 1);
  }
  EXPECT_EQ(ops, (Names{"dot_general", "tanh"}));
  EXPECT_NEAR(flops / (2.0 * 192 * 192 * 192), 1, 0.01);
  EXPECT_EQ(table.events.size(), table.rows.size());
  EXPECT_NE(table.ToString().find("GFLOP/s"), std::string::npos);
}

TEST_F(Profiles, TimeALoopOfSmallStepsAsOneRow) {
  const auto f = [](const Array& x) {
    return For(0, 1000, [](const Array&, const Array& y) { return Sin(y); }, x);
  };
  const ProfileTable table = Profile(Jit(f, {.backend = "cpu"}), Array(1.0F));
  const auto loop = std::ranges::max(table.rows, {}, &ProfileTable::Row::flops);
  EXPECT_EQ(loop.ops[0], "while");
  EXPECT_EQ(loop.runs, 1);
  EXPECT_EQ(loop.flops, 1000);
  EXPECT_ERROR(Profile(Jit(f, {.backend = "interpreter"}), Array(1.0F)),
               "it needs the cpu back end");
}

TEST(CheckReports, GiveThePathOfAWeightThatHeldANan) {
  Network network = NewNetwork();
  Array& weight = network.blocks[1].query.weight;
  weight = weight.At(3, 4).Set(kNan);
  const Array x = Array::Ones({8, 64});
  const char* const report =
      "blocks.1.query.weight in argument 0, f32[64,64], already held a NaN when dot_general in "
      "blocks.1.query ";
  EXPECT_ERROR(Jit(NetworkLoss, {.checks = true})(network, x), report);
  EXPECT_ERROR(Jit(Grad(NetworkLoss), {.checks = true})(network, x), report);
  EXPECT_TRUE(IsNan(Jit(NetworkLoss, {.backend = "interpreter"})(network, x)).Item<bool>());
}

TEST(CheckReports, BlameTheNanThatReachesAResult) {
  const auto f = [](const Array& x) {
    const Array discarded = Where(x > 0, Sqrt(x), 0);
    const Scope scope("second");
    return Scan([](const Array& sum, const Array& y) { return std::pair{sum + y, sum}; },
                Array(0.0F), Log(discarded - 1))
        .second;
  };
  EXPECT_ERROR(Jit(f, {.checks = true})(F32({-1, 4})),
               "log in second made a NaN from (f32[2]), and it reached result 0");
  EXPECT_ERROR(Vmap(Jit(f, {.checks = true}))(Array::Zeros({2, 2})), "log in second made a NaN");
  EXPECT_ERROR(Jit([](const Array& x) { return ArgMax(Log(x)); }, {.checks = true})(F32({1, -1})),
               "turned it into an integer");
  EXPECT_ERROR(Jit([](const Array& x) { return x[Array(5)]; }, {.checks = true})(F32({1})),
               "index 5 is out of range");
}

TEST(CheckReports, SeePastANanThatIsMeantAndIntoSmallCaptures) {
  const auto marked =
      Jit([](const Array& x) { return Where(x == 0, kNan, Log(x)); }, {.checks = true});
  EXPECT_SAME(marked(F32({0, 1})), F32({kNan, 0}));
  EXPECT_ERROR(marked(F32({0, -1})), "log made a NaN");
  const Array bias = F32({1, kNan});
  EXPECT_ERROR(Jit([&](const Array& x) { return Sum(x + bias); }, {.checks = true})(F32({0, 1})),
               "a captured array, f32[2], already held a NaN");
}

TEST(CheckReports, AllowADiscardedNanAndNameOneOfTheBackwardPass) {
  const auto discards = [](const Array& x) { return Sum(Where(x > 0, Sqrt(x), 0)); };
  EXPECT_SAME(Jit(discards, {.checks = true})(F32({-1, 4})), Array(2.0F));
  EXPECT_SAME(Jit(Grad(discards), {.checks = true})(F32({-1, 0, 4})), F32({0, 0, 0.25}));
  const auto cancels = [](const Array& x) {
    const Scope scope("root");
    return Sum(Square(Sqrt(x)));
  };
  EXPECT_ERROR(Jit(Grad(cancels), {.checks = true})(F32({0, 4})),
               "in root (backward pass) made a NaN");
}

}  // namespace
}  // namespace tenzr::test
