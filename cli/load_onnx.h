// SPDX-License-Identifier: Apache-2.0
// The functions of load.h, for ONNX models.
#pragma once

#include "load.h"

namespace tenzr::cli {

Loaded LoadOnnxWithInputs(const Options& options);
Txpr LoadOnnxProgram(const Options& options);

}  // namespace tenzr::cli
