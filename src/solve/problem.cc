// SPDX-License-Identifier: Apache-2.0
// Between trees and vectors, and what a failure does to derivatives.

#include "solve/problem.h"

#include "ops/axes.h"
#include "ops/promotion.h"
#include "tenzr/transforms/jacobian.h"

namespace tenzr::solve {

Layout::Layout(const char* op, const Arrays& leaves, bool allows_complex)
    : op_(op), leaves_(TypesOf(leaves)) {
  int64_t size = 0;
  DType common = DType::kFloat32;
  for (const ArrayType& leaf : leaves_) {
    if (!IsInexact(leaf.dtype) || IsHalf(leaf.dtype) ||
        (IsComplex(leaf.dtype) && !allows_complex)) {
      Fail(
          "{}: the unknowns must be float32 or float64, got {}; convert them with Astype, or let "
          "the function capture what is fixed",
          op, leaf);
    }
    size += leaf.shape.NumElements();
    common = PromoteTypes(common, leaf.dtype);
  }
  if (size == 0) Fail("{}: the unknowns have no elements", op);
  type_ = {{size}, common};
}

Array Layout::Vector(const Arrays& leaves) const {
  Arrays parts;
  for (const Array& leaf : leaves) {
    if (IsComplex(leaf.dtype()) && !IsComplex(type_.dtype))
      Fail("{}: the function returns {}, but the unknowns are real", op_, leaf.type());
    parts.push_back(Astype(Flatten(leaf), type_.dtype));
  }
  if (parts.empty()) Fail("{}: the function returns no array", op_);
  return Concatenate(parts);
}

Array Layout::VectorLike(const Arrays& leaves) const {
  if (!std::ranges::equal(TypesOf(leaves), leaves_, {}, &ArrayType::shape, &ArrayType::shape))
    Fail("{}: the function must return the shapes of {}, got {}", op_, leaves_, TypesOf(leaves));
  return Vector(leaves);
}

Arrays Layout::Leaves(const Array& vectors) const {
  const int64_t last = vectors.shape().Rank() - 1;
  Arrays leaves;
  int64_t start = 0;
  for (const auto& [shape, dtype] : leaves_) {
    const Array part = SliceAlong(vectors, last, start, start + shape.NumElements());
    leaves.push_back(
        Astype(plax::Reshape(part, Join(Part(part.shape().Dims(), 0, last), shape.Dims())), dtype));
    start += shape.NumElements();
  }
  return leaves;
}

Closure Closure::Of(const std::function<Array(const Arrays&)>& f, const Types& inputs) {
  auto [program, captured] = Stage([&](const Arrays& x) { return Arrays{f(x)}; }, inputs);
  return {std::move(program), std::move(captured)};
}

Closure Closure::Of(const FlatFn& f, const Layout& layout) {
  return Of([&](const Arrays& x) { return layout.Vector(f(layout.Leaves(x[0]))); },
            {layout.type()});
}

void ExpectSquare(const char* op, const Closure& equations, const Layout& unknowns) {
  const int64_t count = equations.program->OutputTypes()[0].shape.Dim(0);
  if (count != unknowns.size()) {
    Fail("{}: the function gives {} equations for {} unknowns; use LeastSquares if they differ", op,
         count, unknowns.size());
  }
}

void ExpectRealScalar(const char* op, const char* what, const Operand& value) {
  const ArrayType type = {ShapeOf(value), ResultDType(value, value)};
  if (type.shape.Rank() != 0 || IsComplex(type.dtype))
    Fail("{}: {} must be real scalars, got {}; use Vmap for several", op, what, type);
}

Array ChangeOf(const Closure& f, const Array& x, const Arrays& tangents) {
  return RunJvp(AsFunction(f.program), Join(f.captured, Arrays{x}),
                Join(Part(tangents, 0, f.captured.size()), Arrays(1)))
      .tangents[0];
}

std::pair<Array, Array> WithJacobian(const std::function<Array(const Array&)>& f, const Array& x) {
  return ValueAndJacFwd(f)(x);
}

// Scaling the value's own tangent would not do: after no steps, it may not depend on an input.
Array WithNanSlopesUnless(const Array& is_valid, const Array& value, const Arrays& inputs) {
  const auto rule = [](const Arrays& x, const Arrays& dx) {
    const Arrays sources = Part(x, 2);
    const DType real = detail::RealOf(x[1].dtype());
    Array total;
    for (const Array& tangent : Part(dx, 2)) {
      if (!IsNull(tangent)) total = Plus(total, Astype(Real(Sum(tangent)), real));
    }
    const Array y = WithNanSlopesUnless(x[0], x[1], sources);
    if (IsNull(total)) return std::pair{Arrays{y}, Arrays{dx[1]}};
    const Array factor = Where(x[0], Array::Zeros({}, real), NAN);
    const Array spoilt = total * WithNanSlopesUnless(x[0], factor, sources);
    return std::pair{Arrays{y},
                     Arrays{Plus(dx[1], BroadcastTo(Astype(spoilt, y.dtype()), y.shape()))}};
  };
  return CallWithLazyRule(
      "failure", [](const Arrays& x) { return Arrays{x[1]}; }, rule,
      Join(Arrays{is_valid, value}, inputs))[0];
}

Limits::Limits(const char* op, const Options& options, DType dtype, int64_t usual_steps)
    : tolerance(
          options.tolerance.value_or(detail::RealOf(dtype) == DType::kFloat32 ? 1e-5 : 1e-10)),
      max_steps(std::min<int64_t>(options.max_steps.value_or(usual_steps), INT32_MAX)) {
  if (!(tolerance >= 0 && tolerance < INFINITY))
    Fail("{}: the tolerance must be finite and not negative, got {}", op, tolerance);
  if (max_steps < 0) Fail("{}: max_steps must not be negative, got {}", op, max_steps);
}

Array Irregular(int64_t count, DType dtype, const Operand& seed) {
  const Array place = Array::Arange(1, count + 1, dtype);
  const Array wave = Sin(place * (2.4 + 0.7 * Sqrt(place) + seed));
  return (wave + Where(wave < 0, -OnesLike(wave), 1)) / 2;
}

Array Length(const Array& x, const Axes& axis) {
  if (x.shape().NumElements() == 1) return Squeeze(Abs(x), axis);
  const Array sizes = Abs(x), largest = Max(sizes, axis, {.keepdims = true});
  const Array scale = PositiveOrOne(largest);
  return Squeeze(scale, axis) * Sqrt(Sum(Square(sizes / scale), axis));
}

}  // namespace tenzr::solve
