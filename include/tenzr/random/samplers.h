// SPDX-License-Identifier: Apache-2.0
// Draws from the common distributions, and Sobol's points.
#pragma once

#include "tenzr/random/random.h"

#pragma GCC visibility push(default)

// These match JAX in distribution, but not draw for draw. Parameters broadcast to `shape`, which
// defaults to their own. Floating draws take the type of their parameters, and are NaN for an
// invalid one. Those of continuous distributions have derivatives for their parameters.
namespace tenzr::random {

// With rate 1.
Array Exponential(const Key& key, const Shape& shape = {}, DType dtype = detail::FloatByDefault());
Array Gamma(const Key& key, const Operand& a);
Array Gamma(const Key& key, const Operand& a, const Shape& shape);
// The logarithm of the same draws, which does not underflow for a small `a`.
Array LogGamma(const Key& key, const Operand& a);
Array LogGamma(const Key& key, const Operand& a, const Shape& shape);

Array Beta(const Key& key, const Operand& a, const Operand& b);
Array Beta(const Key& key, const Operand& a, const Operand& b, const Shape& shape);

Array StudentT(const Key& key, const Operand& df);
Array StudentT(const Key& key, const Operand& df, const Shape& shape);

// Standard normal draws between the bounds, which may be infinite or far out in a tail.
Array TruncatedNormal(const Key& key, const Operand& lower, const Operand& upper);
Array TruncatedNormal(const Key& key, const Operand& lower, const Operand& upper,
                      const Shape& shape);

// By default int32, or int64 for a float64 rate. An integer type gives -1 for an invalid rate, or
// for a count that it cannot hold.
Array Poisson(const Key& key, const Operand& rate);
Array Poisson(const Key& key, const Operand& rate, const Shape& shape,
              std::optional<DType> dtype = std::nullopt);

// The successes in n trials, as floats.
Array Binomial(const Key& key, const Operand& n, const Operand& p);
Array Binomial(const Key& key, const Operand& n, const Operand& p, const Shape& shape);

// Vectors along a last axis, which follows `shape`. `cov` is positive definite.
Array Dirichlet(const Key& key, const Array& alpha);
Array Dirichlet(const Key& key, const Array& alpha, const Shape& shape);
Array MultivariateNormal(const Key& key, const Array& mean, const Array& cov);
Array MultivariateNormal(const Key& key, const Array& mean, const Array& cov, const Shape& shape);

struct ChoiceOptions {
  bool replace = true;
  // A weight for each item, in any scale. It is an error if one is negative or not finite, or if
  // too few are positive.
  std::optional<Array> p = std::nullopt;
  Axis axis = 0;  // Of the items.
};
// From 0, ..., count - 1, or from the items of an array.
Array Choice(const Key& key, Int count, const Shape& shape = {}, const ChoiceOptions& options = {});
Array Choice(const Key& key, const Array& items, const Shape& shape = {},
             const ChoiceOptions& options = {});

// The first `count` points of a scrambled Sobol sequence, as [count, dimensions], strictly between
// 0 and 1. They are most even when the count is a power of two. There are at most 3,667 dimensions.
Array Sobol(const Key& key, Int count, Int dimensions, DType dtype = detail::FloatByDefault());

}  // namespace tenzr::random

#pragma GCC visibility pop
