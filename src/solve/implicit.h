// SPDX-License-Identifier: Apache-2.0
// Derivatives of a root, by the implicit function theorem.
#pragma once

#include "solve/problem.h"

namespace tenzr::solve {

enum class Jacobian : uint8_t {
  kDense,     // It is formed and factorised.
  kGeneral,   // The same if it is small, and otherwise GMRES solves with it.
  kPositive,  // The same, with conjugate gradients.
  kDiagonal,  // The function is elementwise, on an array of any shape.
};

// The x of a x = b. The rows are scaled first, so that their units do not choose the pivots.
Array SolveBalanced(const Array& a, const Array& b);

// `root`, with the derivatives that keep f(root) at zero as the arrays that `f` captured change.
Array AsRootOf(const Closure& f, const Array& root, Jacobian jacobian);

// The gradient of a function that gives a scalar.
Closure GradientOf(const std::function<Array(const Array&)>& f, const ArrayType& vector);

// run(), as a constant for every derivative. Nothing within it is differentiated.
Arrays WithoutDerivatives(const std::function<Arrays()>& run);

}  // namespace tenzr::solve
