// SPDX-License-Identifier: Apache-2.0
// LAPACK's routines as primitives. Most return a status last, which JAX turns into NaN.

#include "stablehlo/import/lapack.h"

#include "txpr/expansions/matrices.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;

// JAX passes LAPACK's option letters as numbers.
bool HasOption(const Site& s, const char* name, char letter) {
  return s.attributes().Nested("mhlo.backend_config").Integer(name) == letter;
}

// Zeros, for a result that the routine leaves undefined or a status that reports success.
VarId Unset(Site& s, size_t result) { return s.Full(s.Result(result), 0); }

// Whether any element in the last `count` axes is true.
VarId AnyInLast(Site& s, VarId flags, int64_t count) {
  const int64_t rank = s.TypeOf(flags).shape.Rank();
  return s.Op(kReduce, {flags}, ReduceAttrs{Combiner::kMax, Range(rank - count, rank)});
}

VarIds Potrf(Site& s) {
  const VarId factor = s.Op(kCholesky, {s.In(0)}, CholeskyAttrs{HasOption(s, "uplo", 'L')});
  return {factor, s.Convert(AnyInLast(s, s.Op(kNe, {factor, factor}), 2), DType::kInt32)};
}

VarIds Trsm(Site& s) {
  const TriangularSolveAttrs attrs{HasOption(s, "side", 'L'), HasOption(s, "uplo", 'L'),
                                   HasOption(s, "diag", 'U'), !HasOption(s, "trans_x", 'N'),
                                   HasOption(s, "trans_x", 'C')};
  const VarId x = s.Op(kTriangularSolve, {s.In(0), s.In(1)}, attrs);
  if (s.in().size() == 2) return {x};
  return {s.Op(kMul, {s.Broadcast(s.In(2), s.TypeOf(x).shape), x})};
}

// LAPACK counts rows from 1. JAX takes a zero pivot for a success.
VarIds Getrf(Site& s) {
  const VarIds lu = s.Append({kLu}, {s.In(0)});
  return {lu[0], s.Op(kAdd, {lu[1], s.FullLike(lu[1], 1)}), Unset(s, 2)};
}

VarIds Geqrf(Site& s) { return s.Append({kQr, QrAttrs{QrMode::kRaw}}, {s.In(0)}); }

// The matrix whose raw QR factors the operands are, with columns cut off or added at the end.
std::optional<VarId> FactoredMatrix(Site& s) {
  const Equation* qr = s.definitions().Match(s.In(1), kQr);
  if (qr == nullptr || qr->As<QrAttrs>().mode != QrMode::kRaw || qr->outputs[1] != s.In(1))
    return {};
  VarId packed = s.In(0);
  const Shape shape = s.TypeOf(packed).shape;
  const Ints zeros(shape.Rank(), 0);
  if (const Equation* slice = s.definitions().Match(packed, kSlice)) {
    if (slice->As<SliceAttrs>().limits == shape.Dims()) packed = slice->inputs[0];
  } else if (const Equation* pad = s.definitions().Match(packed, kPad)) {
    const auto& attrs = pad->As<PadAttrs>();
    if (attrs.low == zeros && attrs.interior == zeros && attrs.high.back() >= 0) {
      packed = pad->inputs[0];
    }
  }
  if (packed != qr->outputs[0] || s.TypeOf(packed).shape.Dim(-2) != shape.Dim(-2)) return {};
  return qr->inputs[0];
}

VarIds Orgqr(Site& s) {
  const Ints dims = s.TypeOf(s.In(0)).shape.Dims();
  const Ints scales = s.TypeOf(s.In(1)).shape.Dims();
  if (dims.size() < 2 || scales.empty() || dims.end()[-2] < dims.back() ||
      scales.back() > dims.back() ||
      Part(scales, 0, scales.size() - 1) != Part(dims, 0, dims.size() - 2)) {
    Fail("expected m by n matrices and k scales each, with m >= n >= k; got {}",
         s.draft().txpr.TypesOf(s.in()));
  }
  // Q has a derivative even where its reflections have none, as at the identity.
  const bool is_reduced = dims.back() == scales.back();
  if (const auto a = FactoredMatrix(s); a && (is_reduced || dims.back() == dims.end()[-2])) {
    return {s.Op(kQr, {*a}, QrAttrs{is_reduced ? QrMode::kReduced : QrMode::kComplete})};
  }
  using expansions::Value;
  const Value q = HouseholderProduct(AsMatrices(Value(s.draft().txpr, s.In(0))),
                                     AsMatrices(Value(s.draft().txpr, s.In(1)), 1), dims.back());
  return {s.Reshape(q.var(), dims)};
}

// From the right, x Q is the adjoint of Q's adjoint times x's.
VarIds Ormqr(Site& s) {
  const auto& options = s.attributes().Nested("mhlo.backend_config");
  const bool is_left = options.Integer("left") != 0, by_adjoint = options.Integer("transpose") != 0;
  const Ints packed = s.TypeOf(s.In(0)).shape.Dims(), scales = s.TypeOf(s.In(1)).shape.Dims();
  const Ints dims = s.TypeOf(s.In(2)).shape.Dims();
  const size_t batch = std::max<size_t>(dims.size(), 2) - 2;
  if (dims.size() < 2 || packed.size() != dims.size() || scales.size() != batch + 1 ||
      Part(packed, 0, batch) != Part(dims, 0, batch) ||
      Part(scales, 0, batch) != Part(dims, 0, batch) ||
      packed[batch] != dims[batch + (is_left ? 0 : 1)] ||
      scales.back() > std::min(packed[batch], packed.back())) {
    Fail("expected m by n reflections, k scales and a matrix that they fit; got {}",
         s.draft().txpr.TypesOf(s.in()));
  }
  const auto in = [&](size_t i) {
    return AsMatrices(expansions::Value(s.draft().txpr, s.In(i)), i == 1 ? 1 : 2);
  };
  const expansions::Value y = is_left
                                  ? Reflected(in(0), in(1), in(2), by_adjoint)
                                  : Adjoint(Reflected(in(0), in(1), Adjoint(in(2)), !by_adjoint));
  return {s.Reshape(y.var(), dims)};
}

VarIds Syevd(Site& s) {
  const EighAttrs attrs{HasOption(s, "uplo", 'L'), HasOption(s, "mode", 'V')};
  const VarIds eigh = s.Append({kEigh, attrs}, {s.In(0)});
  return {attrs.compute_vectors ? eigh[1] : Unset(s, 0), eigh[0], Unset(s, 2)};
}

// The first result is the operand's memory, used as scratch space.
VarIds Gesdd(Site& s) {
  const SvdAttrs attrs{HasOption(s, "mode", 'A'), !HasOption(s, "mode", 'N')};
  const VarIds svd = s.Append({kSvd, attrs}, {s.In(0)});
  if (!attrs.compute_vectors) return {s.In(0), svd[0], Unset(s, 2), Unset(s, 3), Unset(s, 4)};
  return {s.In(0), svd[0], svd[1], svd[2], Unset(s, 4)};
}

// The first three results are the diagonals' memory, used as scratch space.
VarIds Gtsv(Site& s) {
  const ArrayType b = s.TypeOf(s.In(3));
  const Ints dims = b.shape.Dims();
  if (dims.size() < 2 || !IsInexact(b.dtype) ||
      s.draft().txpr.TypesOf(Part(s.in(), 0, 3)) !=
          Types(3, {Part(dims, 0, dims.size() - 1), b.dtype})) {
    Fail("expected three diagonals of n elements and an n by k matrix; got {}",
         s.draft().txpr.TypesOf(s.in()));
  }
  if (b.shape.NumElements() == 0) return {s.In(0), s.In(1), s.In(2), s.In(3), Unset(s, 4)};
  const auto operand = [&](size_t i) {
    return AsMatrices(expansions::Value(s.draft().txpr, s.In(i)), i < 3 ? 1 : 2);
  };
  const auto solved = SolveTridiagonal(operand(0), operand(1), operand(2), operand(3));
  return {s.In(0), s.In(1), s.In(2), s.Reshape(solved[0].var(), dims),
          s.Reshape(solved[1].As(DType::kInt32).var(), s.Result(4).shape)};
}

constexpr NamedRule kRoutines[] = {
    {"potrf_ffi", Potrf}, {"trsm_ffi", Trsm},   {"getrf_ffi", Getrf}, {"geqrf_ffi", Geqrf},
    {"orgqr_ffi", Orgqr}, {"ungqr_ffi", Orgqr}, {"syevd_ffi", Syevd}, {"heevd_ffi", Syevd},
    {"gesdd_ffi", Gesdd}, {"gesvd_ffi", Gesdd}, {"gtsv_ffi", Gtsv},   {"ormqr_ffi", Ormqr},
    {"unmqr_ffi", Ormqr},
};

}  // namespace

Rule* LapackRule(std::string_view target) {
  constexpr std::string_view kPrefix = "lapack_";  // A letter for the element type follows.
  if (!target.starts_with(kPrefix) || target.size() == kPrefix.size()) return nullptr;
  const auto* found =
      std::ranges::find(kRoutines, target.substr(kPrefix.size() + 1), &NamedRule::name);
  return found == std::end(kRoutines) ? nullptr : found->rule;
}

}  // namespace tenzr::stablehlo
