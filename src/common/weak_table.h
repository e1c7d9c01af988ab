// SPDX-License-Identifier: Apache-2.0
// A table for the whole process, of values that live only as long as something else holds them.

#pragma once

#include <pthread.h>

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace tenzr {

// There is one for each type of value. Any thread may use it.
template <class Value>
class WeakTable {
 public:
  using Pointer = std::shared_ptr<const Value>;

  // Null if there is none.
  static Pointer Find(const std::string& key) {
    WeakTable& table = Instance();
    const std::lock_guard lock(table.mutex_);
    const auto found = table.values_.find(key);
    return found != table.values_.end() ? found->second.lock() : nullptr;
  }

  // Returns what the key then has, which is another value if that came first.
  static Pointer Insert(const std::string& key, const Pointer& value) {
    WeakTable& table = Instance();
    const std::lock_guard lock(table.mutex_);
    if (table.values_.size() > 2 * table.size_after_sweep_) {
      std::erase_if(table.values_, [](const auto& entry) { return entry.second.expired(); });
      table.size_after_sweep_ = table.values_.size();
    }
    std::weak_ptr<const Value>& entry = table.values_[key];
    if (Pointer first = entry.lock()) return first;
    entry = value;
    return value;
  }

  // Holds the value, until this has been done for kMaxKept others.
  static Pointer Keep(const Pointer& value) {
    WeakTable& table = Instance();
    const std::lock_guard lock(table.mutex_);
    table.kept_.push_back(value);
    if (table.kept_.size() > kMaxKept) table.kept_.pop_front();
    return value;
  }

 private:
  static constexpr size_t kMaxKept = 4096;

  // Never destroyed, since a static object's destructor may compile.
  static WeakTable& Instance() {
    static WeakTable* const kTable = [] {
      auto* table = new WeakTable;
      pthread_atfork([] { Instance().mutex_.lock(); }, [] { Instance().mutex_.unlock(); },
                     [] { Instance().mutex_.unlock(); });
      return table;
    }();
    return *kTable;
  }

  std::mutex mutex_;
  std::unordered_map<std::string, std::weak_ptr<const Value>> values_;
  std::deque<Pointer> kept_;
  size_t size_after_sweep_ = 0;
};

}  // namespace tenzr
