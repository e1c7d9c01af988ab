// SPDX-License-Identifier: Apache-2.0
// One training step, run on one device, on several under Pmap, and on the processes of mpirun.
// `data_parallel CHECKPOINT STEPS` is a run on processes that can be killed and resumed.

#include <tenzr/tenzr.h>

#include <charconv>
#include <cstdio>
#include <filesystem>

namespace tz = tenzr;
using tz::Array;

namespace {

constexpr int kSteps = 100;
constexpr int kExamples = 240;
constexpr int kStepsPerSave = 50;

struct Mlp {
  Array w1, b1, w2;
};
TENZR_TREE(Mlp, w1, b1, w2);

Array Loss(const Mlp& model, const Array& x) {
  const Array target = tz::Sin(tz::Sum(x, 1));
  const Array guess = tz::Matmul(tz::Tanh(tz::Matmul(x, model.w1) + model.b1), model.w2);
  return tz::Mean(tz::Square(guess - target));
}

Mlp MakeMlp(const tz::random::Key& first, const tz::random::Key& second) {
  return {tz::random::Normal(first, {2, 32}), Array::Zeros({32}),
          0.1 * tz::random::Normal(second, {32})};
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

void Compare() {
  const auto [k1, k2, k3] = tz::random::Split<3>(tz::random::Key(0));
  const Mlp model = MakeMlp(k1, k2);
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

// All that a run needs to go on as if it had never stopped. Each batch follows from the step.
struct Progress {
  Mlp model;
  tz::optim::Adam::State<Mlp> adam;
};
TENZR_TREE(Progress, model, adam);

// Trains until `steps` are done in all. Only rank 0 touches the file, so hosts need share no disk.
void TrainWithCheckpoints(const std::string& path, int steps) {
  const auto [k1, k2, k3] = tz::random::Split<3>(tz::random::Key(0));
  const tz::optim::Adam adam{.learning_rate = 1e-2};
  const Mlp start = MakeMlp(k1, k2);
  Progress progress{start, adam.Init(start)};
  const bool is_first = tz::distributed::Rank() == 0;
  if (is_first && std::filesystem::exists(path)) progress = tz::io::Load(path, progress);
  const auto of_first = [](const Progress& own) {
    return tz::TreeMap([](const Array& all) { return all[0]; }, tz::AllGather(own, "data"));
  };
  progress = tz::distributed::Jit(of_first, {.axis_name = "data"})(progress);

  const auto advance = [&adam, key = k3](const Progress& now) {
    const auto own =
        tz::random::FoldIn(tz::random::FoldIn(key, now.adam.step), tz::AxisIndex("data"));
    const Array x = 0.7 * tz::random::Normal(own, {kExamples, 2});
    const auto [loss, grads] =
        tz::AllReduce(tz::ValueAndGrad(Loss)(now.model, x), "data", {.op = tz::Reduction::kMean});
    const auto [model, state] = adam.Update(now.model, grads, now.adam);
    return std::pair{loss, Progress{model, state}};
  };
  const auto step = tz::distributed::Jit(advance, {.axis_name = "data"});
  int done = progress.adam.step.Item<int>();
  if (is_first) std::printf("%d ranks start at step %d\n", tz::distributed::Size(), done);
  while (done < steps) {
    Array loss;
    std::tie(loss, progress) = step(progress);
    ++done;
    if (!is_first || (done % kStepsPerSave != 0 && done != steps)) continue;
    tz::io::Save(path, progress);
    std::printf("saved step %d, loss %.7f\n", done, loss.Item<float>());
    std::fflush(stdout);
  }
}

bool ParseCount(std::string_view text, int& count) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  return error == std::errc() && end == text.data() + text.size() && count >= 0;
}

}  // namespace

int main(int argc, char** argv) {
  int steps = 0;
  if (argc != 1 && (argc != 3 || !ParseCount(argv[2], steps))) {
    std::fprintf(stderr, "usage: data_parallel [CHECKPOINT STEPS]\n");
    return 2;
  }
  try {
    argc == 1 ? Compare() : TrainWithCheckpoints(argv[1], steps);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "data_parallel: %s\n", error.what());
    return 1;
  }
}
