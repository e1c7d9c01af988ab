// SPDX-License-Identifier: Apache-2.0
// The options with which a plugin compiles.
#pragma once

#include "backend/pjrt/client.h"
#include "tenzr/common/shape.h"

namespace tenzr::backend::pjrt {

// A serialized xla.CompileOptionsProto. With no `device_ids` the program runs on any one device;
// otherwise it has a replica on each. `keeps_barriers` makes them last until fusion is over.
std::string SerializedOptions(const Plugin& plugin, const Ints& device_ids, bool keeps_barriers);

// False if TENZR_PRECISION is "fast", which lets an accelerator round the factors of a product.
bool WantsFullPrecision();

}  // namespace tenzr::backend::pjrt
