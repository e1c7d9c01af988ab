// SPDX-License-Identifier: Apache-2.0
// The rows of the op table.

#include "txpr/op_table.h"

#include "common/format.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/expansions/expansions.h"
#include "txpr/type_rules.h"

namespace tenzr {
namespace types {
namespace {

using enum OpCode;
namespace e = expansions;

constexpr Traits kFunction = kElementwise | kCostly;
constexpr Traits kOfLibm = kFunction | kInLibm;
constexpr Traits kOutlined = kTakesPrograms | kOpaque | kUnlisted;
constexpr Traits kTest = kElementwise | kComparison;

constexpr OpInfo kTable[] = {
    {kNeg, "neg", 1, kNumbers, Same, "stablehlo.negate", kElementwise | kKeepsZero, e::OfComplex},
    {kAbs, "abs", 1, kSigned | kInexact, RealPart, "stablehlo.abs", kElementwise | kKeepsZero,
     e::OfComplex},
    {kSign, "sign", 1, kSigned | kInexact, Same, "stablehlo.sign", kElementwise | kKeepsZero,
     e::OfComplex},
    {kCeil, "ceil", 1, kFloats, Same, "stablehlo.ceil", kElementwise},
    {kFloor, "floor", 1, kFloats, Same, "stablehlo.floor", kElementwise},
    {kRoundNearestAfz, "round_nearest_afz", 1, kFloats, Same, "stablehlo.round_nearest_afz",
     kElementwise},
    {kRoundNearestEven, "round_nearest_even", 1, kFloats, Same, "stablehlo.round_nearest_even",
     kElementwise},
    {kIsFinite, "is_finite", 1, kFloats, Predicate, "stablehlo.is_finite", kElementwise},
    {kExp, "exp", 1, kInexact, Same, "stablehlo.exponential", kOfLibm, e::OfComplex},
    {kExpm1, "expm1", 1, kInexact, Same, "stablehlo.exponential_minus_one", kFunction | kKeepsZero,
     e::OfComplex},
    {kLog, "log", 1, kInexact, Same, "stablehlo.log", kOfLibm, e::OfComplex},
    {kLog1p, "log1p", 1, kInexact, Same, "stablehlo.log_plus_one", kFunction | kKeepsZero,
     e::OfComplex},
    {kLog2, "log2", 1, kFloats, Same, "", kOfLibm, e::Elementary},
    {kLog10, "log10", 1, kFloats, Same, "", kOfLibm, e::Elementary},
    {kSqrt, "sqrt", 1, kInexact, Same, "stablehlo.sqrt", kElementwise | kDividing | kKeepsZero,
     e::OfComplex},
    {kRsqrt, "rsqrt", 1, kInexact, Same, "stablehlo.rsqrt", kElementwise | kDividing, e::OfComplex},
    {kCbrt, "cbrt", 1, kFloats, Same, "stablehlo.cbrt", kOfLibm | kKeepsZero, e::Elementary},
    {kSin, "sin", 1, kInexact, Same, "stablehlo.sine", kOfLibm | kKeepsZero, e::OfComplex},
    {kCos, "cos", 1, kInexact, Same, "stablehlo.cosine", kOfLibm, e::OfComplex},
    {kTan, "tan", 1, kInexact, Same, "stablehlo.tan", kOfLibm | kKeepsZero, e::Elementary},
    {kTanh, "tanh", 1, kInexact, Same, "stablehlo.tanh", kFunction | kKeepsZero, e::OfComplex},
    {kLogistic, "logistic", 1, kInexact, Same, "stablehlo.logistic", kFunction, e::Elementary},
    {kNot, "not", 1, kBools | kIntegers, Same, "stablehlo.not", kElementwise},
    {kPopcnt, "popcnt", 1, kIntegers, Same, "stablehlo.popcnt", kElementwise},
    {kCountLeadingZeros, "clz", 1, kIntegers, Same, "stablehlo.count_leading_zeros", kElementwise},
    {kReal, "real", 1, kComplexes, RealPart, "stablehlo.real", kElementwise | kKeepsZero},
    {kImag, "imag", 1, kComplexes, RealPart, "stablehlo.imag", kElementwise | kKeepsZero},
    {kAsin, "asin", 1, kInexact, Same, "chlo.asin", kOfLibm | kKeepsZero, e::Elementary},
    {kAcos, "acos", 1, kInexact, Same, "chlo.acos", kOfLibm, e::Elementary},
    {kAtan, "atan", 1, kInexact, Same, "chlo.atan", kOfLibm | kKeepsZero, e::OfComplex},
    {kSinh, "sinh", 1, kInexact, Same, "chlo.sinh", kOfLibm | kKeepsZero, e::Elementary},
    {kCosh, "cosh", 1, kInexact, Same, "chlo.cosh", kOfLibm, e::Elementary},
    {kAsinh, "asinh", 1, kInexact, Same, "chlo.asinh", kOfLibm | kKeepsZero, e::Elementary},
    {kAcosh, "acosh", 1, kInexact, Same, "chlo.acosh", kOfLibm, e::Elementary},
    {kAtanh, "atanh", 1, kInexact, Same, "chlo.atanh", kOfLibm | kKeepsZero, e::Elementary},
    {kErf, "erf", 1, kFloats, Same, "chlo.erf", kOfLibm | kKeepsZero, e::Special},
    {kErfc, "erfc", 1, kFloats, Same, "chlo.erfc", kOfLibm, e::Special},
    {kErfInv, "erf_inv", 1, kFloats, Same, "chlo.erf_inv", kFunction, e::Special},
    {kLgamma, "lgamma", 1, kFloats, Same, "chlo.lgamma", kFunction, e::Special},
    {kDigamma, "digamma", 1, kFloats, Same, "chlo.digamma", kFunction, e::Special},
    {kBesselI1e, "bessel_i1e", 1, kFloats, Same, "chlo.bessel_i1e", kFunction, e::Special},
    {kAdd, "add", 2, kAnyKind, Same, "stablehlo.add", kElementwise | kKeepsZero, e::OfComplex},
    {kSub, "sub", 2, kNumbers, Same, "stablehlo.subtract", kElementwise | kKeepsZero, e::OfComplex},
    {kMul, "mul", 2, kAnyKind, Same, "stablehlo.multiply", kElementwise, e::OfComplex},
    {kDiv, "div", 2, kNumbers, Same, "stablehlo.divide", kElementwise | kDividing, e::OfComplex},
    {kRem, "rem", 2, kIntegers | kFloats, Same, "stablehlo.remainder", kOfLibm, e::Elementary},
    {kPow, "pow", 2, kNumbers, Same, "stablehlo.power", kOfLibm, e::Power},
    {kAtan2, "atan2", 2, kInexact, Same, "stablehlo.atan2", kOfLibm, e::OfComplex},
    {kMin, "min", 2, kAnyKind, Same, "stablehlo.minimum", kElementwise | kKeepsZero, e::OfComplex},
    {kMax, "max", 2, kAnyKind, Same, "stablehlo.maximum", kElementwise | kKeepsZero, e::OfComplex},
    {kAnd, "and", 2, kBools | kIntegers, Same, "stablehlo.and", kElementwise | kUnpacking},
    {kOr, "or", 2, kBools | kIntegers, Same, "stablehlo.or", kElementwise | kKeepsZero},
    {kXor, "xor", 2, kBools | kIntegers, Same, "stablehlo.xor", kElementwise},
    {kShiftLeft, "shift_left", 2, kIntegers, Same, "stablehlo.shift_left",
     kElementwise | kUnpacking},
    {kShiftRightArithmetic, "shift_right_arithmetic", 2, kIntegers, Same,
     "stablehlo.shift_right_arithmetic", kElementwise | kUnpacking},
    {kShiftRightLogical, "shift_right_logical", 2, kIntegers, Same, "stablehlo.shift_right_logical",
     kElementwise | kUnpacking},
    {kEq, "eq", 2, kAnyKind, Predicate, "stablehlo.compare", kTest, e::OfComplex},
    {kNe, "ne", 2, kAnyKind, Predicate, "stablehlo.compare", kTest | kKeepsZero, e::OfComplex},
    {kLt, "lt", 2, kAnyKind, Predicate, "stablehlo.compare", kTest | kOrdering, e::OfComplex},
    {kLe, "le", 2, kAnyKind, Predicate, "stablehlo.compare", kTest | kOrdering, e::OfComplex},
    {kGt, "gt", 2, kAnyKind, Predicate, "stablehlo.compare", kTest | kOrdering, e::OfComplex},
    {kGe, "ge", 2, kAnyKind, Predicate, "stablehlo.compare", kTest | kOrdering, e::OfComplex},
    {kComplex, "complex", 2, kFloats, Complex, "stablehlo.complex", kElementwise | kKeepsZero},
    {kNextAfter, "next_after", 2, kFloats, Same, "chlo.next_after", kFunction | kOnBits, e::OfBits},
    {kPolygamma, "polygamma", 2, kFloats, Same, "chlo.polygamma", kFunction, e::Special},
    {kZeta, "zeta", 2, kFloats, Same, "chlo.zeta", kFunction, e::Special},
    {kSelect, "select", 3, kBools, Select, "stablehlo.select", kElementwise | kOnBits},
    {kClamp, "clamp", 3, kAnyKind, Same, "stablehlo.clamp", kElementwise, e::Arithmetic},
    {kFma, "fma", 3, kFloats, Same, "", kElementwise, e::Arithmetic},
    {kMulAdd, "mul_add", 3, kFloats, Same, "", kElementwise | kUnlisted, e::Arithmetic},
    {kConvert, "convert", 1, kAnyKind, Convert, "stablehlo.convert",
     kElementwise | kKeepsZero | kOnBits, e::OfComplex},
    {kReducePrecision, "reduce_precision", 1, kFloats, ReducePrecision,
     "stablehlo.reduce_precision", kElementwise | kKeepsZero | kOnBits, e::OfBits},
    {kStopGradient, "stop_gradient", 1, kAnyKind, Same, "", kElementwise},
    {kConstant, "constant", 0, kAnyKind, Constant, "stablehlo.constant"},
    {kIota, "iota", 0, kAnyKind, Iota, "stablehlo.iota"},
    {kBitcastConvert, "bitcast_convert", 1, kAnyKind, BitcastConvert, "stablehlo.bitcast_convert",
     kOnBits},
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
    {kScatter, "scatter", kVariadic, kAnyKind, Scatter, "stablehlo.scatter", kTakesPrograms,
     e::ScatterByRegion},
    {kSort, "sort", kVariadic, kAnyKind, Sort, "stablehlo.sort", kTakesPrograms, e::SortByRegion},
    {kReduce, "reduce", kVariadic, kAnyKind, Reduce, "stablehlo.reduce", kTakesPrograms,
     e::ReduceByRegion},
    {kArgMax, "argmax", 1, kAnyKind & ~kComplexes, ArgReduce, "", 0, e::ArgReduceByMinimum},
    {kArgMin, "argmin", 1, kAnyKind & ~kComplexes, ArgReduce, "", 0, e::ArgReduceByMinimum},
    {kCumulative, "cumulative", 1, kAnyKind, Cumulative, "", 0, e::CumulativeAsWindow},
    {kReduceWindow, "reduce_window", kVariadic, kAnyKind, ReduceWindow, "stablehlo.reduce_window",
     kTakesPrograms, e::WindowByRegion},
    {kSelectAndScatter, "select_and_scatter", kVariadic, kAnyKind & ~kComplexes, SelectAndScatter,
     "stablehlo.select_and_scatter", kTakesPrograms, e::Selection},
    {kSelectAndGather, "select_and_gather", 2, kFloats, SelectAndGather, "", 0, e::Selection},
    {kDotGeneral, "dot_general", 2, kAnyKind, DotGeneral, "stablehlo.dot_general"},
    {kConvolution, "convolution", 2, kAnyKind, Convolution, "stablehlo.convolution", 0,
     e::ConvolutionByGather},
    {kFft, "fft", 1, kInexact, Fft, "stablehlo.fft", 0, e::FftByPasses},
    {kCholesky, "cholesky", 1, kInexact, Cholesky, "stablehlo.cholesky", kFactorization,
     e::FactorizationInDouble},
    {kTriangularSolve, "triangular_solve", 2, kInexact, TriangularSolve,
     "stablehlo.triangular_solve", kFactorization, e::FactorizationInDouble},
    {kLu, "lu", 1, kInexact, Lu, "", kFactorization | kDecomposition, e::FactorizationInDouble},
    {kQr, "qr", 1, kInexact, Qr, "", kFactorization | kDecomposition, e::FactorizationInDouble},
    {kEigh, "eigh", 1, kInexact, Eigh, "", kFactorization | kDecomposition,
     e::FactorizationInDouble},
    {kSvd, "svd", 1, kInexact, Svd, "", kFactorization | kDecomposition, e::FactorizationInDouble},
    {kRngBitGenerator, "rng_bit_generator", 1, kUnsigned, RngBitGenerator,
     "stablehlo.rng_bit_generator", 0, e::RandomBitsFromCounters},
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
    {kUninitialized, "uninitialized", 0, kAnyKind, Uninitialized, "", 0, e::Zeros},
    {kBatchTest, "batch_test", 1, kBools, BatchTest, ""},
    {kCheckRange, "check_range", 1, kSigned, CheckRange, "", kUnlisted, e::IsInRange},
    {kDebugPrint, "debug_print", kVariadic, kAnyKind, DebugPrint, ""},
    {kCaptured, "captured", 0, kAnyKind, Captured, ""},
    {kSubroutine, "subroutine", kVariadic, kAnyKind, Subroutine, "", kOutlined},
    {kCodeBlock, "block", kVariadic, kAnyKind, ResultsOfOnlyProgram, "", kOutlined},
    {kMap, "map", kVariadic, kAnyKind, UserOp, "", kFunction | kUnlisted, e::AsDefined},
    {kUserOp, "user_op", kVariadic, kAnyKind, UserOp, "", kUnlisted, e::AsDefined},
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

std::string_view NameOf(const Primitive& primitive) {
  const bool is_defined = primitive.op == OpCode::kMap || primitive.op == OpCode::kUserOp;
  const OpDef* def = is_defined ? primitive.As<UserOpAttrs>().def.get() : nullptr;
  return def != nullptr ? def->name : InfoOf(primitive.op).name;
}

bool HasPackedWords(const Primitive& primitive) {
  return (primitive.op == OpCode::kDotGeneral &&
          primitive.As<DotAttrs>().packing != detail::Packing::kNone) ||
         (primitive.op == OpCode::kConvolution &&
          primitive.As<ConvolutionAttrs>().packing != detail::Packing::kNone);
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
    Fail("{}: {}; operands: {}", NameOf(primitive), error.what(), operands);
  }
}

}  // namespace tenzr
