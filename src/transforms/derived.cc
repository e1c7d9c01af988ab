// SPDX-License-Identifier: Apache-2.0
// What the transformations share.

#include "transforms/derived.h"

namespace tenzr {

std::string MemoKey(std::string kind, const Mask& inputs, const Mask& results) {
  for (const bool flag : Join(inputs, results)) kind += flag ? '1' : '0';
  return kind;
}

LoopMasks SettleLoop(const Txpr& body, Mask inputs, size_t first_carry, size_t num_carry,
                     const Propagation& propagate) {
  while (true) {
    const Mask carry = Part(inputs, first_carry, first_carry + num_carry);
    Mask forced = Join(carry, Mask(body.OutBinders().size() - num_carry));
    const Mask next = Part(propagate(inputs, forced), 0, num_carry);
    if (next == carry) return {std::move(inputs), std::move(forced)};
    for (size_t i = 0; i < num_carry; ++i) inputs[first_carry + i] = next[i];
  }
}

FlatFn AsFunction(const Program& program) {
  return [program](const Arrays& inputs) { return BindAll(*program, inputs); };
}

Mask NonNull(const Arrays& arrays) {
  Mask mask;
  for (const Array& array : arrays) mask.push_back(!IsNull(array));
  return mask;
}

bool HasTangent(const ArrayType& type) {
  return IsInexact(type.dtype) && type.shape.NumElements() > 0;
}

Array Instantiated(const Array& array, const ArrayType& type) {
  return IsNull(array) ? plax::Full(type, 0) : array;
}

Arrays Instantiated(Arrays arrays, const Types& types) {
  for (size_t i = 0; i < arrays.size(); ++i) arrays[i] = Instantiated(arrays[i], types[i]);
  return arrays;
}

Array Plus(const Array& a, const Array& b) {
  return IsNull(a) ? b : IsNull(b) ? a : plax::Add(a, b);
}

}  // namespace tenzr
