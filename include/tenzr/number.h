// SPDX-License-Identifier: Apache-2.0
// Number: a traced float64, for code that is written as template <class T>. Optional: tenzr.h does
// not include it.
#pragma once

#include <limits>

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

namespace tenzr {

namespace detail {
struct NumberAccess;
}

// It is a plain double until it meets a traced value, so constants cost nothing in the trace.
class Number {
 public:
  // The result of a comparison.
  class Condition {
   public:
    Condition(bool value) : value_(value) {}

    // Throws, naming Where, if it is not known while tracing.
    operator bool() const;
    // Unlike && and ||, these do not branch.
    Condition operator!() const;
    friend Condition operator&(const Condition& a, const Condition& b);
    friend Condition operator|(const Condition& a, const Condition& b);
    // One of the two, without a branch.
    friend Number Where(const Condition& condition, const Number& on_true, const Number& on_false);

   private:
    friend struct detail::NumberAccess;

    bool value_;
    std::optional<Array> traced_;
  };

  Number() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  Number(T value) : value_(static_cast<double>(value)) {}
  // From a real array of one element, and back to one of rank 0.
  explicit Number(const Array& scalar);
  explicit operator Array() const;
  // Throws if it is not known while tracing.
  explicit operator double() const;

  Number operator+() const { return *this; }
  Number operator-() const;
  friend Number operator+(const Number& a, const Number& b);
  friend Number operator-(const Number& a, const Number& b);
  friend Number operator*(const Number& a, const Number& b);
  friend Number operator/(const Number& a, const Number& b);
  Number& operator+=(const Number& other) { return *this = *this + other; }
  Number& operator-=(const Number& other) { return *this = *this - other; }
  Number& operator*=(const Number& other) { return *this = *this * other; }
  Number& operator/=(const Number& other) { return *this = *this / other; }

  friend Condition operator==(const Number& a, const Number& b);
  friend Condition operator!=(const Number& a, const Number& b);
  friend Condition operator<(const Number& a, const Number& b);
  friend Condition operator<=(const Number& a, const Number& b);
  friend Condition operator>(const Number& a, const Number& b) { return b < a; }
  friend Condition operator>=(const Number& a, const Number& b) { return b <= a; }

  // The functions of <cmath>, which a call without std:: finds.
  friend Number abs(const Number& x);
  friend Number fabs(const Number& x);
  friend Number sqrt(const Number& x);
  friend Number cbrt(const Number& x);
  friend Number exp(const Number& x);
  friend Number exp2(const Number& x);
  friend Number expm1(const Number& x);
  friend Number log(const Number& x);
  friend Number log2(const Number& x);
  friend Number log10(const Number& x);
  friend Number log1p(const Number& x);
  friend Number sin(const Number& x);
  friend Number cos(const Number& x);
  friend Number tan(const Number& x);
  friend Number asin(const Number& x);
  friend Number acos(const Number& x);
  friend Number atan(const Number& x);
  friend Number sinh(const Number& x);
  friend Number cosh(const Number& x);
  friend Number tanh(const Number& x);
  friend Number asinh(const Number& x);
  friend Number acosh(const Number& x);
  friend Number atanh(const Number& x);
  friend Number erf(const Number& x);
  friend Number erfc(const Number& x);
  friend Number lgamma(const Number& x);
  friend Number floor(const Number& x);
  friend Number ceil(const Number& x);
  friend Number trunc(const Number& x);
  friend Number round(const Number& x);
  friend Number pow(const Number& x, const Number& y);
  friend Number atan2(const Number& x, const Number& y);
  friend Number hypot(const Number& x, const Number& y);
  friend Number fmod(const Number& x, const Number& y);
  friend Number fmin(const Number& x, const Number& y);
  friend Number fmax(const Number& x, const Number& y);
  friend Number copysign(const Number& x, const Number& y);
  friend Number hypot(const Number& x, const Number& y, const Number& z) {
    return hypot(hypot(x, y), z);
  }
  friend Number fma(const Number& x, const Number& y, const Number& z) { return x * y + z; }
  // These two take the place of std::min and std::max, which would branch.
  friend Number min(const Number& x, const Number& y) { return Where(y < x, y, x); }
  friend Number max(const Number& x, const Number& y) { return Where(x < y, y, x); }
  friend Condition isfinite(const Number& x) {
    return abs(x) < std::numeric_limits<double>::infinity();
  }
  friend Condition isinf(const Number& x) {
    return abs(x) == std::numeric_limits<double>::infinity();
  }
  friend Condition isnan(const Number& x) { return x != x; }

  friend std::ostream& operator<<(std::ostream& out, const Number& x);

 private:
  friend struct detail::NumberAccess;

  double value_ = 0;
  std::optional<Array> traced_;
};

// So that it can be called as tenzr::Where.
Number Where(const Number::Condition& condition, const Number& on_true, const Number& on_false);

// The elements of a real array, in row-major order.
std::vector<Number> ToNumbers(const Array& array);

// A float64 array of rank 1, from a container or an Eigen vector.
Array FromNumbers(const std::vector<Number>& numbers);
template <class Range>
  requires requires(const Range& range) { std::begin(range); }
Array FromNumbers(const Range& numbers) {
  std::vector<Number> all;
  for (const Number& number : numbers) all.push_back(number);
  return FromNumbers(all);
}

}  // namespace tenzr

template <>
struct std::numeric_limits<tenzr::Number> : std::numeric_limits<double> {
  static tenzr::Number min() { return numeric_limits<double>::min(); }
  static tenzr::Number max() { return numeric_limits<double>::max(); }
  static tenzr::Number lowest() { return numeric_limits<double>::lowest(); }
  static tenzr::Number epsilon() { return numeric_limits<double>::epsilon(); }
  static tenzr::Number infinity() { return numeric_limits<double>::infinity(); }
  static tenzr::Number quiet_NaN() { return numeric_limits<double>::quiet_NaN(); }
};

// Eigen's traits, which need no header of Eigen's.
namespace Eigen {

template <class T>
struct NumTraits;
template <class A, class B, class Op>
struct ScalarBinaryOpTraits;

template <>
struct NumTraits<tenzr::Number> : std::numeric_limits<tenzr::Number> {
  using Real = tenzr::Number;
  using NonInteger = tenzr::Number;
  using Nested = tenzr::Number;
  using Literal = tenzr::Number;
  enum {
    IsComplex = 0,
    IsInteger = 0,
    IsSigned = 1,
    RequireInitialization = 1,
    ReadCost = 1,
    AddCost = 10,
    MulCost = 10
  };

  static Real dummy_precision() { return 1e-12; }
  static Real highest() { return max(); }
  static int digits() { return std::numeric_limits<double>::digits; }
  static int digits10() { return std::numeric_limits<double>::digits10; }
};

// A matrix of doubles may meet one of Numbers.
template <class Op>
struct ScalarBinaryOpTraits<tenzr::Number, double, Op> {
  using ReturnType = tenzr::Number;
};
template <class Op>
struct ScalarBinaryOpTraits<double, tenzr::Number, Op> {
  using ReturnType = tenzr::Number;
};

}  // namespace Eigen

#pragma GCC visibility pop
