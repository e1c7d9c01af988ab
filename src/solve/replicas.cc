// SPDX-License-Identifier: Apache-2.0
// The collectives are bound with the attributes of the function's own, and not by name, since a
// derivative's rule may run after the named axis has gone out of scope.

#include "solve/replicas.h"

#include "txpr/collectives.h"

namespace tenzr::solve {

Replicas::Replicas(const Program& program) {
  for (const Equation* collective : CollectivesOf(*program)) {
    const auto& attrs = collective->As<CollectiveAttrs>();
    const bool is_new =
        std::ranges::count(axes_, attrs.axis_name, &CollectiveAttrs::axis_name) == 0;
    if (is_new && collective->op != OpCode::kAxisIndex)
      axes_.push_back({.axis_name = attrs.axis_name, .axis_size = attrs.axis_size});
  }
}

int64_t Replicas::size() const {
  int64_t count = 1;
  for (const CollectiveAttrs& axis : axes_) count *= axis.axis_size;
  return count;
}

Array Replicas::Index() const {
  Array index(0);
  int64_t stride = 1;
  for (const CollectiveAttrs& axis : axes_) {
    index += stride * BindOne(OpCode::kAxisIndex, {}, axis);
    stride *= axis.axis_size;
  }
  return index;
}

void Replicas::ExpectNone(std::string_view op) const {
  if (empty()) return;
  Fail(
      "{}: the function has a collective over \"{}\", but this method cannot share a problem among "
      "replicas; gather what it needs before the call",
      op, axes_[0].axis_name);
}

Array Replicas::Length(const Array& x) const {
  const Array largest = Max(Abs(x)), scale = Where(largest > 0, largest, 1);
  return scale * Sqrt(Sum(Square(Abs(x) / scale)));
}

Array Replicas::Gathered(const Array& part) const {
  Array whole = part;
  for (const CollectiveAttrs& axis : axes_) whole = BindOne(OpCode::kAllGather, {whole}, axis);
  return whole;
}

Array Replicas::OwnPart(const Array& whole) const {
  return empty() ? whole : Reshape(whole, {size(), -1})[Index()];
}

Array Replicas::Combined(Array x, Combiner combiner) const {
  for (CollectiveAttrs axis : axes_) {
    axis.combiner = combiner;
    x = BindOne(OpCode::kAllReduce, {x}, axis);
  }
  return x;
}

}  // namespace tenzr::solve
