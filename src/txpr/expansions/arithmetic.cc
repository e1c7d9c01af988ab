// SPDX-License-Identifier: Apache-2.0
// Exact arithmetic that some targets lack, and the ops on a float's bits.

#include "txpr/expansions/expansions.h"
#include "txpr/expansions/maths.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;

Value Ternary(OpCode op, const Value& a, const Term& b, const Term& c) {
  const auto value = [&](const Term& term) {
    return term.value ? *term.value : a.Like(term.number);
  };
  return Apply(op, {a, value(b), value(c)});
}

// A float64 as the sum of two numbers of 26 bits, whose products are exact. The bits are cut out
// with integers, since a compiler that fuses products into sums would spoil Veltkamp's splitting.
std::pair<Value, Value> Halves(const Value& x) {
  const Value high = ((BitsOf(x) + 0x1p26) & -0x1p27).Reinterpreted(x.dtype());
  return {high, x - high};
}

// float32 has exact products in float64. In float64 itself the product is four exact terms, and
// Knuth's two-sum recovers what adding each of them loses.
Value FmaByParts(const Value& a, const Value& b, const Value& c) {
  const Value plain = a.As(DType::kFloat64) * b + c;
  if (IsSingle(a)) return plain;
  const auto [a_high, a_low] = Halves(a);
  const auto [b_high, b_low] = Halves(b);
  Value sum = c, lost = c.Like(0);
  for (const Value& term : {a_high * b_high, a_high * b_low, a_low * b_high, a_low * b_low}) {
    const Value next = sum + term, taken = next - sum;
    lost = lost + ((sum - (next - taken)) + (term - taken));
    sum = next;
  }
  const Value exact = sum + lost;
  return Where(IsFinite(exact), exact, plain);
}

// A float as the bits of its sign and of its magnitude.
struct FloatBits {
  explicit FloatBits(const Value& x)
      : digits(MantissaBits(x.dtype())),
        top(std::ldexp(1, static_cast<int>(8 * SizeOf(x.dtype()) - 1))),
        infinity(top - std::ldexp(1, digits)),
        all(BitsOf(x)),
        sign(all & -top),
        size(all ^ sign) {}

  int digits;
  double top, infinity;
  Value all, sign, size;
};

Value NextAfter(const FloatBits& x, const FloatBits& y) {
  const Value shrinks = Not(Equal(x.sign, y.sign)) | (x.size > y.size);
  const Value next = Where(Equal(x.size, 0), y.sign | 1, Where(shrinks, x.all - 1, x.all + 1));
  const Value arrives = Equal(x.size | y.size, 0) | Equal(x.all, y.all) | (y.size > y.infinity);
  return Where(x.size > x.infinity, x.all, Where(arrives, y.all, next));
}

Value ReducedPrecision(const FloatBits& x, const ReducePrecisionAttrs& attrs) {
  Value size = x.size;
  if (attrs.mantissa_bits < x.digits) {  // It rounds to the nearest, with ties to even.
    const int dropped = x.digits - static_cast<int>(attrs.mantissa_bits);
    const double last = std::ldexp(1, dropped);
    size = (size + (last / 2 - 1) + ((size >> dropped) & 1)) & -last;
  }
  const double unit = std::ldexp(1, x.digits), one = x.top / 2 - unit;
  if (attrs.exponent_bits < 8 * SizeOf(size.dtype()) - 1 - x.digits) {
    const double bias = std::ldexp(1, static_cast<int>(attrs.exponent_bits) - 1) - 1;
    size = Where(size >= one + (bias + 1) * unit, x.infinity,
                 Where(size < one + (1 - bias) * unit, 0, size));
  }
  return Where(x.size > x.infinity, x.all, x.sign | size);
}

}  // namespace

Value Fma(const Value& a, const Term& b, const Term& c) { return Ternary(kFma, a, b, c); }
Value MulAdd(const Value& a, const Term& b, const Term& c) { return Ternary(kMulAdd, a, b, c); }

// The derivative of an expansion must see this, so it selects rather than work on bits.
Value CopySign(const Value& size, const Value& sign) {
  return Where((BitsOf(size) ^ BitsOf(sign)) < 0, -size, size);
}

// The odd and even terms of a long one are two chains, which overlap in time.
Value Polynomial(const Value& x, Terms terms) {
  const size_t chains = terms.size() > 12 ? 2 : 1;
  const Value step = chains == 2 ? x * x : x;
  Values sums;
  for (const double term : terms.first(chains)) sums.push_back(x.Like(term));
  for (size_t i = chains; i < terms.size(); ++i)
    sums[i % chains] = MulAdd(sums[i % chains], step, terms[i]);
  return chains == 1 ? sums[0] : MulAdd(sums[terms.size() % 2], x, sums[1 - terms.size() % 2]);
}

Values Arithmetic(const Primitive& primitive, const Values& in, const Types&) {
  if (primitive.op == kClamp) return {Min(Max(in[1], in[0]), in[2])};
  return {primitive.op == kMulAdd ? in[0] * in[1] + in[2] : FmaByParts(in[0], in[1], in[2])};
}

Values OfBits(const Primitive& primitive, const Values& in, const Types&) {
  const FloatBits x(in[0]);
  const Value bits = primitive.op == kNextAfter
                         ? NextAfter(x, FloatBits(in[1]))
                         : ReducedPrecision(x, primitive.As<ReducePrecisionAttrs>());
  return {bits.Reinterpreted(in[0].dtype())};
}

}  // namespace tenzr::expansions
