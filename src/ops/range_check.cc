// SPDX-License-Identifier: Apache-2.0
// Binds check_range, and marks the results where it cannot fail.

#include "tenzr/ops/range_check.h"

#include <cmath>

#include "common/lists.h"
#include "frontend/bind.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/plax/plax.h"
#include "txpr/builder.h"

namespace tenzr {

Array detail::CheckRange(const Array& ids, RangeAttrs range) {
  const bool may_wrap = ids.dtype() == DType::kUInt64;
  const auto fits = [&](int64_t id) {
    return id >= (may_wrap ? std::max<int64_t>(range.low, 0) : range.low) && id <= range.high;
  };
  if (ids.shape().NumElements() == 0) return {};
  if (!ids.IsSymbolic() && std::ranges::all_of(ids.ToVector<int64_t>(), fits)) return {};
  const Array wide = Astype(may_wrap ? Minimum(ids, INT64_MAX) : ids, DType::kInt64);
  return BindOne(OpCode::kCheckRange, {wide}, std::move(range));
}

Array detail::NanUnless(const Array& in_range, const Array& read, int64_t first_axis) {
  if (IsNull(in_range)) return read;
  const auto spread = [&](const Array& by_id) {
    return plax::Broadcast(by_id, read.shape(),
                           Range(first_axis, first_axis + by_id.shape().Rank()));
  };
  const DType dtype = read.dtype();
  // On the host the factor is 1, which folds away.
  if (IsFloating(dtype)) return read * spread(Where(in_range, plax::Full({{}, dtype}, 1), NAN));
  return plax::Select(spread(in_range), read, plax::Full(read.type(), MarkOfFailure(dtype)));
}

}  // namespace tenzr
