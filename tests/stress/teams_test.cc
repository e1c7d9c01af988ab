// SPDX-License-Identifier: Apache-2.0
// The threaded kernels under whatever team OpenMP grants. CTest runs this under several settings.

#include <omp.h>

#include "support/expect.h"
#include "tenzr/linalg/linalg.h"

namespace tenzr::test {
namespace {

// Dense, since a lazy constant may take a shorter way.
Array DenseOnes(const Shape& shape) {
  return Array::From<float>(std::vector<float>(shape.NumElements(), 1), shape);
}

void ExpectRightKernels(const std::string& mode) {
  const auto convolve = [](const Arrays& in) {
    const auto loss = [](const Array& x, const Array& w) { return Sum(plax::Convolution(x, w)); };
    const auto [dx, dw] = Grad<0, 1>(loss)(in[0], in[1]);
    return Arrays{plax::Convolution(in[0], in[1]), dw, dx(kAll, kAll, 14, 14)};
  };
  constexpr float kWeight = 1 + 0x1p-9F;  // bfloat16 would round it to 1.
  for (const auto& [batch, features] : {std::pair{1, 16}, {16, 3}}) {
    EXPECT_SAME(
        RunIn(mode, convolve,
              {DenseOnes({batch, features, 28, 28}), kWeight * DenseOnes({4, features, 3, 3})}),
        {Array::Full({batch, 4, 26, 26}, 9 * kWeight * features),
         Array::Full({4, features, 3, 3}, 676.0F * batch),
         Array::Full({batch, features}, 36 * kWeight)});
  }
  const auto others = [](const Arrays& in) {
    const Array& x = in[0];
    return Arrays{Matmul(x, x), Sum(x),
                  Sum(x, 0),    Sort(CumSum(x, 1), 0)(0, -1),
                  Exp(x - 1),   linalg::Solve(x + 512 * Array::Eye(512), 1024 * x[0])};
  };
  const Array x = DenseOnes({512, 512});
  EXPECT_SAME(RunIn(mode, others, {x}),
              {512 * x, Array(512.0F * 512), 512 * x[0], Array(512.0F), x, x[0]}, 1e-4);
  // The eigenvalues of the identity plus ones are all 1, but for one that is greater by the size.
  const auto spectral = [](const Arrays& in) {
    const Array l = linalg::Cholesky(in[0]);
    const auto [q, r] = linalg::Qr(in[0]);
    return Arrays{linalg::Eigh(in[0]).eigenvalues, linalg::Svd(in[0]).s, Matmul(q, r),
                  Matmul(l, SwapAxes(l, -1, -2))};
  };
  for (const auto& [batch, n] : {std::pair{1, 160}, {5, 50}}) {
    const Array a = DenseOnes({batch, n, n}) + Array::Eye(n);
    const Array values = DenseOnes({batch, n}).At(kAll, -1).Add(n);
    EXPECT_SAME(RunIn(mode, spectral, {a}), {values, Flip(values, 1), a, a}, 1e-4);
  }
}

std::vector<std::string> HostModes() { return {"eager", Devices()[0].backend}; }

TEST(Teams, OutsideAParallelRegion) {
  const int threads = omp_get_max_threads(), dynamic = omp_get_dynamic();
  for (const std::string& mode : HostModes()) ExpectRightKernels(mode);
  EXPECT_EQ(omp_get_max_threads(), threads);
  EXPECT_EQ(omp_get_dynamic(), dynamic);
}

TEST(Teams, InsideTheProgramsOwn) {
  for (const int threads : {2, 1}) {
#pragma omp parallel for num_threads(threads)
    for (int i = 0; i < 2; ++i) ExpectRightKernels(HostModes()[i]);
  }
}

}  // namespace
}  // namespace tenzr::test
