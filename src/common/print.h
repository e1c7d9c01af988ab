// SPDX-License-Identifier: Apache-2.0
// Arrays as text.
#pragma once

#include <string>

#include "tenzr/common/tensor.h"

namespace tenzr {

// What NumPy's print gives with its default options. The tensor may have strides.
std::string NumpyText(const detail::Tensor& tensor);

}  // namespace tenzr
