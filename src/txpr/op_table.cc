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

constexpr Traits kFunction = kElementwise | kCostly;
constexpr Traits kTest = kElementwise | kComparison;

constexpr OpInfo kTable[] = {
    {kNeg, "neg", 1, kNumbers, Same, "stablehlo.negate", kElementwise},
    {kAbs, "abs", 1, kSigned | kInexact, RealPart, "stablehlo.abs", kElementwise},
    {kSign, "sign", 1, kSigned | kInexact, Same, "stablehlo.sign", kElementwise},
    {kCeil, "ceil", 1, kFloats, Same, "stablehlo.ceil", kElementwise},
    {kFloor, "floor", 1, kFloats, Same, "stablehlo.floor", kElementwise},
    {kRoundNearestAfz, "round_nearest_afz", 1, kFloats, Same, "stablehlo.round_nearest_afz",
     kElementwise},
    {kRoundNearestEven, "round_nearest_even", 1, kFloats, Same, "stablehlo.round_nearest_even",
     kElementwise},
    {kIsFinite, "is_finite", 1, kFloats, Predicate, "stablehlo.is_finite", kElementwise},
    {kExp, "exp", 1, kInexact, Same, "stablehlo.exponential", kFunction},
    {kExpm1, "expm1", 1, kInexact, Same, "stablehlo.exponential_minus_one", kFunction},
    {kLog, "log", 1, kInexact, Same, "stablehlo.log", kFunction},
    {kLog1p, "log1p", 1, kInexact, Same, "stablehlo.log_plus_one", kFunction},
    {kLog2, "log2", 1, kFloats, Same, "stablehlo.log2", kFunction},
    {kLog10, "log10", 1, kFloats, Same, "", kFunction},
    {kSqrt, "sqrt", 1, kInexact, Same, "stablehlo.sqrt", kElementwise | kDividing},
    {kRsqrt, "rsqrt", 1, kInexact, Same, "stablehlo.rsqrt", kElementwise | kDividing},
    {kCbrt, "cbrt", 1, kFloats, Same, "stablehlo.cbrt", kFunction},
    {kSin, "sin", 1, kInexact, Same, "stablehlo.sine", kFunction},
    {kCos, "cos", 1, kInexact, Same, "stablehlo.cosine", kFunction},
    {kTan, "tan", 1, kInexact, Same, "stablehlo.tan", kFunction},
    {kTanh, "tanh", 1, kInexact, Same, "stablehlo.tanh", kFunction},
    {kLogistic, "logistic", 1, kInexact, Same, "stablehlo.logistic", kFunction},
    {kNot, "not", 1, kBools | kIntegers, Same, "stablehlo.not", kElementwise},
    {kPopcnt, "popcnt", 1, kIntegers, Same, "stablehlo.popcnt", kElementwise},
    {kCountLeadingZeros, "clz", 1, kIntegers, Same, "stablehlo.count_leading_zeros", kElementwise},
    {kReal, "real", 1, kComplexes, RealPart, "stablehlo.real", kElementwise},
    {kImag, "imag", 1, kComplexes, RealPart, "stablehlo.imag", kElementwise},
    {kAsin, "asin", 1, kInexact, Same, "chlo.asin", kFunction},
    {kAcos, "acos", 1, kInexact, Same, "chlo.acos", kFunction},
    {kAtan, "atan", 1, kInexact, Same, "chlo.atan", kFunction},
    {kSinh, "sinh", 1, kInexact, Same, "chlo.sinh", kFunction},
    {kCosh, "cosh", 1, kInexact, Same, "chlo.cosh", kFunction},
    {kAsinh, "asinh", 1, kInexact, Same, "chlo.asinh", kFunction},
    {kAcosh, "acosh", 1, kInexact, Same, "chlo.acosh", kFunction},
    {kAtanh, "atanh", 1, kInexact, Same, "chlo.atanh", kFunction},
    {kErf, "erf", 1, kFloats, Same, "chlo.erf", kFunction},
    {kErfc, "erfc", 1, kFloats, Same, "chlo.erfc", kFunction},
    {kErfInv, "erf_inv", 1, kFloats, Same, "chlo.erf_inv", kFunction},
    {kLgamma, "lgamma", 1, kFloats, Same, "chlo.lgamma", kFunction},
    {kDigamma, "digamma", 1, kFloats, Same, "chlo.digamma", kFunction},
    {kBesselI1e, "bessel_i1e", 1, kFloats, Same, "chlo.bessel_i1e", kFunction},
    {kAdd, "add", 2, kAnyKind, Same, "stablehlo.add", kElementwise},
    {kSub, "sub", 2, kNumbers, Same, "stablehlo.subtract", kElementwise},
    {kMul, "mul", 2, kAnyKind, Same, "stablehlo.multiply", kElementwise},
    {kDiv, "div", 2, kNumbers, Same, "stablehlo.divide", kElementwise | kDividing},
    {kRem, "rem", 2, kIntegers | kFloats, Same, "stablehlo.remainder", kFunction},
    {kPow, "pow", 2, kNumbers, Same, "stablehlo.power", kFunction},
    {kAtan2, "atan2", 2, kInexact, Same, "stablehlo.atan2", kFunction},
    {kMin, "min", 2, kAnyKind, Same, "stablehlo.minimum", kElementwise},
    {kMax, "max", 2, kAnyKind, Same, "stablehlo.maximum", kElementwise},
    {kAnd, "and", 2, kBools | kIntegers, Same, "stablehlo.and", kElementwise},
    {kOr, "or", 2, kBools | kIntegers, Same, "stablehlo.or", kElementwise},
    {kXor, "xor", 2, kBools | kIntegers, Same, "stablehlo.xor", kElementwise},
    {kShiftLeft, "shift_left", 2, kIntegers, Same, "stablehlo.shift_left", kElementwise},
    {kShiftRightArithmetic, "shift_right_arithmetic", 2, kIntegers, Same,
     "stablehlo.shift_right_arithmetic", kElementwise},
    {kShiftRightLogical, "shift_right_logical", 2, kIntegers, Same, "stablehlo.shift_right_logical",
     kElementwise},
    {kEq, "eq", 2, kAnyKind, Predicate, "stablehlo.compare", kTest},
    {kNe, "ne", 2, kAnyKind, Predicate, "stablehlo.compare", kTest},
    {kLt, "lt", 2, kAnyKind, Predicate, "stablehlo.compare", kTest | kOrdering},
    {kLe, "le", 2, kAnyKind, Predicate, "stablehlo.compare", kTest | kOrdering},
    {kGt, "gt", 2, kAnyKind, Predicate, "stablehlo.compare", kTest | kOrdering},
    {kGe, "ge", 2, kAnyKind, Predicate, "stablehlo.compare", kTest | kOrdering},
    {kComplex, "complex", 2, kFloats, Complex, "stablehlo.complex", kElementwise},
    {kNextAfter, "next_after", 2, kFloats, Same, "chlo.next_after", kFunction},
    {kPolygamma, "polygamma", 2, kFloats, Same, "chlo.polygamma", kFunction},
    {kZeta, "zeta", 2, kFloats, Same, "chlo.zeta", kFunction},
    {kSelect, "select", 3, kBools, Select, "stablehlo.select", kElementwise},
    {kClamp, "clamp", 3, kAnyKind, Same, "stablehlo.clamp", kElementwise},
    {kFma, "fma", 3, kFloats, Same, "stablehlo.fma", kElementwise},
    {kConvert, "convert", 1, kAnyKind, Convert, "stablehlo.convert", kElementwise},
    {kReducePrecision, "reduce_precision", 1, kFloats, ReducePrecision,
     "stablehlo.reduce_precision", kElementwise},
    {kStopGradient, "stop_gradient", 1, kAnyKind, Same, "", kElementwise},
    {kConstant, "constant", 0, kAnyKind, Constant, "stablehlo.constant"},
    {kIota, "iota", 0, kAnyKind, Iota, "stablehlo.iota"},
    {kBitcastConvert, "bitcast_convert", 1, kAnyKind, BitcastConvert, "stablehlo.bitcast_convert"},
    {kReshape, "reshape", 1, kAnyKind, Reshape, "stablehlo.reshape", kRearranging},
    {kTranspose, "transpose", 1, kAnyKind, Transpose, "stablehlo.transpose", kRearranging},
    {kBroadcast, "broadcast", 1, kAnyKind, Broadcast, "stablehlo.broadcast_in_dim", kRearranging},
    {kSlice, "slice", 1, kAnyKind, Slice, "stablehlo.slice", kRearranging},
    {kPad, "pad", 2, kAnyKind, Pad, "stablehlo.pad"},
    {kReverse, "reverse", 1, kAnyKind, Reverse, "stablehlo.reverse", kRearranging},
    {kConcatenate, "concatenate", kVariadic, kAnyKind, Concatenate, "stablehlo.concatenate"},
    {kDynamicSlice, "dynamic_slice", kVariadic, kAnyKind, DynamicSlice, "stablehlo.dynamic_slice"},
    {kDynamicUpdateSlice, "dynamic_update_slice", kVariadic, kAnyKind, DynamicUpdateSlice,
     "stablehlo.dynamic_update_slice"},
    {kGather, "gather", 2, kAnyKind, Gather, "stablehlo.gather"},
    {kScatter, "scatter", kVariadic, kAnyKind, Scatter, "stablehlo.scatter", kTakesPrograms},
    {kSort, "sort", kVariadic, kAnyKind, Sort, "stablehlo.sort", kTakesPrograms},
    {kReduce, "reduce", kVariadic, kAnyKind, Reduce, "stablehlo.reduce", kTakesPrograms},
    {kArgMax, "argmax", 1, kAnyKind & ~kComplexes, ArgReduce, "stablehlo.reduce"},
    {kArgMin, "argmin", 1, kAnyKind & ~kComplexes, ArgReduce, "stablehlo.reduce"},
    {kCumulative, "cumulative", 1, kAnyKind, Cumulative, "stablehlo.reduce_window"},
    {kReduceWindow, "reduce_window", kVariadic, kAnyKind, ReduceWindow, "stablehlo.reduce_window",
     kTakesPrograms},
    {kSelectAndScatter, "select_and_scatter", kVariadic, kAnyKind & ~kComplexes, SelectAndScatter,
     "stablehlo.select_and_scatter", kTakesPrograms},
    {kSelectAndGather, "select_and_gather", 2, kFloats, SelectAndGather, "stablehlo.reduce_window"},
    {kDotGeneral, "dot_general", 2, kAnyKind, DotGeneral, "stablehlo.dot_general"},
    {kConvolution, "convolution", 2, kAnyKind, Convolution, "stablehlo.convolution"},
    {kFft, "fft", 1, kInexact, Fft, "stablehlo.fft"},
    {kCholesky, "cholesky", 1, kInexact, Cholesky, "stablehlo.cholesky", kFactorization},
    {kTriangularSolve, "triangular_solve", 2, kInexact, TriangularSolve,
     "stablehlo.triangular_solve", kFactorization},
    {kLu, "lu", 1, kInexact, Lu, "stablehlo.while", kFactorization | kDecomposition},
    {kQr, "qr", 1, kInexact, Qr, "stablehlo.while", kFactorization | kDecomposition},
    {kEigh, "eigh", 1, kInexact, Eigh, "stablehlo.while", kFactorization | kDecomposition},
    {kSvd, "svd", 1, kInexact, Svd, "stablehlo.while", kFactorization | kDecomposition},
    {kRngBitGenerator, "rng_bit_generator", 1, kUnsigned, RngBitGenerator,
     "stablehlo.rng_bit_generator"},
    {kAllReduce, "all_reduce", 1, kAnyKind, AllReduce, "stablehlo.all_reduce", kCollective},
    {kAllGather, "all_gather", 1, kAnyKind, AllGather, "stablehlo.all_gather", kCollective},
    {kReduceScatter, "reduce_scatter", 1, kAnyKind, ReduceScatter, "stablehlo.reduce_scatter",
     kCollective},
    {kAllToAll, "all_to_all", 1, kAnyKind, AllToAll, "stablehlo.all_to_all", kCollective},
    {kCollectivePermute, "collective_permute", 1, kAnyKind, CollectivePermute,
     "stablehlo.collective_permute", kCollective},
    {kAxisIndex, "axis_index", 0, kAnyKind, AxisIndex, "stablehlo.replica_id", kCollective},
    {kCall, "call", kVariadic, kAnyKind, Call, "", kTakesPrograms | kRunsBody},
    {kWhile, "while", kVariadic, kAnyKind, While, "stablehlo.while", kTakesPrograms | kRunsBody},
    {kCase, "case", kVariadic, kAnyKind, Case, "stablehlo.case", kTakesPrograms},
    {kScan, "scan", kVariadic, kAnyKind, Scan, "", kTakesPrograms | kRunsBody},
    {kCheckpoint, "checkpoint", kVariadic, kAnyKind, Checkpoint, "", kTakesPrograms | kRunsBody},
    {kCustomDerivative, "custom_derivative", kVariadic, kAnyKind, CustomDerivative, "",
     kTakesPrograms},
    {kCustomLinear, "custom_linear", kVariadic, kAnyKind, CustomLinear, "", kTakesPrograms},
    {kBarrier, "barrier", kVariadic, kAnyKind, Barrier, "stablehlo.optimization_barrier"},
    {kUninitialized, "uninitialized", 0, kAnyKind, Uninitialized, "stablehlo.constant"},
    {kBatchTest, "batch_test", 1, kBools, BatchTest, ""},
    {kCheckRange, "check_range", 1, kSigned, CheckRange, ""},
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
    if (!HasTrait(info.op, kTakesPrograms)) types::ExpectPrograms(primitive, 0);
    if (!operands.empty()) types::ExpectKind(operands[0], info.kinds);
    return info.infer(primitive, operands);
  } catch (const Error& error) {
    const OpDef* def = info.op == OpCode::kUserOp ? primitive.As<UserOpAttrs>().def.get() : nullptr;
    Fail("{}: {}; operands: {}", def != nullptr ? def->name : info.name, error.what(), operands);
  }
}

}  // namespace tenzr
