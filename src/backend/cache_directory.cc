// SPDX-License-Identifier: Apache-2.0
// Where the cache of compiled code is.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <optional>

#include "backend/backend.h"
#include "tenzr/backend/cache.h"

namespace tenzr {
namespace {

struct ChosenDirectory {
  std::mutex mutex;
  std::optional<std::string> path;
};

ChosenDirectory& Chosen() {
  // Never destroyed, since a static object's destructor may compile.
  static auto* const chosen = new ChosenDirectory;
  return *chosen;
}

}  // namespace

void SetCacheDirectory(const std::string& path) {
  const std::lock_guard lock(Chosen().mutex);
  // The folder stays the same when the process changes its own.
  Chosen().path = path.empty() ? path : std::filesystem::absolute(path).string();
}

std::string backend::CacheDirectory() {
  const std::lock_guard lock(Chosen().mutex);
  if (Chosen().path) return *Chosen().path;
  // A setuid program does not let its caller say where code comes from.
#ifdef __APPLE__
  const char* setting = issetugid() != 0 ? nullptr : std::getenv("TENZR_CACHE_DIR");
#else
  const char* setting = secure_getenv("TENZR_CACHE_DIR");
#endif
  return setting != nullptr ? setting : "";
}

}  // namespace tenzr
