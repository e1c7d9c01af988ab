// SPDX-License-Identifier: Apache-2.0
// The op table: a row for each primitive.
#pragma once

#include <span>
#include <string_view>

#include "tenzr/txpr/txpr.h"

namespace tenzr {

using detail::BlockAttrs;
using detail::CapturedAttrs;
using detail::CheckpointAttrs;
using detail::ConstantAttrs;
using detail::CustomDerivativeAttrs;
using detail::CustomLinearAttrs;
using detail::KinkAttrs;
using detail::RangeAttrs;
using detail::SubroutineAttrs;

using Types = std::vector<ArrayType>;

inline constexpr int kNumOps = static_cast<int>(OpCode::kUserOp) + 1;
inline constexpr int kVariadic = -1;

// Sets of element types.
using Kinds = uint8_t;
inline constexpr Kinds kBools = 1;
inline constexpr Kinds kSigned = 2;
inline constexpr Kinds kUnsigned = 4;
inline constexpr Kinds kFloats = 8;
inline constexpr Kinds kComplexes = 16;
inline constexpr Kinds kIntegers = kSigned | kUnsigned;
inline constexpr Kinds kInexact = kFloats | kComplexes;
inline constexpr Kinds kNumbers = kIntegers | kInexact;
inline constexpr Kinds kAnyKind = kBools | kNumbers;

constexpr Kinds KindOf(DType dtype) {
  if (IsInexact(dtype)) return IsComplex(dtype) ? kComplexes : kFloats;
  return IsSignedInteger(dtype) ? kSigned : IsInteger(dtype) ? kUnsigned : kBools;
}

// What passes and back ends may assume of an op. Nothing depends on the order of the op codes.
using Traits = uint32_t;
// Each element of the result depends only on that element of each operand.
inline constexpr Traits kElementwise = 1 << 0;
inline constexpr Traits kComparison = 1 << 1;
inline constexpr Traits kOrdering = 1 << 2;  // A comparison other than == and !=.
inline constexpr Traits kDividing = 1 << 3;  // It takes about as long as a division.
inline constexpr Traits kCostly = 1 << 4;    // It takes a polynomial, a series or a loop.
// The result is the operand's elements, at positions that are known while tracing.
inline constexpr Traits kRearranging = 1 << 5;
inline constexpr Traits kFactorization = 1 << 6;  // Of a batch of matrices, or a solve with one.
inline constexpr Traits kDecomposition = 1 << 7;  // A factorisation that StableHLO lacks.
inline constexpr Traits kCollective = 1 << 8;
inline constexpr Traits kTakesPrograms = 1 << 9;  // It may have sub-programs.
// Its last sub-program has an input for each operand and an output for each result.
inline constexpr Traits kRunsBody = 1 << 10;
inline constexpr Traits kOpaque = 1 << 11;     // Passes leave its sub-program as it is.
inline constexpr Traits kKeepsZero = 1 << 12;  // It gives 0 where all its operands are 0.
inline constexpr Traits kOnBits = 1 << 13;     // It takes a 16-bit float as it is, unwidened.
// It takes a part of each element's bits, as in unpacking two 4-bit weights from a byte.
inline constexpr Traits kUnpacking = 1 << 14;
inline constexpr Traits kInLibm = 1 << 15;  // The C library has it, for real numbers.
// Only the library makes it, so its name stays free for users' ops.
inline constexpr Traits kUnlisted = 1 << 16;

namespace expansions {
class Value;
}
// Writes an op in terms of simpler ones: gives its results, whose types are `results`, from its
// operands. What it gives may have another shape of the same size, or a wider type. It may use ops
// that need expanding in their turn.
using Expansion = std::vector<expansions::Value>(const Primitive& primitive,
                                                 const std::vector<expansions::Value>& in,
                                                 const Types& results);

struct OpInfo {
  OpCode op;
  std::string_view name;
  int arity;
  Kinds kinds;  // What the first operand may hold.
  Types (*infer)(const Primitive&, const Types&);
  // Empty if StableHLO has no such op.
  std::string_view stablehlo;
  Traits traits = 0;
  // For each consumer that has nothing better. It covers the forms and types of the op that some
  // consumer lacks. That of an elementwise op is written for one element, and may branch and loop.
  Expansion* expansion = nullptr;
};

std::span<const OpInfo> OpTable();
const OpInfo& InfoOf(OpCode op);
// The name in its row, or in its OpDef.
std::string_view NameOf(const Primitive& primitive);

inline bool HasTrait(OpCode op, Traits trait) { return (InfoOf(op).traits & trait) != 0; }
inline bool IsElementwise(OpCode op) { return HasTrait(op, kElementwise); }
inline bool IsComparison(OpCode op) { return HasTrait(op, kComparison); }
inline bool IsCollective(OpCode op) { return HasTrait(op, kCollective); }

// The elementwise op that kAdd, kMul, kMin or kMax stands for.
// Whether it is a product that only the compiler of cpu can compute.
bool HasPackedWords(const Primitive& primitive);

OpCode OpOf(Combiner combiner);

// The result types. Checks arity, types, attributes and the signatures of sub-programs: whatever
// passes is safe to hand to a kernel.
Types InferTypes(const Primitive& primitive, const Types& operands);

}  // namespace tenzr
