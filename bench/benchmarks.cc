// SPDX-License-Identifier: Apache-2.0
// Tenzr's side of the benchmarks. compare.py times the peers beside it.

#include <benchmark/benchmark.h>
#include <tenzr/tenzr.h>

namespace {

namespace tz = tenzr;
using tz::Array;
using Arrays = std::vector<Array>;

Array Normal(int seed, const tz::Shape& shape) {
  return tz::random::Normal(tz::random::Key(seed), shape);
}

void EagerAdd16(benchmark::State& state) {
  const Array a = Normal(0, {16});
  const Array b = Normal(1, {16});
  for (auto _ : state) benchmark::DoNotOptimize(a + b);
}
BENCHMARK(EagerAdd16)->UseRealTime();

Array MlpLoss(const Arrays& params, Array x, const Array& labels) {
  for (size_t i = 0; i < params.size(); i += 2) {
    x = tz::Matmul(x, params[i]) + params[i + 1];
    if (i + 2 < params.size()) x = tz::Maximum(x, 0);
  }
  return tz::Mean(tz::nn::CrossEntropy(x, labels));
}

void MlpStep(benchmark::State& state, const char* backend) try {
  const auto step = tz::Jit(
      [](const Arrays& params, const Array& x, const Array& labels) {
        const auto [loss, grads] = tz::ValueAndGrad(MlpLoss)(params, x, labels);
        return std::pair{
            loss, tz::TreeMap([](const Array& p, const Array& g) { return p - 0.01 * g; }, params,
                              grads)};
      },
      {.backend = backend});
  const int sizes[] = {784, 512, 512, 10};
  Arrays params;
  for (int i = 0; i < 3; ++i) {
    params.push_back(Normal(i, {sizes[i], sizes[i + 1]}) / std::sqrt(sizes[i]));
    params.push_back(Normal(50 + i, {sizes[i + 1]}) * 0.1);
  }
  const auto arguments =
      tz::DevicePut(std::tuple{params, Normal(9, {128, 784}),
                               tz::random::RandInt(tz::random::Key(9), {128}, 0, 10)},
                    {backend});
  tz::Wait(std::apply(step, arguments));
  for (auto _ : state) tz::Wait(std::apply(step, arguments));
} catch (const tz::Error& error) {
  state.SkipWithError(error.what());
}
BENCHMARK_CAPTURE(MlpStep, xla, "xla")->UseRealTime();
BENCHMARK_CAPTURE(MlpStep, cpu, "cpu")->UseRealTime();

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
BENCHMARK(TraceGrad)->Arg(100'000)->Arg(1'000'000)->UseRealTime();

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
