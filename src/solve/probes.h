// SPDX-License-Identifier: Apache-2.0
// Error control that covers derivatives.
//
// An adaptive method is differentiated with its steps held fixed, and steps that suit the value
// need not suit a derivative: y' = a cos t has no error at a = 0. The true tangents cannot choose
// the steps, since reverse mode has none when it goes forward. So under a derivative the method
// carries tangents of its own, the probes, and holds their errors to the tolerance too. They point
// along the very inputs that are being differentiated. Without a derivative they cost nothing.
//
// With few varied numbers each has a probe to itself. The probes are then the whole Jacobian, and a
// first derivative in either mode needs no further pass.
#pragma once

#include "solve/problem.h"

namespace tenzr::solve {

class Probes {
 public:
  // For the `varied` ones of the operands, the first of which are those that `f` captured. A method
  // with `width` numbers in its state has a probe for each varied number if both are few.
  Probes(const Closure& f, const Arrays& operands, const Mask& varied, int64_t width);

  bool empty() const { return count_ == 0; }
  // For each operand, its tangents along a first axis, or Array().
  const Arrays& seeds() const { return seeds_; }

  // Whether every tangent of the varied operands is a sum of multiples of the probes.
  bool is_complete() const { return is_complete_; }
  // If so, a result's change along such tangents, given its changes along the probes.
  Array Combined(const Array& changes, const Arrays& tangents) const;

  // f(x), and its changes along such tangents, which have the same first axis.
  template <class F>
  auto Through(const F& f, const Arrays& x, const Arrays& tangents) const {
    auto call = detail::Flatten("solve", f, x);
    const Duals out = ThroughFlat(call.Function(), x, tangents);
    return std::pair{call.Wrap(out.primals),
                     empty() ? std::nullopt : std::optional(call.Wrap(out.tangents))};
  }

 private:
  Duals ThroughFlat(const FlatFn& f, const Arrays& x, const Arrays& tangents) const;

  int64_t count_ = 0;
  bool is_reverse_only_ = false, is_complete_ = false;
  Arrays seeds_;
};

// run(operands, varied), where `varied` marks the operands that have a derivative. The first
// derivative that is taken decides, and higher ones follow its steps.
Arrays CallKnowingVaried(const std::string& name,
                         const std::function<Arrays(const Arrays&, const Mask&)>& run,
                         const Arrays& operands);

}  // namespace tenzr::solve
