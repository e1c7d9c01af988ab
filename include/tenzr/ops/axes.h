// SPDX-License-Identifier: Apache-2.0
// The axes that a function works along.
#pragma once

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

namespace tenzr {

class Axes;
namespace detail {
// Nothing for kAll.
inline const std::optional<Ints>& ListOf(const Axes& axes);
}  // namespace detail

// An integer, a list of integers, or kAll. Negative axes count from the end.
class Axes {
 public:
  Axes(detail::AllTag) {}
  template <detail::Integer T>
  Axes(T axis) : list_(Ints{Int(axis)}) {}
  Axes(std::initializer_list<Int> axes) : list_(Ints(axes.begin(), axes.end())) {}
  template <detail::IntegerRange R>
  Axes(const R& axes) : list_(detail::ToInts(axes)) {}

 private:
  friend const std::optional<Ints>& detail::ListOf(const Axes& axes);

  std::optional<Ints> list_;
};

inline const std::optional<Ints>& detail::ListOf(const Axes& axes) { return axes.list_; }

// Exactly one axis.
using Axis = Int;

}  // namespace tenzr

#pragma GCC visibility pop
