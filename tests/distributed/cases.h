// SPDX-License-Identifier: Apache-2.0
// Uses of every collective, as functions of one replica of the axis "i".
#pragma once

#include "support/arrays.h"
#include "tenzr/transforms/collectives.h"

namespace tenzr::test {

using Named = std::map<std::string, Array>;

// f64[replicas, 4, 8], the same in every process.
Array CaseInput(int replicas);

// From one slice of that: each case's result, and under "d " + its name the gradient of its sum of
// sines. ranks_test.py has the same cases in JAX, but for those whose names start with "also".
Named EveryCase(const Array& x);

// Collectives in each element type, with NaN and sums that overflow.
Named EveryType(const Array& x);

// Solvers whose functions couple two replicas, with gradients, from a slice of SolverInput.
Named EverySolver(const Array& x);
Array SolverInput();
// What those must give, with the replicas along the first axis.
Named SolverAnswers();

// Empty if the two have the same names, types and values.
std::string Difference(const Named& got, const Named& expected, double tolerance = 1e-11);

}  // namespace tenzr::test
