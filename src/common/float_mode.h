// SPDX-License-Identifier: Apache-2.0
// A thread's floating-point mode: how it rounds, and whether it flushes subnormals to zero.
#pragma once

// A program may be in another mode without knowing it, since loading a library that was linked with
// -ffast-math is enough. Arithmetic follows the caller's mode. But whatever outlives a call, such
// as a trace, compiled code or a new thread, is made in the default mode.

#include <cfenv>

namespace tenzr {

#ifdef FE_DFL_MODE
using FloatMode = femode_t;
inline void GetFloatMode(FloatMode* mode) { fegetmode(mode); }
inline void SetFloatMode(const FloatMode* mode) { fesetmode(mode != nullptr ? mode : FE_DFL_MODE); }
#else
// Only some C libraries can set the mode apart from the status flags, which is quicker.
using FloatMode = fenv_t;
inline void GetFloatMode(FloatMode* mode) { fegetenv(mode); }
inline void SetFloatMode(const FloatMode* mode) { fesetenv(mode != nullptr ? mode : FE_DFL_ENV); }
#endif

inline FloatMode CurrentFloatMode() {
  FloatMode mode;
  GetFloatMode(&mode);
  return mode;
}

// While it lives, this thread is in the given mode, or else in the default one.
class FloatModeScope {
 public:
  explicit FloatModeScope(const FloatMode* mode = nullptr) { SetFloatMode(mode); }
  ~FloatModeScope() { SetFloatMode(&previous_); }
  FloatModeScope(const FloatModeScope&) = delete;
  FloatModeScope& operator=(const FloatModeScope&) = delete;

  const FloatMode* previous() const { return &previous_; }

 private:
  FloatMode previous_ = CurrentFloatMode();
};

}  // namespace tenzr
