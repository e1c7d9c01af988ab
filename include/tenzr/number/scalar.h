// SPDX-License-Identifier: Apache-2.0
// What Numbers of both types and their comparisons are made of.

#pragma once

#include <source_location>

#include "tenzr/frontend/tree.h"

#pragma GCC visibility push(default)

namespace tenzr::detail {

// clang-format off
enum class ScalarOp : uint8_t {
  kAdd, kSub, kMul, kDiv, kPow, kAtan2, kHypot, kFmod, kCopysign,
  kNeg, kAbs, kSqrt, kCbrt, kExp, kExp2, kExpm1, kLog, kLog2, kLog10, kLog1p,
  kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh,
  kErf, kErfc, kLgamma, kTgamma, kFloor, kCeil, kTrunc, kRound, kRint,
};
enum class ScalarTest : uint8_t { kEq, kNe, kLt, kLe, kAnd, kOr };
// clang-format on

// A constant, an entry on the tape of an eager Grad, or a traced array of rank 0. Its type,
// float32, float64 or bool, is up to its holder. `value` has been rounded to that.
struct TracedScalar {
  enum class Kind : uint8_t { kConstant, kTaped, kArray };

  // From a real array of one element.
  static TracedScalar From(const Array& element, DType dtype);
  Array ToArray(DType dtype) const;
  // Throws if it is not known while tracing.
  double Read() const;
  // Whether it is not 0, on the path that is being traced.
  bool Truth(std::source_location place) const;
  // As a leaf of a tree. The visitor may replace it.
  void Visit(TreeVisitor& visitor, DType dtype) const;
  void Print(std::ostream& out) const;

  double value = 0;  // Unless it is an array.
  Kind kind = Kind::kConstant;
  uint32_t tape = 0;
  int32_t entry = -1;
  Array array = {};
};

// A function of one operand ignores the second.
TracedScalar Apply(ScalarOp op, DType dtype, const TracedScalar& x, const TracedScalar& y);
TracedScalar Apply(ScalarTest test, DType dtype, const TracedScalar& x, const TracedScalar& y);
TracedScalar Choose(const TracedScalar& test, DType dtype, const TracedScalar& x,
                    const TracedScalar& y);

std::vector<TracedScalar> ToScalars(const Array& array, DType dtype);
Array FromScalars(const std::vector<TracedScalar>& scalars, DType dtype);

}  // namespace tenzr::detail

#pragma GCC visibility pop
