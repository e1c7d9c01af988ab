// SPDX-License-Identifier: Apache-2.0
// Answers questions about element types and shapes.

#include "tenzr/ops/types.h"

#include <cmath>

#include "common/format.h"
#include "ops/promotion.h"
#include "txpr/builder.h"

namespace tenzr {

FloatInfo Finfo(DType dtype) {
  if (!IsInexact(dtype)) Fail("Finfo: expected a floating or complex type, got {}", dtype);
  const DType real = detail::RealOf(dtype);
  return {static_cast<int>(8 * SizeOf(real)),
          std::ldexp(1, -MantissaBits(real)),
          LargestFinite(real),
          -LargestFinite(real),
          SmallestNormal(real),
          real};
}

IntegerInfo Iinfo(DType dtype) {
  if (!IsInteger(dtype)) Fail("Iinfo: expected an integer type, got {}", dtype);
  return {static_cast<int>(8 * SizeOf(dtype)),
          static_cast<uint64_t>(IdentityOf(Combiner::kMin, dtype).AsInteger()),
          IdentityOf(Combiner::kMax, dtype).AsInteger(), dtype};
}

DType ResultType(std::initializer_list<Operand> operands) {
  if (operands.size() == 0) Fail("ResultType: expected at least one operand");
  const auto first_array =
      std::ranges::find_if(operands, [](const Operand& x) { return !BareNumber(x); });
  const Operand& first = first_array == operands.end() ? *operands.begin() : *first_array;
  DType dtype = ResultDType(first, first);
  for (const bool takes_numbers : {false, true}) {
    for (const Operand& x : operands) {
      if (BareNumber(x).has_value() == takes_numbers)
        dtype = ResultDType(Array::Zeros({}, dtype), x);
    }
  }
  return dtype;
}

Shape BroadcastShapes(const std::vector<Shape>& shapes) {
  Shape common;
  for (const Shape& shape : shapes) common = Shape::Broadcast(common, shape);
  return common;
}

std::vector<Array> BroadcastArrays(const ArrayList& arrays) {
  Shape common;
  for (const Array& x : arrays)
    common = CommonShape("BroadcastArrays", {common, x.dtype()}, x.type());
  std::vector<Array> results;
  for (const Array& x : arrays) results.push_back(Expand(x, common));
  return results;
}

}  // namespace tenzr
