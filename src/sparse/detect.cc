// SPDX-License-Identifier: Apache-2.0
// Runs a program on facts: its equations in turn, and its loops and branches.

#include "sparse/detect.h"

#include <cstring>

#include "backend/interpreter/interpreter.h"
#include "common/format.h"
#include "common/lists.h"
#include "passes/constants.h"
#include "passes/passes.h"

namespace tenzr::sparse {
namespace {

using enum OpCode;

// A loop whose test is known is followed step by step up to here, and after that like any other.
constexpr int64_t kMaxFollowedSteps = 1 << 20;

bool HasVariables(const Fact& fact) {
  return !fact.is_known &&
         std::ranges::any_of(Elements(fact.tensor), [](SetId id) { return id > kIndependent; });
}

class Detector {
 public:
  explicit Detector(IndexSets& sets) : sets_(sets) {}

  // A value is moved into its last use, so that an update of it is made in place.
  Facts Run(const Txpr& txpr, Facts inputs) {
    std::vector<int32_t> uses_left(txpr.Variables().size());
    for (const Equation& equation : txpr.Equations()) {
      for (const VarId var : equation.inputs) ++uses_left[var];
    }
    for (const VarId var : txpr.OutBinders()) ++uses_left[var];
    Facts facts(uses_left.size());
    const auto write = [&](const VarIds& vars, Facts made) {
      for (size_t i = 0; i < vars.size(); ++i) facts[vars[i]] = std::move(made[i]);
    };
    const auto read = [&](const VarIds& vars) {
      Facts taken;
      for (const VarId var : vars)
        taken.push_back(--uses_left[var] == 0 ? std::move(facts[var]) : facts[var]);
      return taken;
    };
    write(txpr.InBinders(), std::move(inputs));
    for (const Equation& equation : txpr.Equations())
      write(equation.outputs,
            Apply(equation, read(equation.inputs), txpr.TypesOf(equation.outputs)));
    return read(txpr.OutBinders());
  }

 private:
  Facts Apply(const Equation& equation, Facts in, const Types& types) {
    const OpCode op = equation.op;
    if (op == kBarrier || types.empty()) return in;
    if (op == kCase) return Branches(equation, std::move(in));
    const bool is_known = std::ranges::all_of(in, &Fact::is_known);
    if (op == kWhile && (is_known || std::ranges::any_of(in, HasVariables)))
      return Loop(equation, std::move(in));
    kernels::Tensors results;
    const bool is_computed = is_known && (in.empty() || passes::IsFoldable(equation)) &&
                             !IsCollective(op) && op != kUserOp;
    if (is_computed) {
      for (Fact& fact : in) results.push_back(std::move(fact.tensor));
      results = backend::interpreter::Compute(equation, std::move(results), types);
    } else {
      results = ApplyRule(sets_, equation, std::move(in), types);
    }
    Facts facts;
    for (Tensor& result : results) facts.push_back({std::move(result), is_computed});
    return facts;
  }

  // Makes `fact` hold whenever either did. Returns whether that changed it.
  bool Widen(Fact& fact, const Fact& other) {
    if (fact.is_known && other.is_known) {
      const Tensor a = kernels::Dense(fact.tensor), b = kernels::Dense(other.tensor);
      if (std::memcmp(a.data(), b.data(), a.type.NumBytes()) == 0) return false;
    }
    bool has_grown = fact.is_known;
    const Tensor before = IdsOf(fact), added = IdsOf(other), after = Tensor::Allocate(before.type);
    for (int64_t i = 0; i < after.size(); ++i) {
      const SetId a = Elements(before)[i], b = Elements(added)[i];
      const bool is_included = sets_.Includes(a, b);
      Elements(after)[i] = is_included ? a : sets_.Union(a, b);
      has_grown = has_grown || !is_included;
    }
    fact = {after, false};
    return has_grown;
  }

  Facts Branches(const Equation& choice, Facts in) {
    const Fact index = in[0];
    in.erase(in.begin());
    if (index.is_known) {
      const size_t taken =
          std::min<size_t>(*index.tensor.data<int32_t>(), choice.programs.size() - 1);
      return Run(*choice.programs[taken], std::move(in));
    }
    Facts results = Run(*choice.programs[0], in);
    for (const Program& branch : Part(choice.programs, 1)) {
      const Facts others = Run(*branch, in);
      for (size_t i = 0; i < results.size(); ++i) Widen(results[i], others[i]);
    }
    return results;
  }

  Facts Loop(const Equation& loop, Facts all) {
    const size_t first = loop.As<WhileAttrs>().num_captured;
    const Txpr &test = *loop.programs[0], &body = *loop.programs[1];
    const Facts captured = Part(all, 0, first);
    for (int64_t step = 0; step < kMaxFollowedSteps; ++step) {
      const Fact goes_on = Run(test, all)[0];
      if (!goes_on.is_known) break;
      if (!*goes_on.tensor.data<bool>()) return Part(all, first);
      Facts state = Run(body, std::move(all));
      all = captured;
      std::ranges::move(state, std::back_inserter(all));
    }
    // It may stop after any number of steps more.
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      const Facts next = Run(body, all);
      for (size_t i = 0; i < next.size(); ++i) has_grown |= Widen(all[first + i], next[i]);
    }
    return Part(all, first);
  }

  IndexSets& sets_;
};

}  // namespace

SparsityPattern DetectPattern(const Txpr& program,
                              const std::vector<std::optional<Tensor>>& parameters,
                              int64_t max_entries) {
  const Types types = program.InputTypes();
  SparsityPattern pattern;
  Facts inputs;
  for (size_t i = 0; i < types.size(); ++i) {
    const bool is_known = i < parameters.size() && parameters[i];
    inputs.push_back({is_known ? *parameters[i] : Filled(types[i].shape, kIndependent), is_known});
    if (i < parameters.size()) continue;
    for (SetId& id : Elements(inputs[i].tensor)) id = IndexSets::Only(pattern.num_columns++);
  }
  IndexSets sets(pattern.num_columns);
  for (Fact& result : Detector(sets).Run(passes::Simplify(program), std::move(inputs))) {
    const Tensor ids = IdsOf(std::move(result));
    for (const SetId id : Elements(ids)) {
      sets.AppendMembers(id, pattern.columns);
      if (std::ssize(pattern.columns) > max_entries)
        Fail("the derivative has more than {} entries", max_entries);
      pattern.rows.resize(pattern.columns.size(), pattern.num_rows++);
    }
  }
  return pattern;
}

}  // namespace tenzr::sparse
