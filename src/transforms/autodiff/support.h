// SPDX-License-Identifier: Apache-2.0
// The support of a tangent or cotangent: the elements that are not structural zeros.
#pragma once

// A support is a boolean array, which is computed only if someone asks for it. If it depends on no
// traced value, as that of a Jacobian's seed does not, it is computed at once even under Jit. Most
// then turn out to be whole after a few ops, and cost the program nothing.

#include "transforms/derived.h"

namespace tenzr {

// The products in which a known factor is kept from meeting the zeros. That takes time, so it
// depends on what made them.
enum class Guard : uint8_t {
  kNone,         // Indexing by an array, whose support would cost as much as the derivative.
  kElementwise,  // A slice, or a kink such as Relu's. These hide no NaN from the function's value.
  kAll,          // A Where, or a Jacobian's seed.
};

class Support {
 public:
  // Gets the masks of the supports that it was made from, and then the arrays.
  using Formula = std::function<Array(const Arrays& masks, const Arrays& arrays)>;

  static Support Whole(const Shape& shape) { return {shape, Guard::kNone, nullptr}; }
  static Support Empty(const Shape& shape);
  static Support Given(const Array& mask, Guard guard);
  // It has the widest guard of its parts, and at least `guard`. If it has parts and all are whole,
  // so is it.
  static Support Of(const Shape& shape, Formula formula, std::vector<Support> parts,
                    const Arrays& arrays = {}, Guard guard = Guard::kNone);
  static Support Union(const Support& a, const Support& b);

  // As the primitive of that name.
  Support Broadcast(const Shape& shape, const Ints& axes) const;
  // Element [i...] along the `axes` of `shape` is in it if any element [i...] along `own_axes` is
  // in this one.
  Support Projected(const Ints& own_axes, const Shape& shape, const Ints& axes) const;

  const Shape& shape() const { return shape_; }
  Guard guard() const { return guard_; }
  // Whether a broadcast has made it the same all along the axis.
  bool IsUniformAlong(int64_t axis) const { return Contains(uniform_axes_, axis); }
  // As far as is known without computing it.
  bool IsWhole() const;
  // Binds whatever computes it. Array() if it is known to be whole.
  Array Mask() const;

 private:
  struct Node;

  Support(Shape shape, Guard guard, std::shared_ptr<Node> node)
      : shape_(std::move(shape)), guard_(guard), node_(std::move(node)) {}
  void Compute() const;

  Shape shape_;
  Guard guard_;
  std::shared_ptr<Node> node_;
  Ints uniform_axes_;
};

}  // namespace tenzr
