// SPDX-License-Identifier: Apache-2.0
// From MLIR text, pretty or generic, to a tree of operations that views that text.
#pragma once

#include "stablehlo/parse/dictionary.h"
#include "stablehlo/parse/literal.h"
#include "stablehlo/parse/types.h"

namespace tenzr::stablehlo {

// An SSA value. Each function numbers its own from 0, in order of definition.
using ValueId = int32_t;

struct Operation;

// One block. Its arguments have consecutive ids, and its last operation returns.
struct Region {
  ValueId first_argument = 0;
  DeclaredTypes argument_types;
  std::vector<Operation> operations;
};

// What the pretty form gives by position is among the attributes, named "0", "1" and so on.
struct Operation {
  std::string_view name;
  std::vector<ValueId> operands;
  ValueId first_result = 0;
  DeclaredTypes result_types;
  Dictionary attributes;
  std::vector<Region> regions;
  std::string_view location;  // As in `loc(#loc3)`, or empty.
};

struct Function {
  std::string_view name;
  bool is_public = true;
  Region body;  // Without operations in a declaration.
  ValueId num_values = 0;
  // The leading arguments that stand for arrays that a JAX function captured.
  int64_t num_captured = 0;
};

struct Module {
  std::unordered_map<std::string_view, Function> functions;
  Resources resources;
  std::unordered_map<std::string_view, std::string_view> locations;  // By alias.
};

// The quoted text of the name in an operation's location, if there is one.
std::string_view LocationName(const Module& module, const Operation& op);

// Throws SourceError. `check_op` sees each op's name first, and refuses those it does not know,
// whose pretty syntax could be anything.
Module Parse(std::string_view text, void (*check_op)(std::string_view name));

}  // namespace tenzr::stablehlo
