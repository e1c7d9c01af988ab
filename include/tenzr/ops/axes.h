// SPDX-License-Identifier: Apache-2.0
// The axes that a function works along.
#pragma once

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

namespace tenzr {

// An integer, a list of integers, or kAll. Negative axes count from the end.
class Axes {
 public:
  Axes(detail::AllTag) {}
  template <detail::Integer T>
  Axes(T axis) : list_(Ints{static_cast<int64_t>(axis)}) {}
  Axes(std::initializer_list<detail::AnyInteger> axes) : list_(Ints(axes.begin(), axes.end())) {}
  template <detail::IntegerRange R>
  Axes(const R& axes) : list_(Ints(axes.begin(), axes.end())) {}

  // Nothing for kAll.
  const std::optional<Ints>& list() const { return list_; }

 private:
  std::optional<Ints> list_;
};

// Exactly one axis. Unlike an int it cannot be made from a bool or a float.
using Axis = detail::AnyInteger;

}  // namespace tenzr

#pragma GCC visibility pop
