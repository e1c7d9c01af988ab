// SPDX-License-Identifier: Apache-2.0
// The commonest float32 functions written out, and libm for scalars.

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

constexpr double kHalfPiParts[] = {0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50};
// Adding this leaves the nearest integer in the low bits.
constexpr double kRoundingMagic = 0x1.8p23;
constexpr int kBias = 127;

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

constexpr float kSineTerms[] = {-1.9515295891e-4F, 8.3321608736e-3F, -1.6666654611e-1F, 1.0F};
constexpr float kCosineTerms[] = {2.443315711809948e-5F, -1.388731625493765e-3F,
                                  4.166664568298827e-2F, -0.5F, 1.0F};

class Math {
 public:
  Math(Ir& ir, Val like)
      : ir_(ir), real_(LLVMTypeOf(like)), integer_(ir.IntType(32, Ir::LanesOf(like))) {}

  // Scaling by 2^n in two halves overflows and underflows as it should.
  Val Exp(Val x) {
    const auto [r, biased] = Reduce(AtLeast(AtMost(x, 89), -104), 2 * kBias);
    const Val half = ir_.WithInt(LLVMLShr, biased, 1);
    const Val y = Mul(Polynomial(r, kExpTerms), PowerOfTwo(half));
    return Mul(y, PowerOfTwo(ir_.Binary(LLVMSub, biased, half)));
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

  // q / (q + 2), where q = expm1(2 |x|).
  Val Tanh(Val x) {
    const auto [r, biased] = Reduce(Mul(AtMost(Abs(x), 10), K(2)), kBias);
    const Val scale = PowerOfTwo(biased);
    const Val small = MulAdd(Mul(r, r), Polynomial(r, std::span(kExpTerms).first(6)), r);
    const Val q = MulAdd(small, scale, ir_.WithReal(LLVMFSub, scale, 1));
    return ir_.Intrinsic("llvm.copysign", {Div(q, ir_.WithReal(LLVMFAdd, q, 2)), x});
  }

  // With e = exp(-|x|) nothing overflows. The power of two stays normal by holding 2^32 too much.
  Val Logistic(Val x) {
    const auto [r, biased] = Reduce(AtLeast(ir_.Negate(Abs(x)), -104), kBias + 32);
    const Val e = Mul(Polynomial(r, kExpTerms, 0x1p-32), PowerOfTwo(biased));
    return Div(ir_.Select(Less(x, K(0)), e, K(1)), ir_.WithReal(LLVMFAdd, e, 1));
  }

  // x = n pi / 2 + r, with pi / 2 in parts whose products FMA subtracts without rounding. The
  // kernel takes over for a vector with a large element.
  Val SineOrCosine(OpCode op, Val x) {
    const auto moderate = [&] {
      const Val magic = K(kRoundingMagic + (op == OpCode::kCos ? 1 : 0));
      const Val shifted = MulAdd(x, K(2 * std::numbers::inv_pi), magic);
      const Val n = ir_.Binary(LLVMFSub, shifted, magic);
      Val r = x;
      for (const double part : kHalfPiParts) r = ir_.Intrinsic("llvm.fma", {n, K(-part), r});
      const Val square = Mul(r, r);
      const Val sine = Mul(r, Polynomial(square, kSineTerms));
      const Val is_odd = ir_.Cast(LLVMTrunc, Bits(shifted), ir_.IntType(1, Ir::LanesOf(x)));
      const Val y = ir_.Select(is_odd, Polynomial(square, kCosineTerms), sine);
      const Val sign = ir_.WithInt(LLVMShl, ir_.WithInt(LLVMAnd, Bits(shifted), 2), 30);
      return ir_.Bitcast(ir_.Binary(LLVMXor, Bits(y), sign), real_);
    };
    const Val is_moderate = ir_.Intrinsic("llvm.vector.reduce.and", {Less(Abs(x), K(32768))});
    return ir_.Choose(is_moderate, moderate, [&] {
      return EmitKernelCall(ir_, op, DType::kFloat32, DType::kFloat32, {x});
    });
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

  // Both keep NaN.
  Val AtMost(Val x, double limit) { return ir_.Select(Less(K(limit), x), K(limit), x); }
  Val AtLeast(Val x, double limit) { return ir_.Select(Less(x, K(limit)), K(limit), x); }
  Val PowerOfTwo(Val biased) { return ir_.Bitcast(ir_.WithInt(LLVMShl, biased, 23), real_); }

  // x = n log 2 + r. Returns r, and an integer whose low bits are n + bias.
  std::pair<Val, Val> Reduce(Val x, int bias) {
    const Val magic = K(kRoundingMagic + bias);
    const Val shifted = MulAdd(x, K(std::numbers::log2e), magic);
    const Val n = ir_.Binary(LLVMFSub, shifted, magic);
    return {MulAdd(n, K(-kLn2Low), MulAdd(n, K(-kLn2High), x)), Bits(shifted)};
  }

  Val Polynomial(Val x, std::span<const float> terms, double factor = 1) {
    Val sum = K(factor * terms[0]);
    for (const float term : terms.subspan(1)) sum = MulAdd(sum, x, K(factor * term));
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
    case kSin:
    case kCos: return Host::Get().has_fma ? math.SineOrCosine(op, args[0]) : nullptr;
    case kTanh: return math.Tanh(args[0]);
    case kLogistic: return math.Logistic(args[0]);
    case kErfInv: return math.ErfInv(args[0]);
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace tenzr::backend::cpu
