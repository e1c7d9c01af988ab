// SPDX-License-Identifier: Apache-2.0
// Calling a function that has a custom derivative.

#include "tenzr/transforms/custom.h"

#include <typeindex>

#include "frontend/paths/explorer.h"
#include "transforms/autodiff/jvp.h"
#include "transforms/autodiff/partial.h"
#include "transforms/autodiff/support_tracer.h"

namespace tenzr {
namespace {

using detail::CustomRule;
using detail::FlatRule;

// The rules being traced, by C++ type and name.
thread_local std::vector<std::pair<std::type_index, std::string>> rules_in_progress;
constexpr size_t kMaxRulesInProgress = 8;

// A rule is traced at the call, while what it captures is alive, and that becomes operands. But it
// may call its own function; such a call keeps the rule to run when it is needed.
Arrays StageWithRule(const std::string& name, const FlatFn& f, FlatRule rule,
                     const Arrays& arguments, bool is_shortcut) {
  const Types types = TypesOf(arguments);
  std::vector<Staged> staged = {Stage(f, types)};
  const std::pair identity{std::type_index(rule.target_type()), name};
  if (std::ranges::count(rules_in_progress, identity) == 0 &&
      rules_in_progress.size() < kMaxRulesInProgress) {
    rules_in_progress.push_back(identity);
    const auto flat = [&](const Arrays& both) {
      const auto [y, dy] =
          ApplyCustomRule(name, rule, Part(both, 0, types.size()), Part(both, types.size()), 0);
      return Join(y, dy);
    };
    try {
      staged.push_back(Stage(flat, Join(types, types)));
    } catch (...) {
      // It is a fault only if the derivative is wanted.
      rule = [error = std::current_exception()](const Arrays&,
                                                const Arrays&) -> std::pair<Arrays, Arrays> {
        std::rethrow_exception(error);
      };
    }
    rules_in_progress.pop_back();
  }
  std::vector<Program> programs;
  const Arrays captured = ShareCaptured(staged, programs);
  if (programs.size() == 2) {
    rule = [program = programs[1]](const Arrays& x, const Arrays& dx) {
      const Arrays both = BindAll(*program, Join(x, dx));
      return std::pair{Part(both, 0, both.size() / 2), Part(both, both.size() / 2)};
    };
  } else {
    rule = [inner = std::move(rule), count = captured.size()](const Arrays& x, const Arrays& dx) {
      return inner(Part(x, count), dx);
    };
  }
  const CustomDerivativeAttrs attrs{name, std::ssize(captured),
                                    std::make_shared<CustomRule>(CustomRule{std::move(rule)}),
                                    is_shortcut};
  return Bind({OpCode::kCustomDerivative, attrs, {programs[0]}}, Join(captured, arguments));
}

}  // namespace

Duals ApplyCustomRule(const std::string& name, const FlatRule& rule, const Arrays& x,
                      const Arrays& dx, size_t num_captured) {
  const paths::KeepSidesApart linear;
  auto [y, dy] = rule(x, Instantiated(Part(dx, num_captured), TypesOf(Part(x, num_captured))));
  if (TypesOf(y) != TypesOf(dy))
    Fail("{}: the rule's tangent must be {}, got {}", name, TypesOf(y), TypesOf(dy));
  return {std::move(y), std::move(dy)};
}

// Under Grad and Jvp alone nothing is staged, so the function and its rule can read values.
Arrays detail::CallWithRule(const std::string& name, const FlatFn& f, FlatRule rule,
                            const Arrays& arguments, bool is_shortcut) {
  Tracer* tracer = Tracer::Current();
  if (tracer == nullptr) return f(arguments);
  if (const auto* supports = dynamic_cast<SupportTracer*>(tracer)) {
    const TracerScope scope(tracer->parent());
    const Arrays results =
        CallWithRule(name, f, std::move(rule), supports->Values(arguments), is_shortcut);
    return tracer->OwnsAny(arguments) ? supports->WithWholeSupport(results) : results;
  }
  auto* forward = dynamic_cast<JvpTracer*>(tracer);
  if ((forward != nullptr || dynamic_cast<PartialTracer*>(tracer) != nullptr) &&
      !tracer->OwnsAny(arguments)) {
    const TracerScope scope(tracer->parent());
    return CallWithRule(name, f, std::move(rule), arguments, is_shortcut);
  }
  if (forward == nullptr) return StageWithRule(name, f, std::move(rule), arguments, is_shortcut);
  const TracerScope scope(tracer->parent());
  const auto [x, dx] = forward->Separate(arguments);
  const Duals out = ApplyCustomRule(name, rule, x, dx, 0);
  for (const Array& result : Join(out.primals, out.tangents))
    CheckVisible(result, tracer->parent());
  return forward->Join(out);
}

Arrays CallWithLazyRule(const std::string& name, const FlatFn& f, FlatRule rule,
                        const Arrays& operands) {
  if (Tracer::Current() == nullptr) return f(operands);
  const CustomDerivativeAttrs attrs{
      name, 0, std::make_shared<CustomRule>(CustomRule{std::move(rule), true})};
  return Bind({OpCode::kCustomDerivative, attrs, {StageClosed(f, TypesOf(operands))}}, operands);
}

LinearCall::LinearCall(const std::string& name, const FlatFn& map, const FlatFn& transposed,
                       const Types& inputs)
    : primitive{OpCode::kCustomLinear} {
  const Staged forward = Stage(map, inputs);
  residuals = ShareCaptured({Stage(transposed, forward.program->OutputTypes()), forward},
                            primitive.programs);
  primitive.attributes = CustomLinearAttrs{name, std::ssize(residuals)};
}

Arrays detail::TangentsFromBackward(const std::string& name, const FlatFn& backward,
                                    const Arrays& tangents, const Arrays& results) {
  const auto checked = [&](const Arrays& incoming) {
    Arrays cotangents = backward(incoming);
    if (cotangents.size() != tangents.size()) {
      Fail("{}: the backward rule must return a cotangent for each of {}, got {} arrays", name,
           TypesOf(tangents), cotangents.size());
    }
    for (size_t i = 0; i < tangents.size(); ++i) {
      const ArrayType& type = tangents[i].type();
      cotangents[i] = Instantiated(IsInexact(type.dtype) ? cotangents[i] : Array(), type);
      if (cotangents[i].type() != type) {
        Fail("{}: the backward rule's cotangent {} must be {}, got {}", name, i, type,
             cotangents[i].type());
      }
    }
    return cotangents;
  };
  const auto [program, residuals] = Stage(checked, TypesOf(results));
  return Bind({OpCode::kCustomLinear, CustomLinearAttrs{name, std::ssize(residuals)}, {program}},
              Join(residuals, tangents));
}

}  // namespace tenzr
