// SPDX-License-Identifier: Apache-2.0
// Forward mode: every value travels with its tangent. Array() is a zero tangent.
#pragma once

#include "tenzr/transforms/custom.h"
#include "transforms/derived.h"

namespace tenzr {

struct Duals {
  Arrays primals;
  Arrays tangents;
};

// A rule is called when some operand has a tangent.
using JvpRules = RuleTable<Duals(const Primitive&, const Arrays& x, const Arrays& dx)>;
const JvpRules& AllJvpRules();

void AddElementwiseJvps(JvpRules& rules);
void AddIndexingJvps(JvpRules& rules);
void AddReductionJvps(JvpRules& rules);
void AddLinalgJvps(JvpRules& rules);
void AddDecompositionJvps(JvpRules& rules);
void AddCollectiveJvps(JvpRules& rules);
void AddControlJvps(JvpRules& rules);
// It comes last, and serves the ops that have an expansion but no rule.
void AddExpansionJvps(JvpRules& rules);

// The rule of an op with one result y, from a formula for its tangent.
using TangentFormula =
    std::function<Array(const Primitive&, const Arrays& x, const Array& y, const Arrays& dx)>;
JvpRules::Rule FromFormula(TangentFormula formula);

// The tangent of an op that is linear in its operands from `first` up to `last`, taken together.
Array LinearTangent(const Primitive& primitive, const Arrays& x, const Arrays& dx, size_t first = 0,
                    size_t last = SIZE_MAX);
JvpRules::Rule LinearIn(size_t first = 0, size_t last = SIZE_MAX);

[[noreturn]] void FailWithoutDerivative(std::string_view what);

class JvpTracer : public Tracer {
 public:
  Arrays Process(const Primitive& primitive, Arrays operands) override;
  const Array* ValueInParent(const Array& traced) const override;

  Arrays Join(const Duals& duals) const;
  Duals Separate(const Arrays& values) const;
};

Duals RunJvp(const FlatFn& f, const Arrays& x, const Arrays& dx);

// From the inputs and the `nonzero` tangents to the results and the tangents marked in
// Derived::results, which include the `forced` ones.
const Derived& JvpProgram(const Program& program, const Mask& nonzero, const Mask& forced);

// What a custom_derivative equation holds. It takes all the operands, and the tangents of those
// that were not captured.
struct detail::CustomRule {
  FlatRule jvp;
  bool takes_zeros = false;  // Whether its tangents may be Array().
  // If it is set, structural zeros are followed through the sub-program. It then binds the guarded
  // program, in which a boolean mask comes after some results and after the operands that are
  // marked.
  std::function<Arrays(const Program&, const Arrays& operands, const Mask& masked)> bind_guarded;
};

// For the library's own rules. f(operands), differentiated by a rule that is run only when it is
// needed, and takes and gives Array() for a zero tangent. Neither function captures a traced array.
Arrays CallWithLazyRule(const std::string& name, const FlatFn& f, detail::FlatRule rule,
                        const Arrays& operands);

// A linear map that has a transpose of its own, as a custom_linear. Its operands are `residuals`,
// which the two functions captured, and then those of the map.
struct LinearCall {
  LinearCall(const std::string& name, const FlatFn& map, const FlatFn& transposed,
             const Types& inputs);

  Primitive primitive;
  Arrays residuals;
};

// Runs a user's rule with no symbolic zeros, and checks what it returns.
Duals ApplyCustomRule(const std::string& name, const detail::FlatRule& rule, const Arrays& x,
                      const Arrays& dx, size_t num_captured);

}  // namespace tenzr
