// SPDX-License-Identifier: Apache-2.0
// Quantiles, covariances and counts.

#include "tenzr/ops/statistics.h"

#include "common/format.h"
#include "common/lists.h"
#include "ops/between.h"
#include "ops/matrices.h"
#include "ops/moments.h"
#include "ops/promotion.h"
#include "ops/sum_type.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/range_check.h"
#include "tenzr/ops/sorting.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

// Where a quantile lies among so many sorted elements, in float64.
Array PositionOf(const Array& share, const Array& count, QuantileMethod method) {
  const Array position = share * (count - 1);
  if (method == QuantileMethod::kLinear) return position;
  if (method == QuantileMethod::kMidpoint) return (Floor(position) + Ceil(position)) / 2;
  return method == QuantileMethod::kLower    ? Floor(position)
         : method == QuantileMethod::kHigher ? Ceil(position)
                                             : Round(position);
}

Array QuantileOf(const char* op, const Array& x, const Operand& q, double whole, const Axes& axes,
                 const QuantileOptions& options, bool skips_nan) {
  if (IsComplex(ResultDType(x, q)))
    Fail("{}: expected real numbers, got {}", op, ResultDType(x, q));
  if (const auto& number = BareNumber(q);
      number && !(number->AsDouble() >= 0 && number->AsDouble() <= whole))
    Fail("{}: q must be from 0 to {}, got {}", op, whole, *number);
  const Ints reduced = ResolveAxes(op, axes, x), kept = OtherAxes(x.shape().Rank(), reduced);
  const int64_t length = Product(Pick(x.shape().Dims(), reduced)),
                rows = Product(Pick(x.shape().Dims(), kept));
  Ints dims = x.shape().Dims();
  for (const int64_t axis : reduced) dims[axis] = 1;
  const Shape shape = Join(ShapeOf(q).Dims(), options.keepdims ? dims : Pick(dims, kept));
  const DType dtype = InexactOf(x.dtype());
  if (length == 0) return Array::Full(shape, NAN, dtype);

  const Array sorted =
      Sort(Reshape(Transpose(ToWideInexact(x), Join(kept, reduced)), {rows, length}));
  const Array share = ExpandDims(Flatten(ToArray(q, DType::kFloat64)), 0) / whole;
  const Array count = skips_nan ? CountNonzero(!IsNan(sorted), 1, {.keepdims = true})
                                : Array::Full({1, 1}, length, DType::kInt64);
  const Array position = PositionOf(share, Astype(count, DType::kFloat64), options.method);
  const auto at = [&](const Array& index) {
    return TakeAlongAxis(sorted, Astype(Maximum(index, 0), IndexDType(length)));
  };
  const Array below = Floor(position);
  const Array value = Between(at(below), at(Minimum(below + 1, count - 1)),
                              Astype(position - below, sorted.dtype()));
  const Array is_valid =
      (share >= 0) & (share <= 1) & !IsNan(sorted(kAll, skips_nan ? 0 : -1, kNewAxis));
  return Astype(
      plax::Reshape(Transpose(value * Astype(Where(is_valid, 1.0, NAN), value.dtype())), shape),
      dtype);
}

// As rows.
Array Variables(const char* op, const Array& x, const CovOptions& options) {
  if (x.shape().Rank() == 1) return x[kNewAxis];
  if (x.shape().Rank() != 2) Fail("{}: expected a vector or a matrix, got {}", op, x.type());
  return options.rowvar ? x : Transpose(x);
}

Array Variables(const char* op, const Array& x, const Array& y, const CovOptions& options) {
  const Array first = Variables(op, x, options), second = Variables(op, y, options);
  if (NumColumns(first) != NumColumns(second))
    Fail("{}: {} and {} differ in their numbers of observations", op, x.type(), y.type());
  return Concatenate({first, second});
}

Array Gram(const Array& rows, double divisor, DType dtype) {
  const Array products = Astype(Matmul(rows, Adjoint(rows)) / divisor, InexactOf(dtype));
  return NumRows(rows) == 1 ? products(0, 0) : products;
}

Array CovOfRows(const Array& rows, int64_t ddof) {
  return Gram(Centre(ToWideInexact(rows), {1}).deviations,
              static_cast<double>(std::max<int64_t>(NumColumns(rows) - ddof, 0)), rows.dtype());
}

// Rows of unit length keep the products in range. Rounding may still pass 1.
Array CorrcoefOfRows(const Array& rows) {
  const Array deviations = Centre(ToWideInexact(rows), {1}).deviations;
  const Array r = Gram(deviations / RootOfSquares(deviations, {1}), 1, rows.dtype());
  if (IsComplex(r.dtype())) return r;
  const Array fixed = plax::StopGradient(r);
  return r + (Clip(fixed, -1, 1) - fixed);
}

Array Counted(const char* op, const Array& ids, int64_t count,
              const std::optional<Array>& weights) {
  if (weights && weights->shape() != ids.shape())
    Fail("{}: the weights must have the shape {}, got {}", op, ids.shape(), weights->type());
  return SegmentSum(weights.value_or(Array::Ones(ids.shape(), DType::kBool)), ids, count);
}

}  // namespace

Array Quantile(const Array& x, const Operand& q, const Axes& axes, const QuantileOptions& options) {
  return QuantileOf("Quantile", x, q, 1, axes, options, false);
}
Array Percentile(const Array& x, const Operand& q, const Axes& axes,
                 const QuantileOptions& options) {
  return QuantileOf("Percentile", x, q, 100, axes, options, false);
}
Array NanQuantile(const Array& x, const Operand& q, const Axes& axes,
                  const QuantileOptions& options) {
  return QuantileOf("NanQuantile", x, q, 1, axes, options, true);
}
Array NanPercentile(const Array& x, const Operand& q, const Axes& axes,
                    const QuantileOptions& options) {
  return QuantileOf("NanPercentile", x, q, 100, axes, options, true);
}
Array NanMedian(const Array& x, const Axes& axes, const ReduceOptions& options) {
  return QuantileOf("NanMedian", x, 0.5, 1, axes, {options.keepdims}, true);
}

Array Cov(const Array& x, const CovOptions& options) {
  return CovOfRows(Variables("Cov", x, options), options.ddof);
}
Array Cov(const Array& x, const Array& y, const CovOptions& options) {
  return CovOfRows(Variables("Cov", x, y, options), options.ddof);
}
Array Corrcoef(const Array& x, const CovOptions& options) {
  return CorrcoefOfRows(Variables("Corrcoef", x, options));
}
Array Corrcoef(const Array& x, const Array& y, const CovOptions& options) {
  return CorrcoefOfRows(Variables("Corrcoef", x, y, options));
}

Array SegmentSum(const Array& data, const Array& ids, Int count) {
  const int64_t rank = ids.shape().Rank();
  if (!IsInteger(ids.dtype()) || rank > data.shape().Rank() ||
      Part(data.shape().Dims(), 0, rank) != ids.shape().Dims())
    Fail(
        "SegmentSum: expected integer ids with the shape of the data's leading axes, got {} for {}",
        ids.type(), data.type());
  if (count < 0) Fail("SegmentSum: the count must not be negative, got {}", count);
  const DType dtype = AccumulatedDType(Combiner::kAdd, data.dtype(), ids.shape().NumElements());
  // A scatter adds in turn, so float32 would stop growing at 2^24 times a term. Any one segment
  // may get all the rows, so many rows take float64.
  constexpr int64_t kMaxSingleTerms = 4096;
  const bool is_long = IsInexact(dtype) && ids.shape().NumElements() > kMaxSingleTerms;
  const DType wide = is_long ? PromoteTypes(dtype, DType::kFloat64) : dtype;
  const Array zeros = Array::Zeros(Join(Ints{count}, Part(data.shape().Dims(), rank)), wide);
  if (count == 0) return Astype(zeros, dtype);
  const IndexingDims rows = {
      .window_dims = Range(rank, data.shape().Rank()), .collapsed_dims = {0}, .index_map = {0}};
  return Astype(
      plax::Scatter(zeros, ExpandDims(ids, -1), Astype(data, wide), {rows, Combiner::kAdd}), dtype);
}

Array Bincount(const Array& x, Int length, const CountOptions& options) {
  if (IsInexact(x.dtype()) || length < 0)
    Fail("Bincount: expected integers and a length that is not negative, got {} and {}", x.type(),
         length);
  return Counted("Bincount", x.dtype() == DType::kBool ? Astype(x, DType::kInt32) : x, length,
                 options.weights);
}

Array Histogram(const Array& x, const Array& edges, const HistogramOptions& options) {
  if (edges.shape().Rank() != 1 || edges.shape().Dim(0) < 2)
    Fail("Histogram: expected a vector of at least two edges, got {}", edges.type());
  const int64_t bins = edges.shape().Dim(0) - 1;
  detail::CheckRange(CountNonzero(!(edges[Slice{1}] >= edges[Slice{0, bins}])),
                     {0, 0, "Histogram: the edges must ascend, but ", " of them do not"});
  const Array ids = Where(x == edges[-1], bins, SearchSorted(edges, x, {Side::kRight})) - 1;
  const Array counts = Counted("Histogram", ids, bins, options.weights);
  return options.density ? counts / Diff(ToInexact(edges)) / Sum(counts) : counts;
}

}  // namespace tenzr
