// SPDX-License-Identifier: Apache-2.0
// Shapes, array types, and integers and their lists as arguments.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tenzr/common/dtype.h"

#pragma GCC visibility push(default)

namespace tenzr {

class Int;

namespace detail {

template <class T>
concept BuiltinInteger = (std::integral<T> && !std::same_as<T, bool>) ||
                         (std::is_enum_v<T> && std::is_convertible_v<T, int64_t>);

template <class T>
concept Integer = BuiltinInteger<T> || std::same_as<T, Int>;

template <class R>
using ItemOf = std::remove_cvref_t<decltype(*std::declval<const R&>().begin())>;

template <class R>
concept IntegerRange = requires(const R& range) {
  range.end();
  requires Integer<ItemOf<R>> && !std::same_as<ItemOf<R>, char>;
};

template <class R>
concept PairRange =
    Integer<typename ItemOf<R>::first_type> && Integer<typename ItemOf<R>::second_type>;

[[noreturn]] void RefuseUnsigned(uint64_t number);

}  // namespace detail

// An int64_t that is made from any integer type or unscoped enum without a narrowing error, but not
// from a bool or a float. An unsigned value above INT64_MAX is an error, since it may stand for
// a negative number or for "no end". It serves as an axis, index, count or bare number, and is
// static in a tree. It is for passing: compute with the int64_t that it converts to.
class Int {
 public:
  constexpr Int() = default;
  template <detail::BuiltinInteger T>
  constexpr Int(T number) : value_(static_cast<int64_t>(number)) {
    if (value_ < 0 && number > T{}) detail::RefuseUnsigned(value_);
  }
  constexpr operator int64_t() const { return value_; }

  constexpr Int& operator+=(Int other) { return *this = value_ + other.value_; }
  constexpr Int& operator-=(Int other) { return *this = value_ - other.value_; }
  constexpr Int& operator*=(Int other) { return *this = value_ * other.value_; }
  constexpr Int& operator/=(Int other) { return *this = value_ / other.value_; }
  constexpr Int& operator%=(Int other) { return *this = value_ % other.value_; }
  constexpr Int& operator++() { return *this += 1; }
  constexpr Int& operator--() { return *this -= 1; }
  constexpr Int operator++(int) { return value_++; }
  constexpr Int operator--(int) { return value_--; }

 private:
  int64_t value_ = 0;
};

// A list of sizes, axes or offsets.
using Ints = std::vector<int64_t>;

namespace detail {

// Each element as Int would take it.
template <IntegerRange R>
Ints ToInts(const R& values) {
  Ints list(values.begin(), values.end());
  if constexpr (!std::is_signed_v<ItemOf<R>>) {
    for (int64_t& value : list) value = Int(static_cast<ItemOf<R>>(value));
  }
  return list;
}

}  // namespace detail

// The sizes of an array's axes. Immutable and cheap to copy; the default has rank 0.
class Shape {
 public:
  static constexpr int64_t kMaxRank = 64;

  Shape() = default;
  // Throws on a negative size, more than kMaxRank axes, or more than 2^58 elements.
  Shape(Ints dims);
  Shape(std::initializer_list<Int> dims) : Shape(Ints(dims.begin(), dims.end())) {}
  template <detail::IntegerRange R>
  Shape(const R& dims) : Shape(detail::ToInts(dims)) {}

  // NumPy's broadcast of the two. Throws if they do not broadcast.
  static Shape Broadcast(const Shape& a, const Shape& b);

  int64_t Rank() const { return rep_ ? static_cast<int64_t>(rep_->dims.size()) : 0; }
  // A negative axis counts from the end. Throws if there is no such axis.
  int64_t Dim(Int axis) const;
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
  IntList(const R& values) : Ints(detail::ToInts(values)) {}
};

// An argument that takes pairs of any integer type: in braces, as in {{0, 1}, {2, 3}}, or a vector
// or span of std::pair.
struct IntPairs : std::vector<std::pair<int64_t, int64_t>> {
  IntPairs() = default;
  IntPairs(std::initializer_list<std::pair<Int, Int>> pairs) : vector(pairs.begin(), pairs.end()) {}
  template <detail::PairRange R>
  IntPairs(const R& pairs) {
    for (const auto& pair : pairs) emplace_back(Int(pair.first), Int(pair.second));
  }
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
