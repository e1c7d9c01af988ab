// SPDX-License-Identifier: Apache-2.0
// The matrix exponential, by scaling and squaring.
//
// exp(a) is exp(a / 2^s) squared s times. With s chosen so that the norm of a / 2^s is at most
// Higham's bound, the Pade approximant p(a) / p(-a) is exact to the type's precision.

#include "linalg/operands.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/transforms/autodiff.h"
#include "tenzr/transforms/control_flow.h"

namespace tenzr::linalg {
namespace {

Array Pade(const Array& a, int degree) {
  std::vector<double> terms = {1};
  for (int k = 1; k <= degree; ++k)
    terms.push_back(terms.back() * (degree - k + 1) / (k * (2.0 * degree - k + 1)));
  std::vector<Array> powers = {Array::Eye(NumRows(a), a.dtype()), Matmul(a, a)};
  for (int k = 2; k <= 3; ++k) powers.push_back(Matmul(powers.back(), powers[1]));
  // The even or odd terms, as a polynomial in a^2 whose upper half has the factor a^6.
  const auto half = [&](int parity) {
    Array sum = terms[parity] * powers[0];
    for (int k = 1; k <= 3; ++k) sum += terms[2 * k + parity] * powers[k];
    if (degree == 7) return sum;
    Array upper = terms[8 + parity] * powers[1];
    for (int k = 2; k <= 3; ++k) upper += terms[6 + 2 * k + parity] * powers[k];
    return sum + Matmul(powers[3], upper);
  };
  const Array even = half(0), odd = Matmul(a, half(1));
  return Solve(even - odd, even + odd);
}

// The approximant's error depends on high powers of a, which can be far smaller than the norm of a
// suggests. Halving more than they need would lose digits in the squarings (Al-Mohy and Higham).
Array EffectiveNorm(const Array& a) {
  const auto norm = [](const Array& x) {
    return Max(Sum(Abs(x), -2, {.keepdims = true}), -1, {.keepdims = true});
  };
  const Array second = Matmul(a, a), fourth = Matmul(second, second);
  const Array by_powers =
      Maximum(Pow(norm(fourth), 1.0 / 4), Pow(norm(Matmul(fourth, second)), 1.0 / 6));
  return Where(by_powers < norm(a), by_powers, norm(a));
}

}  // namespace

Array Expm(const Array& a) {
  const Array square = SquareMatrices("Expm", a);
  if (square.shape().NumElements() == 0) return square;
  const bool is_single = detail::RealOf(square.dtype()) == DType::kFloat32;
  const Array norm = EffectiveNorm(StopGradient(square));
  const Array needed = Ceil(Log2(norm / (is_single ? 3.9 : 5.37)));
  const Array halvings = Where(IsFinite(needed), Maximum(needed, 0), 0);
  const Array scale = Where(IsFinite(norm), Exp2(-halvings), NAN);
  // A matrix of a batch that is done is left out of the product, in which it could overflow.
  const auto square_again = [&](const Array& i, const Array& y) {
    const Array factor = Where(i < halvings, y, 0);
    return Where(i < halvings, Matmul(factor, factor), y);
  };
  return For(0, Astype(Max(halvings), DType::kInt32), square_again,
             Pade(square * scale, is_single ? 7 : 13), {.checkpoints = 16});
}

}  // namespace tenzr::linalg
