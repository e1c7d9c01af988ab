// SPDX-License-Identifier: Apache-2.0
// Inline float32 exp, log, tanh, logistic and erf_inv, and libm for scalars.

#include <limits>
#include <numbers>
#include <span>

#include "backend/cpu/emit.h"
#include "kernels/erf_inv.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// log 2 in two parts, the first short enough that its multiples are exact.
constexpr double kLn2High = 0.693359375;
constexpr double kLn2Low = -2.12194440e-4;

// Minimax coefficients from S. Moshier's Cephes, highest degree first.
constexpr float kExpTerms[] = {1.9875691500e-4F,
                               1.3981999507e-3F,
                               8.3334519073e-3F,
                               4.1665795894e-2F,
                               1.6666665459e-1F,
                               5.0000001201e-1F,
                               1.0F,
                               1.0F};
constexpr float kLogTerms[] = {
    7.0376836292e-2F,  -1.1514610310e-1F, 1.1676998740e-1F,  -1.2420140846e-1F, 1.4249322787e-1F,
    -1.6668057665e-1F, 2.0000714765e-1F,  -2.4999993993e-1F, 3.3333331174e-1F,  -0.5F};
constexpr float kTanhTerms[] = {-5.70498872745e-3F, 2.06390887954e-2F, -5.37397155531e-2F,
                                1.33314422036e-1F, -3.33332819422e-1F};

class Math {
 public:
  Math(Ir& ir, Val like)
      : ir_(ir), real_(LLVMTypeOf(like)), integer_(ir.IntType(32, Ir::LanesOf(like))) {}

  // x = n log 2 + r. Scaling by 2^n in two halves overflows and underflows as it should.
  Val Exp(Val x) {
    x = ir_.Select(Less(K(89), x), K(89), x);
    x = ir_.Select(Less(x, K(-104)), K(-104), x);
    // Adding this leaves the nearest integer in the low bits.
    const Val magic = K(0x1.8p23);
    const Val shifted = MulAdd(x, K(std::numbers::log2e), magic);
    const Val n = ir_.Binary(LLVMFSub, shifted, magic);
    const Val r = MulAdd(n, K(-kLn2Low), MulAdd(n, K(-kLn2High), x));
    const Val power = ir_.Binary(LLVMSub, Bits(shifted), ir_.WithInt(LLVMSub, Bits(magic), 254));
    const Val half = ir_.WithInt(LLVMLShr, power, 1);
    const auto scale = [&](Val y, Val biased) {
      return Mul(y, ir_.Bitcast(ir_.WithInt(LLVMShl, biased, 23), real_));
    };
    return scale(scale(Polynomial(r, kExpTerms), half), ir_.Binary(LLVMSub, power, half));
  }

  // x = 2^n (1 + f), with 1 + f between the square roots of 1/2 and 2.
  Val Log(Val x) {
    const Val is_subnormal = Less(x, K(0x1p-126));
    const Val root_half = Bits(K(std::numbers::sqrt2 / 2));
    const Val shifted =
        ir_.Binary(LLVMSub, Bits(ir_.Select(is_subnormal, Mul(x, K(0x1p23)), x)), root_half);
    const Val n =
        ir_.Binary(LLVMFSub, ir_.Cast(LLVMSIToFP, ir_.WithInt(LLVMAShr, shifted, 23), real_),
                   ir_.Select(is_subnormal, K(23), K(0)));
    const Val mantissa = ir_.Binary(LLVMAdd, ir_.WithInt(LLVMAnd, shifted, 0x7FFFFF), root_half);
    const Val f = ir_.WithReal(LLVMFSub, ir_.Bitcast(mantissa, real_), 1);
    const Val small = MulAdd(Mul(f, f), Polynomial(f, kLogTerms), Mul(n, K(kLn2Low)));
    Val y = MulAdd(n, K(kLn2High), ir_.Binary(LLVMFAdd, f, small));
    y = ir_.Select(Less(x, K(kInfinity)), y, x);
    y = ir_.Select(Less(x, K(0)), K(std::numeric_limits<double>::quiet_NaN()), y);
    return ir_.Select(ir_.Compare(LLVMRealOEQ, x, K(0)), K(-kInfinity), y);
  }

  Val Tanh(Val x) {
    const Val a = Abs(x);
    const Val square = Mul(a, a);
    const Val near = MulAdd(Mul(Polynomial(square, kTanhTerms), square), a, a);
    const Val e = Exp(ir_.Binary(LLVMFAdd, a, a));
    const Val far = ir_.Binary(LLVMFSub, K(1), Div(K(2), ir_.WithReal(LLVMFAdd, e, 1)));
    return ir_.Intrinsic("llvm.copysign", {ir_.Select(Less(a, K(0.625)), near, far), x});
  }

  Val Logistic(Val x) {
    const Val e = Exp(ir_.Negate(Abs(x)));
    return Div(ir_.Select(Less(x, K(0)), e, K(1)), ir_.WithReal(LLVMFAdd, e, 1));
  }

  // Step for step as the kernel does it, so that random numbers keep their bits under Jit.
  Val ErfInv(Val x) {
    const Val minus_square = Mul(ir_.Negate(x), x);
    const Val log = EmitOp(ir_, OpCode::kLog1p, DType::kFloat32, DType::kFloat32, {minus_square});
    const Val is_central = Less(K(-5), log);
    const Val w =
        ir_.Select(is_central, ir_.WithReal(LLVMFSub, ir_.Negate(log), 2.5),
                   ir_.WithReal(LLVMFSub, ir_.Intrinsic("llvm.sqrt", {ir_.Negate(log)}), 3));
    Val ratio = K(0);
    for (size_t i = 0; i < kernels::kErfInvCentre.size(); ++i) {
      const Val term =
          ir_.Select(is_central, K(kernels::kErfInvCentre[i]), K(kernels::kErfInvTail[i]));
      ratio = ir_.Binary(LLVMFAdd, Mul(ratio, w), term);
    }
    return Mul(x, ir_.Select(ir_.Compare(LLVMRealOEQ, Abs(x), K(1)), K(kInfinity), ratio));
  }

 private:
  Val K(double value) { return ir_.Real(real_, value); }
  Val Bits(Val x) { return ir_.Bitcast(x, integer_); }
  Val Abs(Val x) { return ir_.Intrinsic("llvm.fabs", {x}); }
  Val Less(Val a, Val b) { return ir_.Compare(LLVMRealOLT, a, b); }
  Val Mul(Val a, Val b) { return ir_.Binary(LLVMFMul, a, b); }
  Val Div(Val a, Val b) { return ir_.Binary(LLVMFDiv, a, b); }
  Val MulAdd(Val a, Val b, Val c) { return ir_.Intrinsic("llvm.fmuladd", {a, b, c}); }

  Val Polynomial(Val x, std::span<const float> terms) {
    Val sum = K(terms[0]);
    for (const float term : terms.subspan(1)) sum = MulAdd(sum, x, K(term));
    return sum;
  }

  Ir& ir_;
  Type real_, integer_;
};

}  // namespace

Val EmitMath(Ir& ir, OpCode op, DType dtype, const Vals& args) {
  using enum OpCode;
  const bool is_single = dtype == DType::kFloat32;
  const bool libm_is_faster =
      op == kSin || op == kCos || op == kPow || op == kExp || op == kLog || op == kAtan2;
  if (Ir::LanesOf(args[0]) == kScalar && libm_is_faster) {
    return ir.CallLibm(std::string(InfoOf(op).name) + (is_single ? "f" : ""), args);
  }
  if (!is_single) return nullptr;
  Math math(ir, args[0]);
  // clang-format off
  switch (op) {
    case kExp: return math.Exp(args[0]);
    case kLog: return math.Log(args[0]);
    case kTanh: return math.Tanh(args[0]);
    case kLogistic: return math.Logistic(args[0]);
    case kErfInv: return math.ErfInv(args[0]);
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace tenzr::backend::cpu
