// SPDX-License-Identifier: Apache-2.0
// Checking the element type of a view.

#include "tenzr/common/view.h"

#include "common/format.h"

namespace tenzr {

void detail::CheckViewType(const ArrayType& type, DType wanted) {
  if (type.dtype != wanted) {
    Fail("View: asked for {} elements of {}; a view does not convert, ToVector does", wanted, type);
  }
}

}  // namespace tenzr
