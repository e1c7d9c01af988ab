// SPDX-License-Identifier: Apache-2.0
// A sparse derivative as a dense matrix.
#pragma once

#include "support/expect.h"
#include "tenzr/sparse/sparse.h"

namespace tenzr::test {

inline Array Dense(const SparsityPattern& at, const Array& values) {
  return Array::Zeros({at.num_rows, at.num_columns}, values.dtype())
      .At(Array::From(at.rows), Array::From(at.columns))
      .Set(values);
}

}  // namespace tenzr::test
