// SPDX-License-Identifier: Apache-2.0
// Division and the functions of complex numbers, in float64. They follow kernels/complex_loops.cc.

#include <cmath>

#include "backend/cpu/codegen/standalone.h"

namespace tenzr::backend::cpu {
namespace {

using Z = DoublePair;

// On each of our targets, C passes and returns a double complex in two floating-point registers.
Z CallC(const std::string& name, std::initializer_list<Z> operands) {
  Ir& ir = operands.begin()->real.ir();
  Vals args;
  for (const Z& z : operands) args.insert(args.end(), {z.real, z.imaginary});
  Type parts[] = {LLVMTypeOf(args[0]), LLVMTypeOf(args[0])};
  const Val pair =
      ir.CallPure(name, args, LLVMStructTypeInContext(ir.module().context(), parts, 2, 0));
  return {{ir, ir.Field(pair, 0)}, {ir, ir.Field(pair, 1)}};
}

// The C compiler's own division, which minds overflow and infinities.
Z Quotient(Z a, Z b) { return CallC("__divdc3", {a, b}); }
Z Plus(Z z, double x) { return {z.real + x, z.imaginary}; }
Z Over(Z z, Double x) { return {z.real / x, z.imaginary / x}; }
Z RealAs(Z like, double x) { return {like.real.Like(x), like.real.Like(0)}; }
Double Modulus(Z z) { return z.real.Libm("hypot", z.imaginary); }
Z Either(Val test, Z a, Z b) {
  return {Where(test, a.real, b.real), Where(test, a.imaginary, b.imaginary)};
}
Val EqualsReal(Z z, double x) {
  const Val is_real = AreEqual(z.imaginary, 0);
  return z.real.ir().Binary(LLVMAnd, AreEqual(z.real, x), is_real);
}

Z ComplexExpm1(Z z) {
  const auto [x, y] = z;
  const Double half_sine = (y / 2).Libm("sin"), grown = x.Libm("expm1") * y.Libm("cos");
  const Z near = {grown - 2 * half_sine * half_sine, x.Libm("exp") * y.Libm("sin")};
  return Either(Abs(x) < 1, near, Plus(CallC("cexp", {z}), -1));
}

Z ComplexLog1p(Z z) {
  const auto [x, y] = z;
  const Z near = {(x * (2 + x) + y * y).Libm("log1p") / 2, y.Libm("atan2", 1 + x)};
  return Either(Modulus(z) < 0.5, near, CallC("clog", {Plus(z, 1)}));
}

Z ComplexRsqrt(Z z) {
  const Z root = CallC("csqrt", {z});
  const Double norm = Modulus(root);
  const Z ordinary = Over(Over({root.real, -root.imaginary}, norm), norm);
  const Z extreme = Quotient(RealAs(z, 1), root);
  return Either(AreEqual(norm, 0), extreme, Either(AreEqual(norm, INFINITY), extreme, ordinary));
}

Z ComplexLogistic(Z z) {
  const Val is_negative = z.real < 0;
  const Z e = CallC("cexp", {Either(is_negative, z, {-z.real, -z.imaginary})});
  return Quotient(Either(is_negative, e, RealAs(z, 1)), Plus(e, 1));
}

Z ComplexPow(Z base, Z exponent) {
  const Z power = CallC("cpow", {base, exponent}), one = RealAs(base, 1);
  const Z of_zero =
      Either(0 < Where(AreEqual(exponent.imaginary, 0), exponent.real, 0), RealAs(base, 0), power);
  return Either(EqualsReal(exponent, 0), one,
                Either(EqualsReal(base, 1), one, Either(EqualsReal(base, 0), of_zero, power)));
}

Z ComplexAtan2(Z y, Z x) {
  const auto square = [](Z z) {
    return Z{z.real * z.real - z.imaginary * z.imaginary, 2 * z.real * z.imaginary};
  };
  const Z a = square(x), b = square(y);
  const Z radius = CallC("csqrt", {{a.real + b.real, a.imaginary + b.imaginary}});
  const Z angle = CallC("clog", {Quotient({x.real - y.imaginary, x.imaginary + y.real}, radius)});
  return {angle.imaginary, -angle.real};
}

}  // namespace

DoublePair EmitComplexFunction(OpCode op, DoublePair first, DoublePair last) {
  using enum OpCode;
  // clang-format off
  switch (op) {
    case kAbs: return {Modulus(first), first.real.Like(0)};
    case kSign: return Either(EqualsReal(first, 0), first, Over(first, Modulus(first)));
    case kDiv: return Quotient(first, last);
    case kExpm1: return ComplexExpm1(first);
    case kLog1p: return ComplexLog1p(first);
    case kRsqrt: return ComplexRsqrt(first);
    case kLogistic: return ComplexLogistic(first);
    case kPow: return ComplexPow(first, last);
    case kAtan2: return ComplexAtan2(first, last);
    default: return CallC(Format("c{}", InfoOf(op).name), {first});
  }
  // clang-format on
}

}  // namespace tenzr::backend::cpu
