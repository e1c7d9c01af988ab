// SPDX-License-Identifier: Apache-2.0
// Matrix and tensor products. Operands promote to one type.
#pragma once

#include <string_view>

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

namespace tenzr {

// NumPy's `@`: over the last two axes, broadcasting the others. A vector loses its axis.
Array Matmul(const Array& a, const Array& b);
// The same, accumulating and returning `dtype`, such as int32 from int8 or float32 from bfloat16.
// That type must hold both operands' values.
Array MatmulAs(DType dtype, const Array& a, const Array& b);
// The last axis of `a` against the only or second-last axis of `b`.
Array Dot(const Array& a, const Array& b);
Array Tensordot(const Array& a, const Array& b, const IntList& a_axes, const IntList& b_axes);
// The sum of conj(a) b along an axis of each. The other axes broadcast.
Array Vecdot(const Array& a, const Array& b, Int axis = -1);
// Of the flattened arrays.
Array Outer(const Array& a, const Array& b);
// Of vectors of size 3 along the last axis.
Array Cross(const Array& a, const Array& b);
Array Kron(const Array& a, const Array& b);

// NumPy's notation, as in "bij,bjk->bik", with "..." and an optional "->". Up to ten operands are
// contracted in the order with the fewest multiplications, more in a greedy one.
Array Einsum(std::string_view subscripts, const ArrayList& operands);
template <std::same_as<Array>... Rest>
Array Einsum(std::string_view subscripts, const Array& first, const Rest&... rest) {
  return Einsum(subscripts, ArrayList{first, rest...});
}

}  // namespace tenzr

#pragma GCC visibility pop
