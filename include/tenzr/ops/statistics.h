// SPDX-License-Identifier: Apache-2.0
// NumPy's statistics, and its reductions that skip NaN.
#pragma once

#include "tenzr/ops/reductions.h"

#pragma GCC visibility push(default)

namespace tenzr {

// What to give when a quantile lies between two elements.
enum class QuantileMethod : uint8_t { kLinear, kLower, kHigher, kNearest, kMidpoint };
struct QuantileOptions {
  bool keepdims = false;
  QuantileMethod method = QuantileMethod::kLinear;
};
// Floats, with the axes of q first. They are NaN if any element is. A q outside [0, 1] is an error
// if it is a bare number, and otherwise gives NaN.
Array Quantile(const Array& x, const Operand& q, const Axes& axes = kAll,
               const QuantileOptions& options = {});
// The same for q from 0 to 100.
Array Percentile(const Array& x, const Operand& q, const Axes& axes = kAll,
                 const QuantileOptions& options = {});

struct CovOptions {
  bool rowvar = true;  // Each row is a variable, and each column an observation.
  Int ddof = 1;        // The divisor is the number of observations less this.
};
// Of a matrix, or of a vector as one variable. `y` adds more variables. One variable gives rank 0.
Array Cov(const Array& x, const CovOptions& options = {});
Array Cov(const Array& x, const Array& y, const CovOptions& options = {});
Array Corrcoef(const Array& x, const CovOptions& options = {});
Array Corrcoef(const Array& x, const Array& y, const CovOptions& options = {});

// The sums of the rows of `data` that have each id from 0 to count - 1. `ids` has the shape of its
// leading axes, and rows with other ids are dropped. Types are as for Sum.
Array SegmentSum(const Array& data, const Array& ids, Int count);

struct CountOptions {
  std::optional<Array> weights =
      std::nullopt;  // Of the shape of x. These are summed in place of ones.
};
// How often each of 0 to length - 1 occurs in x. Other values are dropped.
Array Bincount(const Array& x, Int length, const CountOptions& options = {});

struct HistogramOptions {
  std::optional<Array> weights = std::nullopt;
  bool density = false;  // Scales the result so that its integral is 1.
};
// How many elements lie in each bin between the ascending edges. A bin holds its left edge, and the
// last its right edge too. NaN is in no bin.
Array Histogram(const Array& x, const Array& edges, const HistogramOptions& options = {});

// These skip each NaN, whose gradient is 0. Where there is nothing else, a sum is 0, a product 1, a
// position -1, and the rest are NaN.
Array NanSum(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array NanProd(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array NanMean(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array NanVar(const Array& x, const Axes& axes = kAll, const VarOptions& options = {});
Array NanStd(const Array& x, const Axes& axes = kAll, const VarOptions& options = {});
Array NanMax(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array NanMin(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array NanArgMax(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array NanArgMin(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array NanCumSum(const Array& x, const Axes& axes = kAll, const CumulativeOptions& options = {});
Array NanCumProd(const Array& x, const Axes& axes = kAll, const CumulativeOptions& options = {});
Array NanMedian(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array NanQuantile(const Array& x, const Operand& q, const Axes& axes = kAll,
                  const QuantileOptions& options = {});
Array NanPercentile(const Array& x, const Operand& q, const Axes& axes = kAll,
                    const QuantileOptions& options = {});

}  // namespace tenzr

#pragma GCC visibility pop
