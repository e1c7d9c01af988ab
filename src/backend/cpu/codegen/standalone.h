// SPDX-License-Identifier: Apache-2.0
// What a library defines for itself, since it cannot call Tenzr's runtime.
#pragma once

// The common functions are inline vector code everywhere. The rest are written here for one element
// at a time, on top of libm, and give the eager kernels' results up to rounding.

#include "backend/cpu/codegen/emit.h"

namespace tenzr::backend::cpu {

// A float64 of the function being written, so that formulas read as formulas.
class Double {
 public:
  Double(Ir& ir, Val value) : ir_(&ir), value_(value) {}

  Ir& ir() const { return *ir_; }
  operator Val() const { return value_; }

  // The number as a value of the same function; and a value as itself.
  Double Like(double number) const { return {*ir_, ir_->RealLike(value_, number)}; }
  Double Like(Double other) const { return other; }

  Double operator-() const { return {*ir_, ir_->Negate(value_)}; }
  Double Intrinsic(const char* name) const { return {*ir_, ir_->Intrinsic(name, {value_})}; }
  // A function of libm, with this as its first argument.
  template <class... Rest>
  Double Libm(const char* name, Rest... rest) const {
    return {*ir_, ir_->CallPure(name, {value_, Like(rest)...})};
  }

 private:
  Ir* ir_;
  Val value_;
};

// Both sides of an operator are values, or one is a number.
template <class A, class B>
concept HasDouble = std::is_same_v<A, Double> || std::is_same_v<B, Double>;

template <class A, class B>
std::pair<Double, Double> AsDoubles(A a, B b) {
  if constexpr (std::is_same_v<A, Double>) {
    return {a, a.Like(b)};
  } else {
    return {b.Like(a), b};
  }
}

#define TENZR_OPERATOR(symbol, result)   \
  template <class A, class B>            \
    requires HasDouble<A, B>             \
  auto operator symbol(A a, B b) {       \
    const auto [x, y] = AsDoubles(a, b); \
    return result;                       \
  }
TENZR_OPERATOR(+, Double(x.ir(), x.ir().Binary(LLVMFAdd, x, y)))
TENZR_OPERATOR(-, Double(x.ir(), x.ir().Binary(LLVMFSub, x, y)))
TENZR_OPERATOR(*, Double(x.ir(), x.ir().Binary(LLVMFMul, x, y)))
TENZR_OPERATOR(/, Double(x.ir(), x.ir().Binary(LLVMFDiv, x, y)))
TENZR_OPERATOR(<, x.ir().Compare(LLVMRealOLT, x, y))
#undef TENZR_OPERATOR

template <class B>
Val AreEqual(Double a, B b) {
  return a.ir().Compare(LLVMRealOEQ, a, a.Like(b));
}
template <class A, class B>
Double Where(Val test, A a, B b) {
  const auto [x, y] = AsDoubles(a, b);
  return {x.ir(), x.ir().Select(test, x, y)};
}
inline Double Abs(Double x) { return x.Intrinsic("llvm.fabs"); }

// standalone_special.cc: any real function that libm lacks, or else null.
Val EmitSpecialFunction(OpCode op, Double first, Double last);

// standalone_complex.cc: a division or a function. The result of abs has no imaginary part.
struct DoublePair {
  Double real, imaginary;
};
DoublePair EmitComplexFunction(OpCode op, DoublePair first, DoublePair last);

// standalone_loops.cc: gives the module the function that LoopSymbol names, unless it has it.
void DefineLoop(const Module& module, OpCode op, DType operand, DType result);

// standalone_sort.cc: a function of the routine's keys, positions and scratch memory.
Val SortFunction(const Module& module, const SortRows& sort);

}  // namespace tenzr::backend::cpu
