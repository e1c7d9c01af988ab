// SPDX-License-Identifier: Apache-2.0
// Stockham's passes, precompiled for every length.

// These are the passes that txpr/expansions/fft.cc explains and writes out for `cpu`. Eager mode
// cannot use that code, because each new length would wait for LLVM. A pass of radix r takes
// [r, m, inner] to [m, r, inner]: it transforms along r, and multiplies frequency k at position p
// by w(r m)^(pk). A length of 60 thus goes from [4, 15, 1] through [3, 5, 4] to [5, 1, 12].

#include "kernels/fft_passes.h"

#include <cstring>
#include <numbers>

namespace tenzr::kernels {
namespace {

constexpr int kLargestRadix = 37;

// A complex number in one vector register. Every processor has these, and without fused
// multiply-adds they round alike on all.
using Packed = double __attribute__((vector_size(16)));

Packed LoadPacked(const std::complex<double>& z) {
  Packed packed;
  std::memcpy(&packed, &z, sizeof(z));
  return packed;
}

void StorePacked(Packed packed, std::complex<double>& z) {
  std::memcpy(static_cast<void*>(&z), &packed, sizeof(z));
}

Packed TimesI(Packed z) { return Packed{z[1], z[0]} * Packed{-1, 1}; }

// A factor, laid out so that a product takes two multiplications and one exchange.
struct Twiddle {
  Twiddle() = default;
  explicit Twiddle(const std::complex<double>& w)
      : real{w.real(), w.real()}, imaginary{-w.imag(), w.imag()} {}

  Packed Times(Packed z) const { return z * real + Packed{z[1], z[0]} * imaginary; }

  Packed real, imaginary;
};

// The transform from x to y of length r, which is 2, 4 or odd. `turns` holds w(r)^j.
[[gnu::always_inline]] inline void TransformShort(int r, const Packed* turns, Packed* x,
                                                  Packed* y) {
  if (r == 2) {
    y[0] = x[0] + x[1];
    y[1] = x[0] - x[1];
    return;
  }
  if (r == 4) {
    const Packed evens = x[0] + x[2], odds = x[1] + x[3];
    const Packed cosines = x[0] - x[2], sines = TimesI(x[3] - x[1]);
    y[0] = evens + odds;
    y[1] = cosines + sines;
    y[2] = evens - odds;
    y[3] = cosines - sines;
    return;
  }
  // Positions j and r - j share a cosine and a sine, and so do frequencies k and r - k.
  y[0] = x[0];
#pragma GCC unroll 3
  for (int j = 1; j <= r / 2; ++j) {
    const Packed sum = x[j] + x[r - j];
    x[r - j] = x[j] - x[r - j];
    x[j] = sum;
    y[0] += sum;
  }
#pragma GCC unroll 3
  for (int k = 1; k <= r / 2; ++k) {
    Packed cosines = x[0] + x[1] * turns[k][0], sines = x[r - 1] * turns[k][1];
    int jk = k;
#pragma GCC unroll 3
    for (int j = 2; j <= r / 2; ++j) {
      jk += jk + k < r ? k : k - r;
      cosines += x[j] * turns[jk][0];
      sines += x[r - j] * turns[jk][1];
    }
    y[k] = cosines + TimesI(sines);
    y[r - k] = cosines - TimesI(sines);
  }
}

struct FftPass {
  int radix;
  int64_t m, inner;
  const std::complex<double>* roots;  // Of the order of the whole length.
  const std::complex<double>* in;
  std::complex<double>* out;
};

// kRadix is the pass's radix, so that a butterfly stays in registers, or else 0.
template <int kRadix>
void RunFftPass(const FftPass pass) {
  constexpr int kRoom = kRadix != 0 ? kRadix : kLargestRadix;
  const int r = kRadix != 0 ? kRadix : pass.radix;
  const int64_t stride = pass.m * pass.inner;
  Packed turns[kRoom] = {}, x[kRoom] = {}, y[kRoom] = {};
  Twiddle twiddles[kRoom] = {};
  for (int j = 0; j < r; ++j) turns[j] = LoadPacked(pass.roots[j * stride]);
  for (int64_t p = 0; p < pass.m; ++p) {
#pragma GCC unroll 7
    for (int k = 1; k < r; ++k) twiddles[k] = Twiddle(pass.roots[p * k * pass.inner]);
    const std::complex<double>* in = pass.in + p * pass.inner;
    std::complex<double>* out = pass.out + p * r * pass.inner;
    for (int64_t i = 0; i < pass.inner; ++i) {
#pragma GCC unroll 7
      for (int j = 0; j < r; ++j) x[j] = LoadPacked(in[j * stride + i]);
      TransformShort(r, turns, x, y);
      StorePacked(y[0], out[i]);
#pragma GCC unroll 7
      for (int k = 1; k < r; ++k)
        StorePacked(p == 0 ? y[k] : twiddles[k].Times(y[k]), out[k * pass.inner + i]);
    }
  }
}

// Divides n by its small factors, and returns them.
std::vector<int> TakeRadices(int64_t& n) {
  std::vector<int> radices;
  for (; n % 4 == 0; n /= 4) radices.push_back(4);
  for (int radix = 2; radix <= kLargestRadix; ++radix) {
    for (; n % radix == 0; n /= radix) radices.push_back(radix);
  }
  return radices;
}

// w(n)^k for each k below n. Those that mirror an earlier one are copied, which is quicker, and
// exact at the quarter turns.
std::vector<std::complex<double>> RootsOfUnity(int64_t n) {
  std::vector<std::complex<double>> roots(n);
  for (int64_t k = 0; k < n; ++k) {
    if (2 * k > n) {
      roots[k] = conj(roots[n - k]);
    } else if (n % 2 == 0 && 4 * k > n) {
      roots[k] = -conj(roots[n / 2 - k]);
    } else if (n % 4 == 0 && 8 * k > n) {
      roots[k] = {-roots[n / 4 - k].imag(), -roots[n / 4 - k].real()};
    } else {
      roots[k] = std::polar(1.0, -2 * std::numbers::pi * k / n);
    }
  }
  return roots;
}

}  // namespace

bool FftPasses::Takes(int64_t n) {
  TakeRadices(n);
  return n == 1;
}

FftPasses::FftPasses(int64_t n) : roots_(RootsOfUnity(n)), work_(n) { radices_ = TakeRadices(n); }

void FftPasses::Run(const std::complex<double>* in, std::complex<double>* out) {
  if (radices_.empty()) *out = *in;
  // The passes write to `out` and `work_` in turn, and the last one to `out`.
  std::complex<double>* spare = work_.data();
  if (radices_.size() % 2 == 0) std::swap(out, spare);
  int64_t m = std::ssize(roots_), inner = 1;
  for (const int radix : radices_) {
    m /= radix;
    const auto run = radix == 4   ? RunFftPass<4>
                     : radix == 2 ? RunFftPass<2>
                     : radix == 3 ? RunFftPass<3>
                     : radix == 5 ? RunFftPass<5>
                     : radix == 7 ? RunFftPass<7>
                                  : RunFftPass<0>;
    run({radix, m, inner, roots_.data(), in, out});
    in = out;
    std::swap(out, spare);
    inner *= radix;
  }
}

}  // namespace tenzr::kernels
