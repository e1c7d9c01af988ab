// SPDX-License-Identifier: Apache-2.0
// Finds the narrow array behind a product's operand, or makes one.

#pragma once

#include "passes/rewriter.h"
#include "txpr/expansions/value.h"

namespace tenzr::backend::cpu {

using expansions::Value;

// The array (bytes - offset - zero) * scale. The last two have rank 0, or else its rank and size 1
// along the axes over which they are the same.
struct Quantized {
  // The same array, with bytes of this type.
  Quantized As(DType dtype) const;
  // offset + zero, as int32.
  Value ZeroPoint() const;
  // Less the zero point, in a wider type.
  Value Centred(DType dtype) const { return bytes.As(dtype) - ZeroPoint().As(dtype); }
  bool IsCentred() const { return offset == 0 && !zero; }
  // Whether the zero point is a single number that `bytes` could hold, and so can pad them.
  bool HasOneByteAsZero() const;
  // Whether the zero point and the scale are the same along these axes.
  bool IsEvenAlong(const Ints& axes) const;

  Value bytes;  // int8 or uint8.
  int64_t offset = 0;
  std::optional<Value> zero = {}, scale = {};
  std::pair<double, double> range_of_zero = {0, 0};  // Of offset + zero.
};

// These look through conversions and views, in the program that is being written.
std::optional<Quantized> FindQuantized(passes::Rewriter& rewriter, VarId var);
std::optional<Value> FindBFloat16(passes::Rewriter& rewriter, VarId var);

// With a scale for each run along `axes`. A NaN or an infinity spoils its run. Weights are centred
// on 0, and activations take the whole range of uint8, since many are never negative.
Quantized QuantizedWeights(const Value& x, const Ints& axes);
Quantized QuantizedActivations(const Value& x, const Ints& axes);

}  // namespace tenzr::backend::cpu
