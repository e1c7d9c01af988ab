// SPDX-License-Identifier: Apache-2.0
// The quantiles that have no closed form, and Student's CDF, for standard scales.

#pragma once

#include "tenzr/frontend/array.h"

namespace tenzr::stats {

Array GammaQuantile(const Array& a, const Array& q);
Array BetaQuantile(const Array& a, const Array& b, const Array& q);
Array StudentLogPdf(const Array& df, const Array& t);
Array StudentCdf(const Array& df, const Array& t);
Array StudentQuantile(const Array& df, const Array& q);
// These two have no derivatives.
Array PoissonQuantile(const Array& rate, const Array& q);
Array BinomialQuantile(const Array& n, const Array& p, const Array& q);

}  // namespace tenzr::stats
