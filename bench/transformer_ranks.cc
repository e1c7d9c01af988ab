// SPDX-License-Identifier: Apache-2.0
// Times transformer_step with its batch of 8 shared among the processes of mpirun.

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "tenzr/tenzr.h"
#include "transformer.h"

namespace tz = tenzr;
using tz::Array;
using Arrays = std::vector<Array>;

namespace {

constexpr int kBatch = 8;
constexpr int kSteps = 21;

std::pair<Array, Arrays> Step(const Arrays& parameters, const Array& tokens, const Array& targets) {
  const auto [loss, grads] =
      tz::AllReduce(tz::ValueAndGrad(bench::TransformerLoss)(parameters, tokens, targets), "data",
                    {.op = tz::Reduction::kMean});
  const auto descend = [](const Array& p, const Array& g) { return p - 0.01 * g; };
  return {loss, tz::TreeMap(descend, parameters, grads)};
}

Array OwnShare(int seed) {
  const Array all = bench::TransformerTokens(seed, kBatch);
  return tz::Split(all, tz::distributed::Size())[tz::distributed::Rank()];
}

}  // namespace

int main() {
  const auto step = tz::distributed::Jit(Step, {.axis_name = "data", .donate = {0}});
  const Array tokens = OwnShare(0);
  const Array targets = OwnShare(1);
  auto [loss, parameters] = step(bench::TransformerParameters(), tokens, targets);
  std::vector<double> times;
  for (int i = 0; i < kSteps; ++i) {
    const auto start = std::chrono::steady_clock::now();
    std::tie(loss, parameters) = step(std::exchange(parameters, {}), tokens, targets);
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count());
  }
  std::ranges::sort(times);
  if (tz::distributed::Rank() > 0) return 0;
  std::printf("%d ranks: median %.1f ms a step, last loss %.5f\n", tz::distributed::Size(),
              times[kSteps / 2], loss.Item<float>());
}
