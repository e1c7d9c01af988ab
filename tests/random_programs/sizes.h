// SPDX-License-Identifier: Apache-2.0
// Sizes at which the code that cpu generates changes its form.
#pragma once

#include <random>

#include "tenzr/common/shape.h"

namespace tenzr::test {

// A size from 1 to `most` that is at, or one away from, a small multiple of the width of a vector
// or a panel, the rows of a tile, a thread's share, or a threshold of the cost model.
int64_t BoundarySize(std::mt19937_64& engine, int64_t most);

// Such a size for the columns of a product, which is most often around one or two panels.
int64_t ColumnCount(std::mt19937_64& engine, int64_t most);

// So many such sizes, whose product is near `elements` and no more.
Ints BoundaryDims(std::mt19937_64& engine, int64_t rank, int64_t elements);

}  // namespace tenzr::test
