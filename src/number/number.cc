// SPDX-License-Identifier: Apache-2.0
// Each operation on Numbers is that on doubles, or on arrays of rank 0 if one is traced.

#include "tenzr/number.h"

#include <cmath>
#include <ostream>

#include "common/format.h"
#include "frontend/tracer.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr {

using Condition = Number::Condition;

struct detail::NumberAccess {
  template <class T>
  static bool IsTraced(const T& x) {
    return x.traced_.has_value();
  }
  template <class T>
  static auto Plain(const T& x) {
    return x.value_;
  }
  template <class T>
  static Array AsArray(const T& x) {
    return x.traced_ ? *x.traced_ : Array(x.value_);
  }

  template <class T>
  static T From(const Array& scalar) {
    T x = false;
    if (scalar.IsSymbolic()) x.traced_ = scalar;
    if (!scalar.IsSymbolic()) x.value_ = scalar.Item<decltype(x.value_)>();
    return x;
  }
};

namespace {

using Access = detail::NumberAccess;

// `f` takes doubles and arrays alike.
template <class Result, class F, class... Args>
Result Lifted(const F& f, const Args&... args) {
  if ((Access::IsTraced(args) || ...)) return Access::From<Result>(f(Access::AsArray(args)...));
  return f(Access::Plain(args)...);
}

Number OfOne(double (*plain)(double), Array (*traced)(const Array&), const Number& x) {
  return Access::IsTraced(x) ? Number(traced(Access::AsArray(x))) : plain(Access::Plain(x));
}

template <class Traced>
Number OfTwo(double (*plain)(double, double), const Traced& traced, const Number& x,
             const Number& y) {
  if (!Access::IsTraced(x) && !Access::IsTraced(y))
    return plain(Access::Plain(x), Access::Plain(y));
  return Number(traced(Access::AsArray(x), Access::AsArray(y)));
}

template <class T>
auto Read(const T& x, const char* message) {
  if (!Access::IsTraced(x)) return Access::Plain(x);
  const Array array = Access::AsArray(x);
  if (KnownValue(array).IsSymbolic()) Fail(message);
  return array.Item<decltype(Access::Plain(x))>();
}

}  // namespace

// g++ takes the visibility of a friend from its definition.
#pragma GCC visibility push(default)

Condition::operator bool() const {
  return Read(
      *this,
      "Number: a branch depends on a value that is not known while tracing; choose with "
      "Where(condition, a, b), join conditions with & and |, and call min and max without std::");
}

Condition Condition::operator!() const { return Lifted<Condition>(std::logical_not(), *this); }
Condition operator&(const Condition& a, const Condition& b) {
  return Lifted<Condition>(std::bit_and(), a, b);
}
Condition operator|(const Condition& a, const Condition& b) {
  return Lifted<Condition>(std::bit_or(), a, b);
}

Number Where(const Condition& condition, const Number& on_true, const Number& on_false) {
  if (!Access::IsTraced(condition)) return Access::Plain(condition) ? on_true : on_false;
  return Number(plax::Select(Access::AsArray(condition), Array(on_true), Array(on_false)));
}

Number::Number(const Array& scalar) {
  if (scalar.shape().NumElements() != 1 || IsComplex(scalar.dtype()))
    Fail("Number: expected one real element, got {}; ToNumbers takes many", scalar.type());
  // Under a trace, even converting a constant would make it a traced value.
  *this = Access::From<Number>(scalar.IsSymbolic() ? Astype(Reshape(scalar, {}), DType::kFloat64)
                                                   : scalar);
}

Number::operator Array() const { return Access::AsArray(*this); }

Number::operator double() const {
  return Read(
      *this,
      "Number: its value is not known while tracing; keep it a Number, and choose with Where");
}

Number Number::operator-() const { return Lifted<Number>(std::negate(), *this); }
Number operator+(const Number& a, const Number& b) { return Lifted<Number>(std::plus(), a, b); }
Number operator-(const Number& a, const Number& b) { return Lifted<Number>(std::minus(), a, b); }
Number operator*(const Number& a, const Number& b) {
  return Lifted<Number>(std::multiplies(), a, b);
}
Number operator/(const Number& a, const Number& b) { return Lifted<Number>(std::divides(), a, b); }

Condition operator==(const Number& a, const Number& b) {
  return Lifted<Condition>(std::equal_to(), a, b);
}
Condition operator!=(const Number& a, const Number& b) {
  return Lifted<Condition>(std::not_equal_to(), a, b);
}
Condition operator<(const Number& a, const Number& b) {
  return Lifted<Condition>(std::less(), a, b);
}
Condition operator<=(const Number& a, const Number& b) {
  return Lifted<Condition>(std::less_equal(), a, b);
}

Number abs(const Number& x) { return OfOne(std::abs, Abs, x); }
Number fabs(const Number& x) { return OfOne(std::fabs, Abs, x); }
Number sqrt(const Number& x) { return OfOne(std::sqrt, Sqrt, x); }
Number cbrt(const Number& x) { return OfOne(std::cbrt, Cbrt, x); }
Number exp(const Number& x) { return OfOne(std::exp, Exp, x); }
Number exp2(const Number& x) { return OfOne(std::exp2, Exp2, x); }
Number expm1(const Number& x) { return OfOne(std::expm1, Expm1, x); }
Number log(const Number& x) { return OfOne(std::log, Log, x); }
Number log2(const Number& x) { return OfOne(std::log2, Log2, x); }
Number log10(const Number& x) { return OfOne(std::log10, Log10, x); }
Number log1p(const Number& x) { return OfOne(std::log1p, Log1p, x); }
Number sin(const Number& x) { return OfOne(std::sin, Sin, x); }
Number cos(const Number& x) { return OfOne(std::cos, Cos, x); }
Number tan(const Number& x) { return OfOne(std::tan, Tan, x); }
Number asin(const Number& x) { return OfOne(std::asin, Asin, x); }
Number acos(const Number& x) { return OfOne(std::acos, Acos, x); }
Number atan(const Number& x) { return OfOne(std::atan, Atan, x); }
Number sinh(const Number& x) { return OfOne(std::sinh, Sinh, x); }
Number cosh(const Number& x) { return OfOne(std::cosh, Cosh, x); }
Number tanh(const Number& x) { return OfOne(std::tanh, Tanh, x); }
Number asinh(const Number& x) { return OfOne(std::asinh, Asinh, x); }
Number acosh(const Number& x) { return OfOne(std::acosh, Acosh, x); }
Number atanh(const Number& x) { return OfOne(std::atanh, Atanh, x); }
Number erf(const Number& x) { return OfOne(std::erf, Erf, x); }
Number erfc(const Number& x) { return OfOne(std::erfc, Erfc, x); }
Number lgamma(const Number& x) { return OfOne(std::lgamma, Lgamma, x); }
Number floor(const Number& x) { return OfOne(std::floor, Floor, x); }
Number ceil(const Number& x) { return OfOne(std::ceil, Ceil, x); }
Number trunc(const Number& x) { return OfOne(std::trunc, Trunc, x); }
Number round(const Number& x) { return OfOne(std::round, plax::RoundNearestAfz, x); }

Number atan2(const Number& x, const Number& y) { return OfTwo(std::atan2, Atan2, x, y); }
Number hypot(const Number& x, const Number& y) { return OfTwo(std::hypot, Hypot, x, y); }
Number copysign(const Number& x, const Number& y) { return OfTwo(std::copysign, CopySign, x, y); }
Number fmod(const Number& x, const Number& y) { return OfTwo(std::fmod, plax::Rem, x, y); }
// As in C, a NaN loses.
Number fmin(const Number& x, const Number& y) { return Where((y < x) | isnan(x), y, x); }
Number fmax(const Number& x, const Number& y) { return Where((x < y) | isnan(x), y, x); }

// A small whole power is a product, and so has derivatives at 0 and below.
Number pow(const Number& x, const Number& y) {
  const double exponent = Access::Plain(y);
  if (Access::IsTraced(x) && !Access::IsTraced(y) && std::abs(exponent) <= 64 &&
      exponent == std::floor(exponent))
    return Number(Pow(Array(x), static_cast<int>(exponent)));
  return OfTwo(std::pow, Pow, x, y);
}

std::ostream& operator<<(std::ostream& out, const Number& x) {
  return Access::IsTraced(x) ? out << Array(x) : out << Access::Plain(x);
}

std::vector<Number> ToNumbers(const Array& array) {
  if (IsComplex(array.dtype())) Fail("ToNumbers: expected a real array, got {}", array.type());
  if (!array.IsSymbolic()) {
    const std::vector<double> values = array.ToVector<double>();
    return {values.begin(), values.end()};
  }
  std::vector<Number> numbers;
  for (const Array& element : Unstack(Astype(Flatten(array), DType::kFloat64)))
    numbers.emplace_back(element);
  return numbers;
}

Array FromNumbers(const std::vector<Number>& numbers) {
  if (numbers.empty()) return Array::Zeros({0}, DType::kFloat64);
  Arrays elements;
  for (const Number& number : numbers) elements.push_back(Array(number));
  return Stack(elements);
}

#pragma GCC visibility pop

}  // namespace tenzr
