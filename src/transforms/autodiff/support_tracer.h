// SPDX-License-Identifier: Apache-2.0
// Structural zeros: keeps the side that a Where does not take out of a derivative.
#pragma once

// The cotangent of Where(x > 0, Log(x), 0) at 0 reaches the logarithm as a zero, and is divided by
// x. Arithmetic makes that NaN. But this zero is structural: it says that nothing flows here, and
// would be zero whatever the numbers were. So are the zeros of a Jacobian's seed. A zero that
// arithmetic made is not, and Square(Sqrt(x)) at 0 stays NaN.
//
// This tracer sits under the linear part of a derivative, in either mode. Its values are the
// tangents or cotangents, each with its support. A select narrows the support, and every other
// linear op moves it as it moves the elements. Where a product's known factor meets only structural
// zeros, it is replaced by a harmless number, so the example computes g / Where(x > 0, x, 1). That
// is the guard which users of other tools write by hand. It is a Where too, so derivatives of any
// order are right.
//
// A support may always be too large, which loses nothing but the guard. So an op without a rule
// here gives whole supports.

#include "transforms/autodiff/support.h"

namespace tenzr {

class SupportTracer : public Tracer {
 public:
  Arrays Process(const Primitive& primitive, Arrays operands) override;
  const Array* ValueInParent(const Array& traced) const override;

  Array Wrap(const Array& value, Support support) const;
  // What can have no derivative, and Array(), stay as they are.
  Arrays WithWholeSupport(Arrays values) const;
  Arrays Values(Arrays arrays) const;
  // Of an array that is not its own, it is empty for a constant zero, and otherwise whole.
  Support SupportOf(const Array& array) const;

  bool IsZero(const Array& array) const;
  void NoteZero(const Array& array) { NoteSplat(array, 0); }
  // Whether it has bound anything but the ops that it was given.
  bool has_guarded() const { return has_guarded_; }
  void NoteGuard() { has_guarded_ = true; }

 private:
  // The number that fills the array, if it is known to be a broadcast constant.
  std::optional<std::complex<double>> SplatOf(const Array& array) const;
  void NoteSplat(const Array& array, std::complex<double> number);
  Arrays BindKnown(const Primitive& primitive, Arrays operands);
  bool IsHarmless(const Array& factor, bool is_divisor) const;
  // Guards the known factor among the `values` of the operands, and gives the result's support.
  std::optional<Support> OfProduct(const Primitive& primitive, const Arrays& operands,
                                   Arrays& values);
  // Nothing if it is whole.
  std::optional<Support> OfResult(const Primitive& primitive, const Arrays& operands,
                                  Arrays& values);

  // Holds each array too, so that its address is not reused.
  std::unordered_map<const detail::ArrayImpl*, std::pair<Array, std::complex<double>>> splats_;
  bool has_guarded_ = false;
};

// support_control.cc: a call, checkpoint, branch or loop with an operand of the tracer's.
Arrays FollowIntoPrograms(SupportTracer& tracer, const Primitive& primitive,
                          const Arrays& operands);

// linear(seeds), under such a tracer. The seeds are zero outside their `supports`, if those are
// given.
Arrays FollowingZeros(const FlatFn& linear, const Arrays& seeds,
                      const std::vector<Support>& supports = {});

}  // namespace tenzr
