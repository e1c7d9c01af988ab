// SPDX-License-Identifier: Apache-2.0
// Renames a file's members, and compares them with a tree's leaves.

#include "io/matching.h"

#include "common/format.h"
#include "frontend/array_impl.h"
#include "tenzr/ops/elementwise.h"

namespace tenzr::io {
namespace {

// From each path to the member's name in the file.
std::map<std::string, std::string> Renamed(const Members& members, const LoadOptions& options) {
  std::map<std::string, std::string> names;
  for (const bool takes_aliases : {false, true}) {
    for (const auto& [name, member] : members) {
      if (member.is_alias != takes_aliases) continue;
      const std::string path = options.rename ? options.rename(name) : name;
      if (path.empty() && options.rename) continue;
      const auto [entry, is_new] = names.emplace(path, name);
      if (!is_new && !member.is_alias)
        Fail("'{}' and '{}' are both renamed to '{}'", entry->second, name, path);
    }
  }
  return names;
}

}  // namespace

NamedArrays ByPath(detail::TreeRef tree) {
  const Arrays leaves = detail::Leaves(tree);
  NamedArrays arrays;
  for (const std::string& path : detail::Paths(tree)) {
    const Array& leaf = leaves[arrays.size()];
    if (!arrays.emplace(path, leaf).second) Fail("two leaves have the path '{}'", path);
  }
  return arrays;
}

Arrays Match(detail::TreeRef like, const Members& members, const LoadOptions& options) {
  NamedArrays leaves = ByPath(like);
  const std::map<std::string, std::string> names = Renamed(members, options);
  // Even a partial load must find something, or a wrong prefix would pass in silence.
  const bool may_miss = options.partial && std::ranges::any_of(leaves, [&](const auto& leaf) {
                          return names.contains(leaf.first);
                        });
  std::string differences;
  for (auto& [path, leaf] : leaves) {
    const auto found = names.find(path);
    if (found == names.end()) {
      if (!may_miss) differences += Format("\n  {}: missing from the file", path);
      continue;
    }
    Array saved = members.at(found->second).load();
    if (options.cast && !IsNull(leaf) && saved.shape() == leaf.shape())
      saved = Astype(saved, leaf.dtype());
    if (!IsNull(leaf) && leaf.type() != saved.type()) {
      differences +=
          Format("\n  {}: {} in the tree, {} in the file", path, leaf.type(), saved.type());
    }
    leaf = saved;
  }
  for (const auto& [path, name] : names) {
    if (may_miss || leaves.contains(path) || members.at(name).is_alias) continue;
    differences += Format("\n  {}: missing from the tree{}", path,
                          name == path ? "" : Format(" (renamed from {})", name));
  }
  if (!differences.empty()) Fail("it does not fit the tree:{}", differences);
  Arrays ordered;
  for (const std::string& path : detail::Paths(like)) ordered.push_back(leaves.at(path));
  return ordered;
}

}  // namespace tenzr::io
