// SPDX-License-Identifier: Apache-2.0
// Moving arrays to devices, and waiting for them.
#pragma once

#include "tenzr/backend/device.h"
#include "tenzr/frontend/tree.h"

#pragma GCC visibility push(default)

namespace tenzr {

namespace detail {
Array PutLeaf(const Array& leaf, const Device& device);
void WaitForLeaves(TreeRef tree);
}  // namespace detail

// The tree with its arrays on `device`. Traced arrays are left as they are.
template <class Tree>
Tree DevicePut(const Tree& tree, const Device& device) {
  return TreeMap([&](const Array& leaf) { return detail::PutLeaf(leaf, device); }, tree);
}

// Returns the tree once its arrays have been computed, or throws what their computation threw.
template <class Tree>
Tree Wait(Tree tree) {
  detail::WaitForLeaves(tree);
  return tree;
}

}  // namespace tenzr

#pragma GCC visibility pop
