// SPDX-License-Identifier: Apache-2.0
// What counts as an integer argument, across the API.

#include "support/expect.h"
#include "tenzr/fft/fft.h"
#include "tenzr/frontend/named_axis.h"
#include "tenzr/nn/convolution.h"
#include "tenzr/nn/functions.h"
#include "tenzr/nn/layers.h"
#include "tenzr/optim/lbfgs.h"
#include "tenzr/optim/schedules.h"
#include "tenzr/transforms/collectives.h"

namespace tenzr::test {
namespace {

enum Column : uint8_t { kFirst, kSecond, kThird };

template <class T>
constexpr std::array kTakes = {
    (requires(Array x, T n) { nn::OneHot(x, n); }),
    (requires(Array x, T n) { fft::Fft(x, {.n = n}); }),
    (requires(Array x, T n) { Pad(x, {{n, n}}); }),
    (requires(Array x, T n) { x.shape().Dim(n); }),
    (requires(T n) { fft::FftFreq(n); }),
    (requires(T n) { ScanOptions{.length = n}; }),
    (requires(T n) { VarOptions{.ddof = n}; }),
    (requires(T n) { CheckGradsOptions{.order = n}; }),
    (requires(T n) { optim::Lbfgs{.max_steps = n}; }),
    (requires(T n) { optim::CosineDecay(1, n); }),
    (requires(T n) { plax::Iota({2}, n); }),
    (requires(T n) { NamedAxis("i", n); }),
    (requires(T n) { nn::LayerNorm::Init(n); }),
    (requires(T n) { nn::ConvOptions{.groups = n}; }),
    (requires(T n) { nn::PoolOptions{.padding = {{n, n}}}; }),
    (requires(random::Key key, T n) { nn::Embedding::Init(key, n, 3); }),
    (requires(random::Key key, T n) { nn::Conv::Init(key, 3, n, {3}); }),
};
template <class... T>
constexpr bool kAlwaysTaken = ((std::ranges::count(kTakes<T>, false) == 0) && ...);
template <class... T>
constexpr bool kNeverTaken = ((std::ranges::count(kTakes<T>, true) == 0) && ...);
static_assert(kAlwaysTaken<int, size_t, Int, Column> && kNeverTaken<double, bool, DType>);

Array Matrix() { return Reshape(Array::Arange(6), {2, 3}); }

template <class T>
void ExpectServesAsInteger(T one, T two) {
  const Array x = Matrix();
  EXPECT_SAME(Sum(x, one), I32({3, 12}));
  EXPECT_SAME(Sum(x, std::vector{one}), I32({3, 12}));
  EXPECT_SAME(Roll(x, one, one)[one], I32({5, 3, 4}));
  EXPECT_SAME(x.At(kAll, two).Set(one)[0], I32({0, 1, 1}));
  EXPECT_EQ(ExpandDims(x, one).shape(), Shape({2, 1, 3}));
  EXPECT_SAME(Split(x, two)[1][0], I32({3, 4, 5}));
  EXPECT_SAME(Array::Arange(two), I32({0, 1}));
  EXPECT_SAME(Array(two), Array(int64_t{2}));
  EXPECT_SAME(x[0] * two, I32({0, 2, 4}));
  EXPECT_SAME(F32({1, 2}) / two, F32({0.5, 1}));
  const auto doubled = [](const Array&, const Array& s) { return 2 * s; };
  EXPECT_SAME(For(0, two, doubled, Array(1)), Array(4));
  const auto roll = Jit([](const Array& a, T shift) { return Roll(a, shift); });
  EXPECT_SAME(roll(x[0], one), I32({2, 0, 1}));
  EXPECT_SAME(roll(x[0], two), I32({1, 2, 0}));
}

TEST(Int, ServesAsAxisIndexCountAndNumber) { ExpectServesAsInteger<Int>(1, 2); }
TEST(Int, SoDoesAnUnscopedEnum) { ExpectServesAsInteger(kSecond, kThird); }

TEST(Int, ChangesInPlace) {
  Int n;
  EXPECT_EQ(n += 7, 7);
  EXPECT_EQ(n += 3, 10);
  EXPECT_EQ(n -= 1, 9);
  EXPECT_EQ(n *= 3, 27);
  EXPECT_EQ(n /= 2, 13);
  EXPECT_EQ(n %= 5, 3);
  EXPECT_EQ(n++, 3);
  EXPECT_EQ(++n, 5);
  EXPECT_EQ(n--, 5);
  EXPECT_EQ(--n, 3);
}

TEST(Int, AHugeUnsignedValueIsAnError) {
  const Array x = I32({0, 1, 2});
  const size_t two = 2;
  EXPECT_ERROR(
      Roll(x, -two),
      "Int: the unsigned value 18446744073709551614 is above INT64_MAX; to mean -2, use a");
  EXPECT_ERROR(x[Slice{.stop = SIZE_MAX}], "is above INT64_MAX");
  EXPECT_ERROR(x[SIZE_MAX], "is above INT64_MAX");
  EXPECT_ERROR(Sum(x, std::vector{SIZE_MAX}), "is above INT64_MAX");
  EXPECT_SAME(x[Slice{.stop = size_t{INT64_MAX}}], x);
  EXPECT_ERROR(Pad(x, INT64_MAX, {.mode = PadMode::kWrap}), "overflows the limit");
}

TEST(IntList, FillsAPrimitivesAttributes) {
  const size_t two = 2;
  const WindowAttrs window{.sizes = {two}, .strides = std::vector<int>{2}};
  EXPECT_SAME(plax::ReduceWindow(Array::Arange(4), window), I32({1, 5}));
}

TEST(IntPairs, ComeFromBracesVectorsAndSpans) {
  const std::vector<std::pair<int, int>> pairs = {{1, 0}};
  const Array x = I32({7, 8});
  EXPECT_SAME(Pad(x, {{size_t{1}, kFirst}}), I32({0, 7, 8}));
  EXPECT_SAME(Pad(x, pairs), I32({0, 7, 8}));
  const auto pad = Jit([](const Array& a, const IntPairs& widths) { return Pad(a, widths); });
  EXPECT_SAME(pad(x, IntPairs{{1, 0}}), I32({0, 7, 8}));
  EXPECT_SAME(pad(x, IntPairs{{0, 1}}), I32({7, 8, 0}));
  const auto pass = [&](const Array& a) { return CollectivePermute(a, "i", std::span(pairs)); };
  EXPECT_SAME(Vmap(pass, {.axis_name = "i"})(x), I32({8, 0}));
  EXPECT_EQ(nn::Padding(std::span(pairs)).widths, nn::Padding({{1, 0}}).widths);
}

TEST(Axes, SeveralAccumulateInTurn) {
  const Array x = Matrix();
  EXPECT_SAME(CumSum(x, {0, 1}), Array::From<int>({0, 1, 3, 3, 8, 15}, {2, 3}));
  EXPECT_SAME(CumSum(x, kAll, {.keepdims = true}), Array::From<int>({0, 1, 3, 6, 10, 15}, {2, 3}));
  EXPECT_SAME(CumMax(x, {1, 0}, {.reverse = true}), FullLike(x, 5));
}

TEST(Axes, SeveralAreSearchedAsOne) {
  const Array x = Array::From<int>({1, 9, 5, 0, 2, 3, 7, 6}, {2, 2, 2});
  EXPECT_SAME(ArgMax(x, {2, 0}), I32({1, 2}));
  EXPECT_SAME(ArgMin(x, {0, 2}, {.keepdims = true}), Array::From<int>({0, 1}, {1, 2, 1}));
}

}  // namespace
}  // namespace tenzr::test
