// SPDX-License-Identifier: Apache-2.0
// Number: a traced scalar, for code that is written as template <class T>. Optional: tenzr.h does
// not include it.

#pragma once

#include "tenzr/number/number.h"
#include "tenzr/number/traits.h"

// Eigen's own solvers would lose derivatives, so wherever it can be used, ours take their place.
#if __has_include(<Eigen/Dense>)
#include "tenzr/number/eigen_factorizations.h"
#include "tenzr/number/eigen_spectra.h"
#include "tenzr/number/eigen_zeros.h"
#endif
