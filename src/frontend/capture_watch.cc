// SPDX-License-Identifier: Apache-2.0
// The table from watched arrays to their watches.

#include "frontend/capture_watch.h"

#include <mutex>
#include <unordered_map>

#include "frontend/array_impl.h"

namespace tenzr::detail {
namespace {

thread_local CaptureWatch* recording_watch = nullptr;

// The mutex also guards the fields of every watch.
struct WatchTable {
  std::mutex mutex;
  std::unordered_map<const Array*, std::vector<CaptureWatch*>> watches;
};

// Never destroyed, since static arrays report to it at exit.
WatchTable& TheWatchTable() {
  static auto* const kTable = new WatchTable;
  return *kTable;
}

}  // namespace

std::atomic<int> num_open_watches = 0;

CaptureWatch::Recording::Recording(CaptureWatch* watch)
    : previous_(std::exchange(recording_watch, watch)) {
  ++num_open_watches;
}

CaptureWatch::Recording::~Recording() {
  --num_open_watches;
  if (CaptureWatch* watch = std::exchange(recording_watch, previous_)) {
    const std::lock_guard lock(TheWatchTable().mutex);
    watch->is_open_ = false;
  }
}

CaptureWatch::~CaptureWatch() {
  auto& [mutex, watches] = TheWatchTable();
  const std::lock_guard lock(mutex);
  for (const Array* variable : variables_) {
    const auto found = watches.find(variable);
    std::erase(found->second, this);
    if (!found->second.empty()) continue;
    watches.erase(found);
    variable->is_watched_.store(false, std::memory_order_relaxed);
  }
}

void CaptureWatch::Watch(const Array& variable) {
  if (variables_.contains(&variable)) return;
  TheWatchTable().watches[&variable].push_back(this);
  variables_.insert(&variable);
  variable.is_watched_.store(true, std::memory_order_relaxed);
}

void CaptureWatch::ShareWithRecording() {
  if (recording_watch == nullptr) return;
  const std::lock_guard lock(TheWatchTable().mutex);
  for (const Array* variable : variables_) recording_watch->Watch(*variable);
}

void NoteRead(const Array& variable) {
  if (recording_watch == nullptr || IsNull(variable) || variable.IsSymbolic()) return;
  const std::lock_guard lock(TheWatchTable().mutex);
  recording_watch->Watch(variable);
}

void NoteChange(const Array& variable, bool is_destroyed) noexcept {
  using enum CaptureWatch::Change;
  auto& [mutex, watches] = TheWatchTable();
  const std::lock_guard lock(mutex);
  const auto found = watches.find(&variable);
  if (found == watches.end()) return;
  for (CaptureWatch* watch : found->second) {
    // A function that replaces an array itself, in another trace, holds no dangling reference.
    const bool is_own = recording_watch != nullptr && recording_watch->owner_ == watch->owner_;
    if (!watch->is_open_)
      watch->change_ = std::max(watch->change(), is_destroyed && !is_own ? kDestroyed : kAssigned);
    if (is_destroyed) watch->variables_.erase(&variable);
  }
  if (is_destroyed) watches.erase(found);
}

}  // namespace tenzr::detail
