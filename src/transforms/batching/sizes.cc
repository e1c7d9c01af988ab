// SPDX-License-Identifier: Apache-2.0
// The batch sizes of a program, in the order of their last use.

#include "transforms/batching/sizes.h"

#include <algorithm>
#include <iostream>

#include "transforms/cache_limits.h"
#include "txpr/program.h"

namespace tenzr {
namespace {

struct RecentSizes {
  std::mutex mutex;
  std::vector<std::pair<int64_t, Program>> holders;  // The latest is last.
  bool has_warned = false;
};

RecentSizes& RecentSizesOf(const Program& program) {
  return *Memo<std::unique_ptr<RecentSizes>>(program, "batch sizes",
                                             [] { return std::make_unique<RecentSizes>(); });
}

}  // namespace

Program HolderFor(const Program& program, int64_t size) {
  RecentSizes& recent = RecentSizesOf(program);
  const std::lock_guard lock(recent.mutex);
  auto& holders = recent.holders;
  const auto found = std::ranges::find(holders, size, &std::pair<int64_t, Program>::first);
  if (found != holders.end()) {
    std::rotate(found, found + 1, holders.end());
  } else {
    if (holders.size() == kMaxCachedPrograms) holders.erase(holders.begin());
    holders.emplace_back(size, Txpr());
  }
  return holders.back().second;
}

void WarnOfManySizes(const Program& program) {
  RecentSizes& recent = RecentSizesOf(program);
  const std::lock_guard lock(recent.mutex);
  if (recent.holders.size() < kTracesBeforeWarning || std::exchange(recent.has_warned, true))
    return;
  std::cerr << "tenzr: warning: Jit has compiled one function " << recent.holders.size()
            << " times because the size that Vmap maps it over keeps changing; pad batches to a "
               "few sizes\n";
}

}  // namespace tenzr
