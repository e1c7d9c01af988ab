// SPDX-License-Identifier: Apache-2.0
// Profile: the time of each kernel of a jitted function.
#pragma once

#include "tenzr/backend/profile.h"
#include "tenzr/transforms/jit.h"

#pragma GCC visibility push(default)

namespace tenzr {

// Calls the function on these arguments for about half a second, in turn with a copy that reads the
// clock after each kernel, and gives the medians. It must be compiled for "cpu".
template <class F, class... Args>
ProfileTable Profile(const Jitted<F>& jitted, const Args&... args) {
  detail::JitCaller<F, Args...> caller(jitted.state_->f, args...);
  const std::array<detail::JitCache::Argument, sizeof...(Args)> arguments = {
      detail::JitCache::Argument{args, false}...};
  ProfileTable table;
  jitted.state_->cache.Profile(&caller.types, arguments, caller, table);
  return table;
}

}  // namespace tenzr

#pragma GCC visibility pop
