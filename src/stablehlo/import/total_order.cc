// SPDX-License-Identifier: Apache-2.0
// The total order of floats.

#include "stablehlo/import/total_order.h"

namespace tenzr::stablehlo {

using enum OpCode;

// Floats are sign and magnitude: flipping a negative one's magnitude gives two's complement order.
VarId TotalOrderKey(Builder& b, VarId x) {
  const DType dtype = b.TypeOf(x).dtype;
  if (!IsFloating(dtype)) return x;
  const VarId bits =
      b.Op(kBitcastConvert, {x}, ConvertAttrs{detail::IntegerOfSize(SizeOf(dtype), true)});
  const VarId sign = b.Op(kShiftRightArithmetic, {bits, b.FullLike(bits, 8 * SizeOf(dtype) - 1)});
  return b.Op(kXor, {bits, b.Op(kShiftRightLogical, {sign, b.FullLike(bits, 1)})});
}

std::optional<VarId> MatchTotalOrderKey(Definitions& definitions, VarId key) {
  const Equation* flip = definitions.Match(key, kXor);
  if (flip == nullptr) return std::nullopt;
  const Equation* bits = definitions.Match(flip->inputs[0], kBitcastConvert);
  const Equation* mask = definitions.Match(flip->inputs[1], kShiftRightLogical);
  if (bits == nullptr || mask == nullptr || !definitions.Holds(mask->inputs[1], 1)) {
    return std::nullopt;
  }
  const DType dtype = bits->As<ConvertAttrs>().dtype;
  const Equation* sign = definitions.Match(mask->inputs[0], kShiftRightArithmetic);
  if (!IsSignedInteger(dtype) || sign == nullptr || sign->inputs[0] != flip->inputs[0] ||
      !definitions.Holds(sign->inputs[1], 8 * SizeOf(dtype) - 1)) {
    return std::nullopt;
  }
  return bits->inputs[0];
}

}  // namespace tenzr::stablehlo
