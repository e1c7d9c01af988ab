// SPDX-License-Identifier: Apache-2.0
// Derivatives of products, transforms and factorisations.

#include "ops/matrices.h"
#include "tenzr/ops/products.h"
#include "transforms/autodiff/jvp.h"

namespace tenzr {
namespace {

Array BilinearTangent(const Primitive& primitive, const Arrays& x, const Array&, const Arrays& dx) {
  const Array from_left = LinearTangent(primitive, x, dx, 0, 1);
  return Plus(from_left, LinearTangent(primitive, x, dx, 1, 2));
}

// From A = L L^H: dL = L F(L^-1 dA L^-H), where F keeps the lower triangle and halves the diagonal.
// Only one triangle of A is read, so dA is that triangle mirrored.
Array CholeskyTangent(const Primitive& primitive, const Arrays&, const Array& y, const Arrays& dx) {
  const bool lower = primitive.As<CholeskyAttrs>().lower;
  const Array factor = lower ? y : Adjoint(y);
  const auto halved = [&](const Array& m) { return 0.5 * (Tril(m) + Tril(m, -1)); };
  const Array half = halved(lower ? dx[0] : Adjoint(dx[0]));
  const Array inner =
      plax::TriangularSolve(factor, plax::TriangularSolve(factor, half + Adjoint(half)),
                            {.left_side = false, .transpose = true, .conjugate = true});
  const Array change = Matmul(factor, halved(inner));
  return lower ? change : Adjoint(change);
}

// From A X = B: A dX = dB - dA X.
Array TriangularSolveTangent(const Primitive& primitive, const Arrays& x, const Array& y,
                             const Arrays& dx) {
  const auto& attrs = primitive.As<TriangularSolveAttrs>();
  Array rhs = dx[1];
  if (!IsNull(dx[0])) {
    const int64_t skip = attrs.unit_diagonal ? 1 : 0;
    Array da = attrs.lower ? Tril(dx[0], -skip) : Triu(dx[0], skip);
    if (attrs.transpose) da = attrs.conjugate ? Adjoint(da) : SwapAxes(da, -1, -2);
    rhs = Plus(rhs, -(attrs.left_side ? Matmul(da, y) : Matmul(y, da)));
  }
  return plax::TriangularSolve(x[0], rhs, attrs);
}

}  // namespace

void AddLinalgJvps(JvpRules& rules) {
  rules.Add({OpCode::kDotGeneral, OpCode::kConvolution}, FromFormula(BilinearTangent));
  rules.Add(OpCode::kFft, LinearIn());
  rules.Add(OpCode::kCholesky, FromFormula(CholeskyTangent));
  rules.Add(OpCode::kTriangularSolve, FromFormula(TriangularSolveTangent));
}

}  // namespace tenzr
