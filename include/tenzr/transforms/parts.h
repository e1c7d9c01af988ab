// SPDX-License-Identifier: Apache-2.0
// Functions that Jit cannot trace whole, since a shape in them depends on data.

#pragma once

// Jit runs such a function as it stands, on each call. A model within it then compiles its own
// parts, with that Jit's options.

#include <map>
#include <mutex>

#include "tenzr/transforms/jit.h"

#pragma GCC visibility push(default)

namespace tenzr::detail {

// What one Jit keeps for the models that its function calls.
struct Parts {
  // Null unless Jit is running a function so on this thread, and nothing is being traced.
  static Parts* Current();

  JitOptions options;
  std::mutex mutex;
  std::map<const void*, std::shared_ptr<const void>> by_model;
};

}  // namespace tenzr::detail

#pragma GCC visibility pop
