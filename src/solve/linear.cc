// SPDX-License-Identifier: Apache-2.0
// The linear solve as a primitive, from which every implicit derivative is built.
//
// x = A^-1 b is linear in b, though the iterations that find it are not. So it is a custom_linear,
// whose transpose solves with A^T. Each of its two programs has the rule dx = A^-1 (db - dA x),
// which is one more such solve. No iteration is ever differentiated.

#include "solve/linear.h"

namespace tenzr::solve {
namespace {

Closure TransposeOf(const Closure& map, const ArrayType& vector) {
  const auto transposed = [&](const Arrays& y) {
    return Vjp([&](const Array& x) { return map(x); }, ZerosLike(y[0])).second(y[0]);
  };
  return Closure::Of(transposed, {vector});
}

// `map` if it is symmetric to within rounding, on two vectors, and otherwise one that gives NaN.
Closure IfSymmetric(const Closure& map, const ArrayType& vector, const Replicas& all) {
  const auto any = [&](double seed) {
    return Irregular(vector.shape.Dim(0), vector.dtype, Astype(all.Index(), vector.dtype) + seed);
  };
  const Array u = any(0), v = any(0.5);
  const Array one_way = u * map.Frozen()(v), other_way = v * map.Frozen()(u);
  const Array is_symmetric = Abs(all.Sum(one_way - other_way)) <=
                             100 * Epsilon(vector.dtype) * all.Sum(Abs(one_way) + Abs(other_way));
  return Closure::Of([&](const Arrays& x) { return Where(is_symmetric, map(x[0]), NAN); },
                     {vector});
}

// Cg does not take its user's word that `apply` is symmetric. With the true transpose, the check of
// the true residual holds for a gradient as it does for the value.
LinearSystem Transposed(LinearSystem system, const ArrayType& vector) {
  const bool is_real_cg = system.is_cg && !IsComplex(vector.dtype);
  if (!is_real_cg) system.preconditioner = TransposeOf(system.preconditioner, vector);
  try {
    system.apply = TransposeOf(system.apply, vector);
  } catch (const Error&) {
    if (!is_real_cg) throw;
    system.apply = IfSymmetric(system.apply, vector, system.replicas);
  }
  return system;
}

// Gives the value, whether it converged, and the steps. If `is_strict`, a failure gives NaN.
Arrays Iterate(const LinearSystem& system, const Array& b, bool is_strict) {
  LinearSystem hollow = system;
  hollow.apply = system.apply.Hollow();
  hollow.preconditioner = system.preconditioner.Hollow();
  const auto with = [hollow](const Arrays& operands) {
    return LinearSystem{hollow.is_cg, hollow.apply.With(operands),
                        hollow.preconditioner.With(Part(operands, hollow.apply.captured.size())),
                        hollow.limits, hollow.replicas};
  };
  const auto run = [=](const Arrays& operands) {
    const LinearSystem own = with(operands);
    const Array scale = PositiveOrOne(own.replicas.Length(operands.back()));
    const auto [unit, is_close, steps] =
        (own.is_cg ? ConjugateGradients : RestartedGmres)(own, operands.back() / scale);
    const Array x = unit * scale, converged = is_close & own.replicas.All(IsFinite(x));
    return Arrays{is_strict ? Where(converged, x, NAN) : x, converged, steps};
  };
  const auto rule = [=](const Arrays& operands, const Arrays& tangents) {
    const LinearSystem own = with(operands);
    const Arrays y = Iterate(own, operands.back(), is_strict);
    const Array moved = ChangeOf(own.apply, y[0], tangents);
    const Array change = Plus(tangents.back(), IsNull(moved) ? moved : -moved);
    if (IsNull(change)) return std::pair{y, Arrays(y.size())};
    const Array spoilt = Where(y[1], Array::Ones({}, y[0].dtype()), NAN);
    return std::pair{y, Arrays{own.SolveOrNan(change * spoilt), {}, {}}};
  };
  return CallWithLazyRule(system.is_cg ? "Cg" : "Gmres", run, rule,
                          Join(system.apply.captured, system.preconditioner.captured, Arrays{b}));
}

Arrays AsLinearCall(const LinearSystem& system, const Array& b, bool is_strict) {
  const auto map = [&](const Arrays& x) { return Iterate(system, x[0], is_strict); };
  if (Tracer::Current() == nullptr) return map({b});
  const auto transposed = [&](const Arrays& cotangents) {
    return Arrays{Iterate(Transposed(system, b.type()), cotangents[0], true)[0]};
  };
  std::optional<LinearCall> call;
  try {
    call.emplace("linear_solve", map, transposed, Types{b.type()});
  } catch (const Error&) {
    // An op of `apply` has no transpose. That is a fault only if reverse mode is wanted.
    if (is_strict) throw;
    return map({b});
  }
  return Bind(call->primitive, Join(call->residuals, Arrays{b}));
}

}  // namespace

Result<Array> LinearSystem::Solve(const Array& b) const {
  const Arrays results = AsLinearCall(*this, b, false);
  return {results[0], results[1], results[2]};
}

Array LinearSystem::SolveOrNan(const Array& b) const { return AsLinearCall(*this, b, true)[0]; }

Closure NoPreconditioner(const ArrayType& vector) {
  return Closure::Of([](const Arrays& x) { return x[0]; }, {vector});
}

}  // namespace tenzr::solve

namespace tenzr {

detail::FlatResult detail::LinearSolveFlat(bool is_cg, const FlatFn& apply, const Arrays& b,
                                           const FlatFn& preconditioner,
                                           const solve::Options& options) {
  const char* op = is_cg ? "Cg" : "Gmres";
  const solve::Layout layout(op, b, true);
  const auto closure = [&](const FlatFn& f) {
    const auto on_vector = [&](const Arrays& x) {
      return layout.VectorLike(f(layout.Leaves(x[0])));
    };
    return solve::Closure::Of(on_vector, {layout.type()});
  };
  const solve::Closure map = closure(apply);
  const solve::Closure inverse =
      preconditioner ? closure(preconditioner).Frozen() : solve::NoPreconditioner(layout.type());
  const solve::Replicas coupled(map.program);
  const solve::Replicas all = coupled.empty() ? solve::Replicas(inverse.program) : coupled;
  const solve::Limits limits(op, options, layout.type().dtype,
                             solve::UsualLinearSteps(layout.size() * all.size()));
  const solve::LinearSystem system = {is_cg, map, inverse, limits, all};
  // The iterations would find a wrong answer for a function that is not linear, such as A x - b.
  const solve::Closure frozen = system.apply.Frozen();
  const Array ones = Array::Ones(layout.type().shape, layout.type().dtype), image = frozen(ones);
  const Array is_linear =
      !(all.Length(frozen(2 * ones) - 2 * image) > limits.tolerance * all.Length(image));
  const Array side = layout.Vector(b) * Where(is_linear, Array::Ones({}, ones.dtype()), NAN);
  const auto [x, converged, steps] = system.Solve(side);
  return {layout.Leaves(x), converged, steps};
}

}  // namespace tenzr
