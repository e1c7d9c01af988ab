// SPDX-License-Identifier: Apache-2.0
// The equations that a piece of a plan came from, for profiles.
#pragma once

#include <vector>

#include "tenzr/txpr/op_code.h"
#include "tenzr/txpr/scope.h"

namespace tenzr::backend::cpu {

// Empty unless the plan is to be profiled. All compare equal, so equal kernels still share code.
struct Origins {
  struct Op {
    OpCode op;
    ScopePath scope;
  };

  void Add(const Origins& others) { ops.insert(ops.end(), others.ops.begin(), others.ops.end()); }
  friend bool operator==(const Origins&, const Origins&) { return true; }

  std::vector<Op> ops;
};

}  // namespace tenzr::backend::cpu
