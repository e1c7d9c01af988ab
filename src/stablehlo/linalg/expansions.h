// SPDX-License-Identifier: Apache-2.0
// Decompositions as loops of plain ops, since StableHLO has none of them.
#pragma once

#include "stablehlo/linalg/value.h"

namespace tenzr::stablehlo::linalg {

// A program that computes lu, qr, eigh or svd of an operand of this type.
Txpr ExpandDecomposition(const Primitive& primitive, const ArrayType& operand);

// These give their primitive's results, with vectors as rows or columns. `a` is not empty.
Values Lu(const Value& a);
Values Qr(const Value& a, QrMode mode);
Values Eigh(const Value& a, const EighAttrs& attrs);
Values Svd(const Value& a, const SvdAttrs& attrs);

// The first `count` columns of the Q that the raw results of qr stand for.
Value HouseholderProduct(const Value& packed, const Value& scales, int64_t count);

}  // namespace tenzr::stablehlo::linalg
