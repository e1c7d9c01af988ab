// SPDX-License-Identifier: Apache-2.0
// Eigenvalues and eigenvectors of any square matrix, which only LAPACK computes.

#include "frontend/defined_op.h"
#include "kernels/linalg/linalg.h"
#include "linalg/operands.h"
#include "ops/promotion.h"
#include "tenzr/ops/products.h"
#include "transforms/autodiff/jvp.h"

namespace tenzr::linalg {
namespace {

[[noreturn]] void FailWithoutLapack() {
  Fail(
      "Eig: it needs LAPACK, and so runs only in this process, eagerly or on cpu or the "
      "interpreter, and only if OpenBLAS "
      "is installed; for a symmetric matrix, Eigh runs anywhere");
}

// The op's one result holds each matrix's values as a first row, above any vectors.
template <bool kHasVectors>
Array Packed(const Array& a) {
  const auto infer = [](const Types& in) {
    const Shape& shape = in[0].shape;
    return ArrayType{Replaced(shape.Dims(), shape.Rank() - 2, kHasVectors ? shape.Dim(-1) + 1 : 1),
                     DType::kComplex128};
  };
  const auto compute = [](const std::vector<InputView>& in, const OutputView& out) {
    if (!kernels::Eig({in[0].type, detail::Buffer::Wrap(in[0].data, nullptr)}, kHasVectors,
                      out.As<std::complex<double>>().data()))
      FailWithoutLapack();
  };
  static const auto* const kOp = new Primitive(PrimitiveOf(
      {.name = kHasVectors ? "Eig" : "Eigvals",
       .infer = infer,
       .compute = compute,
       .batch = [](const Arrays& in,
                   const auto&) { return std::pair{Packed<kHasVectors>(in[0]), BatchAxis(0)}; },
       .expansion = [](const Types&) -> Txpr { FailWithoutLapack(); }}));
  return Bind(*kOp, {a})[0];
}

Arrays Decompose(const Array& a, bool has_vectors);

// With C = V^-1 da V, the values move by its diagonal. Vector j gains C_ij / (w_j - w_i) of vector
// i, less what keeps its length 1 and its largest element real.
std::pair<Arrays, Arrays> DecompositionJvp(const Array& a, const Array& da, bool has_vectors) {
  // A value's condition number is the length of its row of V^-1. Rounding parts the repeated values
  // of a defective matrix, which have no derivative, but leaves that number near 1 / sqrt(epsilon).
  constexpr double kMaxCondition = 1e7, kMinGap = 64 * Epsilon(DType::kFloat64);
  const Arrays y = Decompose(a, true);
  const Array &w = y[0], &v = y[1], inverse = Inv(v);
  const Array gaps = AsRow(w) - AsColumn(w),
              size = Max(Abs(plax::StopGradient(AsRow(w))), -1, {.keepdims = true});
  // Scaling the matrix's rows and columns makes that number large too, but not this one.
  const Array scaled_condition =
      Sum(Abs(inverse) * Abs(MatrixTranspose(v)), -1, {.keepdims = true});
  const Array is_repeated =
      Any((!OnDiagonal(gaps)) & (Abs(gaps) * kMaxCondition <= size), -1, {.keepdims = true});
  const Array is_defective =
      (!(Norm(plax::StopGradient(inverse), -1, {.keepdims = true}) < kMaxCondition)) &
      (is_repeated | !(scaled_condition < kMaxCondition / 16));
  const Array c = Matmul(Matmul(inverse * Where(is_defective, NAN, 1.0), Astype(da, v.dtype())), v);
  if (!has_vectors) return {{w}, {MainDiagonal(c)}};
  const Array moved =
      Matmul(v, c * Where(OnDiagonal(c), 0, Where(Abs(gaps) > kMinGap * size, 1.0, NAN) / gaps));
  // LAPACK has made one of the largest elements real.
  const Array pivots = ArgMax(Where(Imag(v) == 0, Abs(v), 0), -2, {.keepdims = true});
  const Array stretch = Real(Sum(Conj(v) * moved, -2, {.keepdims = true}));
  const Array turn = Imag(TakeAlongAxis(moved, pivots, -2)) / Real(TakeAlongAxis(v, pivots, -2));
  return {y, {MainDiagonal(c), moved - v * plax::Complex(stretch, turn)}};
}

Arrays Decompose(const Array& a, bool has_vectors) {
  const auto f = [=](const Arrays& in) {
    const Array packed = has_vectors ? Packed<true>(in[0]) : Packed<false>(in[0]),
                values = packed(kEllipsis, 0, kAll);
    return has_vectors ? Arrays{values, Rows(packed, 1, NumRows(packed))} : Arrays{values};
  };
  if (a.shape().NumElements() == 0) return f({plax::StopGradient(a)});
  return CallWithLazyRule(
      "Eig", f,
      [=](const Arrays& x, const Arrays& dx) { return DecompositionJvp(x[0], dx[0], has_vectors); },
      {a});
}

Arrays InOwnPrecision(const char* op, const Array& given, bool has_vectors) {
  const Array a = SquareMatrices(op, given);
  Arrays results = Decompose(Astype(a, PromoteTypes(a.dtype(), DType::kFloat64)), has_vectors);
  for (Array& result : results) result = Astype(result, PromoteTypes(a.dtype(), DType::kComplex64));
  return results;
}

}  // namespace

std::pair<Array, Array> Eig(const Array& a) {
  const Arrays results = InOwnPrecision("Eig", a, true);
  return {results[0], results[1]};
}

Array Eigvals(const Array& a) { return InOwnPrecision("Eigvals", a, false)[0]; }

}  // namespace tenzr::linalg
