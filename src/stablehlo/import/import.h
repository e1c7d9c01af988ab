// SPDX-License-Identifier: Apache-2.0
// Import, for callers that know where the text came from.
#pragma once

#include <functional>
#include <optional>

#include "stablehlo/parse/types.h"
#include "txpr/op_table.h"

namespace tenzr::stablehlo {

struct Imported {
  Txpr program;
  // How many of its first inputs stand for arrays that a JAX function captured.
  int64_t num_captured = 0;
};

// The inputs' shapes, or nothing to take those in the text.
using ShapesFor = std::function<std::optional<std::vector<Shape>>(const DeclaredTypes& inputs)>;

// FromStablehlo, with errors that start "source:line:column:".
Imported Import(std::string_view text, std::string_view source, const ShapesFor& shapes_for = {});

}  // namespace tenzr::stablehlo
