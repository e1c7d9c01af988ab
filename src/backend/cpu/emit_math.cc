// SPDX-License-Identifier: Apache-2.0
// The commonest float32 functions written out, and libm for scalars.

#include <cmath>
#include <limits>
#include <numbers>
#include <span>

#include "backend/cpu/emit.h"
#include "common/format.h"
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

// Minimax fits: erf(x) / x - 1 in x^2, up to 1; log erfc(x) in x - 1, from 1 to 4; and
// (1 + 2x) exp(x^2) erfc(x) - 1 in (x - 2) / (x + 2), up to 10.1.
constexpr float kErfTerms[] = {7.80690316e-05F, -0.00079978531F, 0.0051871622F, -0.0268533472F,
                               0.112835787F,    -0.37612626F,    0.128379166F};
constexpr float kErfTailTerms[] = {0.000114996685F, -0.00148472656F, 0.00931035075F, -0.041085761F,
                                   -0.84323889F,    -2.63895535F,    -1.84960568F};
constexpr float kErfcTerms[] = {-0.000401943107F, -0.00123581558F, 0.00130902533F, 0.00863624644F,
                                -0.008054832F,    -0.0542052016F,  0.164053813F,   -0.166031435F,
                                -0.0927638486F,   0.276978403F};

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
    return ir_.Select(Equal(x, K(0)), K(-kInfinity), y);
  }

  // What rounding takes from 1 + x comes back as a first-order term.
  Val Log1p(Val x) {
    const Val u = ir_.WithReal(LLVMFAdd, x, 1);
    const Val lost = Sub(x, ir_.WithReal(LLVMFSub, u, 1));
    const Val log = Log(u);
    const Val y = ir_.Select(Equal(lost, K(0)), log, ir_.Binary(LLVMFAdd, log, Div(lost, u)));
    return WithSignOf(x, ir_.Select(Equal(x, K(kInfinity)), x, y));
  }

  // Half of the result is computed first, since 2^n may overflow where the result does not.
  Val Expm1(Val x) {
    const Val y = Mul(ScaledExpm1(AtLeast(AtMost(x, 89), -20), -1), K(2));
    return ir_.Select(Less(Abs(x), K(0x1p-30)), x, y);
  }

  Val Tanh(Val x) {
    const Val q = ScaledExpm1(Mul(AtMost(Abs(x), 10), K(2)), 0);
    return WithSignOf(x, Div(q, ir_.WithReal(LLVMFAdd, q, 2)));
  }

  Val Erf(Val x) {
    const Val a = AtMost(Abs(x), 4);
    const Val near = MulAdd(Polynomial(Mul(a, a), kErfTerms), a, a);
    const auto [r, biased] = Reduce(Polynomial(Sub(a, K(1)), kErfTailTerms), kBias);
    const Val far = MulAdd(ir_.Negate(Polynomial(r, kExpTerms)), PowerOfTwo(biased), K(1));
    return WithSignOf(x, ir_.Select(Less(a, K(1)), near, far));
  }

  // Needs FMA, which recovers the rounding of x^2 that exp would magnify.
  Val Erfc(Val x) {
    const Val a = AtMost(Abs(x), 10.1);
    const Val square = Mul(a, a);
    const Val lost = MulAdd(ir_.Negate(a), a, square);
    // (a - 2) / (a + 2), in the form that is accurate where erfc is most sensitive to it.
    const Val q = MulAdd(Div(a, ir_.WithReal(LLVMFAdd, a, 2)), K(2), K(-1));
    const Val p = Polynomial(q, kErfcTerms);
    const Val e = Exp(ir_.Negate(square));
    const Val y =
        Div(MulAdd(e, MulAdd(p, lost, ir_.Binary(LLVMFAdd, p, lost)), e), MulAdd(a, K(2), K(1)));
    return ir_.Select(Less(x, K(0)), Sub(K(2), y), y);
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
      const Val n = Sub(shifted, magic);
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
    const Val log =
        EmitKernelCall(ir_, OpCode::kLog1p, DType::kFloat32, DType::kFloat32, {minus_square});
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
    return Mul(x, ir_.Select(Equal(Abs(x), K(1)), K(kInfinity), ratio));
  }

 private:
  Val K(double value) { return ir_.Real(real_, value); }
  Val Bits(Val x) { return ir_.Bitcast(x, integer_); }
  Val Abs(Val x) { return ir_.Intrinsic("llvm.fabs", {x}); }
  Val Less(Val a, Val b) { return ir_.Compare(LLVMRealOLT, a, b); }
  Val Mul(Val a, Val b) { return ir_.Binary(LLVMFMul, a, b); }
  Val Div(Val a, Val b) { return ir_.Binary(LLVMFDiv, a, b); }
  Val MulAdd(Val a, Val b, Val c) { return ir_.Intrinsic("llvm.fmuladd", {a, b, c}); }

  Val Sub(Val a, Val b) { return ir_.Binary(LLVMFSub, a, b); }
  Val Equal(Val a, Val b) { return ir_.Compare(LLVMRealOEQ, a, b); }
  Val WithSignOf(Val x, Val y) { return ir_.Intrinsic("llvm.copysign", {y, x}); }
  // Both keep NaN.
  Val AtMost(Val x, double limit) { return ir_.Select(Less(K(limit), x), K(limit), x); }
  Val AtLeast(Val x, double limit) { return ir_.Select(Less(x, K(limit)), K(limit), x); }
  Val PowerOfTwo(Val biased) { return ir_.Bitcast(ir_.WithInt(LLVMShl, biased, 23), real_); }

  // x = n log 2 + r. Returns r, and an integer whose low bits are n + bias.
  std::pair<Val, Val> Reduce(Val x, int bias) {
    const Val magic = K(kRoundingMagic + bias);
    const Val shifted = MulAdd(x, K(std::numbers::log2e), magic);
    const Val n = Sub(shifted, magic);
    return {MulAdd(n, K(-kLn2Low), MulAdd(n, K(-kLn2High), x)), Bits(shifted)};
  }

  // expm1(x) 2^exponent.
  Val ScaledExpm1(Val x, int exponent) {
    const auto [r, biased] = Reduce(x, kBias + exponent);
    const Val scale = PowerOfTwo(biased);
    const Val small = MulAdd(Mul(r, r), Polynomial(r, std::span(kExpTerms).first(6)), r);
    return MulAdd(small, scale, Sub(scale, K(std::ldexp(1, exponent))));
  }

  Val Polynomial(Val x, std::span<const float> terms, double factor = 1) {
    Val sum = K(factor * terms[0]);
    for (const float term : terms.subspan(1)) sum = MulAdd(sum, x, K(factor * term));
    return sum;
  }

  Ir& ir_;
  Type real_, integer_;
};

Val WrittenOut(Ir& ir, OpCode op, Val x) {
  using enum OpCode;
  Math math(ir, x);
  // clang-format off
  switch (op) {
    case kExp: return math.Exp(x);
    case kLog: return math.Log(x);
    case kSin:
    case kCos: return Host::Get().has_fma ? math.SineOrCosine(op, x) : nullptr;
    case kLog1p: return math.Log1p(x);
    case kExpm1: return math.Expm1(x);
    case kErf: return math.Erf(x);
    case kErfc: return Host::Get().has_fma ? math.Erfc(x) : nullptr;
    case kTanh: return math.Tanh(x);
    case kLogistic: return math.Logistic(x);
    case kErfInv: return math.ErfInv(x);
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace

Val EmitMath(Ir& ir, OpCode op, DType dtype, const Vals& args) {
  using enum OpCode;
  const bool is_single = dtype == DType::kFloat32;
  const bool libm_is_faster =
      op == kSin || op == kCos || op == kPow || op == kExp || op == kLog || op == kAtan2;
  if (Ir::LanesOf(args[0]) == kScalar && libm_is_faster) {
    return ir.CallPure(std::string(InfoOf(op).name) + (is_single ? "f" : ""), args);
  }
  if (!is_single) return nullptr;
  // Scalar code repeats a function for each element of a tiny array, so it shares one copy.
  const bool is_shared =
      op == kTanh || op == kLogistic || op == kLog1p || op == kExpm1 || op == kErf;
  if (Ir::LanesOf(args[0]) != kScalar || !is_shared) return WrittenOut(ir, op, args[0]);
  const std::string name = Format("tenzr_{}", InfoOf(op).name);
  if (LLVMGetNamedFunction(ir.module().get(), name.c_str()) == nullptr) {
    Ir shared(ir.module(), ir.host(), name, {LLVMTypeOf(args[0])}, LLVMTypeOf(args[0]));
    shared.Return(WrittenOut(shared, op, shared.Parameter(0)));
  }
  return ir.CallPure(name, args);
}

}  // namespace tenzr::backend::cpu
