// SPDX-License-Identifier: Apache-2.0
// One training step, run on one device, on several under Pmap, and on the processes of mpirun.

#include <tenzr/tenzr.h>

#include <cstdio>

namespace tz = tenzr;
using tz::Array;

namespace {

constexpr int kSteps = 100;
constexpr int kExamples = 240;

struct Mlp {
  Array w1, b1, w2;
};
TENZR_TREE(Mlp, w1, b1, w2);

Array Loss(const Mlp& model, const Array& x) {
  const Array target = tz::Sin(tz::Sum(x, 1));
  const Array guess = tz::Matmul(tz::Tanh(tz::Matmul(x, model.w1) + model.b1), model.w2);
  return tz::Mean(tz::Square(guess - target));
}

// One replica's step on its share of the batch. The mean makes it the step on the whole batch.
std::pair<Array, Mlp> Step(const Mlp& model, const Array& x) {
  const auto [loss, grads] =
      tz::AllReduce(tz::ValueAndGrad(Loss)(model, x), "data", {.op = tz::Reduction::kMean});
  return {loss,
          tz::TreeMap([](const Array& p, const Array& g) { return p - 0.1 * g; }, model, grads)};
}

Array Shares(const Array& batch, int64_t count) { return tz::Reshape(batch, {count, -1, 2}); }

Mlp Copies(const Mlp& model, int64_t count) {
  return tz::TreeMap([&](const Array& p) { return tz::Stack(std::vector(count, p)); }, model);
}

template <class F>
std::vector<float> Train(const F& step, Mlp model, const Array& x) {
  std::vector<float> losses;
  for (int i = 0; i < kSteps; ++i) {
    Array loss;
    std::tie(loss, model) = step(model, x);
    losses.push_back(tz::Mean(loss).Item<float>());
  }
  return losses;
}

void Run() {
  const auto [k1, k2, k3] = tz::random::Split<3>(tz::random::Key(0));
  const Mlp model{tz::random::Normal(k1, {2, 32}), Array::Zeros({32}),
                  0.1 * tz::random::Normal(k2, {32})};
  const Array batch = 0.7 * tz::random::Normal(k3, {kExamples, 2});

  // Each process holds one copy of the model and one share.
  const auto on_processes = Train(tz::distributed::Jit(Step, {.axis_name = "data"}), model,
                                  Shares(batch, tz::distributed::Size())[tz::distributed::Rank()]);
  if (tz::distributed::Rank() > 0) return;

  // Within a process, the copies and shares lie along a leading axis.
  const auto on_one =
      Train(tz::Jit(tz::Vmap(Step, {.axis_name = "data"})), Copies(model, 1), Shares(batch, 1));
  const int64_t devices = std::ssize(tz::Devices("xla"));
  const auto on_devices = Train(tz::Pmap(Step, {.axis_name = "data", .backend = "xla"}),
                                Copies(model, devices), Shares(batch, devices));

  std::printf("step   1 device  %2ld devices    %2d ranks\n", devices, tz::distributed::Size());
  for (int i = 0; i < kSteps; i += 11) {
    std::printf("%4d %10.7f  %10.7f  %10.7f\n", i, on_one[i], on_devices[i], on_processes[i]);
  }
}

}  // namespace

int main() {
  try {
    Run();
  } catch (const tz::Error& error) {
    std::fprintf(stderr, "data_parallel: %s\n", error.what());
    return 1;
  }
}
