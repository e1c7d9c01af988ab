// SPDX-License-Identifier: Apache-2.0
// Elementwise ops as LLVM instructions, or else by their expansions.

#include <cmath>

#include "backend/cpu/codegen/emit.h"
#include "common/lists.h"
#include "common/precision.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

int64_t BitsOf(DType dtype) { return 8 * SizeOf(dtype); }

// Written as selects, since x86 has no vector form of LLVM's saturating conversion.
Val Saturate(Ir& ir, Val x, DType to) {
  const bool is_signed = IsSignedInteger(to);
  const int64_t digits = BitsOf(to) - (is_signed ? 1 : 0);
  const auto greatest = static_cast<int64_t>(~uint64_t{0} >> (64 - digits));
  const double limit = std::ldexp(1, static_cast<int>(digits));
  Val y = ir.Cast(is_signed ? LLVMFPToSI : LLVMFPToUI, x, ir.TypeOf(to, Ir::LanesOf(x)));
  y = ir.Select(ir.Compare(LLVMRealOGE, x, ir.RealLike(x, limit)), ir.IntLike(y, greatest), y);
  y = ir.Select(ir.Compare(LLVMRealOLE, x, ir.RealLike(x, is_signed ? -limit : 0)),
                ir.IntLike(y, is_signed ? ~greatest : 0), y);
  return ir.Select(ir.Compare(LLVMRealUNO, x, x), ir.IntLike(y, 0), y);
}

Val IntegerDivision(Ir& ir, bool is_quotient, bool is_signed, Val a, Val b) {
  const Val by_zero = ir.Compare(LLVMIntEQ, b, ir.IntLike(b, 0));
  const Val by_minus_one =
      is_signed ? ir.Compare(LLVMIntEQ, b, ir.IntLike(b, -1)) : ir.IntLike(by_zero, 0);
  const Val safe = ir.Select(ir.Binary(LLVMOr, by_zero, by_minus_one), ir.IntLike(b, 1), b);
  if (!is_quotient)
    return ir.Select(by_zero, a, ir.Binary(is_signed ? LLVMSRem : LLVMURem, a, safe));
  const Val quotient = ir.Select(by_minus_one, ir.Binary(LLVMSub, ir.IntLike(a, 0), a),
                                 ir.Binary(is_signed ? LLVMSDiv : LLVMUDiv, a, safe));
  return ir.Select(by_zero, ir.IntLike(a, -1), quotient);
}

Val IntegerOp(Ir& ir, OpCode op, DType dtype, Val a, Val b) {
  const bool is_signed = IsSignedInteger(dtype);
  const bool is_bool = dtype == DType::kBool;
  const auto compare = [&](LLVMIntPredicate if_signed, LLVMIntPredicate otherwise) {
    return ir.Compare(is_signed ? if_signed : otherwise, a, b);
  };
  const auto fits = [&] { return ir.Compare(LLVMIntULT, b, ir.IntLike(b, BitsOf(dtype))); };
  const auto zero = [&] { return ir.IntLike(a, 0); };
  const Val no_poison = ir.Int(ir.IntType(1), 0);
  // clang-format off
  switch (op) {
    case kNeg: return ir.Binary(LLVMSub, zero(), a);
    case kAbs: return ir.Intrinsic("llvm.abs", {a, no_poison});
    case kSign: return ir.Clamp(a, ir.IntLike(a, -1), ir.IntLike(a, 1));
    case kNot: return ir.WithInt(LLVMXor, a, -1);
    case kPopcnt: return ir.Intrinsic("llvm.ctpop", {a});
    case kCountLeadingZeros: return ir.Intrinsic("llvm.ctlz", {a, no_poison});
    case kAdd: return ir.Binary(is_bool ? LLVMOr : LLVMAdd, a, b);
    case kSub: return ir.Binary(LLVMSub, a, b);
    case kMul: return ir.Binary(is_bool ? LLVMAnd : LLVMMul, a, b);
    case kDiv:
    case kRem: return IntegerDivision(ir, op == kDiv, is_signed, a, b);
    case kMin:
      if (is_bool) return ir.Binary(LLVMAnd, a, b);
      return ir.Intrinsic(is_signed ? "llvm.smin" : "llvm.umin", {a, b});
    case kMax:
      if (is_bool) return ir.Binary(LLVMOr, a, b);
      return ir.Intrinsic(is_signed ? "llvm.smax" : "llvm.umax", {a, b});
    case kAnd: return ir.Binary(LLVMAnd, a, b);
    case kOr: return ir.Binary(LLVMOr, a, b);
    case kXor: return ir.Binary(LLVMXor, a, b);
    case kShiftLeft: return ir.Select(fits(), ir.Binary(LLVMShl, a, b), zero());
    case kShiftRightLogical: return ir.Select(fits(), ir.Binary(LLVMLShr, a, b), zero());
    case kShiftRightArithmetic:
      return ir.Binary(LLVMAShr, a, ir.Select(fits(), b, ir.IntLike(b, BitsOf(dtype) - 1)));
    case kEq: return ir.Compare(LLVMIntEQ, a, b);
    case kNe: return ir.Compare(LLVMIntNE, a, b);
    case kLt: return compare(LLVMIntSLT, LLVMIntULT);
    case kLe: return compare(LLVMIntSLE, LLVMIntULE);
    case kGt: return compare(LLVMIntSGT, LLVMIntUGT);
    case kGe: return compare(LLVMIntSGE, LLVMIntUGE);
    default: return nullptr;
  }
  // clang-format on
}

// IEEE minimum. The plain one in both orders differs only for zeros and NaN, where the union of
// their bits is the answer.
Val FloatMin(Ir& ir, DType dtype, Val a, Val b) {
  const auto plain = [&](Val x, Val y) {
    return ir.Bitcast(ir.Select(ir.Compare(LLVMRealOLT, x, y), x, y),
                      ir.IntType(BitsOf(dtype), Ir::LanesOf(a)));
  };
  const Val first = plain(a, b);
  return ir.Bitcast(ir.Binary(LLVMOr, first, plain(b, a)), LLVMTypeOf(a));
}

Val FloatMax(Ir& ir, DType dtype, Val a, Val b) {
  if (LLVMIsNull(a) != 0) std::swap(a, b);
  if (LLVMIsNull(b) != 0) return ir.Select(ir.Compare(LLVMRealOLE, a, b), b, a);
  const Val left = ir.Negate(a);
  return ir.Negate(FloatMin(ir, dtype, left, ir.Negate(b)));
}

Val FloatOp(Ir& ir, OpCode op, DType dtype, Val a, Val b) {
  // clang-format off
  switch (op) {
    case kNeg: return ir.Negate(a);
    case kAbs: return ir.Intrinsic("llvm.fabs", {a});
    case kSign: {
      const Val unit = ir.Intrinsic("llvm.copysign", {ir.RealLike(a, 1), a});
      return ir.Select(ir.Compare(LLVMRealONE, a, ir.RealLike(a, 0)), unit, a);
    }
    case kCeil: return ir.Intrinsic("llvm.ceil", {a});
    case kFloor: return ir.Intrinsic("llvm.floor", {a});
    case kRoundNearestAfz: return ir.Intrinsic("llvm.round", {a});
    case kRoundNearestEven: return ir.Intrinsic("llvm.nearbyint", {a});
    case kIsFinite:
      return ir.Compare(LLVMRealOLT, ir.Intrinsic("llvm.fabs", {a}), ir.RealLike(a, INFINITY));
    case kSqrt: return ir.Intrinsic("llvm.sqrt", {a});
    case kRsqrt: return ir.Binary(LLVMFDiv, ir.RealLike(a, 1), ir.Intrinsic("llvm.sqrt", {a}));
    case kAdd: return ir.Binary(LLVMFAdd, a, b);
    case kSub: return ir.Binary(LLVMFSub, a, b);
    case kMul: return ir.Binary(LLVMFMul, a, b);
    case kDiv: return ir.Binary(LLVMFDiv, a, b);
    case kMin: return FloatMin(ir, dtype, a, b);
    case kMax: return FloatMax(ir, dtype, a, b);
    case kEq: return ir.Compare(LLVMRealOEQ, a, b);
    case kNe: return ir.Compare(LLVMRealUNE, a, b);
    case kLt: return ir.Compare(LLVMRealOLT, a, b);
    case kLe: return ir.Compare(LLVMRealOLE, a, b);
    case kGt: return ir.Compare(LLVMRealOGT, a, b);
    case kGe: return ir.Compare(LLVMRealOGE, a, b);
    default: return nullptr;
  }
  // clang-format on
}

// Part 0 is the real one.
Val PartOf(Ir& ir, Val z, DType real, int64_t part) {
  const int64_t lanes = Ir::LanesOf(z);
  const Val parts = ir.Bitcast(z, ir.TypeOf(real, 2 * std::max<int64_t>(lanes, 1)));
  if (lanes == kScalar) return ir.Lane(parts, part);
  Ints positions = Range(lanes);
  for (int64_t& position : positions) position = 2 * position + part;
  return ir.Shuffle(parts, parts, positions);
}

Val FromParts(Ir& ir, Val x, Val y, DType complex) {
  const int64_t lanes = Ir::LanesOf(x);
  Ints positions = Range(2 * lanes);
  for (int64_t& position : positions) position = position / 2 + position % 2 * lanes;
  return ir.Bitcast(lanes == kScalar ? ir.FromLanes({x, y}) : ir.Shuffle(x, y, positions),
                    ir.TypeOf(complex, lanes));
}

Val WrittenOut(Ir& ir, OpCode op, DType operand, DType result, const Vals& args) {
  if (op == kSelect) return ir.Select(args[0], args[1], args[2]);
  if (op == kBitcastConvert) return ir.Bitcast(args[0], ir.TypeOf(result, Ir::LanesOf(args[0])));
  if (op == kConvert) return EmitConvert(ir, args[0], operand, result);
  if (op == kComplex) return FromParts(ir, args[0], args[1], result);
  if (op == kReal || op == kImag) return PartOf(ir, args[0], result, op == kImag ? 1 : 0);
  if (IsComplex(operand) || IsHalf(operand)) return nullptr;
  if (op == kFma || (op == kMulAdd && ir.target().has_fma)) return ir.Intrinsic("llvm.fma", args);
  if (!IsFloating(operand)) return IntegerOp(ir, op, operand, args[0], args.back());
  const Val exact = FloatOp(ir, op, operand, args[0], args.back());
  return exact != nullptr ? exact : EmitMath(ir, op, operand, args);
}

}  // namespace

Val EmitOp(Ir& ir, OpCode op, DType operand, DType result, const Vals& args) {
  const Val value = WrittenOut(ir, op, operand, result, args);
  return value != nullptr
             ? value
             : EmitExpansion(ir, *ElementProgramOf({op}, Types(args.size(), {{}, operand})), args);
}

Val EmitConvert(Ir& ir, Val x, DType from, DType to) {
  if (from == to) return x;
  if (IsHalf(from)) return EmitConvert(ir, WidenHalf(ir, x, from), DType::kFloat32, to);
  if (IsHalf(to)) return NarrowToHalf(ir, EmitConvert(ir, x, from, DType::kFloat32), to);
  if (IsComplex(from) || IsComplex(to))
    return EmitExpansion(ir, *ElementProgramOf({kConvert, ConvertAttrs{to}}, {{{}, from}}), {x});
  const Type type = ir.TypeOf(to, Ir::LanesOf(x));
  if (to == DType::kBool) return EmitOp(ir, kNe, from, to, {x, LLVMConstNull(LLVMTypeOf(x))});
  if (IsFloating(from)) {
    if (!IsFloating(to)) return Saturate(ir, x, to);
    return ir.Cast(to == DType::kFloat64 ? LLVMFPExt : LLVMFPTrunc, x, type);
  }
  if (IsFloating(to)) return ir.Cast(IsSignedInteger(from) ? LLVMSIToFP : LLVMUIToFP, x, type);
  return ir.Resize(x, BitsOf(to), IsSignedInteger(from));
}

Val EmitCombine(Ir& ir, Combiner combiner, DType dtype, Val a, Val b) {
  const DType wide = Widened(dtype);
  const Vals args = {EmitConvert(ir, a, dtype, wide), EmitConvert(ir, b, dtype, wide)};
  return EmitConvert(ir, EmitOp(ir, OpOf(combiner), wide, wide, args), wide, dtype);
}

}  // namespace tenzr::backend::cpu
