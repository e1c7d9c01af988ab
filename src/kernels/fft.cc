// SPDX-License-Identifier: Apache-2.0
// Fourier transforms of any length, computed in double precision.

#include <bit>
#include <numbers>
#include <optional>

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/fft_passes.h"
#include "kernels/parallel.h"
#include "kernels/scalar_ops.h"

namespace tenzr::kernels {
namespace {

using Z = std::complex<double>;

// Each thread keeps this many plans, of at most this length, since making one costs more than a
// run.
constexpr size_t kKeptPlans = 4;
constexpr int64_t kLongestKept = 1 << 17;
constexpr int64_t kLongestLine = 1 << 16;  // That is transformed in one piece.
// Lines across memory are gathered this many at a time, to use whole cache lines.
constexpr int64_t kLinesAtOnce = 8;

// A quick length of at least n.
int64_t QuickLength(int64_t n) {
  int64_t best = INT64_MAX;
  for (const int64_t odd : {1, 3, 5, 9, 15, 25}) {
    best = std::min<int64_t>(best, odd * std::bit_ceil<uint64_t>(CeilDiv(n, odd)));
  }
  return best;
}

void TransformAxis(const Tensor& x, int64_t axis, bool inverse);

// A line too long for the cache is taken for a grid: its columns are transformed, turned, and then
// its rows, which leaves the result transposed.
void TransformAsGrid(const Z* in, Z* out, int64_t n) {
  auto rows = static_cast<int64_t>(std::sqrt(n));
  while (n % rows != 0) --rows;
  const int64_t columns = n / rows;
  const Tensor grid = Tensor::Allocate({{rows, columns}, DType::kComplex128});
  std::copy_n(in, n, grid.data<Z>());
  TransformAxis(grid, 0, false);
  // Each root of unity is the product of one from each of two short tables.
  constexpr int64_t kFine = 1024;
  const auto root = [n](int64_t k) { return std::polar(1.0, -2 * std::numbers::pi * k / n); };
  std::vector<Z> coarse, fine;
  for (int64_t k = 0; k < n; k += kFine) coarse.push_back(root(k));
  for (int64_t k = 0; k < kFine; ++k) fine.push_back(root(k));
  for (int64_t i = 0; i < rows; ++i) {
    Z* row = grid.data<Z>() + i * columns;
    for (int64_t j = 0; j < columns; ++j) {
      row[j] = Mul(row[j], Mul(coarse[i * j / kFine], fine[i * j % kFine]));
    }
  }
  TransformAxis(grid, 1, false);
  Copy(grid, {reinterpret_cast<std::byte*>(out), DType::kComplex128, {rows, columns}, {1, rows}});
}

// Forward transforms of one length. Not for several threads at once.
class Plan {
 public:
  explicit Plan(int64_t n) : n_(n), size_(FftPasses::Takes(n) ? n : QuickLength(2 * n - 1)) {
    if (size_ <= kLongestLine) passes_.emplace(size_);
    if (size_ == n) return;
    // Bluestein: with jk = (j^2 + k^2 - (k - j)^2) / 2, the transform is a convolution by a chirp.
    for (std::vector<Z>* list : {&work_, &filter_, &spectrum_}) list->resize(size_);
    for (int64_t j = 0, square = 0; j < n; square = (square + 2 * j++ + 1) % (2 * n)) {
      chirp_.push_back(std::polar(1.0, -std::numbers::pi * square / n));
      work_[j] = work_[(size_ - j) % size_] = std::conj(chirp_[j]) / static_cast<double>(size_);
    }
    RunSmooth(work_.data(), filter_.data());
  }

  static std::shared_ptr<Plan> For(int64_t n) {
    thread_local std::vector<std::shared_ptr<Plan>> kept;
    if (n > kLongestKept) return std::make_shared<Plan>(n);
    for (const std::shared_ptr<Plan>& plan : kept) {
      if (plan->n_ == n) return plan;
    }
    if (kept.size() == kKeptPlans) kept.erase(kept.begin());
    return kept.emplace_back(std::make_shared<Plan>(n));
  }

  // The two must not overlap.
  void Run(const Z* in, Z* out) { size_ == n_ ? RunSmooth(in, out) : Convolve(in, out); }

  // The first n + 1 of the roots of unity of order 2 n.
  const std::vector<Z>& HalfTurns() {
    for (int64_t k = std::ssize(half_turns_); k <= n_; ++k) {
      half_turns_.push_back(k == n_ ? -1 : std::polar(1.0, -std::numbers::pi * k / n_));
    }
    return half_turns_;
  }

 private:
  void RunSmooth(const Z* in, Z* out) {
    passes_ ? passes_->Run(in, out) : TransformAsGrid(in, out, size_);
  }

  void Convolve(const Z* in, Z* out) {
    for (int64_t j = 0; j < size_; ++j) work_[j] = j < n_ ? Mul(in[j], chirp_[j]) : 0;
    RunSmooth(work_.data(), spectrum_.data());
    for (int64_t j = 0; j < size_; ++j) work_[j] = std::conj(Mul(spectrum_[j], filter_[j]));
    RunSmooth(work_.data(), spectrum_.data());
    for (int64_t j = 0; j < n_; ++j) out[j] = Mul(std::conj(spectrum_[j]), chirp_[j]);
  }

  int64_t n_, size_;
  std::optional<FftPasses> passes_;
  std::vector<Z> work_, chirp_, filter_, spectrum_, half_turns_;
};

// In place, in a dense c128 tensor. The inverse is the conjugate's transform, conjugated.
void TransformAxis(const Tensor& x, int64_t axis, bool inverse) {
  const int64_t n = x.dims()[axis];
  if (n == 1) return;
  const int64_t inner = Product(Part(x.dims(), axis + 1));
  const int64_t groups = CeilDiv(inner, kLinesAtOnce), widest = std::min(inner, kLinesAtOnce);
  ParallelFor(x.size() / n / inner * groups, 16 * n * widest, [&](int64_t begin, int64_t end) {
    const std::shared_ptr<Plan> plan = Plan::For(n);
    const Tensor scratch = Tensor::Allocate({{widest + 1, n}, DType::kComplex128});
    const auto line = [&](int64_t i) { return scratch.data<Z>() + i * n; };
    for (int64_t group = begin; group < end; ++group) {
      const int64_t first = group % groups * kLinesAtOnce, width = std::min(widest, inner - first);
      Z* data = x.data<Z>() + group / groups * n * inner + first;
      for (int64_t j = 0; j < n; ++j) {
        const Z* from = data + j * inner;
        for (int64_t i = 0; i < width; ++i) line(i + 1)[j] = inverse ? conj(from[i]) : from[i];
      }
      for (int64_t i = 0; i < width; ++i) plan->Run(line(i + 1), line(i));
      for (int64_t j = 0; j < n; ++j) {
        Z* to = data + j * inner;
        for (int64_t i = 0; i < width; ++i) {
          to[i] = inverse ? conj(line(i)[j]) / static_cast<double>(n) : line(i)[j];
        }
      }
    }
  });
}

// A real signal of even length n is transformed as n / 2 complex numbers. This turns frequency k of
// that into frequency k of the signal, given also frequency n / 2 - k; with conjugates, it goes
// back.
Z Untangled(Z own, Z mirrored, Z half_turn) {
  const Z a = 0.5 * own, b = 0.5 * conj(mirrored), odd = Mul(a - b, half_turn);
  return a + b + Z(odd.imag(), -odd.real());
}

// `work` holds 2 n numbers.
void RealForward(Plan& plan, int64_t n, const double* signal, Z* spectrum, Z* work) {
  const int64_t half = n / 2;
  if (n % 2 == 1) {
    std::copy_n(signal, n, work + n);
    plan.Run(work + n, work);
    work[0].imag(0);
    std::copy_n(work, half + 1, spectrum);
    return;
  }
  for (int64_t j = 0; j < half; ++j) work[n + j] = {signal[2 * j], signal[2 * j + 1]};
  plan.Run(work + n, work);
  work[half] = work[0];
  const std::vector<Z>& turns = plan.HalfTurns();
  for (int64_t k = 0; k <= half; ++k) spectrum[k] = Untangled(work[k], work[half - k], turns[k]);
}

void RealInverse(Plan& plan, int64_t n, const Z* spectrum, double* signal, Z* work) {
  const int64_t half = n / 2;
  const auto at = [&](int64_t k) {
    return k == 0 || 2 * k == n ? spectrum[k].real() : spectrum[k];
  };
  if (n % 2 == 1) {
    for (int64_t k = 0; k < n; ++k) work[n + k] = k <= half ? conj(at(k)) : at(n - k);
    plan.Run(work + n, work);
    for (int64_t j = 0; j < n; ++j) signal[j] = work[j].real() / n;
    return;
  }
  const std::vector<Z>& turns = plan.HalfTurns();
  for (int64_t k = 0; k < half; ++k)
    work[n + k] = Untangled(conj(at(k)), conj(at(half - k)), turns[k]);
  plan.Run(work + n, work);
  for (int64_t j = 0; j < half; ++j) {
    signal[2 * j] = work[j].real() / half;
    signal[2 * j + 1] = -work[j].imag() / half;
  }
}

// Between the rows of dense f64 signals and those of their c128 half spectra.
void TransformRealRows(const Tensor& signals, const Tensor& spectra, bool inverse) {
  const int64_t n = signals.dims().back();
  ParallelFor(signals.size() / n, 8 * n, [&](int64_t begin, int64_t end) {
    const std::shared_ptr<Plan> plan = Plan::For(n % 2 == 0 ? n / 2 : n);
    const Tensor work = Tensor::Allocate({{2, n}, DType::kComplex128});
    for (int64_t row = begin; row < end; ++row) {
      double* signal = signals.data<double>() + row * n;
      Z* spectrum = spectra.data<Z>() + row * (n / 2 + 1);
      inverse ? RealInverse(*plan, n, spectrum, signal, work.data<Z>())
              : RealForward(*plan, n, signal, spectrum, work.data<Z>());
    }
  });
}

}  // namespace

Tensor Fft(Tensor x, const FftAttrs& attrs, const ArrayType& type) {
  const bool inverse = attrs.kind == FftKind::kInverse || attrs.kind == FftKind::kRealInverse;
  const int64_t last = type.shape.Rank() - 1;
  if (attrs.kind == FftKind::kRealForward) {
    const Tensor signals = Converted(std::move(x), DType::kFloat64);
    x = Tensor::Allocate({type.shape, DType::kComplex128});
    TransformRealRows(signals, x, false);
  } else {
    x = Writable(Converted(std::move(x), DType::kComplex128));
    if (attrs.kind != FftKind::kRealInverse) TransformAxis(x, last, inverse);
  }
  for (int64_t i = 1; i < std::ssize(attrs.lengths); ++i) TransformAxis(x, last - i, inverse);
  if (attrs.kind == FftKind::kRealInverse) {
    const Tensor spectra = std::exchange(x, Tensor::Allocate({type.shape, DType::kFloat64}));
    TransformRealRows(x, spectra, true);
  }
  return Converted(std::move(x), type.dtype);
}

}  // namespace tenzr::kernels
