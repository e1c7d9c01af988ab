// SPDX-License-Identifier: Apache-2.0
// Maths loops on SLEEF's AVX2 or NEON functions, where those are quicker than an op's expansion.

// On x86-64 this file is compiled for AVX2, so it must not instantiate inline functions that others
// share.

#include <sleef.h>

#include <cstring>

#include "kernels/loops.h"

namespace tenzr::kernels {
namespace {

template <class T>
struct Pack {
  typedef T Vector __attribute__((vector_size(kVectorBytes)));
  static constexpr int64_t kLanes = kVectorBytes / sizeof(T);

  static Vector Load(const void* data, int64_t at, int64_t count) {
    Vector x = {};
    std::memcpy(&x, static_cast<const T*>(data) + at, count * sizeof(T));
    return x;
  }

  // Calls f(position, lanes) for whole vectors and then for the rest, and stores what it returns.
  template <class F>
  static void Fill(void* out, int64_t count, const F& f) {
    const auto step = [&](int64_t at, int64_t lanes) __attribute__((always_inline)) {
      const Vector y = f(at, lanes);
      std::memcpy(static_cast<T*>(out) + at, &y, lanes * sizeof(T));
    };
    int64_t at = 0;
    for (; at + kLanes <= count; at += kLanes) step(at, kLanes);
    if (at < count) step(at, count - at);
  }
};

template <class T, auto kFunction>
void Unary(const void* const* in, void* out, int64_t count) {
  Pack<T>::Fill(out, count, [&](int64_t at, int64_t lanes) {
    return kFunction(Pack<T>::Load(in[0], at, lanes));
  });
}

template <class T, auto kFunction>
void Binary(const void* const* in, void* out, int64_t count) {
  Pack<T>::Fill(out, count, [&](int64_t at, int64_t lanes) {
    return kFunction(Pack<T>::Load(in[0], at, lanes), Pack<T>::Load(in[1], at, lanes));
  });
}

}  // namespace

#ifdef __x86_64__
#define TENZR_SINGLE(name, ulp) Sleef_##name##f8_##ulp##avx2
#define TENZR_DOUBLE(name, ulp) Sleef_##name##d4_##ulp##avx2
#else
#define TENZR_SINGLE(name, ulp) Sleef_##name##f4_##ulp##advsimd
#define TENZR_DOUBLE(name, ulp) Sleef_##name##d2_##ulp##advsimd
#endif
#define TENZR_PICK(Kind, name, ulp) \
  (is_single ? Kind<float, TENZR_SINGLE(name, ulp)> : Kind<double, TENZR_DOUBLE(name, ulp)>)

Loop SleefLoop(OpCode op, DType dtype) {
  using enum OpCode;
  const bool is_single = dtype == DType::kFloat32;
  // clang-format off
  switch (op) {
    case kLog2: return TENZR_PICK(Unary, log2, u10);
    case kLog10: return TENZR_PICK(Unary, log10, u10);
    case kCbrt: return TENZR_PICK(Unary, cbrt, u35);
    case kSin: return TENZR_PICK(Unary, sin, u35);
    case kCos: return TENZR_PICK(Unary, cos, u35);
    case kTan: return TENZR_PICK(Unary, tan, u35);
    case kAsin: return TENZR_PICK(Unary, asin, u35);
    case kAcos: return TENZR_PICK(Unary, acos, u35);
    case kAtan: return TENZR_PICK(Unary, atan, u35);
    case kPow: return TENZR_PICK(Binary, pow, u10);
    case kAtan2: return TENZR_PICK(Binary, atan2, u35);
    default: return nullptr;
  }
  // clang-format on
}

}  // namespace tenzr::kernels
