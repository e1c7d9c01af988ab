// SPDX-License-Identifier: Apache-2.0
// Overheads: a small eager call, tracing, and the memory of a gradient.

#include <benchmark/benchmark.h>
#include <tenzr/tenzr.h>

namespace {

namespace tz = tenzr;
using tz::Array;

Array Normal(int seed, const tz::Shape& shape) {
  return tz::random::Normal(tz::random::Key(seed), shape);
}

void EagerAdd16(benchmark::State& state) {
  const Array a = Normal(0, {16});
  const Array b = Normal(1, {16});
  for (auto _ : state) benchmark::DoNotOptimize(a + b);
}
BENCHMARK(EagerAdd16)->UseRealTime();

// Traces a function of this many equations together with its gradient.
void TraceGrad(benchmark::State& state) {
  const auto chain = [&](Array x) {
    const Array start = x;
    for (int64_t equations = 0; equations < state.range(0); equations += 4)
      x = tz::Tanh(tz::Sin(x) * x + start);
    return tz::Sum(x);
  };
  for (auto _ : state) benchmark::DoNotOptimize(tz::Trace(tz::Grad(chain), Array::Ones({8})));
}
BENCHMARK(TraceGrad)->Arg(100'000)->Arg(1'000'000)->UseRealTime()->Unit(benchmark::kMillisecond);

// The gradient of 16 blocks of 16 sines over 1 MB, with and without a checkpoint on each block.
void DeepChain(benchmark::State& state, bool compiled, bool checkpoints) {
  const auto block = [](Array x) {
    for (int i = 0; i < 16; ++i) x = tz::Sin(tz::Flip(x));
    return x;
  };
  const auto gradient = tz::Grad([&](Array x) {
    for (int i = 0; i < 16; ++i) x = checkpoints ? tz::Checkpoint(block)(x) : block(x);
    return tz::Sum(x);
  });
  const Array x = Normal(0, {250'000});
  tz::ResetPeakMemory();
  const auto fast = tz::Jit(gradient, {.backend = "interpreter"});
  for (auto _ : state) benchmark::DoNotOptimize(compiled ? fast(x) : gradient(x));
  state.counters["peak_mb"] = 1e-6 * static_cast<double>(tz::HostMemoryUse().peak_bytes);
}
BENCHMARK_CAPTURE(DeepChain, eager, false, false)->UseRealTime();
BENCHMARK_CAPTURE(DeepChain, eager_checkpointed, false, true)->UseRealTime();
BENCHMARK_CAPTURE(DeepChain, jit, true, false)->UseRealTime();
BENCHMARK_CAPTURE(DeepChain, jit_checkpointed, true, true)->UseRealTime();

}  // namespace
