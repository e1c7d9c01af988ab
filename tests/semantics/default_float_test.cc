// SPDX-License-Identifier: Apache-2.0
// What DefaultFloat changes, and what it leaves.

#include <thread>

#include "support/expect.h"
#include "tenzr/fft/fft.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/nn/functions.h"
#include "tenzr/nn/layers.h"

namespace tenzr::test {
namespace {

TEST(DefaultFloat, BareNumbersAndIntegersBecomePrecise) {
  const DefaultFloat precise(DType::kFloat64);
  const Array s(110.0);
  EXPECT_SAME(s * Where(s > 100, 0.1, 0.2), Array(110 * 0.1));
  const auto add = [](const Array& i, const Array& sum) { return sum + Sin(i * 0.01); };
  EXPECT_SAME(For(0, 2, add, Array::Zeros({})), Array(std::sin(0.01)), 1e-16);
  const random::Key key(0);
  for (const Array& made :
       {Array::Full({}, 0.1), Array::Arange(0.5), Array::Eye(2), Array::Linspace(0, 1, 2),
        random::Normal(key), random::Uniform(key), Mean(I32({1})), Array(1) / Array(3),
        Sqrt(Array(2)), nn::Linear::Init(key, 2, 2).weight, fft::FftFreq(4),
        linalg::Norm(I32({1, 2}))})
    EXPECT_EQ(made.dtype(), DType::kFloat64);
}

TEST(DefaultFloat, NarrowerArraysStayAsTheyAre) {
  const DefaultFloat precise(DType::kFloat64);
  const Array m = Reshape(F32({2, 1, 1, 3}), {2, 2});
  const auto all = [](const Array& x) {
    return Arrays{x * 0.1,           nn::Gelu(x),     nn::Softmax(x), Var(x),          Median(x),
                  linalg::Expm(x),   linalg::Pinv(x), linalg::Det(x), Max(x),          Abs(x),
                  Clip(x, 0.5, 1.5), Pow(x, 0.3),     Sort(x),        Abs(fft::Fft(x))};
  };
  const auto total = [&](const Array& x) {
    Array sum(0.0F);
    for (const Array& y : all(x)) sum += Sum(y);
    return sum;
  };
  for (const Array& y : all(m)) EXPECT_EQ(y.dtype(), DType::kFloat32);
  EXPECT_EQ(Jit(Grad(total))(m).dtype(), DType::kFloat32);
}

TEST(DefaultFloat, BelongsToItsThreadAndToTheSignature) {
  const auto tenth = Jit([](const Array& i) { return i * 0.1; });
  EXPECT_SAME(tenth(Array(1)), Array(0.1F));
  {
    const DefaultFloat precise(DType::kFloat64);
    EXPECT_SAME(tenth(Array(1)), Array(0.1));
    std::thread([&] { EXPECT_SAME(tenth(Array(1)), Array(0.1F)); }).join();
  }
  EXPECT_SAME(tenth(Array(1)), Array(0.1F));
  EXPECT_ERROR(DefaultFloat(DType::kInt32), "f32 or f64");
}

}  // namespace
}  // namespace tenzr::test
