// SPDX-License-Identifier: Apache-2.0
// Where arrays live.
#pragma once

#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace tenzr {

struct Device {
  std::string backend;
  int index = 0;
  friend bool operator==(const Device&, const Device&) = default;
};

// The devices of a back end, or of the default one. Throws if it is unknown or cannot start.
std::vector<Device> Devices(const std::string& backend = "");

}  // namespace tenzr

#pragma GCC visibility pop
