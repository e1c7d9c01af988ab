// SPDX-License-Identifier: Apache-2.0
// Decides between storing an array and computing it again at each use.
//
// An array that is not stored is fused: whoever reads an element computes it on the spot. That
// saves a write and a read of memory, but repeats the work for each reader. In exp(x) + 1, the
// exponential has one reader and fuses. In exp(x)[:, None] * y, each element would be computed once
// for every column, so it is stored.
//
// A backward pass collects what each array's readers ask of it. A forward pass then estimates the
// cost of one element, counting all that is already fused into it, and stores the array if a reader
// needs memory or if the repeated work would be too much.

#include "backend/cpu/lower/fusion.h"

#include "backend/cpu/cost/cost_model.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;

// Whether fusing the operand would compute its elements several times each.
bool Repeats(const Txpr& txpr, const Equation& equation, Treatment treatment, size_t operand) {
  // Packing computes each element once, but a convolution reads its input where it lies.
  if (treatment == Treatment::kProduct) return equation.op == kConvolution && operand == 0;
  const int64_t size = txpr.ShapeOf(equation.inputs[operand]).NumElements();
  int64_t reads = txpr.ShapeOf(equation.outputs[0]).NumElements();
  switch (equation.op) {
    case kDotGeneral:
      return (operand == 0 ? ProductSizes(txpr, equation).n : ProductSizes(txpr, equation).m) > 1;
    case kScatter:
    case kDynamicUpdateSlice:
      return operand == 1 ? equation.op == kScatter : operand > 1 && equation.op != kScatter;
    case kConcatenate:
      return false;
    case kConvolution:
      return operand == 0;
    case kReduceWindow:
      reads *= cost::TermsOf(txpr, equation);
      [[fallthrough]];
    default:
      return cost::IsRepeated(reads, size);
  }
}

// What it takes to compute one element of an array from stored ones.
struct Estimate {
  int64_t cost = 0;
  int64_t size = 1;  // Of the expression.
  // How many elements of each stored array go into the whole of this one.
  std::vector<std::pair<VarId, int64_t>> sources;

  void Read(VarId var, int64_t count) {
    const auto known = std::ranges::find(sources, var, &std::pair<VarId, int64_t>::first);
    if (known == sources.end()) return sources.push_back({var, count});
    known->second = std::max(known->second, count);
  }

  int64_t Footprint() const {
    int64_t total = 0;
    for (const auto& [var, count] : sources) total += count;
    return total;
  }
};

// What the users of a variable ask of it.
struct Demand {
  int32_t users = 0;
  int64_t most_terms = 1;  // Of a formula that would hold a copy of it for each.
  bool wants_buffer = false;
  bool is_updated = false;  // In place, if nothing reads it afterwards.
  bool is_widened_by_reader = false;
};

std::vector<Demand> DemandsOf(const Txpr& txpr, const std::vector<Treatment>& treatments) {
  std::vector<Demand> demands(txpr.Variables().size());
  for (const VarId var : txpr.OutBinders()) demands[var].wants_buffer = true;
  for (size_t e = treatments.size(); e-- > 0;) {
    const Equation& equation = txpr.Equations()[e];
    const OpCode op = equation.op;
    if (treatments[e] == Treatment::kNothing) continue;
    // A depthwise convolution is bound by memory, and so reads narrow elements where they lie.
    if (!equation.outputs.empty() && demands[equation.outputs[0]].is_widened_by_reader) {
      const VarId result = equation.outputs[0];
      const bool widens = op == kConvert && IsInteger(txpr.DtypeOf(result)) &&
                          SizeOf(txpr.DtypeOf(equation.inputs[0])) == 1;
      demands[widens ? equation.inputs[0] : result].wants_buffer = true;
    }
    for (size_t i = 0; i < equation.inputs.size(); ++i) {
      const VarId var = equation.inputs[i];
      Demand& demand = demands[var];
      demand.users += IsElementwise(op) && i > 0 && var == equation.inputs[i - 1] ? 0 : 1;
      if (!FusesOperands(treatments[e]) || Repeats(txpr, equation, treatments[e], i)) {
        const bool is_thin = op == kConvolution && treatments[e] == Treatment::kNest;
        demand.is_widened_by_reader |= is_thin;
        demand.wants_buffer |= !is_thin;
      }
      demand.is_updated |=
          op == kWhile || op == kCase || (i == 0 && (op == kScatter || op == kDynamicUpdateSlice));
      if (treatments[e] == Treatment::kFormula) {
        demand.most_terms = std::max(demand.most_terms, cost::TermsOf(txpr, equation));
      }
    }
  }
  return demands;
}

}  // namespace

std::vector<bool> ChooseStoredArrays(const Txpr& txpr, const std::vector<Treatment>& treatments) {
  const std::vector<Demand> demands = DemandsOf(txpr, treatments);
  const auto size_of = [&](VarId var) { return txpr.ShapeOf(var).NumElements(); };
  std::vector<bool> is_stored(demands.size()), is_constant(demands.size());
  std::vector<Estimate> estimates(demands.size());
  for (VarId var = 0; var < std::ssize(demands); ++var) estimates[var].Read(var, size_of(var));
  for (size_t e = 0; e < treatments.size(); ++e) {
    const Equation& equation = txpr.Equations()[e];
    if (equation.op == kConstant) is_constant[equation.outputs[0]] = true;
    if (!IsFusible(treatments[e])) continue;
    const VarId result = equation.outputs[0];
    const int64_t terms = cost::TermsOf(txpr, equation);
    // A view costs nothing. Widening a constant from bfloat16 is only a shift, and counts as one.
    const bool is_view = treatments[e] == Treatment::kView ||
                         (equation.op == kConvert && is_constant[equation.inputs[0]] &&
                          txpr.DtypeOf(equation.inputs[0]) == DType::kBFloat16 &&
                          txpr.DtypeOf(result) == DType::kFloat32);
    Estimate total = {is_view ? 0 : terms * cost::OfOp(equation.op, txpr.DtypeOf(result))};
    // A part of an array is taken at once if a later read would stop an update in place.
    bool precedes_update = false;
    for (const VarId var : equation.inputs) {
      total.cost += terms * estimates[var].cost;
      total.size += terms * estimates[var].size;
      for (const auto& [source, count] : estimates[var].sources) {
        total.Read(source, std::min(count, terms * size_of(result)));
      }
      precedes_update =
          precedes_update || (demands[var].is_updated && size_of(var) > size_of(result));
    }
    // Such terms of a product are far too many to store.
    if (HasPackedWords(equation)) total.size = 1;
    const Demand& demand = demands[result];
    const bool is_cheap = total.cost <= cost::kMaxRepeatedCost &&
                          !cost::IsRepeated(total.Footprint(), size_of(result));
    // A reader such as a pad computes elements that it then discards, on which a loop might not
    // end.
    const bool has_loop =
        equation.op == kMap && ElementProgramOf(equation, txpr.TypesOf(equation.inputs))->has_loop;
    is_stored[result] =
        precedes_update || has_loop ||
        total.size * demand.most_terms > cost::kMaxFormulaSize * (terms > 1 ? 2 : 1) ||
        (total.cost > 0 && (demand.wants_buffer || (demand.users > 1 && !is_cheap)));
    if (!is_stored[result]) estimates[result] = std::move(total);
  }
  return is_stored;
}

}  // namespace tenzr::backend::cpu
