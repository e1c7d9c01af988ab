// SPDX-License-Identifier: Apache-2.0
// Type rules of the elementwise primitives.

#include "txpr/type_rules.h"

namespace tenzr::types {

Types Same(const Primitive&, const Types& in) {
  for (const ArrayType& type : in) ExpectSameDType(in[0], type);
  ExpectSameShapes(in);
  return {in[0]};
}

Types RealPart(const Primitive&, const Types& in) {
  return {{in[0].shape, detail::RealOf(in[0].dtype)}};
}

Types Predicate(const Primitive& primitive, const Types& in) {
  Types out = Same(primitive, in);
  out[0].dtype = DType::kBool;
  return out;
}

Types Complex(const Primitive& primitive, const Types& in) {
  Types out = Same(primitive, in);
  if (SizeOf(in[0].dtype) < 4) Fail("the parts must be f32 or f64");
  out[0].dtype = PromoteTypes(in[0].dtype, DType::kComplex64);
  return out;
}

Types Select(const Primitive&, const Types& in) {
  ExpectSameShapes(in);
  ExpectSameDType(in[1], in[2]);
  return {in[1]};
}

Types Convert(const Primitive& primitive, const Types& in) {
  return {{in[0].shape, primitive.As<ConvertAttrs>().dtype}};
}

Types ReducePrecision(const Primitive& primitive, const Types& in) {
  const auto& attrs = primitive.As<ReducePrecisionAttrs>();
  if (attrs.exponent_bits < 1 || attrs.mantissa_bits < 0) {
    Fail("needs at least 1 exponent bit and 0 mantissa bits, got {}", primitive.attributes);
  }
  return in;
}

}  // namespace tenzr::types
