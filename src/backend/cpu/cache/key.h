// SPDX-License-Identifier: Apache-2.0
// What a compilation is known by in the cache.
#pragma once

#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/options.h"

namespace tenzr::backend::cpu {

struct CacheKey {
  // Of the program with its constants, the options, the target, and the builds of Tenzr and LLVM.
  std::string digest;
  // What an entry refers to by position, and so need not hold: equal digests mean equal lists.
  std::vector<detail::Buffer> constants;
  std::vector<HostOp> host_ops;
};

CacheKey KeyOf(const Txpr& txpr, const Options& options);

}  // namespace tenzr::backend::cpu
