// SPDX-License-Identifier: Apache-2.0
// The checks on the arguments of loops and branches.

#include "tenzr/transforms/control_flow.h"

#include "ops/promotion.h"
#include "transforms/derived.h"

namespace tenzr::detail {
namespace {

Array RankZero(const char* op, const char* what, const Operand& value) {
  Array array =
      BareNumber(value) ? ToArray(value, DefaultDType(*BareNumber(value))) : HeldArray(value);
  if (array.shape().Rank() != 0) {
    Fail(
        "{}: {} must have rank 0, got {}; reduce it with Any or All, or choose by element with "
        "Where",
        op, what, array.type());
  }
  return array;
}

}  // namespace

int64_t ScanLength(TreeRef xs, std::optional<int64_t> length) {
  const Arrays leaves = CheckedLeaves("Scan", xs);
  for (size_t i = 0; i < leaves.size(); ++i) {
    const Shape& shape = leaves[i].shape();
    if (shape.Rank() > 0 && !length) length = shape.Dim(0);
    if (shape.Rank() > 0 && shape.Dim(0) == *length) continue;
    const std::string path = Paths(xs)[i];
    Fail("Scan: {} in xs{} needs a first axis{}", leaves[i].type(),
         path.empty() ? "" : " at " + path, length ? Format(" of length {}", *length) : "");
  }
  if (!length) Fail("Scan: with no array in xs, the options must give a length");
  return *length;
}

Array AsPredicate(const char* op, const Operand& value) {
  return ToBool(RankZero(op, "the predicate", value));
}

Array AsCounter(const char* op, const Operand& value) {
  const Array bound = RankZero(op, "a bound", value);
  if (!IsInteger(bound.dtype()) || (BareNumber(value) && bound.dtype() != DType::kInt32)) {
    Fail("{}: a bound must be an integer that fits int32, got {}", op, bound.type());
  }
  return Astype(bound.dtype() == DType::kInt32 ? bound : Clip(bound, INT32_MIN, INT32_MAX),
                DType::kInt32);
}

Array AsBranchIndex(const Operand& index, size_t count) {
  if (count == 0) Fail("Switch: there is no branch");
  const Array given = RankZero("Switch", "the index", index);
  if (IsInexact(given.dtype())) Fail("Switch: the index must be an integer, got {}", given.type());
  if (given.dtype() == DType::kBool && count > 1) return Astype(given, DType::kInt32);
  return Astype(
      Clip(SizeOf(given.dtype()) < 4 ? Astype(given, DType::kInt32) : given, 0, count - 1),
      DType::kInt32);
}

std::optional<int64_t> KnownLength(const Operand& begin, const Operand& end) {
  if (!BareNumber(begin) || !BareNumber(end)) return std::nullopt;
  return std::max<int64_t>(BareNumber(end)->AsInteger() - BareNumber(begin)->AsInteger(), 0);
}

Array Incremented(const Array& counter) { return counter + 1; }

Array IsBelow(const Array& counter, const Array& end) { return counter < end; }

}  // namespace tenzr::detail
