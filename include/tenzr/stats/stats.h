// SPDX-License-Identifier: Apache-2.0
// Probability distributions, as trees whose fields are their parameters.
#pragma once

#include "tenzr/frontend/tree.h"

#pragma GCC visibility push(default)

// LogPdf and LogPmf are the logarithms of the density and the mass, Cdf is the probability of at
// most x, and Ppf is its inverse. Parameters and arguments broadcast, and all have derivatives,
// other than counts. Outside the support a logarithm is -inf. An invalid parameter gives NaN, as
// does a q outside [0, 1].
namespace tenzr::stats {

// `scale` is the standard deviation.
struct Normal {
  Array loc, scale;
  TENZR_FIELDS(loc, scale);

  Array LogPdf(const Operand& x) const;
  Array Cdf(const Operand& x) const;
  Array Ppf(const Operand& q) const;
};

// Of exp(x), where x is Normal{mu, sigma}.
struct LogNormal {
  Array mu, sigma;
  TENZR_FIELDS(mu, sigma);

  Array LogPdf(const Operand& x) const;
  Array Cdf(const Operand& x) const;
  Array Ppf(const Operand& q) const;
};

// Its mean is 1 / rate.
struct Exponential {
  Array rate;
  TENZR_FIELDS(rate);

  Array LogPdf(const Operand& x) const;
  Array Cdf(const Operand& x) const;
  Array Ppf(const Operand& q) const;
};

// Its mean is shape / rate.
struct Gamma {
  Array shape, rate;
  TENZR_FIELDS(shape, rate);

  Array LogPdf(const Operand& x) const;
  Array Cdf(const Operand& x) const;
  Array Ppf(const Operand& q) const;
};

// Its mean is a / (a + b).
struct Beta {
  Array a, b;
  TENZR_FIELDS(a, b);

  Array LogPdf(const Operand& x) const;
  Array Cdf(const Operand& x) const;
  Array Ppf(const Operand& q) const;
};

// With `df` degrees of freedom, which may be infinite.
struct StudentT {
  Array df, loc, scale;
  TENZR_FIELDS(df, loc, scale);

  Array LogPdf(const Operand& x) const;
  Array Cdf(const Operand& x) const;
  Array Ppf(const Operand& q) const;
};

// As in SciPy, Ppf is the least count whose Cdf reaches q, as a float, and -1 for q = 0.
struct Poisson {
  Array rate;
  TENZR_FIELDS(rate);

  Array LogPmf(const Operand& k) const;
  Array Cdf(const Operand& k) const;
  Array Ppf(const Operand& q) const;
};

// The successes in n trials. Ppf is as for Poisson.
struct Binomial {
  Array n, p;
  TENZR_FIELDS(n, p);

  Array LogPmf(const Operand& k) const;
  Array Cdf(const Operand& k) const;
  Array Ppf(const Operand& q) const;
};

// Over the last axis, along which x must sum to 1 within 1e-6 or rounding.
struct Dirichlet {
  Array alpha;
  TENZR_FIELDS(alpha);

  Array LogPdf(const Array& x) const;
};

// Over the last axis. `cov` is positive definite.
struct MultivariateNormal {
  Array mean, cov;
  TENZR_FIELDS(mean, cov);

  Array LogPdf(const Array& x) const;
};

}  // namespace tenzr::stats

#pragma GCC visibility pop
