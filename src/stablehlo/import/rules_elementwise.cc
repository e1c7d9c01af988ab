// SPDX-License-Identifier: Apache-2.0
// Import of the elementwise ops that are not simply a row of the op table.

#include <numbers>

#include "stablehlo/import/rules.h"
#include "stablehlo/import/total_order.h"
#include "stablehlo/spelling.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

VarIds Compare(Site& s) {
  const int direction = s.attributes().Choice({"comparison_direction", "0"}, kDirections);
  const std::string_view type = s.attributes().Find({"compare_type", "1"}).value_or("");
  VarIds in = s.in();
  if (type.find("TOTALORDER") != std::string_view::npos) {
    for (VarId& var : in) var = TotalOrderKey(s, var);
  }
  return {s.Op(kComparisons[direction], in)};
}

// A select's predicate and a clamp's bounds may have rank 0.
template <OpCode kOp>
VarIds WithScalars(Site& s) {
  VarIds in = s.in();
  const Shape shape = s.TypeOf(s.In(1)).shape;
  for (VarId& var : in) {
    if (s.TypeOf(var).shape.Rank() == 0) var = s.Broadcast(var, shape);
  }
  return {s.Op(kOp, in)};
}

VarIds Convert(Site& s) { return {s.Convert(s.In(0), s.Declared().dtype)}; }

VarIds ReducePrecision(Site& s) {
  ReducePrecisionAttrs attrs;
  if (const auto format = s.attributes().Find("format")) {
    const size_t m = format->find('m');
    if (!format->starts_with('e') || m == std::string_view::npos) {
      FailAt(*format, "expected a format such as e5m10");
    }
    attrs = {Lexer(format->substr(1, m - 1)).ExpectInteger(),
             Lexer(format->substr(m + 1)).ExpectInteger()};
  } else {
    attrs = {s.attributes().Integer("exponent_bits"), s.attributes().Integer("mantissa_bits")};
  }
  return {s.Op(kReducePrecision, s.in(), attrs)};
}

bool TakesComplex(const Site& s) { return IsComplex(s.TypeOf(s.In(0)).dtype); }

VarIds Real(Site& s) { return {TakesComplex(s) ? s.Op(kReal, s.in()) : s.In(0)}; }

VarIds Imag(Site& s) { return {TakesComplex(s) ? s.Op(kImag, s.in()) : s.FullLike(s.In(0), 0)}; }

VarIds Conj(Site& s) {
  if (!TakesComplex(s)) return s.in();
  return {s.Op(kComplex, {s.Op(kReal, s.in()), s.Op(kNeg, {s.Op(kImag, s.in())})})};
}

VarIds Square(Site& s) { return {s.Op(kMul, {s.In(0), s.In(0)})}; }

VarIds Exp2(Site& s) {
  const VarId x = s.In(0);
  if (TakesComplex(s)) return {s.Op(kExp, {s.Op(kMul, {x, s.FullLike(x, std::numbers::ln2)})})};
  return {s.Op(kPow, {s.FullLike(x, 2), x})};
}

VarIds Log2(Site& s) {
  if (!TakesComplex(s)) return {s.Op(kLog2, s.in())};
  return {s.Op(kMul, {s.Op(kLog, s.in()), s.FullLike(s.In(0), std::numbers::log2e)})};
}

template <OpCode kOp>
VarIds As(Site& s) {
  return {s.Op(kOp, s.in())};
}

template <int kSign>
VarIds IsInf(Site& s) {
  const VarId x = kSign == 0 ? s.Op(kAbs, s.in()) : s.In(0);
  return {s.Op(kEq, {x, s.FullLike(x, (kSign < 0 ? -1 : 1) * HUGE_VAL)})};
}

// The upper half of the full product, by long multiplication of halves.
VarIds MulHi(Site& s) {
  const VarId x = s.In(0);
  const VarId y = s.In(1);
  const DType dtype = s.TypeOf(x).dtype;
  if (!IsInteger(dtype)) Fail("expected integers, got {}", dtype);
  const VarId half = s.FullLike(x, 4 * SizeOf(dtype));
  const VarId mask = s.FullLike(x, (int64_t{1} << 4 * SizeOf(dtype)) - 1);
  const auto low = [&](VarId v) { return s.Op(kAnd, {v, mask}); };
  const auto high = [&](VarId v) {
    return s.Op(IsSignedInteger(dtype) ? kShiftRightArithmetic : kShiftRightLogical, {v, half});
  };
  const auto mul_add = [&](VarId a, VarId b, VarId c) {
    return s.Op(kAdd, {s.Op(kMul, {a, b}), c});
  };
  const VarId carry = s.Op(kShiftRightLogical, {s.Op(kMul, {low(x), low(y)}), half});
  const VarId first = mul_add(high(x), low(y), carry);
  const VarId second = mul_add(low(x), high(y), low(first));
  return {mul_add(high(x), high(y), s.Op(kAdd, {high(first), high(second)}))};
}

constexpr NamedRule kElementwiseRules[] = {
    {"stablehlo.compare", Compare},
    {"stablehlo.select", WithScalars<kSelect>},
    {"stablehlo.clamp", WithScalars<kClamp>},
    {"stablehlo.convert", Convert},
    {"stablehlo.reduce_precision", ReducePrecision},
    {"stablehlo.exp2", Exp2},
    {"stablehlo.log2", Log2},
    {"stablehlo.real", Real},
    {"stablehlo.imag", Imag},
    {"chlo.conj", Conj},
    {"chlo.square", Square},
    {"chlo.tan", As<kTan>},
    {"stablehlo.fma", As<kFma>},
    {"chlo.is_inf", IsInf<0>},
    {"chlo.is_pos_inf", IsInf<1>},
    {"chlo.is_neg_inf", IsInf<-1>},
    {"chlo.mulhi", MulHi},
};

}  // namespace

std::span<const NamedRule> ElementwiseRules() { return kElementwiseRules; }

}  // namespace tenzr::stablehlo
