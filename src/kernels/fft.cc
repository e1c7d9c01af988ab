// SPDX-License-Identifier: Apache-2.0
// Fourier transforms of any length, computed in double precision.

#include <bit>
#include <kissfft/kissfft.hh>
#include <numbers>

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/parallel.h"
#include "kernels/scalar_ops.h"
#include "tenzr/common/scalar.h"

namespace tenzr::kernels {
namespace {

using Z = std::complex<double>;

// kissfft takes time in proportion to the largest prime factor of the length.
bool HasLargeFactor(int64_t n) {
  for (int64_t factor = 2; factor < 40; ++factor) {
    while (n % factor == 0) n /= factor;
  }
  return n > 1;
}

// The forward transform of one length. Not for several threads at once.
class Transform {
 public:
  explicit Transform(int64_t n)
      : n_(n),
        size_(HasLargeFactor(n) ? std::bit_ceil<uint64_t>(2 * n - 1) : n),
        fft_(size_, false),
        work_(size_) {
    if (size_ == n) return;
    // Bluestein: with jk = (j^2 + k^2 - (k - j)^2) / 2, the transform is a convolution by a chirp.
    filter_.resize(size_);
    spectrum_.resize(size_);
    for (int64_t j = 0, square = 0; j < n; square = (square + 2 * j++ + 1) % (2 * n)) {
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * square / n));
      work_[j] = work_[(size_ - j) % size_] = std::conj(chirp_[j]) / static_cast<double>(size_);
    }
    fft_.transform(work_.data(), filter_.data());
  }

  void Run(Z* line) {
    if (size_ == n_) {
      std::copy_n(line, n_, work_.data());
      return fft_.transform(work_.data(), line);
    }
    for (int64_t j = 0; j < size_; ++j) work_[j] = j < n_ ? Mul(line[j], chirp_[j]) : 0;
    fft_.transform(work_.data(), spectrum_.data());
    for (int64_t j = 0; j < size_; ++j) work_[j] = std::conj(Mul(spectrum_[j], filter_[j]));
    fft_.transform(work_.data(), spectrum_.data());
    for (int64_t j = 0; j < n_; ++j) line[j] = Mul(std::conj(spectrum_[j]), chirp_[j]);
  }

 private:
  int64_t n_, size_;
  kissfft<double> fft_;
  std::vector<Z> work_, chirp_, filter_, spectrum_;
};

// In place, in a dense c128 tensor.
void TransformAxis(const Tensor& x, int64_t axis, bool inverse) {
  const int64_t n = x.dims()[axis];
  if (n == 1) return;
  const int64_t inner = Product(Part(x.dims(), axis + 1));
  ParallelFor(x.size() / n, 16 * n, [&](int64_t begin, int64_t end) {
    Transform transform(n);
    std::vector<Z> line(n);
    for (int64_t i = begin; i < end; ++i) {
      Z* data = x.data<Z>() + i / inner * n * inner + i % inner;
      for (int64_t j = 0; j < n; ++j) line[j] = inverse ? conj(data[j * inner]) : data[j * inner];
      transform.Run(line.data());
      for (int64_t j = 0; j < n; ++j) {
        data[j * inner] = inverse ? std::conj(line[j]) / static_cast<double>(n) : line[j];
      }
    }
  });
}

// Completes the half spectra of real rows of length n.
Tensor Mirrored(const Tensor& half, int64_t n) {
  const int64_t given = half.dims().back();
  Tensor full =
      Tensor::Allocate({Replaced(half.dims(), half.type.shape.Rank() - 1, n), half.type.dtype});
  for (int64_t row = 0; row < full.size() / n; ++row) {
    const Z* in = half.data<Z>() + row * given;
    Z* out = full.data<Z>() + row * n;
    for (int64_t j = 0; j < n; ++j) out[j] = j < given ? in[j] : std::conj(in[n - j]);
  }
  return full;
}

}  // namespace

Tensor Fft(Tensor x, const FftAttrs& attrs, const ArrayType& type) {
  const bool inverse = attrs.kind == FftKind::kInverse || attrs.kind == FftKind::kRealInverse;
  const int64_t last = type.shape.Rank() - 1;
  x = Writable(Converted(std::move(x), DType::kComplex128));
  if (!inverse) TransformAxis(x, last, false);
  if (attrs.kind == FftKind::kRealForward) x = Copy(View(x).Sliced(last, 0, type.shape.Dim(-1)));
  for (int64_t i = 1; i < std::ssize(attrs.lengths); ++i) TransformAxis(x, last - i, inverse);
  if (attrs.kind == FftKind::kRealInverse) x = Mirrored(x, attrs.lengths.back());
  if (inverse) TransformAxis(x, last, true);
  return Converted(std::move(x), type.dtype);
}

}  // namespace tenzr::kernels
