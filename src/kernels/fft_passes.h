// SPDX-License-Identifier: Apache-2.0
// The Fourier transform of one line whose length has only small prime factors.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace tenzr::kernels {

// Forward transforms of one length. Not for several threads at once.
class FftPasses {
 public:
  // Whether n has only small prime factors. A pass takes time in proportion to its factor.
  static bool Takes(int64_t n);

  explicit FftPasses(int64_t n);

  // The two must not overlap.
  void Run(const std::complex<double>* in, std::complex<double>* out);

 private:
  std::vector<int> radices_;
  std::vector<std::complex<double>> roots_, work_;
};

}  // namespace tenzr::kernels
