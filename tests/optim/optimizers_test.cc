// SPDX-License-Identifier: Apache-2.0
// Resuming, types and errors of the first-order optimisers. tests/nn compares them with Optax.

#include "tenzr/optim/optimizers.h"

#include <filesystem>

#include "support/expect.h"

namespace tenzr::optim {
namespace {

using test::Arrays, test::F32, test::I32;

class Optimizers : public test::EveryMode {
 protected:
  template <class Optimizer>
  void ExpectExactResume(const Optimizer& optimizer) {
    const Arrays params = {F32({1, -2, 3}), Array(0.5), Array::Ones({40}, DType::kBFloat16)};
    const std::pair start{params, optimizer.Init(params)};
    const auto step = [&](const std::remove_const_t<decltype(start)>& now) {
      return optimizer.Update(now.first, TreeMap(Sin, now.first), now.second);
    };
    const auto compiled =
        Jit(step, {.backend = GetParam() == "eager" ? "" : GetParam(), .donate = {0}});
    const auto advance = [&](auto now, int steps) {
      while (steps-- > 0) now = GetParam() == "eager" ? step(now) : compiled(std::move(now));
      return now;
    };
    const std::string path = testing::TempDir() + "optimizer-" + std::to_string(getpid());
    io::Save(path, advance(start, 3));
    const auto resumed = advance(io::Load(path, start), 4);
    std::filesystem::remove(path);
    EXPECT_SAME(TreeLeaves(resumed), TreeLeaves(advance(start, 7)));
    EXPECT_SAME(resumed.second.step, Array(7));
    EXPECT_FALSE(ArrayEqual(resumed.first[0], params[0]));
  }
};
RUN_IN_EVERY_MODE(Optimizers);

TEST_P(Optimizers, ResumeBitForBit) {
  const Schedule rate = Warmup(2, CosineDecay(0.1, 8));
  ExpectExactResume(Sgd{rate, 0.9});
  ExpectExactResume(RmsProp{rate});
  ExpectExactResume(Adam{rate});
  ExpectExactResume(AdamW{rate});
}

TEST_P(Optimizers, StepsBelowThePrecisionOf16BitsAddUp) {
  const auto expect_mean = [&](const auto& optimizer, DType dtype, double start, double mean) {
    const auto train = [&](const Arrays& params) {
      const auto step = [&](const Array&, const auto& now) {
        return optimizer.Update(now.first, TreeMap(OnesLike, now.first), now.second);
      };
      return For(0, 100, step, std::pair{params, optimizer.Init(params)}).first;
    };
    const Arrays params(2, Array::Full({40, 50}, start, dtype)), trained = Run(train, params);
    EXPECT_EQ(trained[0].dtype(), dtype);
    EXPECT_NEAR(Mean(Astype(trained[0], DType::kFloat64)).Item<double>(), mean,
                0.02 * std::abs(start - mean));
    EXPECT_FALSE(ArrayEqual(trained[0], trained[1]));
    EXPECT_SAME(Run(train, params), trained);
  };
  expect_mean(Sgd{1e-3}, DType::kBFloat16, 1, 0.9);
  expect_mean(Adam{}, DType::kBFloat16, 1, 0.9);
  expect_mean(AdamW{}, DType::kBFloat16, 1, 0.9);
  expect_mean(Sgd{1e-4}, DType::kFloat16, -1, -1.01);
  expect_mean(Sgd{1e-8}, DType::kFloat16, 0, -1e-6);  // Among the subnormals.
  // The mean square starts at 0, so step k is 1 / sqrt(1 - 0.9^k) times the rate.
  double rates = 0;
  for (int k = 1; k <= 100; ++k) rates += 1 / std::sqrt(1 - std::pow(0.9, k));
  expect_mean(RmsProp{}, DType::kBFloat16, 1, 1 - 1e-3 * rates);
}

TEST_P(Optimizers, RoundingLeavesAloneWhatDoesNotMove) {
  const Sgd sgd;
  const auto step = [&](const Array& p) { return sgd.Update(p, ZerosLike(p), sgd.Init(p)).first; };
  std::vector<uint16_t> patterns(1 << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16}) {
    const Array all = plax::BitcastConvert(Array::From(patterns), dtype);
    const Array params = Where(Abs(all) < 0x1p-126, 0, all);  // XLA flushes these.
    EXPECT_SAME(Run(step, params), params);
  }
}

TEST_P(Optimizers, RoundingPassesDerivativesOn) {
  const auto after = [](const Array& rate) {
    const Sgd sgd{rate};
    const Array p = Array::Ones({8}, DType::kBFloat16);
    return Sum(Astype(sgd.Update(p, 2 * p, sgd.Init(p)).first, DType::kFloat32));
  };
  EXPECT_SAME(Run(Vmap(Grad(after)), F32({1e-3, 1e-4})), F32({-16, -16}));
}

TEST_P(Optimizers, AMeanSquareThatOverflowsDoesNotStopTheParameterSilently) {
  const auto expect_nan = [&](const auto& optimizer) {
    const auto step = [&](const Array& p, const Array& g) {
      return IsNan(optimizer.Update(p, g, optimizer.Init(p)).first);
    };
    EXPECT_SAME(Run(step, F32({1, 1}), F32({1e25, 1e15})), Array::From<bool>({true, false}));
  };
  expect_nan(Adam{});
  expect_nan(RmsProp{});
}

TEST_P(Optimizers, KeepTypesAndLeaveIntegersAlone) {
  const auto half = [](const Array& x) { return Astype(x, DType::kFloat16); };
  const Arrays params = {half(F32({1, 1})), I32({4})}, grads = {half(F32({1e-4, 0})), I32({9})};
  const AdamW adam{.learning_rate = 0.25, .weight_decay = 0};
  const auto step = [&](const Arrays& p, const Arrays& g) {
    return adam.Update(p, g, adam.Init(p));
  };
  const auto [next, state] = Run(step, params, grads);
  EXPECT_SAME(next, Arrays{half(F32({0.75, 1})), I32({4})});
  EXPECT_EQ(state.mean_square[0].dtype(), DType::kFloat32);
  EXPECT_SAME(ClipByGlobalNorm(Arrays{half(F32({3000, 4000})), I32({9})}, 5),
              Arrays{half(F32({3, 4})), I32({9})});
}

TEST(Optimizer, MapsOverLearningRates) {
  const auto step = [](const Array& rate) {
    const Sgd sgd{rate};
    return sgd.Update(Array(1.0F), Array(2.0F), sgd.Init(Array(1.0F))).first;
  };
  EXPECT_SAME(Vmap(step)(F32({0.25, 1})), F32({0.5, -1}));
}

TEST(Optimizer, StopsCountingAtTheLargestStep) {
  const Array x = F32({1});
  EXPECT_SAME(Sgd().Update(x, x, {Array(INT32_MAX)}).second.step, Array(INT32_MAX));
}

TEST_P(Optimizers, ClipsWhereSquaresLeaveTheRange) {
  const auto clip = [](const Array& x, const Array& limit) {
    const Arrays tree = {x[0], x[1], x[Slice{.stop = 0}]};
    const Arrays clipped = ClipByGlobalNorm(tree, limit);
    return Arrays{clipped[0] / limit, clipped[1] / limit, GlobalNorm(tree) / x[0]};
  };
  const auto expect = [&](const Array& unit, const Array& limit) {
    const Arrays got = Run(clip, I32({3, -4}) * unit, limit);
    EXPECT_SAME(Stack(got), Astype(test::F64({0.6, -0.8, 5.0 / 3}), unit.dtype()), 1e-6);
  };
  expect(Array(1e20F), Array(1.0F));
  expect(Array(1e30F), Array(1e25F));
  expect(Array(1e37F), Array(1e-3F));
  expect(Array(1e-30F), Array(1e-32F));
  expect(Array(1e300), Array(1.0));
}

TEST_P(Optimizers, LeavesWhatFitsABareLimitOfAnySize) {
  const auto expect_kept = [&](float unit, double limit) {
    const Array x = F32({3, 4}) * unit;
    const Array clipped = Run([&](const Array& a) { return ClipByGlobalNorm(a, limit); }, x);
    EXPECT_TRUE(ArrayEqual(clipped, x)) << clipped << " for the limit " << limit;
  };
  expect_kept(1e19F, test::kInf);
  expect_kept(1e19F, 1e30);
  expect_kept(1e-21F, 1e-19);
  expect_kept(0, 0);
  const auto clip = [](const Array& a) { return ClipByGlobalNorm(a, 1e20); };
  EXPECT_SAME(Run(clip, F32({3e21, 4e21})), F32({6e19, 8e19}), 1e-6);
}

TEST(Clipping, TakesANegativeArrayAsZero) {
  EXPECT_SAME(ClipByGlobalNorm(F32({3, 4}), Array(-1.0F)), F32({0, 0}));
}

TEST(Clipping, OfZeroIsZeroWithAFiniteDerivative) {
  const auto clipped = [](const Array& x) { return Sum(ClipByGlobalNorm(x, 1)); };
  EXPECT_SAME(clipped(F32({0, 0})), Array(0.0F));
  EXPECT_SAME(Grad(clipped)(F32({0, 0})), F32({1, 1}));
  EXPECT_SAME(Grad(GlobalNorm<Array>)(F32({0, 0})), F32({0, 0}));
  EXPECT_SAME(GlobalNorm(Array(std::complex<float>(3, 4))), Array(5.0F));
}

TEST(Optimizer, Errors) {
  const Arrays x = {F32({1, 2})}, longer = {F32({1, 2, 3})};
  EXPECT_ERROR(Adam().Update(x, longer, Adam().Init(x)),
               "Adam: the gradient must have f32[2] at 0");
  EXPECT_ERROR(Adam().Update(x, x, Adam().Init(longer)), "the state for '0' must be f32[2]");
  EXPECT_ERROR(Sgd{.momentum = 0.9}.Update(x, x, Sgd().Init(x)),
               "make it with this optimiser's Init");
  EXPECT_ERROR(AdamW{.b2 = 1}.Update(x, x, AdamW().Init(x)), "AdamW: b2 must be in [0, 1), got 1");
  EXPECT_ERROR(RmsProp().Init(Array(std::complex<float>())), "real and imaginary parts");
  EXPECT_ERROR(RmsProp().Init(Array()), "holds nothing");
  EXPECT_ERROR(ClipByGlobalNorm(x, -1), "not negative");
  EXPECT_ERROR(CosineDecay(1, 0), "CosineDecay: the number of steps must be positive");
  EXPECT_ERROR(ExponentialDecay(1, 1, 0), "the factor must be positive");
  EXPECT_ERROR(Warmup(-1, 1), "must not be negative");
  EXPECT_ERROR(Schedule(1)(x[0]), "the step must have rank 0");
  EXPECT_ERROR(Schedule{x[0]}(0), "the value must have rank 0");
}

TEST(AdamRate, HasAGradientWhereALeafHasNone) {
  const auto after_two = [](const Array& rate) {
    const optim::Adam adam{.learning_rate = rate};
    Array p = test::F64({1, 0});
    auto state = adam.Init(p);
    for (int i = 0; i < 2; ++i) std::tie(p, state) = adam.Update(p, 2 * p, state);
    return Sum(p * p);
  };
  EXPECT_NO_THROW(CheckGrads(after_two, Array(0.1), {.order = 1}));
}

TEST(Freeze, StopsUpdatesAndDecay) {
  using Params = std::map<std::string, Array>;
  const optim::AdamW adamw = {.learning_rate = 0.1, .weight_decay = 0.5};
  const auto frozen = optim::Freeze(adamw, [](const std::string& path) { return path == "body"; });
  const Params params = {{"body", F32({1, 2})}, {"head", F32({3})}};
  const Params grads = {{"body", F32({test::kNan, 1})}, {"head", F32({-1})}};
  const auto step = [&](const Params& p, const Params& g) {
    return frozen.Update(p, g, frozen.Init(p));
  };
  const Array head = adamw.Update(params, grads, adamw.Init(params)).first.at("head");
  for (const auto& [next, state] : {step(params, grads), Jit(step)(params, grads)}) {
    EXPECT_SAME(next.at("body"), params.at("body"));
    EXPECT_SAME(next.at("head"), head, 1e-6);
    EXPECT_SAME(state.mean.at("body"), F32({0, 0}));
  }
}

}  // namespace
}  // namespace tenzr::optim
