// SPDX-License-Identifier: Apache-2.0
// Attention's options for padding and caches, its tiles, and rotary positions.

#include "tenzr/nn/decoding.h"

#include "support/expect.h"

namespace tenzr::test {
namespace {

using nn::DotProductAttention;

Array Draws(const Shape& shape) {
  static std::mt19937_64 engine(3);
  return RandomArray(engine, shape, DType::kFloat64);
}

// By the definition, for one example. `visible` is [queries, keys].
Array PlainAttention(const Array& q, const Array& k, const Array& v, const Array& visible) {
  const Array powers =
      Where(visible, Exp(Einsum("qhs,khs->hqk", q, k) / std::sqrt(q.shape().Dim(-1))), 0);
  return Einsum("hqk,khs->qhs", powers / Maximum(Sum(powers, -1, {.keepdims = true}), 1e-100), v);
}

class Decoding : public EveryMode {};
RUN_IN_EVERY_MODE(Decoding);

TEST_P(Decoding, AKeyMaskBelongsToItsExampleEvenWithAsManyQueries) {
  const Array q = Draws({3, 3, 2, 4}), k = Draws({3, 5, 2, 4}), mask = Draws({3, 5}) > -0.3;
  const auto f = [](const Array& x, const Array& y, const Array& m) {
    return DotProductAttention(x, y, y, {.key_mask = m});
  };
  const Array got = Run(f, q, k, mask);
  for (int i = 0; i < 3; ++i) EXPECT_SAME(got[i], PlainAttention(q[i], k[i], k[i], mask[i]), 1e-13);
}

TEST_P(Decoding, AMaskOfTwoAxesIsRefusedOnlyWhereItIsAmbiguous) {
  const auto attend = [&](const Array& q, const Array& mask) {
    return Run(
        [](const Array& x, const Array& m) { return DotProductAttention(x, x, x, {.mask = m}); }, q,
        mask);
  };
  const Array x = Draws({3, 3, 2, 4}), mask = Draws({3, 3}) > -0.3;
  EXPECT_ERROR(attend(x, mask), "key_mask");
  EXPECT_ERROR(attend(x, mask), "ExpandDims(mask, {0, 1})");
  const Array expected = PlainAttention(x[1], x[1], x[1], mask);
  EXPECT_SAME(attend(x, ExpandDims(mask, {0, 1}))[1], expected, 1e-13);
  EXPECT_SAME(attend(x(Slice{0, 2}), mask)[1], expected, 1e-13);
  EXPECT_SAME(attend(x[1], mask), expected, 1e-13);
  EXPECT_SAME(attend(x, mask(Slice{0, 1}))[1], PlainAttention(x[1], x[1], x[1], mask[0]), 1e-13);
}

TEST_P(Decoding, KeysThatAreNotHeldMayBeAnything) {
  for (const int capacity : {8, 300}) {
    const Array q = Draws({2, 2, 4}), k = Draws({capacity, 2, 4});
    const Array spoilt = k.At(5).Set(kNan).At(6).Set(kInf);
    const auto f = [](const Array& query, const Array& held, const Array& length) {
      const auto loss = [&](const Array& x, const Array& y) {
        const Array is_real = Array::Arange(y.shape().Dim(0)) < length;
        return Sum(Sin(nn::KvCache{y, y, length}.Attend(x) +
                       DotProductAttention(x, y, y, {.key_mask = is_real})));
      };
      return TreeLeaves(ValueAndGrad<0, 1>(loss)(query, held));
    };
    EXPECT_SAME(Run(f, q, spoilt, Array(5)), f(q, k, Array(5)), 1e-12);
  }
}

TEST_P(Decoding, ACacheThatOverflowedKeepsTheTokensThatFitted) {
  const Array x = Draws({7, 1, 2});
  const auto rewound = [](const nn::KvCache& cache, const Array& tokens) {
    nn::KvCache full = cache.Append(tokens, tokens).Append(tokens, tokens);
    const Array past_the_end = full.Attend(tokens(Slice{0, 1}));
    full.length = Array(4);
    return Arrays{past_the_end, full.Attend(tokens(Slice{0, 1}))};
  };
  const Array first = x(Slice{0, 3}), kept = x(Slice{0, 4});
  const nn::KvCache cache = nn::KvCache::Init({4, 1, 2}, x.dtype()).Append(first, first);
  if (GetParam() == "eager") {
    EXPECT_ERROR(rewound(cache, x(Slice{3})), "do not fit its capacity");
    return;
  }
  const Array expected = PlainAttention(x(Slice{3, 4}), kept, kept, Array(true));
  EXPECT_SAME(Run(rewound, cache, x(Slice{3})), (Arrays{expected * kNan, expected}), 1e-13);
}

TEST_P(Decoding, LengthsAndOffsetsMayDifferByExample) {
  const Array q = Draws({2, 3, 2, 4}), k = Draws({2, 300, 2, 4});
  const auto f = [](const Array& x, const Array& y, const Array& lengths) {
    const auto loss = [&](const Array& keys) {
      return Sum(Sin(DotProductAttention(
          x, keys, y, {.causal = true, .key_length = lengths, .query_offset = lengths - 3})));
    };
    return Grad(loss)(y);
  };
  for (const Array& lengths : {I32({0, 2}), I32({128, 7}), I32({5, 129}), I32({300, 257})}) {
    const Array got = Run(f, q, k, lengths);
    for (int i = 0; i < 2; ++i) {
      const Array visible = Array::Arange(300) <= ExpandDims(Array::Arange(3), 1) + lengths[i] - 3;
      const auto loss = [&](const Array& keys) {
        return Sum(Sin(PlainAttention(q[i], keys, k[i], visible)));
      };
      EXPECT_SAME(got[i], Grad(loss)(k[i]), 1e-12);
    }
  }
}

TEST_P(Decoding, LongAttentionInTilesIsTheSame) {
  const Array q = Draws({300, 1, 2}), k = Draws({3600, 1, 2}), mask = Draws({300, 3600}) > 0;
  const auto slopes = [](const auto& attend) {
    return [attend](const Array& x, const Array& y, const Array& m) {
      const auto [dx, dy] = Grad<0, 1>(
          [&](const Array& a, const Array& b) { return Sum(Sin(attend(a, b, m))); })(x, y);
      return Concatenate({attend(x, y, m), dx, dy});
    };
  };
  const auto tiled = [](const Array& a, const Array& b, const Array& m) {
    return DotProductAttention(a, b, b, {.mask = m, .causal = true, .query_offset = Array(3000)});
  };
  const auto plain = [](const Array& a, const Array& b, const Array& m) {
    return PlainAttention(a, b, b, Tril(m, 3000));
  };
  EXPECT_SAME(Run(slopes(tiled), q, k, mask), slopes(plain)(q, k, mask), 1e-12);
}

TEST_P(Decoding, ACacheGivesWhatOneCausalPassGives) {
  const Array x = Draws({2, 140, 2, 4});
  const Array turned = nn::Rope(x),
              expected = DotProductAttention(turned, turned, x, {.causal = true});
  const auto decode = [](const Array& tokens) {
    const auto step = [](const nn::KvCache& cache, const Array& some) {
      const Array rotated = nn::Rope(some, cache.length);
      const nn::KvCache longer = cache.Append(rotated, some);
      return std::pair{longer, longer.Attend(rotated)};
    };
    const auto [prompted, first] =
        step(nn::KvCache::Init({2, 200, 2, 4}, tokens.dtype()), tokens(kAll, Slice{0, 120}));
    const Array rest = ExpandDims(MoveAxis(tokens(kAll, Slice{120}), 1, 0), 2);
    return Concatenate({first, MoveAxis(Scan(step, prompted, rest).second(kAll, kAll, 0), 0, 1)},
                       1);
  };
  EXPECT_SAME(Run(decode, x), expected, 1e-12);
}

TEST(KvCache, PassingItsCapacityIsAnErrorOrNan) {
  const Array x = Draws({3, 1, 2});
  const nn::KvCache cache = nn::KvCache::Init({4, 1, 2}, x.dtype()).Append(x, x);
  EXPECT_ERROR((void)cache.Append(x, x), "6 tokens do not fit its capacity of 4");
  EXPECT_ERROR((void)cache.Append(x[0], x), "only in their number of tokens");
  const nn::KvCache negative = {cache.keys, cache.values, Array(-1)};
  EXPECT_ERROR((void)negative.Append(x, x), "must not be negative");
  EXPECT_TRUE(All(IsNan(Jit(
      [&](const nn::KvCache& held) { return held.Append(x, x).Attend(x(Slice{2})); })(negative))));
  EXPECT_ERROR(cache.Attend(Draws({4, 1, 2})), "Append their keys first");
  EXPECT_TRUE(
      All(IsNan(Jit([&](const nn::KvCache& held) { return held.Append(x, x).Attend(x); })(cache)))
          .Item<bool>());
}

TEST(Attention, ItsGradientNeedsMemoryLinearInTheTokens) {
  const auto peak = [](int64_t tokens) {
    const auto loss = [](const Array& x) {
      return Sum(DotProductAttention(x, x, x, {.causal = true}));
    };
    const Array x = Astype(Draws({tokens, 1, 4}), DType::kFloat32);
    ResetPeakMemory();
    const int64_t before = HostMemoryUse().live_bytes;
    Jit(Grad(loss), {.backend = Devices()[0].backend})(x);
    return HostMemoryUse().peak_bytes - before;
  };
  EXPECT_LT(peak(4096), 2.5 * peak(2048));
}

TEST(Attention, NamesAnOptionThatDoesNotFit) {
  const Array x = Draws({2, 3, 1, 2});
  EXPECT_ERROR(DotProductAttention(x, x, x, {.key_mask = Draws({3, 3}) > 0}),
               "key_mask must be booleans");
  EXPECT_ERROR(DotProductAttention(x, x, x, {.key_length = Array(1.0)}),
               "key_length must be integers");
  EXPECT_ERROR(DotProductAttention(x, x, x, {.causal = true, .query_offset = I32({1, 2, 3})}),
               "query_offset must be");
  EXPECT_ERROR(DotProductAttention(x, x, x, {.query_offset = Array(1)}), "unless causal is set");
}

TEST(Rope, TurnsEachPairByItsPositionOverItsWavelength) {
  const Array x = Reshape(F64({1, 2, 3, 4}), {1, 1, 4});
  const double c = std::cos(5), s = std::sin(5), slow_c = std::cos(0.5), slow_s = std::sin(0.5);
  EXPECT_SAME(Flatten(nn::Rope(x, 5, {.base = 100})),
              F64({c - 3 * s, 2 * slow_c - 4 * slow_s, 3 * c + s, 4 * slow_c + 2 * slow_s}), 1e-15);
  EXPECT_SAME(Flatten(nn::Rope(x, I32({5}), {.base = 100, .interleaved = true})),
              F64({c - 2 * s, 2 * c + s, 3 * slow_c - 4 * slow_s, 4 * slow_c + 3 * slow_s}), 1e-15);
  EXPECT_ERROR(nn::Rope(Draws({2, 1, 3})), "an even size");
  EXPECT_ERROR(nn::Rope(Draws({2, 1, 4}), I32({1})), "do not fit");
}

TEST(MatmulAs, AccumulatesInTheTypeThatItReturns) {
  const Array bytes = Array::Full({2, 300}, -128, DType::kInt8);
  EXPECT_SAME(MatmulAs(DType::kInt32, bytes, Transpose(bytes)),
              Array::Full({2, 2}, 300 * 128 * 128));
  const Array ones = Array::Ones({1001}, DType::kBFloat16);
  EXPECT_SAME(MatmulAs(DType::kFloat32, ones, ones), Array(1001.0F));
  EXPECT_ERROR(MatmulAs(DType::kInt32, ones, ones), "cannot hold the values");
}

}  // namespace
}  // namespace tenzr::test
