// SPDX-License-Identifier: Apache-2.0
// What the plans of different shapes and functions share: machine code and derived constants.

#include "backend/cpu/runtime/image.h"
#include "support/expect.h"
#include "support/plans.h"
#include "tenzr/nn/functions.h"
#include "tenzr/transforms/compile.h"

namespace tenzr::test {
namespace {

Array Waves(const Shape& shape, double phase = 0) {
  return Reshape(Sin(Array::Arange(shape.NumElements(), DType::kFloat32) * 0.7 + phase), shape);
}

// Products, attention, reductions along both axes, a transposition, and a constant from a size.
Array Encoded(const Array& weights, const Array& x) {
  const Array y = Tanh(Matmul(x, weights) / 8);
  const Array mixed = Matmul(nn::Softmax(Matmul(y, Transpose(y))), y);
  return Transpose(mixed - Mean(mixed, {0})) + CumSum(Sum(x, {1}), 0);
}

TEST(Sharing, NewSizesSoonNeedNoNewCode) {
  const Array weights = Waves({64, 64});
  const auto f = std::bind_front(Encoded, weights);
  const backend::cpu::Options options = PlanOptions(2, 64);
  std::vector<backend::cpu::Image> images;
  int with_new_code = 0;
  for (int64_t length = 65; length < 185; ++length) {
    const Txpr txpr = Trace(f, Array::Zeros({length, 64}));
    with_new_code +=
        images.emplace_back(ImageOf(MakePlan(txpr, options))).code.new_share > 0 ? 1 : 0;
    if (length % 7 != 0) continue;
    const Array x = Waves({length, 64}, 1);
    EXPECT_SAME(RunPlan(txpr, {x}, options)[0], f(x), 2e-5) << length;
  }
  EXPECT_LT(2 * with_new_code, std::ssize(images));
}

TEST(Sharing, AllShapesAndFunctionsHoldOnePackedCopy) {
  const Array weights = Waves({500, 512});
  const int64_t bytes = weights.type().NumBytes(), before = HostMemoryUse().live_bytes;
  {
    // The packed copy comes from a scaled and a transposed one, which are not kept.
    const auto f = [&](const Array& x) { return Matmul(x, Transpose(2 * weights)); };
    const auto one = Jit(f, {.backend = "cpu"});
    const auto other = Jit([&](const Array& x) { return f(Sin(x)); }, {.backend = "cpu"});
    for (const int rows : {20, 31, 64}) {
      const Array x = Waves({rows, 512});
      EXPECT_SAME(one(x), f(x), 1e-4);
      EXPECT_SAME(other(x), f(Sin(x)), 1e-4);
    }
    const CompiledFunction compiled = Compile(Trace(f, Array::Zeros({40, 512})));
    EXPECT_NEAR(HostMemoryUse().live_bytes - before, bytes, 1024);
  }
  EXPECT_EQ(HostMemoryUse().live_bytes, before);
}

TEST(Sharing, WeightsThatWereOverwrittenAreOthers) {
  Array weights = Waves({128, 128});
  const Array x = Waves({20, 128});
  const auto f = [&](const Array& y) { return Matmul(y, weights); };
  const auto step = Jit([](const Array& w) { return w + 1; }, {.donate = {0}});
  // It keeps the packed copy of the first weights alive, but not their memory.
  const CompiledFunction first = Compile(Trace(f, x));
  const float* address = weights.View<float>().data();
  weights = step(std::move(weights));
  ASSERT_EQ(weights.View<float>().data(), address);
  EXPECT_SAME(Jit(f, {.backend = "cpu"})(x), f(x), 1e-4);

  std::vector<float> memory(128 * 128);
  std::vector<CompiledFunction> kept;
  for (const float value : {1.0F, 2.0F}) {
    std::ranges::fill(memory, value);
    weights = Array::Borrow(std::span<const float>(memory), {128, 128});
    kept.push_back(Compile(Trace(f, x)));
    EXPECT_SAME(Jit(f, {.backend = "cpu"})(x), f(x), 1e-4);
  }
}

TEST(Sharing, OnlyDearSignaturesGetAWarning) {
  const auto f = Jit([](const Array& x) { return Tanh(x) - Mean(x); }, {.backend = "cpu"});
  testing::internal::CaptureStderr();
  for (int64_t size = 5000; size < 5080; ++size) f(Array::Zeros({size}));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  // An old signature has dropped its program, and is traced again for this.
  const Array x = Waves({5000});
  const auto loss = [&](const auto& g) { return [&](const Array& y) { return Sum(g(y) * y); }; };
  const auto plain = [](const Array& y) { return Tanh(y) - Mean(y); };
  EXPECT_SAME(Grad(loss(f))(x), Grad(loss(plain))(x), 1e-5);
}

TEST(Sharing, OtherSignaturesLetGoOfReplacedWeights) {
  Array table = Waves({1 << 18});
  const auto f = Jit([&](const Array& x) { return Sum(x[0] * table); });
  const int64_t before = HostMemoryUse().live_bytes;
  for (int64_t size = 1; size < 20; ++size) {
    table = table + 1;
    f(Array::Zeros({size}));
  }
  EXPECT_LE(HostMemoryUse().live_bytes - before, 3 << 20);
}

TEST(Sharing, SignaturesAreBoundedInMemory) {
  const Array table = Waves({1 << 20});
  // Each signature has a constant of 4 MB that no other has.
  const auto f = Jit([&](const Array& x) { return x[0] * Cos(table + x.shape().Dim(0)); });
  const int64_t before = HostMemoryUse().live_bytes;
  for (int64_t size = 1; size < 100; ++size) f.Compile(Array::Zeros({size}));
  EXPECT_LE(HostMemoryUse().live_bytes - before, (256 << 20) + 1024);
}

}  // namespace
}  // namespace tenzr::test
