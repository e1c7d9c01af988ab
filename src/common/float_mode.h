// SPDX-License-Identifier: Apache-2.0
// A thread's floating-point mode: how it rounds, and whether it flushes subnormals to zero.
#pragma once

// A program may be in another mode without knowing it, since loading a library that was linked with
// -ffast-math is enough. Arithmetic follows the caller's mode. But whatever outlives a call, such
// as a trace, compiled code or a new thread, is made in the default mode.

#include <cfenv>

namespace tenzr {

inline femode_t CurrentFloatMode() {
  femode_t mode;
  fegetmode(&mode);
  return mode;
}

// While it lives, this thread is in the given mode, or else in the default one.
class FloatModeScope {
 public:
  explicit FloatModeScope(const femode_t* mode = FE_DFL_MODE) { fesetmode(mode); }
  ~FloatModeScope() { fesetmode(&previous_); }
  FloatModeScope(const FloatModeScope&) = delete;
  FloatModeScope& operator=(const FloatModeScope&) = delete;

  const femode_t* previous() const { return &previous_; }

 private:
  femode_t previous_ = CurrentFloatMode();
};

}  // namespace tenzr
