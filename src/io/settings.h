// SPDX-License-Identifier: Apache-2.0
// A tree's numbers, enums, strings and shapes, in the metadata of a checkpoint.
#pragma once

#include "tenzr/io/io.h"

namespace tenzr::io {

// Empty if the tree has none.
Metadata SettingsOf(detail::TreeRef tree);

// Sets each setting that the metadata has. Throws if one cannot hold its value exactly.
void RestoreSettings(const Metadata& metadata, detail::TreeRef tree);

}  // namespace tenzr::io
