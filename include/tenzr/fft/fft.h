// SPDX-License-Identifier: Apache-2.0
// NumPy's discrete Fourier transforms, in n log n time for every length.
#pragma once

#include "tenzr/ops/axes.h"

#pragma GCC visibility push(default)

// Results are in single precision, or in double for float64, complex128 and 64-bit integers. A
// transform of no points is an error.
namespace tenzr::fft {

// Which direction is divided by the number of points; kOrtho divides both by its root.
enum class Norm : uint8_t { kBackward, kOrtho, kForward };

struct Options {
  // The length of the signal; the input is cut or padded with zeros to suit. The default is the
  // axis's size, or 2 * (size - 1) where the input is half a spectrum.
  std::optional<Int> n = std::nullopt;
  Axis axis = -1;
  Norm norm = Norm::kBackward;
};

Array Fft(const Array& x, const Options& options = {});
Array Ifft(const Array& x, const Options& options = {});
// From a real signal to its n / 2 + 1 frequencies that are not negative, and back.
Array Rfft(const Array& x, const Options& options = {});
Array Irfft(const Array& x, const Options& options = {});
// From the first half of a Hermitian signal to its real spectrum, and back.
Array Hfft(const Array& x, const Options& options = {});
Array Ihfft(const Array& x, const Options& options = {});

struct NdOptions {
  IntList s = {};    // Options::n for each axis; empty means the defaults.
  Axes axes = kAll;  // Given `s`, kAll means the last s.size().
  Norm norm = Norm::kBackward;
};

// Along several axes. The real transforms halve the last one listed.
Array Fftn(const Array& x, const NdOptions& options = {});
Array Ifftn(const Array& x, const NdOptions& options = {});
Array Rfftn(const Array& x, const NdOptions& options = {});
Array Irfftn(const Array& x, const NdOptions& options = {});

struct PlaneOptions {
  IntList s = {};
  Axes axes = {-2, -1};
  Norm norm = Norm::kBackward;
};

// The same, along the last two axes by default.
Array Fft2(const Array& x, const PlaneOptions& options = {});
Array Ifft2(const Array& x, const PlaneOptions& options = {});
Array Rfft2(const Array& x, const PlaneOptions& options = {});
Array Irfft2(const Array& x, const PlaneOptions& options = {});

// The frequency of each result of Fft or Rfft, for n samples `spacing` apart.
Array FftFreq(Int n, double spacing = 1, DType dtype = detail::FloatByDefault());
Array RfftFreq(Int n, double spacing = 1, DType dtype = detail::FloatByDefault());

// Moves frequency 0 to the middle, and back.
Array FftShift(const Array& x, const Axes& axes = kAll);
Array IfftShift(const Array& x, const Axes& axes = kAll);

}  // namespace tenzr::fft

#pragma GCC visibility pop
