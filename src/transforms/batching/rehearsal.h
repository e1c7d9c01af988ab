// SPDX-License-Identifier: Apache-2.0
// C++ branches under Vmap, where each example may take another side.

#pragma once

// Vmap runs its function's ops as they come, so it has no record of them to join with other paths.
// If the function turns out to branch, that run becomes a rehearsal. It is led to its end without
// computing any more, since an exception could not leave a noexcept function. Then all the paths
// are traced, and their program is mapped.

#include "frontend/staging.h"

namespace tenzr {

class Rehearsal {
 public:
  bool has_branched() const { return num_branches_ > 0; }

  // The answers must agree with one another. They are those for numbers that are all NaN.
  bool Guess(const Primitive& primitive, const Arrays& operands) const;
  void Note(const Primitive& primitive, const Arrays& results, bool guess);
  bool Decide(const Array& test);

  // f({}), without what the rehearsal has printed already.
  Arrays RunAllPaths(const FlatFn& f) const;

 private:
  bool GuessOf(const Array& test) const;

  size_t num_branches_ = 0;
  int64_t num_effects_ = 0;  // Before the first branch.
  // The tests that are taken for true. It holds each, so that its address is not reused.
  std::unordered_map<const detail::ArrayImpl*, Array> true_tests_;
};

}  // namespace tenzr
