// SPDX-License-Identifier: Apache-2.0
// A program as a graph.
#pragma once

#include "tenzr/txpr/txpr.h"

namespace tenzr::cli {

// In Graphviz's DOT language: a node for each equation, and a box around each sub-program.
std::string ToDot(const Txpr& txpr);

}  // namespace tenzr::cli
