// SPDX-License-Identifier: Apache-2.0
// The families of ops that ONNX Runtime's optimiser and quantiser write, each in a file of its
// name.
#pragma once

#include "onnx/rules.h"

namespace tenzr::onnx::microsoft {

Rules QLinearRules();

}  // namespace tenzr::onnx::microsoft
