// SPDX-License-Identifier: Apache-2.0
// Finds and packs the elements that are not 0, or that are distinct.

#include "tenzr/ops/sets.h"

#include "common/format.h"
#include "common/lists.h"
#include "frontend/tracer.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/ops/sorting.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

// The places at which a vector of booleans is true, padded with its length.
Array PlacesOf(const char* op, const Array& is_taken, const SizeOptions& options) {
  const int64_t length = is_taken.shape().Dim(0);
  const DType index = IndexDType(length);
  const Array total = CountNonzero(is_taken);
  if (!options.size && KnownValue(total).IsSymbolic())
    Fail("{}: the size of the result depends on traced values; give it one with {{.size = n}}", op);
  const int64_t size = options.size ? int64_t{*options.size} : total.Item<int64_t>();
  if (size < 0) Fail("{}: the size must not be negative, got {}", op, size);
  const Array padding = Array::Full({size}, length, index);
  if (size == 0) return padding;
  return padding.At(Where(is_taken, CumSum(Astype(is_taken, index)) - 1, size))
      .Set(Array::Arange(length, index));
}

UniqueResult Distinct(const char* op, const Array& x, const SizeOptions& options, bool joins_nans) {
  const int64_t length = x.shape().NumElements();
  const DType index = IndexDType(length);
  if (length == 0) {
    const Array none = PlacesOf(op, Array::Zeros({0}, DType::kBool), options);
    return {Array::Full(none.shape(), options.fill_value.value_or(0), x.dtype()), none,
            Array::Zeros(x.shape(), index), none};
  }
  const std::vector<Array> sorted = plax::Sort({Flatten(x), Array::Arange(length, index)}, {0, 1});
  const Array later = sorted[0][Slice{1}], earlier = sorted[0][Slice{0, length - 1}];
  const Array differs = joins_nans ? (later != earlier) & !IsNan(earlier) : later != earlier;
  const Array is_first = Concatenate({Array::Ones({1}, DType::kBool), differs});
  SizeOptions longer = options;
  if (options.size && *options.size >= 0) longer.size = *options.size + 1;
  // With one more start, the last value's count is right even if the result is cut.
  const Array bounds =
      options.size ? PlacesOf(op, is_first, longer)
                   : Concatenate({PlacesOf(op, is_first, {}), Array::Full({1}, length, index)});
  const Array starts = bounds[Slice{0, -1}], is_real = starts < length;
  const Operand fill =
      options.fill_value ? Operand(Array::Full({}, *options.fill_value, x.dtype())) : sorted[0][0];
  return {
      Where(is_real, sorted[0][starts], fill), Where(is_real, sorted[1][starts], sorted[1][0]),
      Reshape(Array::Zeros({length}, index).At(sorted[1]).Set(CumSum(Astype(is_first, index)) - 1),
              x.shape().Dims()),
      Diff(bounds)};
}

}  // namespace

std::vector<Array> Nonzero(const Array& x, const SizeOptions& options) {
  if (x.shape().Rank() == 0) Fail("Nonzero: expected at least one axis, got {}", x.type());
  const Array places = PlacesOf("Nonzero", Flatten(ToBool(x)), options),
              is_real = places < x.shape().NumElements();
  std::vector<Array> positions;
  const Ints strides = DenseStrides(x.shape().Dims());
  for (int64_t axis = 0; axis < x.shape().Rank(); ++axis) {
    const Array along = FloorDivide(places, std::max<int64_t>(strides[axis], 1)) %
                        std::max<int64_t>(x.shape().Dim(axis), 1);
    positions.push_back(
        Where(is_real, along, Array::Full({}, options.fill_value.value_or(0), places.dtype())));
  }
  return positions;
}

Array Unique(const Array& x, const SizeOptions& options) {
  return Distinct("Unique", x, options, true).values;
}
UniqueResult UniqueAll(const Array& x, const SizeOptions& options) {
  return Distinct("UniqueAll", x, options, false);
}
Array UniqueValues(const Array& x, const SizeOptions& options) {
  return Distinct("UniqueValues", x, options, false).values;
}

std::pair<Array, Array> UniqueCounts(const Array& x, const SizeOptions& options) {
  const UniqueResult all = Distinct("UniqueCounts", x, options, false);
  return {all.values, all.counts};
}

std::pair<Array, Array> UniqueInverse(const Array& x, const SizeOptions& options) {
  const UniqueResult all = Distinct("UniqueInverse", x, options, false);
  return {all.values, all.inverse_indices};
}

Array IsIn(const Array& x, const Array& values) {
  if (values.shape().NumElements() == 0) return Array::Zeros(x.shape(), DType::kBool);
  const Array sorted = Sort(values, kAll);
  return sorted[SearchSorted(sorted, x)] == x;
}

}  // namespace tenzr
