// SPDX-License-Identifier: Apache-2.0
// The parts of Eigen's decompositions that linalg lacks.

#include "tenzr/number/factorizations.h"

#include "common/format.h"
#include "frontend/tracer.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"
#include "tenzr/transforms/control_flow.h"
#include "tenzr/transforms/custom.h"

namespace tenzr {
namespace {

// The X for which S X + X S = C, where S is symmetric. A small system is solved as it stands, and
// so has derivatives at repeated eigenvalues too.
Array SolveLyapunov(const Array& s, const Array& c) {
  constexpr int64_t kMaxSmallSide = 12;
  const int64_t n = s.shape().Dim(0);
  if (n > kMaxSmallSide) {
    const auto [values, v] = linalg::Eigh(s);
    const Array x = Matmul(Matmul(Transpose(v), c), v) / (values + ExpandDims(values, 1));
    return Matmul(Matmul(v, x), Transpose(v));
  }
  const Array eye = Array::Eye(n, s.dtype());
  const Array system = Einsum("ik,jl->ijkl", s, eye) + Einsum("ik,lj->ijkl", eye, s);
  return Reshape(linalg::Solve(Reshape(system, {n * n, n * n}), Flatten(c)), {n, n});
}

}  // namespace

// From a = R S: dR = R W, where S W + W S = R^T da - da^T R.
Array detail::NearestRotation(const Array& a) {
  const auto value = [](const Array& x) {
    const auto [u, values, vt] = linalg::Svd(x);
    const int64_t n = x.shape().Dim(0);
    const Array is_flipped = (Array::Arange(n) == n - 1) & (linalg::Det(Matmul(u, vt)) < 0);
    return Matmul(Where(is_flipped, -u, u), vt);
  };
  return CustomJvp("NearestRotation", value, [](const auto& x, const auto& dx) {
    const Array r = NearestRotation(std::get<0>(x)), turn = Matmul(Transpose(r), std::get<0>(dx));
    const Array s = Matmul(Transpose(r), std::get<0>(x));
    return std::pair{r, Matmul(r, SolveLyapunov(s, turn - Transpose(turn)))};
  })(a);
}

Array detail::SymmetricRoot(const Array& a) {
  const auto value = [](const Array& x) {
    const auto [values, v] = linalg::Eigh(x);
    return Matmul(v * Sqrt(values), Transpose(v));
  };
  return CustomJvp("SymmetricRoot", value, [](const auto& x, const auto& dx) {
    const Array root = SymmetricRoot(std::get<0>(x));
    return std::pair{root, SolveLyapunov(root, std::get<0>(dx))};
  })(a);
}

// Each pivot is the largest of the diagonal elements that are left, as they were at the start.
Arrays detail::PivotedLdl(const Array& a) {
  const int64_t size = a.shape().Dim(0);
  const Array places = Array::Arange(size, DType::kInt32);
  const auto pivot = [&](const Arrays& state, const Array& k) {
    const Array largest = ArgMax(Where(places >= k, state[0], -1));
    const Array swap = Where(places == k, largest, Where(places == largest, k, places));
    return std::pair{Arrays{Take(state[0], swap), Take(state[1], swap)}, largest};
  };
  if (size == 0) return {a, places, places};
  const auto [sorted, swaps] =
      Scan(pivot, Arrays{Abs(plax::StopGradient(Diagonal(a))), places}, places);
  const auto eliminate = [&](const Array& k, const Array& rest) {
    const Array column = Where(places > k, rest(kAll, k), 0), d = rest(k, k);
    // A column of zeros under a zero pivot stays. Any other becomes infinite, which info() reports.
    const Array factors = column / Where((d == 0) & (column == 0), 1, d);
    return Where((places == k) & ExpandDims(places > k, 1), ExpandDims(factors, 1),
                 rest - Outer(factors, column));
  };
  return {Tril(For(0, size, eliminate, Take(Take(a, sorted[1], 0), sorted[1], 1))), sorted[1],
          swaps};
}

Array detail::SolveByLdl(const Arrays& factors, const Array& b) {
  const Array d = ExpandDims(Diagonal(factors[0]), 1), is_zero = d == 0;
  const Array y = linalg::SolveTriangular(factors[0], Take(b, factors[1], 0),
                                          {.lower = true, .unit_diagonal = true});
  const Array x =
      linalg::SolveTriangular(factors[0], Where(is_zero, 0, y / d),
                              {.lower = true, .transpose = true, .unit_diagonal = true});
  return ZerosLike(x).At(factors[1]).Set(x);
}

Array detail::SolveByQr(const Array& a, const Array& b) {
  const int64_t columns = a.shape().Dim(1), rank = std::min(a.shape().Dim(0), columns);
  const auto [q, r] = linalg::Qr(a(kAll, Slice{.stop = rank}));
  const Array x = linalg::SolveTriangular(r, Matmul(Transpose(q), b));
  return Concatenate({x, Array::Zeros({columns - rank, b.shape().Dim(1)}, x.dtype())});
}

std::vector<int> detail::KnownIntegers(const char* member, const Array& integers) {
  if (KnownValue(integers).IsSymbolic()) {
    throw StructureError(
        Format("Eigen's {}() must be a plain C++ value, but it depends on a matrix that is not "
               "known while "
               "tracing; use solve(), or tenzr::linalg",
               member));
  }
  return integers.ToVector<int>();
}

}  // namespace tenzr
