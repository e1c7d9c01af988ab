// SPDX-License-Identifier: Apache-2.0
// The peers of the `control` benchmark: CasADi's generated C, and fixed-size Eigen.
#pragma once

#include <filesystem>
#include <functional>

namespace control {

// Takes the addresses of dense, row-major inputs and outputs.
using Call = std::function<void(const double** in, double** out)>;

// From NAME.so in the folder, which casadi_models.py has written.
Call CasadiCall(const std::filesystem::path& folder, const std::string& name);

// Compiles NAME.c in the folder, which ExportLibrary has written.
Call CompiledSource(const std::filesystem::path& folder, const std::string& name);

void EigenFilter(const double** in, double** out);
// The arm's step and its Jacobian come from CasADi.
Call EigenTick(const std::filesystem::path& folder);

}  // namespace control
