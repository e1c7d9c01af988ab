// SPDX-License-Identifier: Apache-2.0
// Reads constants.
#pragma once

#include <string_view>
#include <unordered_map>

#include "tenzr/common/tensor.h"

namespace tenzr::stablehlo {

// The quoted hexadecimal blobs at the end of a file, by name.
using Resources = std::unordered_map<std::string_view, std::string_view>;

// Reads `dense<...>` or `dense_resource<...>`. The result has `type`, or rank 0 if the text gives
// one value for all elements; so it is never much larger than its text.
detail::Tensor ParseLiteral(std::string_view text, const ArrayType& type,
                            const Resources& resources);

// Reads a decimal number.
double ParseFloat(std::string_view text);

}  // namespace tenzr::stablehlo
