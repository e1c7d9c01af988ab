// SPDX-License-Identifier: Apache-2.0
// The forward-mode tracer.

#include "transforms/autodiff/jvp.h"

#include "tenzr/transforms/autodiff.h"
#include "transforms/autodiff/support_tracer.h"
#include "txpr/program.h"

namespace tenzr {
namespace {

struct Dual {
  Array primal;
  Array tangent;
};

}  // namespace

const JvpRules& AllJvpRules() {
  static const JvpRules kRules = [] {
    JvpRules rules;
    AddElementwiseJvps(rules);
    AddIndexingJvps(rules);
    AddReductionJvps(rules);
    AddLinalgJvps(rules);
    AddDecompositionJvps(rules);
    AddCollectiveJvps(rules);
    AddControlJvps(rules);
    AddExpansionJvps(rules);
    return rules;
  }();
  return kRules;
}

JvpRules::Rule FromFormula(TangentFormula formula) {
  return [formula = std::move(formula)](const Primitive& primitive, const Arrays& x,
                                        const Arrays& dx) {
    Duals out{Bind(primitive, x), Arrays(1)};
    if (HasTangent(out.primals[0].type()))
      out.tangents[0] = formula(primitive, x, out.primals[0], dx);
    return out;
  };
}

Array LinearTangent(const Primitive& primitive, const Arrays& x, const Arrays& dx, size_t first,
                    size_t last) {
  if (Count(NonNull(Part(dx, first, last))) == 0) return {};
  Arrays operands = x;
  for (size_t i = first; i < std::min(last, x.size()); ++i)
    operands[i] = Instantiated(dx[i], x[i].type());
  return Bind(primitive, std::move(operands))[0];
}

JvpRules::Rule LinearIn(size_t first, size_t last) {
  return FromFormula(
      [=](const Primitive& primitive, const Arrays& x, const Array&, const Arrays& dx) {
        return LinearTangent(primitive, x, dx, first, last);
      });
}

void FailWithoutDerivative(std::string_view what) {
  Fail("{} has no derivative; give it one with CustomJvp, or use StopGradient", what);
}

Arrays JvpTracer::Process(const Primitive& primitive, Arrays operands) {
  if (!OwnsAny(operands)) return Bind(primitive, std::move(operands));
  const JvpRules::Rule& rule = AllJvpRules()[primitive.op];
  if (!rule) FailWithoutDerivative(InfoOf(primitive.op).name);
  const auto [x, dx] = Separate(operands);
  return Join(rule(primitive, x, dx));
}

const Array* JvpTracer::ValueInParent(const Array& traced) const {
  return &PayloadOf<Dual>(traced).primal;
}

Arrays JvpTracer::Join(const Duals& duals) const {
  Arrays values = duals.primals;
  for (size_t i = 0; i < values.size(); ++i) {
    if (IsNull(duals.tangents[i]) || !HasTangent(values[i].type())) continue;
    values[i] = MakeValue(values[i].type(), Dual{values[i], duals.tangents[i]});
  }
  return values;
}

Duals JvpTracer::Separate(const Arrays& values) const {
  Duals duals{values, Arrays(values.size())};
  for (size_t i = 0; i < values.size(); ++i) {
    if (!Owns(values[i])) continue;
    duals.primals[i] = PayloadOf<Dual>(values[i]).primal;
    duals.tangents[i] = PayloadOf<Dual>(values[i]).tangent;
  }
  return duals;
}

Duals RunJvp(const FlatFn& f, const Arrays& x, const Arrays& dx) {
  JvpTracer tracer;
  return tracer.Separate(tracer.Call(f, tracer.Join({x, dx})));
}

const Derived& JvpProgram(const Program& program, const Mask& nonzero, const Mask& forced) {
  return Memo<Derived>(program, MemoKey("jvp", nonzero, forced), [&] {
    Mask results;
    const auto jvp = [&](const Arrays& inputs) {
      const auto [x, dx] = Chop(inputs, nonzero.size());
      const auto [y, dy] = RunJvp(AsFunction(program), x, Merge(nonzero, dx));
      results = Either(NonNull(dy), forced);
      return Join(y, Instantiated(Keep(dy, results), Keep(TypesOf(y), results)));
    };
    const Types types = program->InputTypes();
    Program derived = StageClosed(jvp, Join(types, Keep(types, nonzero)));
    return Derived{std::move(derived), std::move(results)};
  });
}

std::pair<Arrays, Arrays> detail::JvpFlat(const FlatFn& f, const Arrays& primals,
                                          const Arrays& tangents) {
  const auto push_forward = [&](const Arrays& seeds) {
    const auto [y, dy] = RunJvp(f, primals, seeds);
    return Join(y, Instantiated(dy, TypesOf(y)));
  };
  const Arrays both = FollowingZeros(push_forward, tangents);
  return {Part(both, 0, both.size() / 2), Part(both, both.size() / 2)};
}

}  // namespace tenzr
