// SPDX-License-Identifier: Apache-2.0
// Finds loaded functions by their symbols, and links the rest.

#include "backend/cpu/runtime/code.h"

#include "backend/cpu/runtime/routines.h"
#include "common/weak_table.h"

namespace tenzr::backend::cpu {
namespace {

using Loaded = WeakTable<LoadedFunction>;
using BySymbol = std::unordered_map<std::string, Loaded::Pointer>;

struct LoadedObject {
  Object object;  // For the cache on disk.
  LinkedCode code;
  std::vector<LoadedFunction> functions;
};

// If it is loaded, that keeps it so.
bool Hold(const std::string& symbol, BySymbol& held) {
  return (held[symbol] = Loaded::Find(symbol)) != nullptr;
}

PlanCode Completed(SizeTable table, std::vector<Object> objects, BySymbol held) {
  const auto is_lacking = [&](const std::string& symbol) {
    return held.contains(symbol) && !held[symbol];
  };
  for (Object& object : objects) {
    if (std::ranges::none_of(object.symbols, is_lacking)) continue;
    const auto loaded = std::make_shared<LoadedObject>();
    loaded->code = Link(object, AddressOfSymbol);
    loaded->object = std::move(object);
    for (const uintptr_t address : loaded->code.addresses)
      loaded->functions.push_back({address, &loaded->object});
    for (size_t i = 0; i < loaded->functions.size(); ++i) {
      const std::string& symbol = loaded->object.symbols[i];
      held[symbol] = Loaded::Insert(symbol, {loaded, &loaded->functions[i]});
    }
  }
  PlanCode code = {std::move(table)};
  for (const std::string& symbol : code.table.symbols) code.functions.push_back(held.at(symbol));
  return code;
}

}  // namespace

PlanCode PlanCode::Of(const Plan& plan) {
  BySymbol held;
  auto [table, objects, new_share] =
      CompileToObjects(plan, [&](const std::string& symbol) { return Hold(symbol, held); });
  PlanCode code = Completed(std::move(table), std::move(objects), std::move(held));
  code.new_share = new_share;
  return code;
}

PlanCode PlanCode::Of(SizeTable table, std::vector<Object> objects) {
  BySymbol held;
  for (const std::string& symbol : table.symbols) Hold(symbol, held);
  return Completed(std::move(table), std::move(objects), std::move(held));
}

Ints PlanCode::Relocated() const {
  Ints words = table.words;
  for (const int64_t at : table.links) words[at] = reinterpret_cast<int64_t>(&words[words[at]]);
  for (const int64_t at : table.calls)
    words[at] = static_cast<int64_t>(functions[words[at]]->address);
  return words;
}

}  // namespace tenzr::backend::cpu
