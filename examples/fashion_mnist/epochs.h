// SPDX-License-Identifier: Apache-2.0
// Passes over a data set in shuffled batches.
#pragma once

#include <functional>

#include "dataset.h"
#include "tenzr/random/random.h"

namespace fashion {

struct Epochs {
  int count;
  int64_t batch_size;

  // Trains on one batch and gives its loss. `progress` rises from 0 to 1 over all the epochs.
  using Step = std::function<tenzr::Array(const Dataset& batch, double progress)>;

  // How many times Run calls `step`.
  int64_t NumSteps(const Dataset& data) const;
  // Prints a line for each epoch. `key` decides the order of the images.
  void Run(const Dataset& data, const tenzr::random::Key& key, const Step& step) const;
};

}  // namespace fashion
