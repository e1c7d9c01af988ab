// SPDX-License-Identifier: Apache-2.0
// Gamma, Poisson and binomial draws, each as a loop for one element.

// An element's random bits come from its position and the number of its attempt. So its draw does
// not depend on its neighbours, and a vector of elements repeats only until all of its own have
// been accepted.

#include "random/rejection.h"

#include "common/format.h"
#include "special/formulas.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/plax/plax.h"
#include "txpr/expansions/threefry.h"

namespace tenzr::random {
namespace {

using special::Value, special::Values;

// The operands of each op: the key's two words, the element's position, and then the parameters.
constexpr size_t kFirstParameter = 3;

Array Draw(const ElementOp& op, const Key& key, const Shape& shape, std::vector<Array> operands) {
  if (shape.NumElements() > UINT32_MAX)
    Fail("random: one key gives at most 2^32 such draws, got the shape {}", shape);
  const Array words = FoldIn(key, 0).data();
  operands.insert(operands.begin(),
                  {words[0], words[1],
                   plax::Reshape(plax::Iota({shape.NumElements()}, 0, DType::kUInt32), shape)});
  return op.Apply(std::move(operands));
}

class Stream {
 public:
  explicit Stream(const Values& operands) : in_(operands) {}

  // Two uniform numbers strictly between 0 and 1, of 23 bits in float32 and of 32 in float64.
  std::pair<Value, Value> Pair(const Value& block, DType dtype) const {
    const auto [x, y] = expansions::Threefry(in_[0], in_[1], block, in_[2]);
    const int bits = dtype == DType::kFloat32 ? 23 : 32;
    const auto unit = [&](const Value& word) {
      return ((word >> (32 - bits)).As(dtype) + 0.5) * std::ldexp(1, -bits);
    };
    return {unit(x), unit(y)};
  }
  // One with all the digits of its type.
  Value Fine(const Value& block, DType dtype) const {
    const auto [high, low] = Pair(block, dtype);
    return dtype == DType::kFloat32 ? high : high + (Floor(low * 0x1p20) + 0.5 - 0x1p19) * 0x1p-52;
  }
  Value Block(uint32_t number) const { return in_[2].Like(number); }

  // The first candidate that is accepted. attempt(block) gives both, and may use that block and the
  // next. Blocks 0 and 1 are for other uses.
  Value FirstAccepted(const Value& is_valid, const Value& like,
                      const std::function<std::pair<Value, Value>(const Value&)>& attempt) const {
    constexpr double kMaxBlocks = 1000;  // No attempt fails more often than one time in three.
    const auto step = [&](const Values& now) {
      const auto [candidate, is_accepted] = attempt(now[1]);
      return Values{Where(is_accepted, candidate, NAN), now[1] + 2};
    };
    const auto goes_on = [&](const Values& now) {
      return is_valid & IsNan(now[0]) & (now[1] < kMaxBlocks);
    };
    return While(goes_on, step, Values{like.Like(NAN), Block(2)})[0];
  }

 private:
  const Values& in_;
};

// G. Marsaglia and W. Tsang, "A simple method for generating gamma variables". Their test is
// written without its large terms, which cancel. Below 1, a draw is one for a + 1 times U^(1/a).
template <bool kIsLog>
Value GammaOfOne(const Values& in) {
  const Stream stream(in);
  const Value &a = in[kFirstParameter], d = Where(a < 1, a + 1, a) - 1.0 / 3, c = 1 / (3 * Sqrt(d));
  const Value x = stream.FirstAccepted((a > 0) & IsFinite(a), a, [&](const Value& block) {
    const auto [coarse, u] = stream.Pair(block, a.dtype());
    const Value w = c * special::NormalQuantile(IsSingle(a) ? coarse
                                                            : stream.Fine(block + 1, a.dtype())),
                root = 1 + w;
    const Value bound = 3 * MulAdd(w * w, MulAdd(w, -1.0 / 3, 0.5), special::Log1pRest(w)) * d;
    return std::pair{d * (root * root * root), (root > 0) & (Log(u) < bound)};
  });
  const Value y = kIsLog ? Log(x) : x;
  return Except(y, a < 1, [&] {
    const Value log_factor = Log(stream.Fine(stream.Block(0), a.dtype())) / a;
    return kIsLog ? y + log_factor : y * Exp(log_factor);
  });
}

// For a small mean: counts up until the masses add up to a uniform number.
Value ByInversion(const Stream& stream, const Value& first_mass,
                  const std::function<Value(const Value& k)>& ratio_to_next) {
  const auto goes_on = [](const Values& now) { return (now[1] > now[2]) & (now[2] > 0x1p-60); };
  const auto step = [&](const Values& now) {
    return Values{now[0] + 1, now[1] - now[2], now[2] * ratio_to_next(now[0])};
  };
  return While(
      goes_on, step,
      Values{first_mass.Like(0), stream.Fine(stream.Block(0), DType::kFloat64), first_mass})[0];
}

// For a mean from kMinRejectedMean: W. Hörmann's transformed rejection with a squeeze, with the
// constants of his papers of 1993 on Poisson (PTRS) and binomial (BTRS) variables.
constexpr double kMinRejectedMean = 10;
struct Hat {
  Value a, b, centre, squeeze, height;
};

Value ByRejection(const Stream& stream, const Hat& hat, const Value& most,
                  const std::function<Value(const Value& k)>& log_mass) {
  return stream.FirstAccepted(IsFinite(hat.centre), most, [&](const Value& block) {
    const auto [unit, v] = stream.Pair(block, DType::kFloat64);
    const Value u = unit - 0.5, edge = 0.5 - Abs(u), r = 1 / edge;
    const Value k = Floor(MulAdd(MulAdd(2 * hat.a, r, hat.b), u, hat.centre));
    const auto is_under = [&] {
      return Log(v * hat.height / MulAdd(hat.a * r, r, hat.b)) <= log_mass(k);
    };
    const Value is_squeezed = (edge >= 0.07) & (v <= hat.squeeze);
    return std::pair{k, (k >= 0) & (k <= most) & Except(is_squeezed, Not(is_squeezed), is_under)};
  });
}

Value PoissonOfOne(const Values& in) {
  const Stream stream(in);
  const Value& rate = in[kFirstParameter];
  const auto large = [&] {
    const Value b = MulAdd(Sqrt(rate), 2.53, 0.931);
    const Hat hat = {MulAdd(b, 0.02483, -0.059), b, rate + 0.43, 0.9277 - 3.6224 / (b - 2),
                     1.1239 + 1.1328 / (b - 3.4)};
    return ByRejection(stream, hat, rate.Like(INFINITY),
                       [&](const Value& k) { return special::LogGammaDensity(k + 1, k, rate); });
  };
  const auto small = [&] {
    return ByInversion(stream, Exp(-rate), [&](const Value& k) { return rate / (k + 1); });
  };
  return Where(rate >= 0, Either(rate >= kMinRejectedMean, large, small), NAN);
}

// It counts whichever outcome is the rarer.
Value BinomialOfOne(const Values& in) {
  const Stream stream(in);
  const Value &n = in[kFirstParameter], &given = in[kFirstParameter + 1], p = Min(given, 1 - given);
  const auto large = [&] {
    const Value spread = Sqrt(n * p * (1 - p)), b = MulAdd(spread, 2.53, 1.15);
    const auto log_mass = [&](const Value& k) { return special::LogBinomialMass(k, n, p); };
    const Value height = (2.83 + 5.1 / b) * spread * Exp(log_mass(Floor((n + 1) * p)));
    return ByRejection(
        stream,
        {MulAdd(b, 0.0248, MulAdd(p, 0.01, -0.0873)), b, MulAdd(n, p, 0.5), 0.92 - 4.2 / b, height},
        n, log_mass);
  };
  const auto small = [&] {
    const Value odds = p / (1 - p);
    return Min(ByInversion(stream, Exp(n * Log1p(-p)),
                           [&](const Value& k) { return odds * (n - k) / (k + 1); }),
               n);
  };
  const Value is_valid = (n >= 0) & IsFinite(n) & IsWhole(n) & (p >= 0);
  const Value k = Either(
      is_valid, [&] { return Either(n * p >= kMinRejectedMean, large, small); },
      [&] { return n.Like(NAN); });
  return Where(given > 0.5, n - k, k);
}

}  // namespace

// A draw moves with `a` as the quantile does at which it lies.
Array DrawGamma(const Key& key, const Shape& shape, const Array& a) {
  static const ElementOp kOp(
      "GammaDraw", GammaOfOne<false>, [](const auto& in, const Array& x, size_t) {
        return Where(x == 0, 0,
                     x * special::LogQuantileSlope(in.back(), Log(Astype(x, DType::kFloat64))));
      });
  return Draw(kOp, key, shape, {a});
}

Array DrawLogGamma(const Key& key, const Shape& shape, const Array& a) {
  static const ElementOp kOp("LogGammaDraw", GammaOfOne<true>,
                             [](const auto& in, const Array& log_x, size_t) {
                               return special::LogQuantileSlope(in.back(), log_x);
                             });
  return Draw(kOp, key, shape, {a});
}

Array DrawPoisson(const Key& key, const Shape& shape, const Array& rate) {
  static const ElementOp kOp("PoissonDraw", PoissonOfOne);
  return Draw(kOp, key, shape, {plax::StopGradient(rate)});
}

Array DrawBinomial(const Key& key, const Shape& shape, const Array& n, const Array& p) {
  static const ElementOp kOp("BinomialDraw", BinomialOfOne);
  return Draw(kOp, key, shape, {plax::StopGradient(n), plax::StopGradient(p)});
}

}  // namespace tenzr::random
