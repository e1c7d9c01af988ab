// SPDX-License-Identifier: Apache-2.0
// Passes over a data set in shuffled batches.

#include "epochs.h"

#include <chrono>
#include <cstdio>

namespace fashion {

namespace tz = tenzr;

int64_t Epochs::NumSteps(const Dataset& data) const {
  return count * std::max<int64_t>(data.labels.shape().Dim(0) / batch_size, 1);
}

void Epochs::Run(const Dataset& data, const tz::random::Key& key, const Step& step) const {
  const int64_t batches = NumSteps(data) / count;
  const auto began = std::chrono::steady_clock::now();
  for (int epoch = 0; epoch < count; ++epoch) {
    const tz::Array order =
        tz::random::Permutation(tz::random::FoldIn(key, epoch), data.labels.shape().Dim(0));
    double total = 0;
    for (int64_t batch = 0; batch < batches; ++batch) {
      const tz::Array rows = order[tz::Slice{batch * batch_size, (batch + 1) * batch_size}];
      const double progress = (epoch + static_cast<double>(batch) / batches) / count;
      total += step({data.images[rows], data.labels[rows]}, progress).Item<double>();
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
    std::printf("epoch %d/%d  loss %.4f  %.1f s\n", epoch + 1, count, total / batches,
                elapsed.count());
    std::fflush(stdout);
  }
}

}  // namespace fashion
