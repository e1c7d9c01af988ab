// SPDX-License-Identifier: Apache-2.0
// What a Program points to, and what is remembered about it.
#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>

#include "tenzr/txpr/txpr.h"

namespace tenzr {

struct detail::ProgramImpl {
  struct Entry {
    std::mutex mutex;
    std::shared_ptr<void> value;
  };

  // Null for Program().
  static ProgramImpl* Of(const Program& program) { return program.impl_.get(); }

  Txpr txpr;
  int depth = 1;
  bool has_effects = false;
  std::mutex mutex;
  std::unordered_map<std::string, Entry> memo;
};

// Whether running it does more than compute its results.
bool HasEffects(const Primitive& primitive);

// Memo, for a value of any type.
const void* Memoize(const Program& program, const std::string& key,
                    const std::function<std::shared_ptr<void>()>& make);

// What `make` returned the first time that `key` was asked for: derived programs and executables
// live as long as their source. The value must not hold `program`.
template <class T, class Make>
const T& Memo(const Program& program, const std::string& key, const Make& make) {
  return *static_cast<const T*>(Memoize(program, key, [&] { return std::make_shared<T>(make()); }));
}

}  // namespace tenzr
