// SPDX-License-Identifier: Apache-2.0
// Uses of the array functions, each beside the JAX expression that it must equal.
#pragma once

#include "support/arrays.h"
#include "tenzr/nn/functions.h"

namespace tenzr::test {

// a[3,4], b[4] and c[2,3,4] have the element type under test. i[3,4] and j[2] are int32 indices.
struct Inputs {
  Array a, b, c, i, j;
  TENZR_FIELDS(a, b, c, i, j);
};

struct Case {
  std::string jax;
  std::string code;
  Array (*f)(const Array& a, const Array& b, const Array& c, const Array& i, const Array& j);
  // The kinds of element to try: b(ool), i(nteger), u(nsigned), f(loating), c(omplex). Those for
  // which JAX has no result are skipped.
  std::string kinds;
};

std::vector<Case> AllCases();

}  // namespace tenzr::test
