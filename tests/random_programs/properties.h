// SPDX-License-Identifier: Apache-2.0
// What must hold for every program under every stack of transformations.
#pragma once

#include "random_programs/generator.h"

namespace tenzr::test {

struct Transformed {
  RandomProgram program;
  std::string stack;  // Outermost first, as in "Vmap Vjp".
};

// The program under up to three random transformations. With `check`, each is held against its
// definition as it is applied: Vmap against a loop, Jvp against finite differences, Vjp against
// Jvp. Throws std::runtime_error on a disagreement.
Transformed TransformRandomly(RandomProgram program, uint64_t seed, bool check);

// Throws unless `got` is `expected` up to rounding.
void ExpectAgreement(const std::string& what, const Arrays& got, const Arrays& expected);
// The same up to float32's rounding of the largest element of each array.
void ExpectAgreementInScale(const std::string& what, const Arrays& got, const Arrays& expected);

}  // namespace tenzr::test
