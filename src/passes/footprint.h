// SPDX-License-Identifier: Apache-2.0
// Which inputs a program touches only in parts, and which of its values are updates of them.
#pragma once

// A step such as y.At(i).Set(Sin(y[i - 1])) reads one row of y and writes another. A loop of such
// steps takes linear time only while nothing passes over all of y. So a transformation that would
// select, convert or save a whole array asks here first, and then does its work on the parts.

#include "common/mask.h"
#include "tenzr/txpr/txpr.h"

namespace tenzr::passes {

// Whether it takes a part of its first operand.
bool IsRead(const Equation& equation);
// Whether it changes a part of its first operand, in a way that a condition can turn off.
bool IsUpdate(const Txpr& txpr, const Equation& equation);
// Whether work on so many elements is worth keeping apart from a pass over the array.
bool IsSmallPart(double elements, const Shape& whole);

// A version of an input is the input itself, or what updates and reshapes make of it. Those may lie
// within calls, checkpoints, branches and loops.
class Footprint {
 public:
  static constexpr int64_t kNoInput = -1;

  static const Footprint& Of(const Program& program);
  explicit Footprint(const Txpr& txpr);

  // The position of the input of which it is a version, or kNoInput.
  int64_t OriginOf(VarId var) const { return origins_[var]; }
  // The same for each result.
  const Ints& result_origins() const { return result_origins_; }
  // By input: whether its versions are only read and updated, and only in a small part.
  const Mask& local() const { return local_; }
  // The local inputs of which a version is a result.
  const Mask& handed_on() const { return handed_on_; }

 private:
  void Touch(VarId var, double elements);
  void FollowBranches(const Equation& equation);
  void FollowLoop(const Equation& loop);

  Ints origins_, result_origins_;
  // By input: the elements that are read or written. Any other use makes that infinite.
  std::vector<double> touched_;
  Mask local_, handed_on_;
};

}  // namespace tenzr::passes
