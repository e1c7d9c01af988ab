// SPDX-License-Identifier: Apache-2.0
// Checking, broadcasting and printing shapes.

#include "tenzr/common/shape.h"

#include <ostream>

#include "common/format.h"

namespace tenzr {

Shape::Shape(Ints dims) {
  // Keeps the size in bytes, and every stride of an empty array too, within int64.
  constexpr int64_t kMaxElements = int64_t{1} << 58;
  if (dims.empty()) return;
  if (dims.size() > kMaxRank) Fail("Shape: at most {} axes, got {}", kMaxRank, dims.size());
  int64_t product = 1;
  bool empty = false;
  for (const int64_t dim : dims) {
    if (dim < 0) Fail("Shape: sizes must not be negative, got {}", dims);
    if (dim > kMaxElements / product) Fail("Shape: {} overflows the limit of 2^58 elements", dims);
    empty |= dim == 0;
    if (dim != 0) product *= dim;
  }
  rep_ = std::make_shared<const Rep>(Rep{std::move(dims), empty ? 0 : product});
}

void detail::RefuseUnsigned(uint64_t number) {
  Fail("Int: the unsigned value {} is above INT64_MAX; to mean {}, use a signed type", number,
       static_cast<int64_t>(number));
}

const Ints& Shape::NoDims() {
  static const Ints kNone;
  return kNone;
}

Shape Shape::Broadcast(const Shape& a, const Shape& b) {
  if (a.Rank() < b.Rank()) return Broadcast(b, a);
  if (b.Rank() == 0 || a == b) return a;
  Ints dims = a.Dims();
  for (int64_t i = 0; i < b.Rank(); ++i) {
    int64_t& dim = dims[a.Rank() - b.Rank() + i];
    const int64_t other = b.Dims()[i];
    if (dim == 1) dim = other;
    if (other != 1 && other != dim) Fail("Broadcast: shapes {} and {} do not broadcast", a, b);
  }
  return dims;
}

int64_t Shape::Dim(Int axis) const {
  if (axis < -Rank() || axis >= Rank()) Fail("Dim: axis {} is out of range for {}", axis, *this);
  return Dims()[axis < 0 ? axis + Rank() : int64_t{axis}];
}

std::string Shape::ToString() const { return ListText(Dims(), ","); }

std::string ArrayType::ToString() const { return std::string(DTypeName(dtype)) + shape.ToString(); }

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << shape.ToString(); }
std::ostream& operator<<(std::ostream& out, const ArrayType& type) {
  return out << type.ToString();
}

}  // namespace tenzr
