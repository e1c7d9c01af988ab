// SPDX-License-Identifier: Apache-2.0
// The op table: a row for each primitive.
#pragma once

#include <span>
#include <string_view>

#include "tenzr/txpr/txpr.h"

namespace tenzr {

using detail::CapturedAttrs;
using detail::CheckpointAttrs;
using detail::ConstantAttrs;
using detail::CustomDerivativeAttrs;
using detail::CustomLinearAttrs;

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

struct OpInfo {
  OpCode op;
  std::string_view name;
  int arity;
  Kinds kinds;  // What the first operand may hold.
  Types (*infer)(const Primitive&, const Types&);
  // Empty if passes::Expand removes the op, or it has no StableHLO form.
  std::string_view stablehlo;
};

std::span<const OpInfo> OpTable();
const OpInfo& InfoOf(OpCode op);

// Whether each element of the result depends only on that element of each operand.
constexpr bool IsElementwise(OpCode op) { return op <= OpCode::kStopGradient; }
constexpr bool IsComparison(OpCode op) { return op >= OpCode::kEq && op <= OpCode::kGe; }
constexpr bool IsCollective(OpCode op) {
  return op >= OpCode::kAllReduce && op <= OpCode::kAxisIndex;
}

// The elementwise op that kAdd, kMul, kMin or kMax stands for.
OpCode OpOf(Combiner combiner);

// The result types. Checks arity, types, attributes and the signatures of sub-programs: whatever
// passes is safe to hand to a kernel.
Types InferTypes(const Primitive& primitive, const Types& operands);

}  // namespace tenzr
