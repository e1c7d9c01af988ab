// SPDX-License-Identifier: Apache-2.0
// The rows of the op table.

#include "txpr/op_table.h"

#include "common/format.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/type_rules.h"

namespace tenzr {
namespace types {
namespace {

using enum OpCode;

constexpr OpInfo kTable[] = {
    {kNeg, "neg", 1, kNumbers, Same, "stablehlo.negate"},
    {kAbs, "abs", 1, kSigned | kInexact, RealPart, "stablehlo.abs"},
    {kSign, "sign", 1, kSigned | kInexact, Same, "stablehlo.sign"},
    {kCeil, "ceil", 1, kFloats, Same, "stablehlo.ceil"},
    {kFloor, "floor", 1, kFloats, Same, "stablehlo.floor"},
    {kRoundNearestAfz, "round_nearest_afz", 1, kFloats, Same, "stablehlo.round_nearest_afz"},
    {kRoundNearestEven, "round_nearest_even", 1, kFloats, Same, "stablehlo.round_nearest_even"},
    {kIsFinite, "is_finite", 1, kFloats, Predicate, "stablehlo.is_finite"},
    {kExp, "exp", 1, kInexact, Same, "stablehlo.exponential"},
    {kExpm1, "expm1", 1, kInexact, Same, "stablehlo.exponential_minus_one"},
    {kLog, "log", 1, kInexact, Same, "stablehlo.log"},
    {kLog1p, "log1p", 1, kInexact, Same, "stablehlo.log_plus_one"},
    {kSqrt, "sqrt", 1, kInexact, Same, "stablehlo.sqrt"},
    {kRsqrt, "rsqrt", 1, kInexact, Same, "stablehlo.rsqrt"},
    {kCbrt, "cbrt", 1, kFloats, Same, "stablehlo.cbrt"},
    {kSin, "sin", 1, kInexact, Same, "stablehlo.sine"},
    {kCos, "cos", 1, kInexact, Same, "stablehlo.cosine"},
    {kTan, "tan", 1, kInexact, Same, "stablehlo.tan"},
    {kTanh, "tanh", 1, kInexact, Same, "stablehlo.tanh"},
    {kLogistic, "logistic", 1, kInexact, Same, "stablehlo.logistic"},
    {kNot, "not", 1, kBools | kIntegers, Same, "stablehlo.not"},
    {kPopcnt, "popcnt", 1, kIntegers, Same, "stablehlo.popcnt"},
    {kCountLeadingZeros, "clz", 1, kIntegers, Same, "stablehlo.count_leading_zeros"},
    {kReal, "real", 1, kComplexes, RealPart, "stablehlo.real"},
    {kImag, "imag", 1, kComplexes, RealPart, "stablehlo.imag"},
    {kAsin, "asin", 1, kInexact, Same, "chlo.asin"},
    {kAcos, "acos", 1, kInexact, Same, "chlo.acos"},
    {kAtan, "atan", 1, kInexact, Same, "chlo.atan"},
    {kSinh, "sinh", 1, kInexact, Same, "chlo.sinh"},
    {kCosh, "cosh", 1, kInexact, Same, "chlo.cosh"},
    {kAsinh, "asinh", 1, kInexact, Same, "chlo.asinh"},
    {kAcosh, "acosh", 1, kInexact, Same, "chlo.acosh"},
    {kAtanh, "atanh", 1, kInexact, Same, "chlo.atanh"},
    {kErf, "erf", 1, kFloats, Same, "chlo.erf"},
    {kErfc, "erfc", 1, kFloats, Same, "chlo.erfc"},
    {kErfInv, "erf_inv", 1, kFloats, Same, "chlo.erf_inv"},
    {kLgamma, "lgamma", 1, kFloats, Same, "chlo.lgamma"},
    {kDigamma, "digamma", 1, kFloats, Same, "chlo.digamma"},
    {kBesselI1e, "bessel_i1e", 1, kFloats, Same, "chlo.bessel_i1e"},
    {kAdd, "add", 2, kAnyKind, Same, "stablehlo.add"},
    {kSub, "sub", 2, kNumbers, Same, "stablehlo.subtract"},
    {kMul, "mul", 2, kAnyKind, Same, "stablehlo.multiply"},
    {kDiv, "div", 2, kNumbers, Same, "stablehlo.divide"},
    {kRem, "rem", 2, kIntegers | kFloats, Same, "stablehlo.remainder"},
    {kPow, "pow", 2, kNumbers, Same, "stablehlo.power"},
    {kAtan2, "atan2", 2, kInexact, Same, "stablehlo.atan2"},
    {kMin, "min", 2, kAnyKind, Same, "stablehlo.minimum"},
    {kMax, "max", 2, kAnyKind, Same, "stablehlo.maximum"},
    {kAnd, "and", 2, kBools | kIntegers, Same, "stablehlo.and"},
    {kOr, "or", 2, kBools | kIntegers, Same, "stablehlo.or"},
    {kXor, "xor", 2, kBools | kIntegers, Same, "stablehlo.xor"},
    {kShiftLeft, "shift_left", 2, kIntegers, Same, "stablehlo.shift_left"},
    {kShiftRightArithmetic, "shift_right_arithmetic", 2, kIntegers, Same,
     "stablehlo.shift_right_arithmetic"},
    {kShiftRightLogical, "shift_right_logical", 2, kIntegers, Same,
     "stablehlo.shift_right_logical"},
    {kEq, "eq", 2, kAnyKind, Predicate, "stablehlo.compare"},
    {kNe, "ne", 2, kAnyKind, Predicate, "stablehlo.compare"},
    {kLt, "lt", 2, kAnyKind, Predicate, "stablehlo.compare"},
    {kLe, "le", 2, kAnyKind, Predicate, "stablehlo.compare"},
    {kGt, "gt", 2, kAnyKind, Predicate, "stablehlo.compare"},
    {kGe, "ge", 2, kAnyKind, Predicate, "stablehlo.compare"},
    {kComplex, "complex", 2, kFloats, Complex, "stablehlo.complex"},
    {kNextAfter, "next_after", 2, kFloats, Same, "chlo.next_after"},
    {kPolygamma, "polygamma", 2, kFloats, Same, "chlo.polygamma"},
    {kZeta, "zeta", 2, kFloats, Same, "chlo.zeta"},
    {kSelect, "select", 3, kBools, Select, "stablehlo.select"},
    {kClamp, "clamp", 3, kAnyKind, Same, "stablehlo.clamp"},
    {kConvert, "convert", 1, kAnyKind, Convert, "stablehlo.convert"},
    {kReducePrecision, "reduce_precision", 1, kFloats, ReducePrecision,
     "stablehlo.reduce_precision"},
    {kStopGradient, "stop_gradient", 1, kAnyKind, Same, ""},
    {kConstant, "constant", 0, kAnyKind, Constant, "stablehlo.constant"},
    {kIota, "iota", 0, kAnyKind, Iota, "stablehlo.iota"},
    {kBitcastConvert, "bitcast_convert", 1, kAnyKind, BitcastConvert, "stablehlo.bitcast_convert"},
    {kReshape, "reshape", 1, kAnyKind, Reshape, "stablehlo.reshape"},
    {kTranspose, "transpose", 1, kAnyKind, Transpose, "stablehlo.transpose"},
    {kBroadcast, "broadcast", 1, kAnyKind, Broadcast, "stablehlo.broadcast_in_dim"},
    {kSlice, "slice", 1, kAnyKind, Slice, "stablehlo.slice"},
    {kPad, "pad", 2, kAnyKind, Pad, "stablehlo.pad"},
    {kReverse, "reverse", 1, kAnyKind, Reverse, "stablehlo.reverse"},
    {kConcatenate, "concatenate", kVariadic, kAnyKind, Concatenate, "stablehlo.concatenate"},
    {kDynamicSlice, "dynamic_slice", kVariadic, kAnyKind, DynamicSlice, "stablehlo.dynamic_slice"},
    {kDynamicUpdateSlice, "dynamic_update_slice", kVariadic, kAnyKind, DynamicUpdateSlice,
     "stablehlo.dynamic_update_slice"},
    {kGather, "gather", 2, kAnyKind, Gather, "stablehlo.gather"},
    {kScatter, "scatter", kVariadic, kAnyKind, Scatter, "stablehlo.scatter"},
    {kSort, "sort", kVariadic, kAnyKind, Sort, "stablehlo.sort"},
    {kReduce, "reduce", kVariadic, kAnyKind, Reduce, "stablehlo.reduce"},
    {kArgMax, "argmax", 1, kAnyKind & ~kComplexes, ArgReduce, "stablehlo.reduce"},
    {kArgMin, "argmin", 1, kAnyKind & ~kComplexes, ArgReduce, "stablehlo.reduce"},
    {kCumulative, "cumulative", 1, kAnyKind, Cumulative, "stablehlo.reduce_window"},
    {kReduceWindow, "reduce_window", kVariadic, kAnyKind, ReduceWindow, "stablehlo.reduce_window"},
    {kSelectAndScatter, "select_and_scatter", kVariadic, kAnyKind & ~kComplexes, SelectAndScatter,
     "stablehlo.select_and_scatter"},
    {kSelectAndGather, "select_and_gather", 2, kFloats, SelectAndGather, "stablehlo.reduce_window"},
    {kDotGeneral, "dot_general", 2, kAnyKind, DotGeneral, "stablehlo.dot_general"},
    {kConvolution, "convolution", 2, kAnyKind, Convolution, "stablehlo.convolution"},
    {kFft, "fft", 1, kInexact, Fft, "stablehlo.fft"},
    {kCholesky, "cholesky", 1, kInexact, Cholesky, "stablehlo.cholesky"},
    {kTriangularSolve, "triangular_solve", 2, kInexact, TriangularSolve,
     "stablehlo.triangular_solve"},
    {kLu, "lu", 1, kInexact, Lu, "stablehlo.while"},
    {kQr, "qr", 1, kInexact, Qr, "stablehlo.while"},
    {kEigh, "eigh", 1, kInexact, Eigh, "stablehlo.while"},
    {kSvd, "svd", 1, kInexact, Svd, "stablehlo.while"},
    {kRngBitGenerator, "rng_bit_generator", 1, kUnsigned, RngBitGenerator,
     "stablehlo.rng_bit_generator"},
    {kAllReduce, "all_reduce", 1, kAnyKind, AllReduce, "stablehlo.all_reduce"},
    {kAllGather, "all_gather", 1, kAnyKind, AllGather, "stablehlo.all_gather"},
    {kReduceScatter, "reduce_scatter", 1, kAnyKind, ReduceScatter, "stablehlo.reduce_scatter"},
    {kAllToAll, "all_to_all", 1, kAnyKind, AllToAll, "stablehlo.all_to_all"},
    {kCollectivePermute, "collective_permute", 1, kAnyKind, CollectivePermute,
     "stablehlo.collective_permute"},
    {kAxisIndex, "axis_index", 0, kAnyKind, AxisIndex, "stablehlo.replica_id"},
    {kCall, "call", kVariadic, kAnyKind, Call, ""},
    {kWhile, "while", kVariadic, kAnyKind, While, "stablehlo.while"},
    {kCase, "case", kVariadic, kAnyKind, Case, "stablehlo.case"},
    {kScan, "scan", kVariadic, kAnyKind, Scan, ""},
    {kCheckpoint, "checkpoint", kVariadic, kAnyKind, Checkpoint, ""},
    {kCustomDerivative, "custom_derivative", kVariadic, kAnyKind, CustomDerivative, ""},
    {kCustomLinear, "custom_linear", kVariadic, kAnyKind, CustomLinear, ""},
    {kBarrier, "barrier", kVariadic, kAnyKind, Barrier, "stablehlo.optimization_barrier"},
    {kDebugPrint, "debug_print", kVariadic, kAnyKind, DebugPrint, ""},
    {kCaptured, "captured", 0, kAnyKind, Captured, ""},
    {kUserOp, "user_op", kVariadic, kAnyKind, UserOp, ""},
};

constexpr bool RowsFollowOpCodes() {
  for (int i = 0; i < kNumOps; ++i) {
    if (kTable[i].op != static_cast<OpCode>(i)) return false;
  }
  return true;
}
static_assert(std::size(kTable) == kNumOps && RowsFollowOpCodes());

// Whether the op's type rule looks at sub-programs.
constexpr bool TakesPrograms(OpCode op) {
  return (op >= kCall && op <= kCustomLinear) || op == kScatter || op == kSort || op == kReduce ||
         op == kReduceWindow || op == kSelectAndScatter;
}

}  // namespace
}  // namespace types

std::span<const OpInfo> OpTable() { return types::kTable; }

const OpInfo& InfoOf(OpCode op) {
  if (static_cast<int>(op) >= kNumOps) Fail("there is no op with code {}", static_cast<int>(op));
  return types::kTable[static_cast<int>(op)];
}

OpCode OpOf(Combiner combiner) {
  constexpr OpCode kOps[] = {OpCode::kAdd, OpCode::kMul, OpCode::kMin, OpCode::kMax};
  if (combiner > Combiner::kMax) Fail("the combiner must be add, mul, min or max");
  return kOps[static_cast<int>(combiner)];
}

Types InferTypes(const Primitive& primitive, const Types& operands) {
  const OpInfo& info = InfoOf(primitive.op);
  try {
    if (info.arity != kVariadic) types::ExpectCount("operands", operands.size(), info.arity);
    if (!types::TakesPrograms(info.op)) types::ExpectPrograms(primitive, 0);
    if (!operands.empty()) types::ExpectKind(operands[0], info.kinds);
    return info.infer(primitive, operands);
  } catch (const Error& error) {
    const OpDef* def = info.op == OpCode::kUserOp ? primitive.As<UserOpAttrs>().def.get() : nullptr;
    Fail("{}: {}; operands: {}", def != nullptr ? def->name : info.name, error.what(), operands);
  }
}

}  // namespace tenzr
