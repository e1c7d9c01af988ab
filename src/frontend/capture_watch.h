// SPDX-License-Identifier: Apache-2.0
// Notices when an array that a traced function captured by reference changes.
#pragma once

// A trace keeps the values that the function read from its surroundings. After `w = w - 1`, the
// program of [&](auto& x) { return w * x; } would go on using the old `w`. So each Array object
// that is read while a watch is open, and is still alive when it closes, reports to that watch.
//
// Objects are watched, and not values. A lambda that captures by value has an object of its own,
// which nobody assigns to, and a backup copy of `w` does not hide a change of `w`.

#include <unordered_set>

#include "tenzr/frontend/array.h"

namespace tenzr::detail {

class [[gnu::visibility("hidden")]] CaptureWatch {
 public:
  // The worst that has happened to a watched object. A container that is replaced destroys its own.
  enum class Change : uint8_t { kNone, kAssigned, kDestroyed };

  // While it lives, the arrays that this thread reads report to `watch`, or to none if that is
  // null.
  class Recording {
   public:
    explicit Recording(CaptureWatch* watch);
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording();

   private:
    CaptureWatch* previous_;
  };

  // Watches of the same function have the same `owner`.
  explicit CaptureWatch(const void* owner) : owner_(owner) {}
  CaptureWatch(const CaptureWatch&) = delete;
  CaptureWatch& operator=(const CaptureWatch&) = delete;
  ~CaptureWatch();

  Change change() const { return change_.load(std::memory_order_relaxed); }
  // Makes the watch that is recording, if any, hear all that this one hears. A Jit that is called
  // by another reads no variable if it has a program already.
  void ShareWithRecording();

 private:
  friend void NoteRead(const Array& variable);
  friend void NoteChange(const Array& variable, bool is_destroyed) noexcept;

  void Watch(const Array& variable);

  const void* owner_;
  std::atomic<Change> change_ = Change::kNone;
  bool is_open_ = true;  // Until its recording ends, what changes is the function's own variables.
  std::unordered_set<const Array*> variables_;
};

}  // namespace tenzr::detail
