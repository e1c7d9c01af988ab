// SPDX-License-Identifier: Apache-2.0
// Ops by name.

#include "tenzr/frontend/op_registry.h"

#include <mutex>

#include "common/format.h"
#include "frontend/defined_op.h"

namespace tenzr {
namespace {

struct Entry {
  std::shared_ptr<const OpDef> def;
  Primitive primitive;
};

OpDef DescribeBuiltIn(const OpInfo& info) {
  OpDef def{.name = std::string(info.name), .stablehlo_op = std::string(info.stablehlo)};
  if (IsElementwise(info.op) && info.arity <= 2) {
    def.category = info.arity == 1 ? OpCategory::kUnaryElementwise : OpCategory::kBinaryElementwise;
  }
  def.infer = [op = info.op](const Types& operands) {
    const Types results = InferTypes({op}, operands);
    if (results.size() != 1) Fail("{} gives {} results, not one", InfoOf(op).name, results.size());
    return results[0];
  };
  return def;
}

struct Table {
  static Table& Instance() {
    static Table table;
    return table;
  }

  Table() {
    for (const OpInfo& info : OpTable()) {
      if (HasTrait(info.op, kUnlisted)) continue;
      entries[std::string(info.name)] = {std::make_shared<OpDef>(DescribeBuiltIn(info)), {info.op}};
    }
  }

  const Entry& Find(const char* caller, const std::string& name) {
    const std::lock_guard lock(mutex);
    const auto found = entries.find(name);
    if (found == entries.end())
      Fail("{}: there is no op \"{}\"; add it with DefineOp", caller, name);
    return found->second;
  }

  std::mutex mutex;
  std::map<std::string, Entry> entries;
};

}  // namespace

OpRegistry& OpRegistry::Instance() {
  static OpRegistry registry;
  return registry;
}

void OpRegistry::RegisterOp(OpDef def) {
  const std::string name = def.name;
  if (name.empty()) Fail("RegisterOp: the op has no name");
  Table& table = Table::Instance();
  const std::lock_guard lock(table.mutex);
  if (table.entries.contains(name)) Fail("RegisterOp: \"{}\" is already registered", name);
  const Primitive primitive = PrimitiveOf(std::move(def));
  table.entries[name] = {primitive.As<UserOpAttrs>().def, primitive};
}

const OpDef& OpRegistry::Lookup(const std::string& name) const {
  return *Table::Instance().Find("Lookup", name).def;
}

bool OpRegistry::HasOp(const std::string& name) const {
  Table& table = Table::Instance();
  const std::lock_guard lock(table.mutex);
  return table.entries.contains(name);
}

std::vector<std::string> OpRegistry::RegisteredOps() const {
  Table& table = Table::Instance();
  const std::lock_guard lock(table.mutex);
  std::vector<std::string> names;
  for (const auto& [name, entry] : table.entries) names.push_back(name);
  return names;
}

Array CustomOp(const std::string& name, const ArrayList& operands) {
  Arrays results = Bind(Table::Instance().Find("CustomOp", name).primitive, operands);
  if (results.size() != 1) Fail("CustomOp: {} gives {} results, not one", name, results.size());
  return results[0];
}

}  // namespace tenzr
