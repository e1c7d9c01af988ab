// SPDX-License-Identifier: Apache-2.0
// NumPy's reductions and cumulative functions.
#pragma once

#include "tenzr/ops/axes.h"

#pragma GCC visibility push(default)

namespace tenzr {

struct ReduceOptions {
  bool keepdims = false;
};

struct VarOptions {
  bool keepdims = false;
  Int ddof = 0;  // The divisor is the count less this.
};

struct CumulativeOptions {
  bool reverse = false;
  bool keepdims = false;  // With kAll, the result has the shape of x instead of one axis.
};

// Booleans and integers narrower than 32 bits give int32. Their sum is int64 if there are so many
// that it could pass the range of int32. Wider integers keep their type, and wrap as in any
// arithmetic. 16-bit floats accumulate in float32.
Array Sum(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array Prod(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
// NaN wins, ties share the gradient, and an empty axis is an error.
Array Max(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array Min(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array Any(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array All(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array CountNonzero(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});

// These give floats for integers.
Array Mean(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array Var(const Array& x, const Axes& axes = kAll, const VarOptions& options = {});
Array Std(const Array& x, const Axes& axes = kAll, const VarOptions& options = {});
Array LogSumExp(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});

// The first extreme element or NaN, as int32 (int64 if the axis needs it). Several axes, or kAll,
// count as one in row-major order.
Array ArgMax(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});
Array ArgMin(const Array& x, const Axes& axes = kAll, const ReduceOptions& options = {});

// Along each of the axes in turn, or for kAll along the flattened array. The first two give the
// types of Sum and Prod, and the others keep the type.
Array CumSum(const Array& x, const Axes& axes = kAll, const CumulativeOptions& options = {});
Array CumProd(const Array& x, const Axes& axes = kAll, const CumulativeOptions& options = {});
Array CumMax(const Array& x, const Axes& axes = kAll, const CumulativeOptions& options = {});
Array CumMin(const Array& x, const Axes& axes = kAll, const CumulativeOptions& options = {});

}  // namespace tenzr

#pragma GCC visibility pop
