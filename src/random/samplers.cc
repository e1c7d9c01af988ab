// SPDX-License-Identifier: Apache-2.0
// The samplers: their shapes and types, and those that are made of other draws.

#include "tenzr/random/samplers.h"

#include "common/format.h"
#include "common/lists.h"
#include "ops/matrices.h"
#include "random/rejection.h"
#include "special/formulas.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/range_check.h"
#include "tenzr/ops/sorting.h"
#include "tenzr/plax/plax.h"
#include "tenzr/special/special.h"
#include "txpr/builder.h"

namespace tenzr::random {
namespace {

using Arrays = std::vector<Array>;
using special::Value, special::Values;

Shape ShapeOfBoth(const char* op, const Operand& a, const Operand& b) {
  return CommonShape(op, {ShapeOf(a), DType::kFloat32}, {ShapeOf(b), DType::kFloat32});
}

void ExpectToBroadcast(const char* op, const Shape& parameter, const Shape& shape) {
  if (CommonShape(op, {parameter, DType::kFloat32}, {shape, DType::kFloat32}) != shape)
    Fail("{}: cannot broadcast a parameter of shape {} to {}", op, parameter, shape);
}

// InReals, for parameters that must broadcast to the shape.
Array Sample(const char* op, const std::vector<Operand>& parameters, const Shape& shape,
             const std::function<Array(const Arrays&)>& f) {
  for (const Operand& parameter : parameters) ExpectToBroadcast(op, ShapeOf(parameter), shape);
  return InReals(op, parameters, f);
}

// The axes before the last `count`.
Shape BatchOf(const char* op, const Array& x, int64_t count) {
  if (x.shape().Rank() < count)
    Fail("{}: expected {}, got {}", op, count == 1 ? "vectors" : "matrices", x.type());
  return Part(x.shape().Dims(), 0, x.shape().Rank() - count);
}

// Strictly between 0 and 1.
Array OpenUniform(const Key& key, const Shape& shape, DType dtype) {
  return Uniform(key, shape, dtype) + Epsilon(dtype) / 2;
}

// Ndtri(share * mass), where the product may underflow. The operands are the share, the mass and
// its logarithm. The mass takes no part in the derivative.
Array QuantileOfProduct(const Array& share, const Array& log_mass) {
  const auto formula = [](const Values& in) {
    const Value p = in[0] * in[1], is_tiny = p < special::NormalTailStart(p);
    return Either(
        is_tiny, [&] { return special::NormalTailQuantile(Log(in[0]) + in[2]); },
        [&] { return special::NormalQuantile(p); });
  };
  static const ElementOp kOp(
      "QuantileOfProduct", formula, [](const Arrays& in, const Array& x, size_t operand) {
        return operand == 0 ? special::MillsRatio(x) / in[0] : special::MillsRatio(x);
      });
  return kOp.Apply({share, Exp(plax::StopGradient(log_mass)), log_mass});
}

// By the inverse of the CDF. An interval is mirrored to lie mostly on the left, where that keeps
// its digits. Over a very short one the CDF hardly changes, but the density is nearly a line.
Array BetweenBounds(const Array& u, const Array& lower, const Array& upper) {
  const Array sign = Astype(Where(lower > -upper, -1, 1), u.dtype());
  const Array low = Where(sign < 0, -upper, lower), high = Where(sign < 0, -lower, upper);
  const Array log_mass = Where(IsInf(high), 0, special::LogNdtr(high));
  const Array below = Where(IsInf(low), 0, Exp(special::LogNdtr(low) - log_mass));
  const Array unit = Where(sign < 0, 1 - u, u), width = high - low,
              tilt = width * (low + high) / -4;
  const Array is_short = width * Maximum(Abs(low), 1) < std::cbrt(Epsilon(u.dtype()));
  const Array x = Where(is_short, low + width * (unit + tilt * unit * (1 - unit)),
                        QuantileOfProduct(below + unit * (1 - below), log_mass));
  // Rounding may reach a bound. The derivative stays that of the draw.
  const auto inward = [](const Array& from, const Array& to) {
    return plax::NextAfter(plax::StopGradient(from), plax::StopGradient(to));
  };
  const Array fixed = plax::StopGradient(x),
              inside = Clip(fixed, inward(low, high), inward(high, low));
  return (inside + (x - fixed)) * Where(lower < upper, sign, NAN);
}

Array ChooseByWeight(const Key& key, int64_t count, const Shape& shape, const Array& p,
                     bool replace) {
  if (p.shape() != Shape{count} || IsComplex(p.dtype()))
    Fail("Choice: expected {} real weights, got {}", count, p.type());
  const Array weights = Astype(plax::StopGradient(p), DType::kFloat64);
  const int64_t needed = replace ? std::min<int64_t>(shape.NumElements(), 1) : shape.NumElements();
  const Array in_range = detail::CheckRange(
      Where(All((weights >= 0) & IsFinite(weights)), CountNonzero(weights), 0),
      {needed, INT64_MAX, "Choice: ",
       Format(" of the weights can be drawn, but {} must; none may be negative or not finite",
              needed)});
  if (!replace) {
    const Array waits =
        Where(weights > 0, Log(-Log(OpenUniform(key, {count}, DType::kFloat64))) - Log(weights),
              INFINITY);
    return detail::NanUnless(in_range, Reshape(ArgSort(waits)[Slice{0, needed}], shape.Dims()));
  }
  const Array totals = CumSum(weights / Max(weights));
  return detail::NanUnless(
      in_range, SearchSorted(totals, OpenUniform(key, shape, DType::kFloat64) * totals[-1]));
}

}  // namespace

Array Exponential(const Key& key, const Shape& shape, DType dtype) {
  if (!IsFloating(dtype)) Fail("Exponential: expected a floating type, got {}", dtype);
  return Astype(-Log(OpenUniform(key, shape, Widened(dtype))), dtype);
}

Array Gamma(const Key& key, const Operand& a) { return Gamma(key, a, ShapeOf(a)); }

Array Gamma(const Key& key, const Operand& a, const Shape& shape) {
  return Sample("Gamma", {a}, shape,
                [&](const Arrays& in) { return DrawGamma(key, shape, in[0]); });
}

Array LogGamma(const Key& key, const Operand& a) { return LogGamma(key, a, ShapeOf(a)); }

Array LogGamma(const Key& key, const Operand& a, const Shape& shape) {
  return Sample("LogGamma", {a}, shape,
                [&](const Arrays& in) { return DrawLogGamma(key, shape, in[0]); });
}

Array Beta(const Key& key, const Operand& a, const Operand& b) {
  return Beta(key, a, b, ShapeOfBoth("Beta", a, b));
}

Array Beta(const Key& key, const Operand& a, const Operand& b, const Shape& shape) {
  return Sample("Beta", {a, b}, shape, [&](const Arrays& in) {
    const auto [first, second] = Split<2>(key);
    return Sigmoid(DrawLogGamma(first, shape, in[0]) - DrawLogGamma(second, shape, in[1]));
  });
}

Array StudentT(const Key& key, const Operand& df) { return StudentT(key, df, ShapeOf(df)); }

Array StudentT(const Key& key, const Operand& df, const Shape& shape) {
  return Sample("StudentT", {df}, shape, [&](const Arrays& in) {
    const auto [first, second] = Split<2>(key);
    const Array half = Where(in[0] > 1e24, 1e24, in[0]) / 2;
    return Normal(first, shape, half.dtype()) *
           Exp((Log(half) - DrawLogGamma(second, shape, half)) / 2);
  });
}

Array TruncatedNormal(const Key& key, const Operand& lower, const Operand& upper) {
  return TruncatedNormal(key, lower, upper, ShapeOfBoth("TruncatedNormal", lower, upper));
}

Array TruncatedNormal(const Key& key, const Operand& lower, const Operand& upper,
                      const Shape& shape) {
  return Sample("TruncatedNormal", {lower, upper}, shape, [&](const Arrays& in) {
    return BetweenBounds(OpenUniform(key, shape, in[0].dtype()), in[0], in[1]);
  });
}

Array Poisson(const Key& key, const Operand& rate) { return Poisson(key, rate, ShapeOf(rate)); }

Array Poisson(const Key& key, const Operand& rate, const Shape& shape, std::optional<DType> dtype) {
  const DType given =
      Sample("Poisson", {rate}, shape, [](const Arrays& in) { return in[0]; }).dtype();
  const DType result = dtype.value_or(given == DType::kFloat64 ? DType::kInt64 : DType::kInt32);
  if (!IsSignedInteger(result) && !IsFloating(result))
    Fail("Poisson: expected a signed integer or floating type, got {}", result);
  const Array counts = DrawPoisson(key, shape, ToArray(rate, DType::kFloat64));
  return Astype(IsFloating(result)
                    ? counts
                    : Where(counts < -IdentityOf(Combiner::kMax, result).AsDouble(), counts, -1),
                result);
}

Array Binomial(const Key& key, const Operand& n, const Operand& p) {
  return Binomial(key, n, p, ShapeOfBoth("Binomial", n, p));
}

Array Binomial(const Key& key, const Operand& n, const Operand& p, const Shape& shape) {
  return Sample("Binomial", {n, p}, shape, [&](const Arrays&) {
    return DrawBinomial(key, shape, ToArray(n, DType::kFloat64), ToArray(p, DType::kFloat64));
  });
}

Array Dirichlet(const Key& key, const Array& alpha) {
  return Dirichlet(key, alpha, BatchOf("Dirichlet", alpha, 1));
}

Array Dirichlet(const Key& key, const Array& alpha, const Shape& shape) {
  ExpectToBroadcast("Dirichlet", BatchOf("Dirichlet", alpha, 1), shape);
  return InReals("Dirichlet", {alpha}, [&](const Arrays& in) {
    const Array logs = DrawLogGamma(key, Join(shape.Dims(), Ints{alpha.shape().Dim(-1)}), in[0]);
    const Array weights = Exp(logs - Max(plax::StopGradient(logs), -1, {.keepdims = true}));
    return weights / Sum(weights, -1, {.keepdims = true});
  });
}

Array MultivariateNormal(const Key& key, const Array& mean, const Array& cov) {
  const char* op = "MultivariateNormal";
  return MultivariateNormal(
      key, mean, cov,
      CommonShape(op, {BatchOf(op, mean, 1), mean.dtype()}, {BatchOf(op, cov, 2), cov.dtype()}));
}

Array MultivariateNormal(const Key& key, const Array& mean, const Array& cov, const Shape& shape) {
  const char* op = "MultivariateNormal";
  for (const Shape& batch : {BatchOf(op, mean, 1), BatchOf(op, cov, 2)})
    ExpectToBroadcast(op, batch, shape);
  const int64_t size = mean.shape().Dim(-1);
  if (NumRows(cov) != size || NumColumns(cov) != size)
    Fail("{}: the mean {} does not fit the covariance {}", op, mean.type(), cov.type());
  return InReals(op, {mean, cov}, [&](const Arrays& in) {
    const Array noise = Normal(key, Join(shape.Dims(), Ints{size}), in[0].dtype()),
                lower = linalg::Cholesky(in[1]);
    return in[0] + (lower.shape().Rank() == 2 ? Matmul(noise, Transpose(lower))
                                              : Squeeze(Matmul(lower, AsColumn(noise)), -1));
  });
}

Array Choice(const Key& key, Int count, const Shape& shape, const ChoiceOptions& options) {
  const int64_t wanted = shape.NumElements();
  if (count < (options.replace ? std::min<int64_t>(wanted, 1) : wanted))
    Fail("Choice: cannot draw {} of {} items{}", wanted, count,
         options.replace ? "" : " without replacement");
  if (wanted == 0) return Array::Zeros(shape, IndexDType(count));
  if (options.p) return ChooseByWeight(key, count, shape, *options.p, options.replace);
  if (options.replace) return RandInt(key, shape, 0, int64_t{count}, IndexDType(count));
  return Reshape(Permutation(key, count)[Slice{0, wanted}], shape.Dims());
}

Array Choice(const Key& key, const Array& items, const Shape& shape, const ChoiceOptions& options) {
  const int64_t axis = ResolveAxis("Choice", options.axis, items);
  return Take(items, Choice(key, items.shape().Dim(axis), shape, options), axis);
}

}  // namespace tenzr::random
