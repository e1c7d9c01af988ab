// SPDX-License-Identifier: Apache-2.0
// Shapes, array types, and lists of integers as arguments.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "tenzr/common/dtype.h"

#pragma GCC visibility push(default)

namespace tenzr {

namespace detail {

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

template <class R>
concept IntegerRange = requires(const R& range) {
  range.end();
  requires Integer<std::remove_cvref_t<decltype(*range.begin())>>;
  requires !std::same_as<std::remove_cvref_t<decltype(*range.begin())>, char>;
};

// Lets a brace list mix integer types without narrowing errors.
struct AnyInteger {
  template <class T>
    requires Integer<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int64_t>)
  constexpr AnyInteger(T number) : value(static_cast<int64_t>(number)) {}
  constexpr operator int64_t() const { return value; }
  int64_t value;
};

}  // namespace detail

// An argument that takes any integer. Unlike an int64_t it cannot be made from a bool or a float.
using Int = detail::AnyInteger;

// A list of sizes, axes or offsets.
using Ints = std::vector<int64_t>;

// The sizes of an array's axes. Immutable and cheap to copy; the default has rank 0.
class Shape {
 public:
  static constexpr int64_t kMaxRank = 64;

  Shape() = default;
  // Throws on a negative size, more than kMaxRank axes, or more than 2^58 elements.
  Shape(Ints dims);
  Shape(std::initializer_list<Int> dims) : Shape(Ints(dims.begin(), dims.end())) {}
  template <detail::IntegerRange R>
  Shape(const R& dims) : Shape(Ints(dims.begin(), dims.end())) {}

  // NumPy's broadcast of the two. Throws if they do not broadcast.
  static Shape Broadcast(const Shape& a, const Shape& b);

  int64_t Rank() const { return rep_ ? static_cast<int64_t>(rep_->dims.size()) : 0; }
  // A negative axis counts from the end. Throws if there is no such axis.
  int64_t Dim(int64_t axis) const;
  const Ints& Dims() const& { return rep_ ? rep_->dims : NoDims(); }
  Ints Dims() && { return Dims(); }  // A copy, so that a loop over it does not dangle.
  int64_t NumElements() const { return rep_ ? rep_->num_elements : 1; }
  // As in "[3,4]".
  std::string ToString() const;

  friend bool operator==(const Shape& a, const Shape& b) {
    return a.rep_ == b.rep_ || a.Dims() == b.Dims();
  }

 private:
  struct Rep {
    Ints dims;
    int64_t num_elements;
  };
  static const Ints& NoDims();

  std::shared_ptr<const Rep> rep_;
};

// An argument that takes braces, a vector or a span of any integer type, or a shape.
struct IntList : Ints {
  IntList() = default;
  IntList(Ints values) : Ints(std::move(values)) {}
  IntList(std::initializer_list<Int> values) : Ints(values.begin(), values.end()) {}
  IntList(const Shape& shape) : Ints(shape.Dims()) {}
  template <detail::IntegerRange R>
  IntList(const R& values) : Ints(values.begin(), values.end()) {}
};

// All that is known of an array while tracing.
struct ArrayType {
  Shape shape;
  DType dtype = DType::kFloat32;

  int64_t NumBytes() const { return shape.NumElements() * SizeOf(dtype); }
  // As in "f32[3,4]".
  std::string ToString() const;
  friend bool operator==(const ArrayType&, const ArrayType&) = default;
};

std::ostream& operator<<(std::ostream& out, const Shape& shape);
std::ostream& operator<<(std::ostream& out, const ArrayType& type);

}  // namespace tenzr

#pragma GCC visibility pop
