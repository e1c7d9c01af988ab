// SPDX-License-Identifier: Apache-2.0
// NumPy's .npy format.
#pragma once

#include "io/file.h"

namespace tenzr::io {

struct NpyArray {
  detail::Tensor tensor;
  bool is_transposed = false;  // Fortran order: the array is `tensor` with its axes reversed.
};

// Reads a file of `size` bytes through `read`, which is never asked for more than that in all.
NpyArray DecodeNpy(uint64_t size, const std::function<void(char* out, size_t count)>& read);
NpyArray DecodeNpy(std::string_view bytes);

// What comes before the elements.
std::string NpyHeader(const ArrayType& type);

}  // namespace tenzr::io
