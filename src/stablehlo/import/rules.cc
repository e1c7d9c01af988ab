// SPDX-License-Identifier: Apache-2.0
// Finds an operation's rule, in the op table or among the hand-written ones.

#include "stablehlo/import/rules.h"

#include <variant>

namespace tenzr::stablehlo {
namespace {

using Table = std::unordered_map<std::string_view, std::variant<OpCode, Rule*>>;

const Table& RuleTable() {
  static const Table* const kTable = [] {
    auto* table = new Table;
    for (const OpInfo& info : OpTable()) {
      if (IsElementwise(info.op) && !info.stablehlo.empty()) (*table)[info.stablehlo] = info.op;
    }
    for (const auto family : {ElementwiseRules, ShapeRules, LinearRules, ReductionRules, SortRules,
                              ControlRules, CustomRules, CollectiveRules, DynamicRules}) {
      for (const auto& [name, rule] : family()) (*table)[name] = rule;
    }
    return table;
  }();
  return *kTable;
}

std::string_view RemedyFor(std::string_view name) {
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  if (has("dynamic") || has("dimension_size") || name.starts_with("shape.")) {
    return "export the function for fixed sizes";
  }
  if (has("collective") || has("_id") || has("manual")) {
    return "export the function for a single device";
  }
  if (has("quantize")) return "export the model in floating point";
  if (name == "stablehlo.rng") return "draw from a key, as jax.random does";
  if (name.starts_with("mhlo.") || name.starts_with("vhlo.")) return "convert it to StableHLO";
  return "write it with other ops before exporting";
}

}  // namespace

bool IsSupported(std::string_view name) { return RuleTable().contains(name); }

void ExpectSupported(std::string_view name) {
  if (IsSupported(name)) return;
  FailAt(name, "the op {} is not supported; {}", Excerpt(name), RemedyFor(name));
}

VarIds ApplyRule(std::string_view name, Site& site) {
  const auto& entry = RuleTable().at(name);
  if (const auto* op = std::get_if<OpCode>(&entry)) return {site.Op(*op, site.in())};
  return std::get<Rule*>(entry)(site);
}

void SplitPairs(const Ints& pairs, Ints& first, Ints& second) {
  for (size_t i = 0; i < pairs.size(); ++i) (i % 2 == 0 ? first : second).push_back(pairs[i]);
}

}  // namespace tenzr::stablehlo
