// SPDX-License-Identifier: Apache-2.0
// Measures what inlining would make, before any of it is made.

#include "stablehlo/import/call_graph.h"

namespace tenzr::stablehlo {
namespace {

// In operations, operands and results: about two million ordinary operations.
constexpr int64_t kMaxGrowth = int64_t{1} << 23;

struct Extent {
  int64_t size = 0;
  int depth = 0;
};

// Attributes are read again at each call, except for a constant's value.
int64_t AttributeWeight(const Operation& op) {
  constexpr int64_t kBytesPerUnit = 256;
  int64_t bytes = 0;
  for (const auto& [name, value] : op.attributes.entries()) {
    bytes += 16 + (op.name.ends_with(".constant") ? 0 : std::ssize(value));
  }
  return bytes / kBytesPerUnit;
}

class Measurer {
 public:
  explicit Measurer(const Module& module) : module_(module) {}

  // `place` is where the function is called, `depth` levels down.
  Extent Measure(const Function& function, std::string_view place, int depth) {
    if (const auto [known, is_new] = extents_.try_emplace(&function); !is_new) {
      if (known->second) return *known->second;
      FailAt(place, "@{} calls itself; write the recursion as a loop", Excerpt(function.name));
    }
    const Extent extent = Measure(function.body, place, depth);
    extents_[&function] = extent;
    return extent;
  }

 private:
  Extent Measure(const Region& region, std::string_view place, int depth) {
    ExpectShallow(place, depth + 1);
    Extent total;
    for (const Operation& op : region.operations) {
      const int64_t own = 1 + std::ssize(op.operands) + std::ssize(op.result_types);
      written_ += own;
      total.size += own + AttributeWeight(op);
      const auto add = [&](Extent inner) {
        total = {total.size + inner.size, std::max(total.depth, inner.depth)};
        ExpectShallow(op.name, depth + 1 + inner.depth);
      };
      for (const Region& inner : op.regions) add(Measure(inner, op.name, depth + 1));
      if (const Function* callee = CalleeOf(module_, op)) add(Measure(*callee, op.name, depth + 1));
      if (total.size > written_ + kMaxGrowth) {
        FailAt(op.name,
               "inlining the calls would add more than {} operations, operands and "
               "results; write repeated calls as a loop",
               kMaxGrowth);
      }
    }
    return {total.size, total.depth + 1};
  }

  static void ExpectShallow(std::string_view place, int depth) {
    if (depth > kMaxNesting) FailAt(place, "calls and regions nest more than {} deep", kMaxNesting);
  }

  const Module& module_;
  std::unordered_map<const Function*, std::optional<Extent>> extents_;  // Empty while in progress.
  int64_t written_ = 0;
};

}  // namespace

const Function& EntryOf(const Module& module) {
  if (module.functions.contains("main")) return module.functions.at("main");
  std::vector<const Function*> candidates;
  for (const auto& [name, function] : module.functions) {
    if (function.is_public) candidates.push_back(&function);
  }
  if (candidates.size() != 1) Fail("there is no function @main");
  return *candidates[0];
}

std::string_view CallTarget(const Operation& op) {
  const auto target = op.attributes.Find({"call_target_name", "0"});
  if (!target) FailAt(op.name, "{}: the attribute call_target_name is missing", op.name);
  return Unquoted(*target);
}

const Function* CalleeOf(const Module& module, const Operation& op) {
  std::optional<std::string_view> symbol;
  if (op.name == "call" || op.name == "func.call") {
    symbol = op.attributes.Find({"callee", "0"});
  } else if (op.name == "stablehlo.composite") {
    symbol = op.attributes.Find("decomposition");
  } else if (op.name == "stablehlo.custom_call" &&
             (CallTarget(op) == "ApproxTopK" ||
              CallTarget(op) == "stablehlo.dynamic_reduce_window")) {
    if (const auto list = op.attributes.Find("called_computations")) {
      Lexer lexer(*list);
      lexer.Expect("[");
      symbol = lexer.Expect(Token::Kind::kSymbol, "the comparator's @name");
    }
  } else {
    return nullptr;
  }
  if (!symbol) FailAt(op.name, "{} names no function", op.name);
  const auto found = module.functions.find(Unquoted(*symbol));
  if (found == module.functions.end() || found->second.body.operations.empty()) {
    FailAt(*symbol, "the function {} is not defined", Excerpt(*symbol));
  }
  return &found->second;
}

void CheckInlining(const Module& module, const Function& entry) {
  Measurer(module).Measure(entry, entry.name, 0);
}

}  // namespace tenzr::stablehlo
