// SPDX-License-Identifier: Apache-2.0
// Derivatives of ops from their definitions: the steps of an OpDef, or else the expansion.

#include <map>
#include <mutex>

#include "frontend/defined_op.h"
#include "transforms/autodiff/jvp.h"
#include "txpr/expansion.h"

namespace tenzr {
namespace {

const OpDef* DefOf(const Primitive& primitive) {
  const bool is_defined = primitive.op == OpCode::kMap || primitive.op == OpCode::kUserOp;
  return is_defined ? primitive.As<UserOpAttrs>().def.get() : nullptr;
}

// The derivative of an elementwise op along one operand, or along its imaginary part. It is such an
// op itself, which runs the expansion in forward mode. So it fuses, whatever loops it holds.
const Primitive& SlopeOp(const Primitive& primitive, size_t operand, bool is_imaginary) {
  static std::mutex mutex;
  // Each holds its source, so that the address in its key is not reused.
  static auto* const kKnown =
      new std::map<std::tuple<OpCode, const OpDef*, size_t, bool>, Primitive>;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] =
      kKnown->try_emplace({primitive.op, DefOf(primitive), operand, is_imaginary});
  if (!is_new) return entry->second;
  const auto one_element = [primitive](const Arrays& x) {
    const OpDef* def = DefOf(primitive);
    if (def != nullptr && def->expand) return Arrays{def->expand(x)};
    return BindAll(Expanded(InfoOf(primitive.op).expansion, primitive, TypesOf(x)), x);
  };
  const auto expand = [=](const Arrays& x) {
    Arrays dx(x.size());
    dx[operand] = plax::Full(x[operand].type(),
                             is_imaginary ? Scalar(std::complex<double>(0, 1)) : Scalar(1));
    const auto [y, dy] = RunJvp(one_element, x, dx);
    return Instantiated(dy[0], y[0].type());
  };
  return entry->second = PrimitiveOf(
             {.name = Format("{}_slope{}{}", NameOf(primitive), operand, is_imaginary ? "i" : ""),
              .category = OpCategory::kElementwise,
              .infer = [primitive](const Types& in) { return InferTypes(primitive, in)[0]; },
              .expand = expand});
}

Array TangentBySlopes(const Primitive& primitive, const Arrays& x, const Array& y,
                      const Arrays& dx) {
  const OpDef* def = DefOf(primitive);
  Array total;
  for (size_t i = 0; i < x.size(); ++i) {
    if (IsNull(dx[i])) continue;
    // Outside the function's domain, a formula for its slope may still give a number.
    const auto add = [&](const Array& d, const Array& slope) {
      const Array own = Astype(slope, y.dtype());
      total =
          Plus(total, Astype(d, y.dtype()) * (def != nullptr ? Where(IsNan(y), NAN, own) : own));
    };
    const Array given = def != nullptr && def->slope ? def->slope(x, y, i) : Array();
    if (!IsNull(given)) {
      add(dx[i], given);
    } else {
      add(Real(dx[i]), Bind(SlopeOp(primitive, i, false), x)[0]);
      if (IsComplex(dx[i].dtype())) add(Imag(dx[i]), Bind(SlopeOp(primitive, i, true), x)[0]);
    }
  }
  return total;
}

Array TangentBySteps(const Primitive& primitive, const Arrays& x, const Array& y,
                     const Arrays& dx) {
  const OpDef& def = *DefOf(primitive);
  if (!def.jvp && !def.vjp)
    Fail("{}: differentiating the op needs a Jvp or Vjp step, or an Expand step", def.name);
  const Arrays tangents = Instantiated(dx, TypesOf(x));
  if (!def.jvp) {
    return detail::TangentsFromBackward(def.name, [&](const Arrays& g) { return def.vjp(x, g[0]); },
                                        tangents, {y})[0];
  }
  Array dy = def.jvp(x, tangents);
  if (dy.type() != y.type())
    Fail("{}: the Jvp step must return {}, got {}", def.name, y.type(), dy.type());
  return dy;
}

Duals DefinedJvp(const Primitive& primitive, const Arrays& x, const Arrays& dx) {
  const OpDef& def = *DefOf(primitive);
  const bool has_slopes = def.slope || (primitive.op == OpCode::kMap && !def.HasDerivativeRule());
  if (!def.expand || has_slopes || def.HasDerivativeRule())
    return FromFormula(has_slopes ? TangentBySlopes : TangentBySteps)(primitive, x, dx);
  return RunJvp([&](const Arrays& in) { return Arrays{def.expand(in)}; }, x, dx);
}

}  // namespace

void AddExpansionJvps(JvpRules& rules) {
  rules.Add({OpCode::kMap, OpCode::kUserOp}, DefinedJvp);
  const auto through = [](const Primitive& primitive, const Arrays& x, const Arrays& dx) {
    return RunJvp(AsFunction(ProgramFor(primitive, TypesOf(x))), x, dx);
  };
  for (const OpInfo& info : OpTable()) {
    if (rules[info.op] || info.expansion == nullptr) continue;
    rules.Add(info.op, IsElementwise(info.op) ? FromFormula(TangentBySlopes) : through);
  }
}

}  // namespace tenzr
