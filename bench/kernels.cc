// SPDX-License-Identifier: Apache-2.0
// Programs that each time one kind of generated kernel. jax_kernels.py holds JAX's forms.

#include <tenzr/tenzr.h>

#include "workloads.h"

namespace bench {
namespace {

namespace tz = tenzr;
using tz::Array;

Array Power(const Array& spectrum) {
  return tz::Square(tz::Real(spectrum)) + tz::Square(tz::Imag(spectrum));
}

// The power spectrum of complex signals, along their last axes.
Workload Spectrum(std::string name, int rank, const std::function<tz::Shape(int64_t)>& shape) {
  const auto power = [rank](const Arrays& x) {
    return Arrays{Power(rank == 1 ? tz::fft::Fft(x[0]) : tz::fft::Fft2(x[0]))};
  };
  return {std::move(name), power, [shape](int64_t n) {
            return Arrays{tz::plax::Complex(Normal(0, shape(n)), Normal(1, shape(n)))};
          }};
}

// Semi-implicit steps of the Allen-Cahn equation on a periodic square.
Arrays SpectralSolver(const Arrays& in) {
  const int64_t side = in[0].shape().Dim(0);
  const Array squares = tz::Square(tz::fft::FftFreq(side))(tz::kAll, tz::kNewAxis) +
                        tz::Square(tz::fft::RfftFreq(side));
  const Array damping = 1 / (1 + 4 * squares);
  const auto step = [&](const Array&, const Array& u) {
    return tz::fft::Irfft2(tz::fft::Rfft2(u + 0.1 * (u - u * u * u)) * damping);
  };
  return {tz::For(0, 20, step, in[0])};
}

Arrays PowerIteration(const Arrays& in) {
  const auto step = [&](const Array&, const Array& x) {
    const Array y = tz::Matmul(in[0], x);
    return y / tz::Sqrt(tz::Sum(y * y));
  };
  return {tz::For(0, 100, step, in[1])};
}

Arrays Upsampled(const Arrays& in) {
  const tz::nn::ConvTranspose layer = {.weight = in[1], .options = {.strides = {4}, .padding = 2}};
  return {layer(in[0])};
}

Arrays Depthwise(const Arrays& in) {
  const tz::nn::Conv layer = {.weight = in[1], .options = {.padding = 1, .groups = 96}};
  return {layer(in[0])};
}

}  // namespace

std::vector<Workload> Kernels() {
  return {
      {"conv_transposed", Upsampled,
       [](int64_t n) { return Arrays{Normal(0, {4 * n, 1024, 128}), Normal(1, {8, 64, 128})}; }},
      {"conv_depthwise", Depthwise,
       [](int64_t n) { return Arrays{Normal(0, {4 * n, 56, 56, 96}), Normal(1, {3, 3, 1, 96})}; }},
      {"matvec_loop", PowerIteration,
       [](int64_t n) {
         const int64_t side = Side(512, n);
         return Arrays{tz::Abs(Normal(0, {side, side})), tz::Abs(Normal(1, {side}))};
       }},
      Spectrum("fft_long", 1, [](int64_t n) { return tz::Shape{n << 18}; }),
      Spectrum("fft_batch", 1, [](int64_t n) { return tz::Shape{256 * n, 1024}; }),
      Spectrum("fft_prime", 1, [](int64_t n) { return tz::Shape{64 * n, 1009}; }),
      Spectrum("fft_plane", 2, [](int64_t n) { return tz::Shape{512 * n, 512}; }),
      {"rfft_frames", [](const Arrays& x) { return Arrays{Power(tz::fft::Rfft(x[0]))}; },
       [](int64_t n) { return Arrays{Normal(0, {1000 * n, 400})}; }},
      {"spectral_solver", SpectralSolver,
       [](int64_t n) { return Arrays{Normal(0, {2 * Side(64, n), 2 * Side(64, n)}, 0.3)}; }},
  };
}

}  // namespace bench
