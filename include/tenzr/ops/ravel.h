// SPDX-License-Identifier: Apache-2.0
// A tree as one vector, for outside solvers.
#pragma once

#include "tenzr/frontend/tree.h"

#pragma GCC visibility push(default)

namespace tenzr {

namespace detail {
Array RavelLeaves(const Arrays& leaves);
Arrays UnravelLeaves(const Array& vector, const std::vector<ArrayType>& types);
}  // namespace detail

// Every leaf in one vector of their common type, and a function from such a vector back to the
// tree.
template <class Tree>
auto Ravel(const Tree& tree) {
  const detail::Arrays leaves = detail::CheckedLeaves("Ravel", tree);
  std::vector<ArrayType> types;
  for (const Array& leaf : leaves) types.push_back(leaf.type());
  auto unravel = [types, hollow = detail::Rebuild(tree, {})](const Array& vector) {
    return detail::Rebuild(hollow, detail::UnravelLeaves(vector, types));
  };
  return std::pair{detail::RavelLeaves(leaves), std::move(unravel)};
}

}  // namespace tenzr

#pragma GCC visibility pop
