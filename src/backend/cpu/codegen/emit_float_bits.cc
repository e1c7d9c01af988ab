// SPDX-License-Identifier: Apache-2.0
// Conversions between float32 and the 16-bit floats, on their signs, exponents and mantissas.

#include "backend/cpu/codegen/emit.h"
#include "common/precision.h"

namespace tenzr::backend::cpu {
namespace {

// The bits of one floating type, in scalars or in vectors of one width.
class FloatBits {
 public:
  FloatBits(Ir& ir, DType dtype, Val like)
      : mantissa(MantissaBits(dtype)),
        exponent(8 * SizeOf(dtype) - 1 - mantissa),
        magnitude_mask(static_cast<int64_t>(~uint64_t{0} >> (64 - exponent - mantissa))),
        infinity(magnitude_mask >> mantissa << mantissa),
        ir_(ir),
        type_(ir.IntType(8 * SizeOf(dtype), Ir::LanesOf(like))) {}

  Val Of(Val x) const { return ir_.Bitcast(x, type_); }
  Val Sign(Val bits) const { return ir_.WithInt(LLVMAnd, bits, ~magnitude_mask); }
  Val Magnitude(Val bits) const { return ir_.WithInt(LLVMAnd, bits, magnitude_mask); }
  Val Test(Val bits, LLVMIntPredicate how, int64_t magnitude) const {
    return ir_.Compare(how, Magnitude(bits), ir_.Int(type_, magnitude));
  }
  Val IsNan(Val bits) const { return Test(bits, LLVMIntUGT, infinity); }
  // Adds what makes cutting off so many bits round to nearest, with ties to even.
  Val ReadyToCut(Val bits, int64_t dropped) const {
    const Val odd = ir_.WithInt(LLVMAnd, ir_.WithInt(LLVMLShr, bits, dropped), 1);
    return ir_.Binary(LLVMAdd, ir_.WithInt(LLVMAdd, bits, (int64_t{1} << (dropped - 1)) - 1), odd);
  }

  const int64_t mantissa, exponent, magnitude_mask, infinity;

 private:
  Ir& ir_;
  Type type_;
};

// The difference between the biases of float32 and float16, in the place of the former's exponent.
constexpr int64_t kRebias = (127 - 15) << 23;

Type Float16Like(Ir& ir, Val x) {
  return Ir::VectorOf(LLVMHalfTypeInContext(ir.module().context()), Ir::LanesOf(x));
}

}  // namespace

Val WidenHalf(Ir& ir, Val x, DType from) {
  const Type single = ir.TypeOf(DType::kFloat32, Ir::LanesOf(x));
  const auto raised = [&](Val bits, int64_t places) {
    return ir.WithInt(LLVMShl, ir.Resize(bits, 32, false), places);
  };
  if (from == DType::kBFloat16) return ir.Bitcast(raised(x, 16), single);
  if (ir.target().converts_float16)
    return ir.Cast(LLVMFPExt, ir.Bitcast(x, Float16Like(ir, x)), single);
  const FloatBits half(ir, from, x), wide(ir, DType::kFloat32, x);
  const Val moved = raised(half.Magnitude(x), 13);
  const Val subnormal =
      ir.WithReal(LLVMFMul, ir.Cast(LLVMSIToFP, raised(half.Magnitude(x), 0), single), 0x1p-24);
  Val y = ir.WithInt(LLVMAdd, moved, kRebias);
  y = ir.Select(half.Test(x, LLVMIntULT, 1 << 10), wide.Of(subnormal), y);
  y = ir.Select(half.Test(x, LLVMIntUGE, half.infinity), ir.WithInt(LLVMOr, moved, wide.infinity),
                y);
  return ir.Bitcast(ir.Binary(LLVMOr, y, raised(half.Sign(x), 16)), single);
}

Val NarrowToHalf(Ir& ir, Val x, DType to) {
  const FloatBits half(ir, to, x), wide(ir, DType::kFloat32, x);
  const Val word = wide.Of(x);
  if (to == DType::kBFloat16) {
    const Val rounded = ir.Select(ir.Compare(LLVMRealUNO, x, x), ir.WithInt(LLVMOr, word, 0x400000),
                                  wide.ReadyToCut(word, 16));
    return ir.Resize(ir.WithInt(LLVMLShr, rounded, 16), 16, false);
  }
  if (ir.target().converts_float16) return half.Of(ir.Cast(LLVMFPTrunc, x, Float16Like(ir, x)));
  // Adding a half leaves a subnormal's digits, correctly rounded, at the bottom of the mantissa.
  const Val shifted = ir.WithReal(LLVMFAdd, ir.Intrinsic("llvm.fabs", {x}), 0.5);
  const Val subnormal = ir.Binary(LLVMSub, wide.Of(shifted), wide.Of(ir.RealLike(x, 0.5)));
  const Val rebiased = ir.WithInt(LLVMSub, wide.Magnitude(word), kRebias);
  Val y = ir.WithInt(LLVMLShr, wide.ReadyToCut(rebiased, 13), 13);
  y = ir.Select(wide.Test(word, LLVMIntULT, kRebias + (1 << 23)), subnormal, y);
  y = ir.Select(wide.Test(word, LLVMIntUGE, kRebias + (31 << 23)), ir.IntLike(y, half.infinity), y);
  y = ir.Select(wide.IsNan(word), ir.IntLike(y, half.infinity | 1 << 9), y);
  return ir.Resize(ir.Binary(LLVMOr, y, ir.WithInt(LLVMLShr, wide.Sign(word), 16)), 16, false);
}

}  // namespace tenzr::backend::cpu
