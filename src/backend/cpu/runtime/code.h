// SPDX-License-Identifier: Apache-2.0
// Machine code in this process, shared by all the plans that have the same functions.

#pragma once

#include "backend/cpu/codegen/codegen.h"

namespace tenzr::backend::cpu {

// An object's code is freed with the last plan that uses any of its functions.
struct LoadedFunction {
  uintptr_t address;
  const Object* object;
};

struct PlanCode {
  // Compiles the functions that are not loaded yet.
  static PlanCode Of(const Plan& plan);
  // Loads those of the objects that it needs.
  static PlanCode Of(SizeTable table, std::vector<Object> objects);

  // The table, with addresses in it. It must not be copied.
  Ints Relocated() const;

  SizeTable table;
  std::vector<std::shared_ptr<const LoadedFunction>> functions;  // By the table's symbols.
  double new_share = 0;                                          // As in CompiledPlan.
};

}  // namespace tenzr::backend::cpu
