// SPDX-License-Identifier: Apache-2.0
// The cache of compiled code on disk.
#pragma once

#include <string>

#pragma GCC visibility push(default)

namespace tenzr {

// From now on, `cpu` keeps what Jit and Compile have compiled in this folder, and any later process
// loads it from there. The folder is made when it is first needed. An empty path turns the cache
// off. Until this is called, the folder is TENZR_CACHE_DIR, and without that the cache is off.
void SetCacheDirectory(const std::string& path);

}  // namespace tenzr

#pragma GCC visibility pop
