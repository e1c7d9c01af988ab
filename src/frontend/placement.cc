// SPDX-License-Identifier: Apache-2.0
// Moving arrays to devices, and waiting for them.

#include "tenzr/frontend/placement.h"

#include "common/format.h"
#include "frontend/array_impl.h"

namespace tenzr::detail {

Array PutLeaf(const Array& leaf, const Device& device) {
  backend::Backend& target = backend::Get(device.backend);
  if (device.index < 0 || device.index >= target.NumDevices()) {
    Fail("DevicePut: there is no device {} of {} for this {}; it has {}", device.index,
         device.backend, leaf.type(), target.NumDevices());
  }
  if (leaf.IsSymbolic() || IsNull(leaf)) return leaf;
  return ArrayOf(target.Put(TakeValue(leaf), device.index));
}

void WaitForLeaves(TreeRef tree) {
  struct Waiter final : TreeVisitor {
    void Leaf(const Array& leaf) override {
      const ArrayImpl* impl = ArrayImpl::Of(leaf);
      if (impl != nullptr && impl->value.device) impl->value.device->Wait();
    }
  } waiter;
  tree.Walk(waiter);
}

}  // namespace tenzr::detail
