// SPDX-License-Identifier: Apache-2.0
// Array: an immutable n-dimensional value, cheap to copy and safe to share between threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tenzr/common/error.h"
#include "tenzr/common/refuse.h"
#include "tenzr/common/scalar.h"
#include "tenzr/common/view.h"

#pragma GCC visibility push(default)

namespace tenzr {

class Array;
class Operand;
class Updater;

// NumPy's start:stop:step. Negative bounds count from the end; bounds beyond the axis are clipped.
struct Slice {
  std::optional<Int> start = std::nullopt;
  std::optional<Int> stop = std::nullopt;
  Int step = 1;
};

namespace detail {

struct ArrayImpl;
struct Index;
class [[gnu::visibility("hidden")]] CaptureWatch;
enum class AllTag : uint8_t { kValue };
enum class NewAxisTag : uint8_t { kValue };
enum class EllipsisTag : uint8_t { kValue };

template <class T>
concept IndexLike =
    Integer<T> || std::same_as<T, Slice> || std::same_as<T, Array> || std::same_as<T, AllTag> ||
    std::same_as<T, NewAxisTag> || std::same_as<T, EllipsisTag>;

template <class R>
using ElementOfRange = std::remove_cvref_t<typename R::value_type>;

// A span that keeps its elements alive, as do its parts.
template <class T>
struct OwningSpan : std::span<const T> {
  OwningSpan subspan(size_t offset, size_t count = std::dynamic_extent) const {
    return {std::span<const T>::subspan(offset, count), owner};
  }
  OwningSpan first(size_t count) const { return subspan(0, count); }
  OwningSpan last(size_t count) const { return subspan(this->size() - count); }

  Buffer owner;
};

// How a Jit learns which variables its function has read, and that one of them has changed since.
// A copy reports itself only while some thread traces, and a change only if the variable was read.
extern std::atomic<int> num_open_watches;
void NoteRead(const Array& variable);
void NoteChange(const Array& variable, bool is_destroyed) noexcept;

// An operand is one or the other.
inline const std::optional<Scalar>& BareNumber(const Operand& operand);
inline const Array& HeldArray(const Operand& operand);

}  // namespace detail

// A whole axis as an index; every axis as Axes.
inline constexpr detail::AllTag kAll{};
inline constexpr detail::NewAxisTag kNewAxis{};
inline constexpr detail::EllipsisTag kEllipsis{};

class Array {
 public:
  // Holds nothing; using it is an error.
  Array() = default;
  // Rank 0, of the number's own type: Array(0.1) is float64.
  template <Element T>
  explicit Array(T number) : Array(Scalar(number).ToTensor(DTypeOf<T>())) {}
  // An Int or an unscoped enum gives int64.
  template <detail::Integer T>
    requires(!Element<T>)
  explicit Array(T number) : Array(int64_t{Int(number)}) {}

  // Copies elements in row-major order. The shape defaults to one axis.
  template <Element T>
  static Array From(std::initializer_list<T> values) {
    return From<T, std::initializer_list<T>>(values);
  }
  template <Element T>
  static Array From(std::initializer_list<T> values, const Shape& shape) {
    return From<T, std::initializer_list<T>>(values, shape);
  }
  // From a vector, array or span, converting to T if it is given.
  template <class T = void, class R, Element = detail::ElementOfRange<R>>
  static Array From(const R& values) {
    return From<T, R>(values, Shape{values.size()});
  }
  template <class T = void, class R, Element Source = detail::ElementOfRange<R>>
  static Array From(const R& values, const Shape& shape) {
    using Target = std::conditional_t<std::is_void_v<T>, Source, T>;
    CheckCount("From", values.size(), shape);
    detail::Tensor tensor = detail::Tensor::Allocate({shape, DTypeOf<Target>()});
    Target* out = tensor.data<Target>();
    for (const Source value : values) *out++ = static_cast<Target>(value);
    return Array(std::move(tensor));
  }

  // Uses the memory without copying, and never writes to it. It must stay alive and unchanged while
  // this array is in use, or a Jit that captured it, or any result with the very same elements.
  template <class T, size_t kExtent>
  static Array Borrow(std::span<T, kExtent> values, const Shape& shape) {
    CheckCount("Borrow", values.size(), shape);
    return Array(detail::Tensor{{shape, DTypeOf<std::remove_const_t<T>>()},
                                detail::Buffer::Wrap(values.data(), nullptr)});
  }
  // The View of a temporary array is kept alive.
  template <class T>
  static Array Borrow(const detail::OwningSpan<T>& values, const Shape& shape) {
    CheckCount("Borrow", values.size(), shape);
    const auto owner = std::make_shared<detail::Buffer>(values.owner);
    return Array(detail::Tensor{{shape, DTypeOf<T>()}, detail::Buffer::Wrap(values.data(), owner)});
  }

  // Without a dtype, a floating value gives float32 and an integer int32.
  static Array Full(const Shape& shape, const Operand& value, std::optional<DType> dtype = {});
  static Array Zeros(const Shape& shape, DType dtype = detail::FloatByDefault());
  static Array Ones(const Shape& shape, DType dtype = detail::FloatByDefault());
  // Zeros too, since an array cannot be filled afterwards.
  static Array Empty(const Shape& shape, DType dtype = detail::FloatByDefault()) {
    return Zeros(shape, dtype);
  }
  // start, start + step, ... before stop.
  static Array Arange(Scalar stop, std::optional<DType> dtype = {});
  static Array Arange(Scalar start, Scalar stop, std::optional<DType> dtype = {});
  static Array Arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype = {});
  // `count` evenly spaced values, both ends included.
  static Array Linspace(double start, double stop, Int count,
                        DType dtype = detail::FloatByDefault());
  static Array Eye(Int size, DType dtype = detail::FloatByDefault());
  static Array Eye(Int rows, Int columns, DType dtype = detail::FloatByDefault());

  const ArrayType& type() const&;
  const Shape& shape() const& { return type().shape; }
  // A temporary gives copies, which do not dangle.
  ArrayType type() && { return type(); }
  Shape shape() && { return shape(); }
  DType dtype() const { return type().dtype; }
  // Whether a transformation is tracing it. Under Grad and Jvp it can still be read.
  bool IsSymbolic() const;

  // The only element, converted to T.
  template <Element T>
  T Item() const {
    T value;
    CheckOneElement("Item");
    Read("Item", DTypeOf<T>(), &value, 1);
    return value;
  }
  TENZR_DETAIL_REFUSE("Name the type to read, as in x.Item<float>()", Item() const);
  // The elements in row-major order, converted to T.
  template <Element T>
  std::vector<T> ToVector() const {
    const detail::Tensor tensor = Converted("ToVector", DTypeOf<T>());
    return std::vector<T>(tensor.data<T>(), tensor.data<T>() + tensor.size());
  }
  TENZR_DETAIL_REFUSE("Name the type to read, as in x.ToVector<float>()", ToVector() const);
  // The same into `out`, which must have as many elements.
  template <Element T, size_t kExtent>
  void CopyTo(std::span<T, kExtent> out) const {
    Read("CopyTo", DTypeOf<T>(), out.data(), out.size());
  }
  // The elements in place, valid while a copy of this array lives. T must be the element type.
  template <Element T>
  std::span<const T> View() const& {
    return Elements<T>();
  }
  // A temporary gives a span that keeps them alive, so that a loop over it does not dangle.
  template <Element T>
  detail::OwningSpan<T> View() const&& {
    return Elements<T>();
  }
  // Whether the only element is not zero. If that is not known while tracing, the function is
  // traced for both answers.
  explicit operator bool() const;

  // NumPy's indexing. An integer out of range is an error. In an array of indices a negative one
  // wraps once; then a read clamps, and a write out of range is dropped.
  template <detail::IndexLike I>
  Array operator[](const I& index) const {
    return (*this)(index);
  }
  template <detail::IndexLike... I>
  Array operator()(const I&... indices) const;
  // a.At(i).Set(v) is a copy of a with a[i] replaced.
  template <detail::IndexLike... I>
  Updater At(const I&... indices) const;

  // These broadcast and promote. `/` is true division, and `%` takes the divisor's sign.
  friend Array operator+(const Operand& a, const Operand& b);
  friend Array operator-(const Operand& a, const Operand& b);
  friend Array operator*(const Operand& a, const Operand& b);
  friend Array operator/(const Operand& a, const Operand& b);
  friend Array operator%(const Operand& a, const Operand& b);
  friend Array operator&(const Operand& a, const Operand& b);
  friend Array operator|(const Operand& a, const Operand& b);
  friend Array operator^(const Operand& a, const Operand& b);
  friend Array operator==(const Operand& a, const Operand& b);
  friend Array operator!=(const Operand& a, const Operand& b);
  friend Array operator<(const Operand& a, const Operand& b);
  friend Array operator<=(const Operand& a, const Operand& b);
  friend Array operator>(const Operand& a, const Operand& b);
  friend Array operator>=(const Operand& a, const Operand& b);
  Array operator+() const { return *this; }
  Array operator-() const;
  Array operator~() const;  // Bitwise.
  Array operator!() const;  // Logical.

  // These cannot short-circuit element by element: use & and |.
  friend TENZR_DETAIL_REFUSE("Write a & b for Arrays", operator&&(const Array&, const Array&));
  friend TENZR_DETAIL_REFUSE("Write a & b for Arrays", operator&&(const Array&, bool));
  friend TENZR_DETAIL_REFUSE("Write a & b for Arrays", operator&&(bool, const Array&));
  friend TENZR_DETAIL_REFUSE("Write a | b for Arrays", operator||(const Array&, const Array&));
  friend TENZR_DETAIL_REFUSE("Write a | b for Arrays", operator||(const Array&, bool));
  friend TENZR_DETAIL_REFUSE("Write a | b for Arrays", operator||(bool, const Array&));

  // These rebind this handle; other copies keep their value.
  Array& operator+=(const Operand& other) &;
  Array& operator-=(const Operand& other) &;
  Array& operator*=(const Operand& other) &;
  Array& operator/=(const Operand& other) &;
  Array& operator%=(const Operand& other) &;
  Array& operator&=(const Operand& other) &;
  Array& operator|=(const Operand& other) &;
  Array& operator^=(const Operand& other) &;
  // Only variables can be assigned, so that `a[0] = b` is refused rather than ignored.
  Array& operator=(const Array& other) & { return *this = Array(other); }
  Array& operator=(Array&& other) & noexcept {
    if (IsWatched() && impl_ != other.impl_) detail::NoteChange(*this, false);
    impl_ = other.Release();
    return *this;
  }
  template <Element T>
  TENZR_DETAIL_REFUSE("A number is not an Array: write a = Array(0.0f)", operator=(T) &);
  TENZR_DETAIL_REFUSE("An Array never changes: write a = a.At(i).Set(x)", operator=(Operand) &&);
  TENZR_DETAIL_REFUSE("An Array never changes: write a = a.At(i).Add(x)", operator+=(Operand) &&);
  TENZR_DETAIL_REFUSE("An Array never changes: write a = a.At(i).Add(-x)", operator-=(Operand) &&);
  TENZR_DETAIL_REFUSE("An Array never changes: write a = a.At(i).Mul(x)", operator*=(Operand) &&);
  TENZR_DETAIL_REFUSE(
      "An Array never changes: write a = a.At(i).Mul(1 / x)", operator/=(Operand) &&);
  Array(const Array& other) : impl_(other.impl_) {
    if (detail::num_open_watches.load(std::memory_order_relaxed) != 0) detail::NoteRead(other);
  }
  Array(Array&& other) noexcept : impl_(other.Release()) {}
  ~Array() {
    if (IsWatched()) detail::NoteChange(*this, true);
  }

  explicit Array(detail::Tensor tensor);

 private:
  friend struct detail::ArrayImpl;
  friend class detail::CaptureWatch;

  bool IsWatched() const { return is_watched_.load(std::memory_order_relaxed); }
  std::shared_ptr<detail::ArrayImpl> Release() noexcept {
    if (IsWatched()) detail::NoteChange(*this, false);
    return std::move(impl_);
  }
  static void CheckCount(const char* op, size_t count, const Shape& shape);
  void CheckOneElement(const char* op) const;
  detail::Tensor Converted(const char* op, DType dtype) const;
  template <Element T>
  detail::OwningSpan<T> Elements() const {
    detail::CheckViewType(type(), DTypeOf<T>());
    const detail::Tensor tensor = Converted("View", DTypeOf<T>());
    return {{tensor.data<const T>(), static_cast<size_t>(tensor.size())}, tensor.buffer};
  }
  void Read(const char* op, DType dtype, void* out, size_t count) const;
  Array Get(const std::vector<detail::Index>& indices) const;

  std::shared_ptr<detail::ArrayImpl> impl_;
  mutable std::atomic<bool> is_watched_ = false;
};

// As NumPy prints, unless the stream has std::fixed, std::scientific, std::hexfloat or a precision
// other than its default of 6; floats then have the digits that the stream gives a double. A value
// that cannot be read prints as its type: Traced<f32[3]>.
std::ostream& operator<<(std::ostream& out, const Array& array);

// An array or a bare number. The number takes the type of the array that it meets, unless it is of
// a higher kind (bool, integer, floating, complex).
class Operand {
 public:
  Operand(Array array) : array_(std::move(array)) {}
  Operand(Scalar number) : number_(number) {}
  template <class T>
    requires Element<T> || detail::Integer<T>
  Operand(T number) : number_(number) {}

 private:
  friend const std::optional<Scalar>& detail::BareNumber(const Operand& operand);
  friend const Array& detail::HeldArray(const Operand& operand);

  Array array_;
  std::optional<Scalar> number_;
};

namespace detail {

inline const std::optional<Scalar>& BareNumber(const Operand& operand) { return operand.number_; }
inline const Array& HeldArray(const Operand& operand) { return operand.array_; }

struct Index {
  enum class Kind : uint8_t { kInteger, kSlice, kArray, kNewAxis, kEllipsis };

  template <Integer T>
  explicit Index(T value) : kind(Kind::kInteger), integer(Int(value)) {}
  explicit Index(const Slice& range) : kind(Kind::kSlice), slice(range) {}
  explicit Index(Array indices) : kind(Kind::kArray), array(std::move(indices)) {}
  explicit Index(AllTag) : kind(Kind::kSlice) {}
  explicit Index(NewAxisTag) : kind(Kind::kNewAxis) {}
  explicit Index(EllipsisTag) : kind(Kind::kEllipsis) {}

  Kind kind;
  int64_t integer = 0;
  Slice slice;
  Array array;
};

}  // namespace detail

// The part of an array chosen by At. Each function returns a changed copy of the whole array;
// `values` are broadcast to the part and converted to the array's type.
class Updater {
 public:
  // Where indices repeat, the last write wins.
  [[nodiscard]] Array Set(const Operand& values) const;
  [[nodiscard]] Array Add(const Operand& values) const;
  [[nodiscard]] Array Mul(const Operand& values) const;
  [[nodiscard]] Array Min(const Operand& values) const;
  [[nodiscard]] Array Max(const Operand& values) const;
  TENZR_DETAIL_REFUSE("An Array never changes: write a = a.At(i).Set(x)", operator=(Operand));

 private:
  friend class Array;
  Updater(Array array, std::vector<detail::Index> indices)
      : array_(std::move(array)), indices_(std::move(indices)) {}

  Array array_;
  std::vector<detail::Index> indices_;
};

template <detail::IndexLike... I>
Array Array::operator()(const I&... indices) const {
  return Get({detail::Index(indices)...});
}

template <detail::IndexLike... I>
Updater Array::At(const I&... indices) const {
  return Updater(*this, {detail::Index(indices)...});
}

// An argument that takes arrays in braces, a vector, a std::array or a span.
struct ArrayList : std::vector<Array> {
  ArrayList(std::initializer_list<Array> arrays) : vector(arrays) {}
  template <class R>
    requires std::same_as<detail::ElementOfRange<R>, Array>
  ArrayList(const R& arrays) : vector(arrays.begin(), arrays.end()) {}
};

}  // namespace tenzr

#pragma GCC visibility pop
