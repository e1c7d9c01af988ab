// SPDX-License-Identifier: Apache-2.0
// What collectives have in common: their axis and their groups.

#include "txpr/collectives.h"

#include <unordered_set>

#include "common/format.h"
#include "common/lists.h"

namespace tenzr {
namespace {

void Collect(const Txpr& txpr, std::unordered_set<const Txpr*>& seen,
             std::vector<const Equation*>& found) {
  if (!seen.insert(&txpr).second) return;
  for (const Equation& equation : txpr.Equations()) {
    if (IsCollective(equation.op)) found.push_back(&equation);
    for (const Program& program : equation.programs) Collect(*program, seen, found);
  }
}

}  // namespace

std::vector<Ints> GroupsOf(const CollectiveAttrs& attrs, int64_t size) {
  if (attrs.axis_size != 0 && attrs.axis_size != size) {
    Fail("a collective was made for {} replicas, but its axis has {}", attrs.axis_size, size);
  }
  for (const int64_t replica : Join(attrs.sources, attrs.targets)) {
    if (replica >= size) Fail("a collective names replica {}, but its axis has {}", replica, size);
  }
  return attrs.groups.empty() ? std::vector<Ints>{Range(size)} : attrs.groups;
}

std::vector<const Equation*> CollectivesOf(const Txpr& txpr) {
  std::unordered_set<const Txpr*> seen;
  std::vector<const Equation*> found;
  Collect(txpr, seen, found);
  return found;
}

void FailOnUnboundAxis(const Primitive& collective) {
  const std::string& name = collective.As<CollectiveAttrs>().axis_name;
  Fail(
      "{}: nothing runs the replicas of its axis{}; use it under a Vmap or Pmap with that "
      "axis_name, or under a distributed::Jit that is not itself inside Jit or a loop",
      InfoOf(collective.op).name, name.empty() ? "" : " \"" + name + "\"");
}

}  // namespace tenzr
