// SPDX-License-Identifier: Apache-2.0
// The cache of compiled code on disk.
#pragma once

#include "backend/cpu/options.h"
#include "backend/cpu/runtime/image.h"

namespace tenzr::backend::cpu {

// What `compile` gives for this program and these options. If the cache is on, it comes from there
// or goes there.
Image ThroughCache(const Txpr& txpr, const Options& options, const std::function<Image()>& compile);

}  // namespace tenzr::backend::cpu
