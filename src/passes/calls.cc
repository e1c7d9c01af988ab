// SPDX-License-Identifier: Apache-2.0
// A census of sub-programs, and the two passes that use it.

#include "passes/calls.h"

#include <algorithm>
#include <unordered_map>

#include "passes/rewriter.h"
#include "txpr/builder.h"

namespace tenzr::passes {
namespace {

using enum OpCode;

// A shorter callee would spend its time in the call.
constexpr int64_t kMinSubroutineEquations = 32;

class Census {
 public:
  struct Entry {
    int64_t sites = 0;      // The equations that hold it, in distinct programs.
    double equations = 0;   // With all its calls inlined.
    bool is_closed = true;  // Whether it needs nothing of this process but arithmetic.
  };

  explicit Census(const Txpr& txpr) { Visit(txpr); }

  const Entry& Of(const Program& program) const { return entries_.at(&*program); }
  const auto& entries() const { return entries_; }

 private:
  const Entry& Visit(const Txpr& txpr) {
    Entry& entry = entries_[&txpr];
    if (entry.sites++ > 0) return entry;
    for (const Equation& equation : txpr.Equations()) {
      ++entry.equations;
      if (equation.op == kUserOp || equation.op == kDebugPrint) entry.is_closed = false;
      for (const Program& program : equation.programs) {
        const Entry& inner = Visit(*program);
        entry.equations += inner.equations;
        entry.is_closed = entry.is_closed && inner.is_closed;
      }
    }
    return entry;
  }

  std::unordered_map<const Txpr*, Entry> entries_;
};

template <class Predicate>
Txpr WithSubroutines(const Txpr& txpr, const Predicate& is_kept) {
  return Rewriter::Run(txpr, nullptr, [&](Rewriter& rewriter, Equation equation) {
    if (equation.op == kCall && is_kept(equation.programs[0])) {
      return rewriter.out().Append({kSubroutine, SubroutineAttrs{}, equation.programs},
                                   equation.inputs);
    }
    for (Program& program : equation.programs) program = WithSubroutines(*program, is_kept);
    return rewriter.out().Append(equation, equation.inputs);
  });
}

}  // namespace

Txpr KeepRepeatedCalls(const Txpr& txpr, int64_t min_equations) {
  const Census census(txpr);
  const auto pays = [&](const Census::Entry& entry) {
    return entry.is_closed && entry.sites > 1 && entry.equations >= kMinSubroutineEquations &&
           static_cast<double>(entry.sites) * entry.equations >= static_cast<double>(min_equations);
  };
  if (std::ranges::none_of(census.entries(), [&](const auto& item) { return pays(item.second); })) {
    return txpr;
  }
  return WithSubroutines(txpr, [&](const Program& callee) { return pays(census.Of(callee)); });
}

std::optional<Txpr> InlineSingleCalls(const Txpr& txpr) {
  const Census census(txpr);
  const auto is_single_call = [&](const Equation& equation) {
    return equation.op == kCall && census.Of(equation.programs[0]).sites == 1;
  };
  if (std::ranges::none_of(txpr.Equations(), is_single_call)) return std::nullopt;
  Txpr out;
  VarIds inputs;
  for (const ArrayType& type : txpr.InputTypes()) inputs.push_back(out.AddInput(type));
  for (const VarId var : Builder(out).Inline(txpr, inputs, is_single_call)) out.MarkOutput(var);
  return out;
}

}  // namespace tenzr::passes
