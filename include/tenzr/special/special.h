// SPDX-License-Identifier: Apache-2.0
// SciPy's special functions of real numbers. Operands broadcast and promote.
#pragma once

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

// Each has derivatives of any order for all its arguments, and gives NaN outside its domain. The
// errors are relative, tails included, in units of the type's epsilon. Where a function has a zero
// or a large condition number, they hold beside what rounding its arguments would cause.
// docs/science.md gives the methods.
namespace tenzr::special {

// The standard normal distribution's CDF, and its logarithm, to 8 epsilon for any x.
Array Ndtr(const Array& x);
Array LogNdtr(const Array& x);
// The inverse of Ndtr, to 8 epsilon from 0 to 1.
Array Ndtri(const Array& p);
// exp(x^2) erfc(x), to 8 epsilon for any x.
Array Erfcx(const Array& x);

// The gamma function, to 16 epsilon, and exact for the factorials that the type holds. It is NaN at
// the negative integers, and 0 for a negative x whose Gamma(-x) overflows.
Array Gamma(const Array& x);
// log |B(a, b)|, to 64 epsilon for a, b > 0, however far apart they are.
Array Betaln(const Operand& a, const Operand& b);

// The regularised incomplete gamma function P(a, x), and its complement Q, for a, x >= 0; and the
// regularised incomplete beta function, for a, b > 0 and x from 0 to 1. They compute in float64, to
// 256 of its epsilon, and their time does not grow with a or b.
Array Gammainc(const Operand& a, const Operand& x);
Array Gammaincc(const Operand& a, const Operand& x);
Array Betainc(const Operand& a, const Operand& b, const Operand& x);

// x log(y) and x log(1 + y), to 4 epsilon. They are 0 where x is, unless y is NaN.
Array Xlogy(const Operand& x, const Operand& y);
Array Xlog1py(const Operand& x, const Operand& y);
// log(p / (1 - p)), the inverse of Sigmoid, to 4 epsilon from 0 to 1.
Array Logit(const Array& p);

// exp(-|x|) times the modified Bessel function of order 0 or 1, to 16 epsilon for any x.
Array I0e(const Array& x);
Array I1e(const Array& x);

}  // namespace tenzr::special

#pragma GCC visibility pop
