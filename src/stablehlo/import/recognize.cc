// SPDX-License-Identifier: Apache-2.0
// Recognises regions: arithmetic by its shape, and comparisons by what they do to samples.

#include "stablehlo/import/recognize.h"

#include <cmath>

#include "common/lists.h"
#include "stablehlo/import/probe.h"
#include "txpr/expansions/regions.h"

namespace tenzr::stablehlo {
namespace {

using enum OpCode;
using Value = Probe::Value;

DType FirstType(const Txpr& region) { return region.DtypeOf(region.InBinders()[0]); }

// Whether the region is `op` of its two arguments, in this order.
bool Applies(const Txpr& region, OpCode op, bool swapped = false) {
  if (region.InBinders().size() != 2) return false;
  const Equation* result = Definitions(region).Match(region.OutBinders()[0], op);
  const VarIds& in = region.InBinders();
  return result != nullptr && result->inputs == (swapped ? VarIds{in[1], in[0]} : in);
}

// The extremum for which `holds(is_max, x, y)` for all samples of the type.
template <class Holds>
std::optional<Combiner> FindExtremum(DType dtype, const Holds& holds) {
  const std::vector<double> samples = Probe::Samples(detail::RealOf(dtype));
  for (const bool is_max : {true, false}) {
    const auto with_all = [&](double x) {
      return std::ranges::all_of(samples, [&](double y) { return holds(is_max, x, y); });
    };
    if (std::ranges::all_of(samples, with_all)) return is_max ? Combiner::kMax : Combiner::kMin;
  }
  return std::nullopt;
}

bool Is(const Value& value, double wanted) {
  return value.real && (*value.real == wanted || (std::isnan(*value.real) && std::isnan(wanted)));
}

std::optional<Combiner> ComplexExtremumOf(const Txpr& region) {
  const Probe probe(region);
  return FindExtremum(FirstType(region), [&](bool is_max, double x, double y) {
    if (std::isnan(x) || std::isnan(y)) return true;
    return std::ranges::all_of(std::array{-1.0, 0.0, 1.0}, [&](double imag) {
      const std::pair left{x, imag}, right{y, 0.0};
      const auto [real, wanted_imag] = is_max ? std::max(left, right) : std::min(left, right);
      const Value result = probe.Results({{x, imag, 1}, {y, 0, 1}})[0];
      return result.real == real && result.imag == wanted_imag;
    });
  });
}

// What a comparator's variable may compute from one real key, or one part of a complex one.
enum class Relation : uint8_t { kLess, kGreater, kTied };
// kPartial is false for any NaN. That is no order, so any place for NaN is as right as another.
enum class Order : uint8_t { kNanLast, kPartial, kTotal };

bool Relates(Relation relation, Order order, double x, double y) {
  const auto rank = [&](double v) {
    if (order == Order::kTotal) return Probe::TotalRank(v);
    return order == Order::kNanLast && std::isnan(v) ? HUGE_VAL : v;
  };
  if (relation == Relation::kTied) return rank(x) == rank(y);
  return relation == Relation::kLess ? rank(x) < rank(y) : rank(x) > rank(y);
}

// The comparator's variables, for each pair of samples of one key with all else unknown.
class KeyTrials {
 public:
  KeyTrials(const Probe& probe, size_t operand, DType dtype, bool imaginary) {
    const auto argument = [&](double sample) {
      if (imaginary) return Value{std::nullopt, sample, 1};
      return IsComplex(dtype) ? Value{sample, std::nullopt, 1} : Value{sample, 0, 1};
    };
    const Probe::Values unknown(2 * operand, {std::nullopt, std::nullopt});
    for (const double x : Probe::Samples(detail::RealOf(dtype))) {
      for (const double y : Probe::Samples(detail::RealOf(dtype))) {
        trials_.push_back(
            {x, y, probe.Run(Join(unknown, Probe::Values{argument(x), argument(y)}))});
      }
    }
  }

  bool Computes(VarId var, Relation relation, Order order) const {
    return std::ranges::all_of(trials_, [&](const Trial& trial) {
      return Is(trial.values[var], Relates(relation, order, trial.x, trial.y) ? 1 : 0);
    });
  }

 private:
  struct Trial {
    double x, y;
    Probe::Values values;
  };
  std::vector<Trial> trials_;
};

// One key of a comparator, and the variable that decides its ties, if any.
struct KeyStep {
  Relation relation;
  Order order;
  std::optional<VarId> rest;
};

// Matches `before` or `before | (tied & rest)`, with operands either way round.
std::optional<KeyStep> MatchKey(Definitions& definitions, const KeyTrials& trials, VarId var) {
  const Equation* either = definitions.Match(var, kOr);
  for (const Order order : {Order::kNanLast, Order::kPartial, Order::kTotal}) {
    for (const Relation relation : {Relation::kLess, Relation::kGreater}) {
      if (trials.Computes(var, relation, order)) return KeyStep{relation, order};
      for (int i = 0; either != nullptr && i < 4; ++i) {
        const Equation* both = definitions.Match(either->inputs[1 - i / 2], kAnd);
        if (both != nullptr && trials.Computes(either->inputs[i / 2], relation, order) &&
            trials.Computes(both->inputs[i % 2], Relation::kTied, order)) {
          return KeyStep{relation, order, both->inputs[1 - i % 2]};
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

VarIds Promoted(Builder& b, VarIds operands, const Txpr& region) {
  for (size_t i = 0; i < std::min(operands.size(), region.InBinders().size()); ++i) {
    operands[i] = b.Convert(operands[i], region.DtypeOf(region.InBinders()[i]));
  }
  return operands;
}

VarIds MapRegion(Builder& b, const Txpr& region, const VarIds& arrays) {
  Types types;
  for (const VarId var : arrays) types.push_back(b.TypeOf(var));
  return b.Inline(
      expansions::Written(types, [&](const auto& in) { return expansions::MapRegion(region, in); }),
      arrays);
}

Combiner CombinerOf(const Txpr& region) {
  if (region.InBinders().size() != 2) return Combiner::kRegion;
  if (region.OutBinders()[0] == region.InBinders()[1]) return Combiner::kSet;
  const auto commutes = [&](OpCode op) { return Applies(region, op) || Applies(region, op, true); };
  for (const Combiner combiner : {Combiner::kAdd, Combiner::kMul, Combiner::kMin, Combiner::kMax}) {
    if (commutes(OpOf(combiner))) return combiner;
  }
  if (FirstType(region) == DType::kBool && commutes(kOr)) return Combiner::kAdd;
  if (FirstType(region) == DType::kBool && commutes(kAnd)) return Combiner::kMul;
  if (IsComplex(FirstType(region))) return ComplexExtremumOf(region).value_or(Combiner::kRegion);
  return Combiner::kRegion;
}

bool Subtracts(const Txpr& region) { return Applies(region, kSub); }

std::optional<Combiner> SelectionOf(const Txpr& region) {
  if (Applies(region, kGe) || Applies(region, kLe, true)) return Combiner::kMax;
  if (Applies(region, kLe) || Applies(region, kGe, true)) return Combiner::kMin;
  return std::nullopt;
}

std::optional<Combiner> ArgExtremumOf(const Txpr& region) {
  if (region.InBinders().size() != 4 || IsComplex(FirstType(region))) return std::nullopt;
  const Probe probe(region);
  return FindExtremum(FirstType(region), [&](bool is_max, double x, double y) {
    const auto beats = [&](double a, double b) {
      return !std::isnan(b) && (std::isnan(a) || (is_max ? a > b : a < b));
    };
    constexpr std::pair<double, double> kIndices[] = {{0, 1}, {1, 0}, {1, 2}, {2, 1}};
    return std::ranges::all_of(kIndices, [&](std::pair<double, double> indices) {
      const auto [i, j] = indices;
      // JAX keeps the left of two NaNs, which is the first when reducing in order.
      if (std::isnan(x) && std::isnan(y) && i > j) return true;
      const bool left = beats(x, y) || (!beats(y, x) && i < j);
      const Probe::Values results = probe.Results({{x, 0, 1}, {i, 0, 2}, {y, 0, 1}, {j, 0, 2}});
      return Is(results[0], left ? x : y) && Is(results[1], left ? i : j);
    });
  });
}

std::optional<Combiner> GatherSelectionOf(const Txpr& region) {
  if (region.InBinders().size() != 4 || !IsFloating(FirstType(region))) return std::nullopt;
  const Probe probe(region);
  return FindExtremum(FirstType(region), [&](bool is_max, double x, double y) {
    const bool keeps = is_max ? x >= y : x <= y;
    const Probe::Values results =
        probe.Results({{x, 0, 1}, {1, 0, Probe::kOpaque}, {y, 0, 1}, {2, 0, Probe::kOpaque}});
    return Is(results[0], keeps ? x : y) && Is(results[1], keeps ? 1 : 2);
  });
}

std::optional<KeyOrder> KeyOrderOf(const Txpr& comparator) {
  constexpr size_t kMaxKeys = 32;
  // Trials hold every variable for each pair of samples.
  constexpr size_t kMaxVariables = 2048;
  if (comparator.Variables().size() > kMaxVariables) return std::nullopt;
  const Probe probe(comparator);
  Definitions definitions(comparator);
  std::optional<VarId> rest = comparator.OutBinders()[0];
  std::optional<Relation> relation;
  KeyOrder order;
  for (size_t key = 0; rest; ++key) {
    if (key == std::min(kMaxKeys, comparator.InBinders().size() / 2)) return std::nullopt;
    const DType dtype = comparator.DtypeOf(comparator.InBinders()[2 * key]);
    std::optional<KeyStep> step;
    for (int part = 0; part < (IsComplex(dtype) ? 2 : 1); ++part) {
      if (!rest) return std::nullopt;
      step = MatchKey(definitions, KeyTrials(probe, key, dtype, part == 1), *rest);
      if (!step || step->relation != relation.value_or(step->relation)) return std::nullopt;
      if (IsComplex(dtype) && step->order == Order::kTotal) return std::nullopt;
      relation = step->relation;
      rest = step->rest;
    }
    order.is_total.push_back(step->order == Order::kTotal);
  }
  order.descending = relation == Relation::kGreater;
  return order;
}

}  // namespace tenzr::stablehlo
