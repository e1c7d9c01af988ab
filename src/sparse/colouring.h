// SPDX-License-Identifier: Apache-2.0
// Finding all the entries of a sparse matrix from a few products with it.
#pragma once

// Columns that share no row can be given one colour, and are then found by one product with the sum
// of their unit vectors. Rows are coloured likewise, for products with the transpose.

#include "tenzr/sparse/sparse.h"

namespace tenzr::sparse {

struct Colouring {
  // The colour of each column and of each row, or -1 if no product needs it.
  Ints columns, rows;
  int64_t forward_passes = 0, reverse_passes = 0;
  // Where each entry lies in the products, [forward_passes, rows] and then [reverse_passes,
  // columns].
  Ints places;

  int64_t passes() const { return forward_passes + reverse_passes; }
};

// By columns, by rows, or with the densest of one kind taken from the other side.
Colouring ColourJacobian(const SparsityPattern& pattern, bool has_forward);

// Takes a whole, symmetric pattern, and gives the places of its lower triangle. Either of two
// mirrored entries will do, so fewer colours are often enough: a star colouring.
Colouring ColourHessian(const SparsityPattern& pattern);

SparsityPattern Transposed(const SparsityPattern& pattern);

}  // namespace tenzr::sparse
