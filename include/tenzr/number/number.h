// SPDX-License-Identifier: Apache-2.0
// NumberOf, and the Condition that a comparison gives. Include tenzr/number.h for them.

#pragma once

#include <cmath>
#include <limits>

#include "tenzr/number/scalar.h"

#pragma GCC visibility push(default)

namespace tenzr {

template <class T>
class NumberOf;
// A traced float64.
using Number = NumberOf<double>;

// The result of comparing Numbers.
class Condition {
 public:
  Condition(bool value) : scalar_{value ? 1.0 : 0.0} {}

  // If it is not known while tracing, the function is traced for both answers.
  operator bool() const { return scalar_.Truth(place_); }
  // As bool[], for Cond and While too.
  explicit operator Array() const { return scalar_.ToArray(DType::kBool); }
  operator Operand() const { return scalar_.ToArray(DType::kBool); }

  // Unlike && and ||, these do not branch.
  Condition operator!() const { return Of(Test::kEq, *this, false); }
  friend Condition operator&(const Condition& a, const Condition& b) {
    return Of(Test::kAnd, a, b);
  }
  friend Condition operator|(const Condition& a, const Condition& b) { return Of(Test::kOr, a, b); }

  void Visit(detail::TreeVisitor& visitor) const { scalar_.Visit(visitor, DType::kBool); }

 private:
  template <class T>
  friend class NumberOf;
  using Test = detail::ScalarTest;

  Condition(detail::TracedScalar scalar, std::source_location place)
      : scalar_(std::move(scalar)), place_(place) {}
  static Condition Of(Test test, const Condition& a, const Condition& b) {
    return {detail::Apply(test, DType::kBool, a.scalar_, b.scalar_), a.place_};
  }

  detail::TracedScalar scalar_;
  std::source_location place_;
};

// A traced float or double. It is a plain number until it meets a traced value, so constants cost
// nothing in the trace. In a tree it is a leaf of rank 0.
template <class T>
class NumberOf {
 public:
  using Condition = tenzr::Condition;

 private:
  static_assert(std::same_as<T, float> || std::same_as<T, double>,
                "NumberOf takes float or double");
  using Op = detail::ScalarOp;
  using Test = detail::ScalarTest;
  static constexpr DType kType = DTypeOf<T>();

  // An operand of a comparison, which notes where that stands in the source.
  struct Compared {
    template <std::convertible_to<NumberOf> U>
    Compared(const U& x, std::source_location where = std::source_location::current())
        : scalar(static_cast<const NumberOf&>(x).scalar_), place(where) {}

    detail::TracedScalar scalar;
    std::source_location place;
  };

  // What fpclassify gives. Comparing it with one class makes one branch, and not one for each.
  struct Class {
    friend Condition operator==(const Class& own, int kind) { return own.Is(kind); }
    friend Condition operator!=(const Class& own, int kind) { return !own.Is(kind); }
    operator int() const {
      for (const int kind : {FP_ZERO, FP_NORMAL, FP_SUBNORMAL, FP_INFINITE}) {
        if (Is(kind)) return kind;
      }
      return FP_NAN;
    }
    Condition Is(int kind) const {
      if (kind == FP_ZERO) return x == 0;
      if (kind == FP_NORMAL) return isnormal(x);
      if (kind == FP_SUBNORMAL) return (x != 0) & (abs(x) < std::numeric_limits<T>::min());
      return kind == FP_INFINITE ? isinf(x) : isnan(x) & Condition(kind == FP_NAN);
    }

    NumberOf x;
  };

 public:
  NumberOf() = default;
  template <class U>
    requires std::is_arithmetic_v<U>
  NumberOf(U value) : scalar_{static_cast<T>(value)} {}
  // 1 or 0, without a branch.
  NumberOf(const Condition& condition) : NumberOf(Choose(condition, 1, 0)) {}
  template <class U>
  explicit NumberOf(const NumberOf<U>& other) : NumberOf(Array(other)) {}
  // From a real array of one element, and back to one of rank 0.
  explicit NumberOf(const Array& element) : scalar_(detail::TracedScalar::From(element, kType)) {}
  explicit operator Array() const { return scalar_.ToArray(kType); }
  // Throws if it is not known while tracing. The result has no derivative.
  template <class U>
    requires std::is_arithmetic_v<U>
  explicit operator U() const {
    return static_cast<U>(scalar_.Read());
  }
  explicit operator bool() const { return *this != 0; }

  // Whether it depends on no traced value.
  bool IsConstant() const { return scalar_.kind == detail::TracedScalar::Kind::kConstant; }

  NumberOf operator+() const { return *this; }
  NumberOf operator-() const { return Of(Op::kNeg, *this); }
  friend NumberOf operator+(const NumberOf& a, const NumberOf& b) { return Of(Op::kAdd, a, b); }
  friend NumberOf operator-(const NumberOf& a, const NumberOf& b) { return Of(Op::kSub, a, b); }
  friend NumberOf operator*(const NumberOf& a, const NumberOf& b) { return Of(Op::kMul, a, b); }
  friend NumberOf operator/(const NumberOf& a, const NumberOf& b) { return Of(Op::kDiv, a, b); }
  NumberOf& operator+=(const NumberOf& other) { return *this = *this + other; }
  NumberOf& operator-=(const NumberOf& other) { return *this = *this - other; }
  NumberOf& operator*=(const NumberOf& other) { return *this = *this * other; }
  NumberOf& operator/=(const NumberOf& other) { return *this = *this / other; }

  friend Condition operator==(const Compared& a, const Compared& b) { return Of(Test::kEq, a, b); }
  friend Condition operator!=(const Compared& a, const Compared& b) { return Of(Test::kNe, a, b); }
  friend Condition operator<(const Compared& a, const Compared& b) { return Of(Test::kLt, a, b); }
  friend Condition operator<=(const Compared& a, const Compared& b) { return Of(Test::kLe, a, b); }
  friend Condition operator>(const Compared& a, const Compared& b) { return Of(Test::kLt, b, a); }
  friend Condition operator>=(const Compared& a, const Compared& b) { return Of(Test::kLe, b, a); }

  // The functions of <cmath>, which a call without std:: finds. At 0, abs has the slope 1.
  friend NumberOf sqrt(const NumberOf& x) { return Of(Op::kSqrt, x); }
  friend NumberOf cbrt(const NumberOf& x) { return Of(Op::kCbrt, x); }
  friend NumberOf exp(const NumberOf& x) { return Of(Op::kExp, x); }
  friend NumberOf exp2(const NumberOf& x) { return Of(Op::kExp2, x); }
  friend NumberOf expm1(const NumberOf& x) { return Of(Op::kExpm1, x); }
  friend NumberOf log(const NumberOf& x) { return Of(Op::kLog, x); }
  friend NumberOf log2(const NumberOf& x) { return Of(Op::kLog2, x); }
  friend NumberOf log10(const NumberOf& x) { return Of(Op::kLog10, x); }
  friend NumberOf log1p(const NumberOf& x) { return Of(Op::kLog1p, x); }
  friend NumberOf sin(const NumberOf& x) { return Of(Op::kSin, x); }
  friend NumberOf cos(const NumberOf& x) { return Of(Op::kCos, x); }
  friend NumberOf tan(const NumberOf& x) { return Of(Op::kTan, x); }
  friend NumberOf asin(const NumberOf& x) { return Of(Op::kAsin, x); }
  friend NumberOf acos(const NumberOf& x) { return Of(Op::kAcos, x); }
  friend NumberOf atan(const NumberOf& x) { return Of(Op::kAtan, x); }
  friend NumberOf sinh(const NumberOf& x) { return Of(Op::kSinh, x); }
  friend NumberOf cosh(const NumberOf& x) { return Of(Op::kCosh, x); }
  friend NumberOf tanh(const NumberOf& x) { return Of(Op::kTanh, x); }
  friend NumberOf asinh(const NumberOf& x) { return Of(Op::kAsinh, x); }
  friend NumberOf acosh(const NumberOf& x) { return Of(Op::kAcosh, x); }
  friend NumberOf atanh(const NumberOf& x) { return Of(Op::kAtanh, x); }
  friend NumberOf erf(const NumberOf& x) { return Of(Op::kErf, x); }
  friend NumberOf erfc(const NumberOf& x) { return Of(Op::kErfc, x); }
  friend NumberOf lgamma(const NumberOf& x) { return Of(Op::kLgamma, x); }
  friend NumberOf tgamma(const NumberOf& x) { return Of(Op::kTgamma, x); }
  friend NumberOf floor(const NumberOf& x) { return Of(Op::kFloor, x); }
  friend NumberOf ceil(const NumberOf& x) { return Of(Op::kCeil, x); }
  friend NumberOf trunc(const NumberOf& x) { return Of(Op::kTrunc, x); }
  friend NumberOf round(const NumberOf& x) { return Of(Op::kRound, x); }
  friend NumberOf rint(const NumberOf& x) { return Of(Op::kRint, x); }
  friend NumberOf abs(const NumberOf& x) { return Of(Op::kAbs, x); }
  friend NumberOf pow(const NumberOf& x, const NumberOf& y) { return Of(Op::kPow, x, y); }
  friend NumberOf atan2(const NumberOf& x, const NumberOf& y) { return Of(Op::kAtan2, x, y); }
  friend NumberOf hypot(const NumberOf& x, const NumberOf& y) { return Of(Op::kHypot, x, y); }
  friend NumberOf fmod(const NumberOf& x, const NumberOf& y) { return Of(Op::kFmod, x, y); }
  friend NumberOf copysign(const NumberOf& x, const NumberOf& y) { return Of(Op::kCopysign, x, y); }
  friend NumberOf fabs(const NumberOf& x) { return abs(x); }
  friend NumberOf nearbyint(const NumberOf& x) { return rint(x); }
  friend NumberOf hypot(const NumberOf& x, const NumberOf& y, const NumberOf& z) {
    return hypot(hypot(x, y), z);
  }
  friend NumberOf fma(const NumberOf& x, const NumberOf& y, const NumberOf& z) { return x * y + z; }
  // As in C, a NaN loses.
  friend NumberOf fmin(const NumberOf& x, const NumberOf& y) {
    return Choose((y < x) | isnan(x), y, x);
  }
  friend NumberOf fmax(const NumberOf& x, const NumberOf& y) {
    return Choose((x < y) | isnan(x), y, x);
  }
  // Unlike std::min and std::max, these make no second path.
  friend NumberOf min(const NumberOf& x, const NumberOf& y) { return Choose(y < x, y, x); }
  friend NumberOf max(const NumberOf& x, const NumberOf& y) { return Choose(x < y, y, x); }
  friend Condition isfinite(const NumberOf& x) { return abs(x) < INFINITY; }
  friend Condition isinf(const NumberOf& x) { return abs(x) == INFINITY; }
  friend Condition isnan(const NumberOf& x) { return x != x; }
  friend Condition isnormal(const NumberOf& x) {
    return isfinite(x) & (abs(x) >= std::numeric_limits<T>::min());
  }
  friend Condition signbit(const NumberOf& x) { return copysign(1, x) < 0; }
  friend Class fpclassify(const NumberOf& x) { return {x}; }

  friend std::ostream& operator<<(std::ostream& out, const NumberOf& x) {
    x.scalar_.Print(out);
    return out;
  }

  // What Where, ToNumbers, FromNumbers and trees call.
  static NumberOf Choose(const Condition& test, const NumberOf& x, const NumberOf& y) {
    return NumberOf(detail::Choose(test.scalar_, kType, x.scalar_, y.scalar_));
  }
  explicit NumberOf(detail::TracedScalar scalar) : scalar_(std::move(scalar)) {}
  const detail::TracedScalar& scalar() const { return scalar_; }
  void Visit(detail::TreeVisitor& visitor) const { scalar_.Visit(visitor, kType); }

 private:
  static NumberOf Of(Op op, const NumberOf& x) { return Of(op, x, NumberOf()); }
  static NumberOf Of(Op op, const NumberOf& x, const NumberOf& y) {
    return NumberOf(detail::Apply(op, kType, x.scalar_, y.scalar_));
  }
  static Condition Of(Test test, const Compared& a, const Compared& b) {
    return {detail::Apply(test, kType, a.scalar, b.scalar), a.place};
  }

  detail::TracedScalar scalar_;
};

namespace detail {
template <class T>
concept IsNumberOf = kIsA<T, NumberOf>;
}

// One of the two, without a branch.
inline Number Where(const Condition& condition, const Number& on_true, const Number& on_false) {
  return Number::Choose(condition, on_true, on_false);
}
template <class A, class B>
  requires std::same_as<A, NumberOf<float>> || std::same_as<B, NumberOf<float>>
NumberOf<float> Where(const Condition& condition, const A& on_true, const B& on_false) {
  return NumberOf<float>::Choose(condition, on_true, on_false);
}

// The elements of a real array, in row-major order.
template <std::floating_point T = double>
std::vector<NumberOf<T>> ToNumbers(const Array& array) {
  const std::vector<detail::TracedScalar> scalars = detail::ToScalars(array, DTypeOf<T>());
  return {scalars.begin(), scalars.end()};
}

// An array of rank 1, from a container or an Eigen vector. It is float32 for NumberOf<float>, and
// otherwise float64.
template <class Range = std::vector<Number>>
  requires requires(const Range& range) { std::begin(range); }
Array FromNumbers(const Range& numbers) {
  using T = std::conditional_t<
      std::same_as<std::remove_cvref_t<decltype(*std::begin(numbers))>, NumberOf<float>>, float,
      double>;
  std::vector<detail::TracedScalar> scalars;
  for (const NumberOf<T>& number : numbers) scalars.push_back(number.scalar());
  return detail::FromScalars(scalars, DTypeOf<T>());
}

}  // namespace tenzr

#pragma GCC visibility pop
