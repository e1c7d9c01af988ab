// SPDX-License-Identifier: Apache-2.0
// Implicit QR steps with Wilkinson's shift, on tridiagonal and bidiagonal matrices.

#include "kernels/linalg/band.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace tenzr::kernels::small {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
constexpr int64_t kMaxStepsPerValue = 30;  // About two are usual.

// The rotation that takes (x, y) to (r, 0).
struct Givens {
  Givens(double x, double y) : r(std::sqrt(x * x + y * y)) {
    if (r < 1e-140) r = std::hypot(x, y);
    if (r < std::numeric_limits<double>::min()) return;
    c = x / r;
    s = y / r;
  }

  void Apply(double& x, double& y) const { y = c * y - s * std::exchange(x, c * x + s * y); }
  void Apply(const Vectors& rows, int64_t i, int64_t j) const {
    double* x = rows.data + i * rows.size;
    double* y = rows.data + j * rows.size;
    const Givens rotation = *this;  // The stores cannot change a copy.
#pragma omp simd
    for (int64_t k = 0; k < rows.size; ++k) rotation.Apply(x[k], y[k]);
  }

  double r, c = 1, s = 0;
};

void SetIdentity(const Vectors& vectors) {
  std::fill_n(vectors.data, vectors.size * vectors.size, 0);
  for (int64_t i = 0; i < vectors.size; ++i) vectors.data[i * vectors.size + i] = 1;
}

// The eigenvalue of [[a, b], [b, c]] that is nearer to c. b is not 0.
double Shift(double a, double b, double c) {
  const double half = (a - c) / 2;
  return c - b * (b / (half + std::copysign(std::hypot(half, b), half)));
}

// Calls step(first, last) on the last block that has not come apart, until all have.
template <class IsNegligible, class Step>
bool Deflate(Band& band, const IsNegligible& is_negligible, const Step& step) {
  int64_t budget = kMaxStepsPerValue * std::ssize(band.diagonal);
  for (int64_t last = std::ssize(band.beside); last > 0;) {
    int64_t first = last;
    while (first > 0 && !is_negligible(first - 1)) --first;
    if (first > 0) band.beside[first - 1] = 0;
    if (first == last) {
      --last;
    } else {
      if (budget-- == 0) return false;
      step(first, last);
    }
  }
  return true;
}

void SymmetricStep(Band& band, int64_t first, int64_t last, const Vectors& vectors) {
  auto& [d, e] = band;
  double x = d[first] - Shift(d[last - 1], e[last - 1], d[last]);
  double bulge = e[first];
  for (int64_t k = first; k < last; ++k) {
    const Givens g(x, bulge);
    if (k > first) e[k - 1] = g.r;
    const double mixed = g.s * (d[k + 1] - d[k]) + 2 * g.c * e[k];
    d[k] += g.s * mixed;
    d[k + 1] -= g.s * mixed;
    x = e[k] = g.c * mixed - e[k];
    bulge = 0;
    if (k + 1 < last) g.Apply(bulge, e[k + 1]);
    g.Apply(vectors, k, k + 1);
  }
}

// A zero on the diagonal would stop the shift from travelling, but lets its row be cleared.
void ClearRow(Band& band, int64_t row, int64_t last, const Vectors& left) {
  auto& [d, e] = band;
  d[row] = 0;
  double bulge = std::exchange(e[row], 0);
  for (int64_t k = row + 1; k <= last; ++k) {
    const Givens g(d[k], std::exchange(bulge, 0));
    d[k] = g.r;
    if (k < last) g.Apply(e[k], bulge);
    g.Apply(left, k, row);
  }
}

// A step on B^T B, carried out on B.
void UpperStep(Band& band, int64_t first, int64_t last, const Vectors& left, const Vectors& right) {
  auto& [d, e] = band;
  const double above = last - 1 > first ? e[last - 2] : 0;
  double x = d[first] * d[first] - Shift(d[last - 1] * d[last - 1] + above * above,
                                         d[last - 1] * e[last - 1],
                                         d[last] * d[last] + e[last - 1] * e[last - 1]);
  double bulge = d[first] * e[first];
  for (int64_t k = first; k < last; ++k) {
    const Givens columns(x, std::exchange(bulge, 0));
    if (k > first) e[k - 1] = columns.r;
    columns.Apply(d[k], e[k]);
    columns.Apply(bulge, d[k + 1]);
    columns.Apply(right, k, k + 1);
    const Givens rows(d[k], std::exchange(bulge, 0));
    d[k] = rows.r;
    rows.Apply(e[k], d[k + 1]);
    if (k + 1 < last) rows.Apply(bulge, e[k + 1]);
    rows.Apply(left, k, k + 1);
    x = e[k];
  }
}

}  // namespace

bool DiagonalizeSymmetric(Band& band, const Vectors& vectors) {
  const auto is_negligible = [&](int64_t i) {
    const double around = std::abs(band.diagonal[i]) + std::abs(band.diagonal[i + 1]);
    return std::abs(band.beside[i]) <= kEpsilon / 2 * (around + kEpsilon);
  };
  SetIdentity(vectors);
  return Deflate(band, is_negligible,
                 [&](int64_t first, int64_t last) { SymmetricStep(band, first, last, vectors); });
}

bool DiagonalizeUpper(Band& band, const Vectors& left, const Vectors& right) {
  const auto is_negligible = [&](int64_t i) {
    const double around = std::abs(band.diagonal[i]) + std::abs(band.diagonal[i + 1]);
    return std::abs(band.beside[i]) <= kEpsilon / 2 * std::max(around, 0.5);
  };
  const auto step = [&](int64_t first, int64_t last) {
    for (int64_t row = last - 1; row >= first; --row) {
      if (std::abs(band.diagonal[row]) <= kEpsilon / 4) return ClearRow(band, row, last, left);
    }
    UpperStep(band, first, last, left, right);
  };
  SetIdentity(left);
  SetIdentity(right);
  return Deflate(band, is_negligible, step);
}

}  // namespace tenzr::kernels::small
