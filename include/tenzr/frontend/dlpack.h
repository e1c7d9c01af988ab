// SPDX-License-Identifier: Apache-2.0
// Sharing memory with other array libraries through DLPack.
#pragma once

#include "tenzr/frontend/array.h"

#pragma GCC visibility push(default)

struct DLManagedTensor;

namespace tenzr {

// Takes over a CPU tensor, and calls its deleter when the last array that uses it goes. Row-major
// data is shared and must not change; other strides are copied. On an error the caller keeps it.
Array FromDlpack(DLManagedTensor* tensor);

// Shares the array's host memory, which the receiver must not write, until its deleter is called.
DLManagedTensor* ToDlpack(const Array& array);

}  // namespace tenzr

#pragma GCC visibility pop
