// SPDX-License-Identifier: Apache-2.0
// The primitives. Unless a comment says otherwise, each means what its StableHLO op means.
#pragma once

#include <cstdint>

#pragma GCC visibility push(default)

namespace tenzr {

enum class OpCode : uint8_t {
  // Elementwise, one operand.
  kNeg,
  kAbs,
  kSign,
  kCeil,
  kFloor,
  kRoundNearestAfz,
  kRoundNearestEven,
  kIsFinite,
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kLog2,  // Exact at the powers of its base, as is the next.
  kLog10,
  kSqrt,
  kRsqrt,
  kCbrt,
  kSin,
  kCos,
  kTan,
  kTanh,
  kLogistic,
  kNot,
  kPopcnt,
  kCountLeadingZeros,
  kReal,
  kImag,
  // Elementwise, one operand, from CHLO.
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kErf,
  kErfc,
  kErfInv,
  kLgamma,
  kDigamma,
  kBesselI1e,
  // Elementwise, two operands of one type.
  kAdd,
  kSub,
  kMul,
  kDiv,  // Integers: x / 0 has all bits set, and INT_MIN / -1 is INT_MIN.
  kRem,  // Integers: x % 0 is x, and INT_MIN % -1 is 0.
  kPow,
  kAtan2,
  kMin,
  kMax,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,  // The three shifts read the count as unsigned; past the width, all bits leave.
  kShiftRightArithmetic,
  kShiftRightLogical,
  kEq,
  kNe,
  kLt,  // Complex numbers are ordered by real part, then imaginary, here and in min, max and sort.
  kLe,
  kGt,
  kGe,
  kComplex,
  kNextAfter,
  kPolygamma,  // (n, x)
  kZeta,       // (x, q)
  // Elementwise, others. All operands have one shape.
  kSelect,   // (predicate, on_true, on_false)
  kClamp,    // (low, x, high)
  kFma,      // (a, b, c) gives a * b + c, rounded once.
  kMulAdd,   // The same, rounded once or twice, whichever is quicker.
  kConvert,  // Floats saturate into integers, NaN giving 0; complex loses its imaginary part.
  kReducePrecision,
  kStopGradient,
  // Making and rearranging.
  kConstant,  // Made by AddConstant, and read by ConstantValue.
  kIota,
  kBitcastConvert,
  kReshape,
  kTranspose,
  kBroadcast,
  kSlice,
  kPad,  // (x, rank-0 fill)
  kReverse,
  kConcatenate,
  // Indexing.
  kDynamicSlice,        // (x, a rank-0 start per axis); starts are clamped.
  kDynamicUpdateSlice,  // (x, update, a rank-0 start per axis); starts are clamped.
  kGather,              // (x, indices); starts are clamped.
  kScatter,             // (xs..., indices, updates...)
  kSort,
  // Reductions.
  kReduce,
  kArgMax,  // The first largest element, or the first NaN.
  kArgMin,
  kCumulative,
  kReduceWindow,
  kSelectAndScatter,  // (x, source): adds each source element where its window of x is extreme.
  kSelectAndGather,   // (x, values): takes from values where each window of x is extreme.
  // Linear algebra and its neighbours.
  kDotGeneral,
  kConvolution,
  kFft,
  kCholesky,
  kTriangularSolve,
  // An m by n matrix, with k = min(m, n), to LAPACK's packed factors of a[permutation] = L U, the
  // row swapped with each of the first k (int32, from 0), and the permutation (int32, m of them).
  kLu,
  kQr,
  kEigh,
  kSvd,
  kRngBitGenerator,
  // Collectives: across the replicas of a named axis.
  kAllReduce,
  kAllGather,
  kReduceScatter,
  kAllToAll,
  kCollectivePermute,
  kAxisIndex,  // The replica's number, as i32[].
  // Sub-programs.
  kCall,
  kWhile,
  kCase,  // (int32 index, operands...); an index out of range takes the last branch.
  kScan,
  kCheckpoint,  // These three come only from Checkpoint, CustomJvp and CustomVjp.
  kCustomDerivative,
  kCustomLinear,
  // The rest.
  kBarrier,  // Returns its operands; nothing is merged or moved across it.
  // These two come only from the derivative of a while loop. The first gives zeros that nothing
  // reads, so a back end need not write them.
  kUninitialized,
  // A bool[] to itself and true. Under Vmap, to whether it holds for any example, and itself.
  kBatchTest,
  // i64 ids to whether each is in range. A back end that can fail does so if one is not.
  kCheckRange,
  kDebugPrint,
  kCaptured,  // In place of kConstant, for a value of an enclosing trace.
  // These two come only from `cpu`: a call whose callee is compiled once, and a part of a program
  // that has become straight-line code.
  kSubroutine,
  kCodeBlock,
  // These two are ops that an OpDef describes. The first is elementwise, and has an expansion.
  kMap,
  kUserOp,
};

}  // namespace tenzr

#pragma GCC visibility pop
