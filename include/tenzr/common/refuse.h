// SPDX-License-Identifier: Apache-2.0
// Deleted overloads whose compiler error gives a reason.
#pragma once

#include <cstddef>

#pragma GCC visibility push(default)

namespace tenzr::detail {

template <size_t kSize>
struct Reason {
  constexpr Reason(const char (&reason)[kSize]) {
    for (size_t i = 0; i < kSize; ++i) text[i] = reason[i];
  }
  char text[kSize] = {};
};
template <Reason>
struct Refused;

}  // namespace tenzr::detail

// Declares the function that follows the reason as deleted. C++20 cannot say why, but g++ prints
// the return type in its error, and clang has C++26's way. A free function is refused as f(...),
// which loses to every overload that can be called, a user's own included.
// clang-format off
#if defined(__clang__) && __clang_major__ >= 19 && defined(__cpp_deleted_function)
#define TENZR_DETAIL_REFUSE(reason, ...)                     \
  auto __VA_ARGS__ =                                         \
  _Pragma("clang diagnostic push")                           \
  _Pragma("clang diagnostic ignored \"-Wc++26-extensions\"") \
  delete(reason)                                             \
  _Pragma("clang diagnostic pop")
#else
#define TENZR_DETAIL_REFUSE(reason, ...) ::tenzr::detail::Refused<reason> __VA_ARGS__ = delete
#endif
// clang-format on

#pragma GCC visibility pop
