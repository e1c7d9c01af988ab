// SPDX-License-Identifier: Apache-2.0
// Transposition of linear programs. Array() is a linear operand, or a zero cotangent.
#pragma once

#include "transforms/autodiff/cotangent.h"

namespace tenzr {

// One linear equation, seen from its results.
struct Linear {
  const Primitive& primitive;
  Arrays operands;  // The known ones; Array() for each that the equation is linear in.
  Types types;      // Of the operands.
  Arrays cotangents;
  std::function<CotangentSum&(size_t operand)> sum_of;

  // Takes away what an operand's other uses have added up to so far, in at least 32 bits, or gives
  // Array(). A rule that does so returns the new total, and can add its part in place.
  Array TakeSum(size_t operand) const;
  bool IsLinear(size_t operand) const { return IsNull(operands[operand]); }
  const Array& cotangent() const { return cotangents[0]; }
  // Throws if the equation is linear in this operand too.
  const Array& Known(size_t operand) const;
  [[noreturn]] void FailAsNonlinear() const;
};

// A rule gives the cotangents of the linear operands. Entries for others are ignored, and may be
// left off the end.
using TransposeRules = RuleTable<Arrays(const Linear&)>;

void AddSimpleTransposes(TransposeRules& rules);
void AddIndexingTransposes(TransposeRules& rules);
void AddLinalgTransposes(TransposeRules& rules);
void AddCollectiveTransposes(TransposeRules& rules);
void AddControlTransposes(TransposeRules& rules);

// Whether it is a custom_linear without its map, which must be recorded even if it has only known
// zeros for its tangents.
inline bool IsOnlyTransposable(const Primitive& primitive) {
  return primitive.op == OpCode::kCustomLinear && primitive.programs.size() == 1;
}

// The cotangent of each input of a program that is linear in the inputs given as Array().
// It is added to the input's entry in `sums`, if that is not Array(), and then keeps that type.
// The cotangents of the `wide` inputs and their versions are not rounded to 16 bits either.
Arrays Backward(const Program& program, const Arrays& inputs, const Arrays& cotangents,
                const Arrays& sums = {}, const Mask& wide = {});

// The 16-bit inputs that the program updates in parts. Their cotangents stay in float32 from one
// step of a loop to the next, since rounding one would pass over all of it.
Mask KeptWide(const Program& program);
// The types, with at least 32 bits where the mask is set. It may be shorter than they are.
Types WidenedWhere(const Mask& mask, Types types);
// Each cotangent in its type, with zeros for Array().
Arrays AsTypes(Arrays cotangents, const Types& types);

// The padding under which a window sliding over a cotangent, dilated by the stride, reaches every
// element of a dilated operand. All sizes are along one axis.
struct WindowGeometry {
  int64_t operand, base_dilation, window, window_dilation, result, stride, pad_low;

  int64_t OperandExtent() const { return (operand - 1) * base_dilation + 1; }
  int64_t WindowExtent() const { return (window - 1) * window_dilation + 1; }
  int64_t ResultExtent() const { return (result - 1) * stride + 1; }
  int64_t TransposedLow() const { return WindowExtent() - 1 - pad_low; }
  int64_t TransposedHigh() const { return OperandExtent() - ResultExtent() + pad_low; }
};

}  // namespace tenzr
