// SPDX-License-Identifier: Apache-2.0
// Trains a convolutional network with batch norm on Fashion-MNIST.

#include <tenzr/tenzr.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "dataset.h"
#include "epochs.h"

namespace tz = tenzr;
namespace nn = tz::nn;
using tz::Array;
using tz::random::Key;

constexpr int kBatch = 64;
constexpr std::array kChannels = {1, 16, 32};

// Each stage halves the image's sides.
struct Stage {
  nn::Conv conv;
  nn::BatchNorm norm;
};
TENZR_TREE(Stage, conv, norm);

struct Cnn {
  std::vector<Stage> stages;
  nn::Linear hidden, output;
};
TENZR_TREE(Cnn, stages, hidden, output);

// What the norms learn by watching, rather than from gradients.
using Statistics = std::vector<nn::BatchNorm::State>;

struct Training {
  Cnn model;
  Statistics statistics;
  tz::optim::AdamW::State<Cnn> optimizer;
};
TENZR_TREE(Training, model, statistics, optimizer);

Cnn NewModel(const Key& key) {
  const Key keys = tz::random::Split(key, 4);
  Cnn model{.hidden = nn::Linear::Init(keys[2], 7 * 7 * kChannels.back(), 128),
            .output = nn::Linear::Init(keys[3], 128, fashion::kClasses.size())};
  for (int i = 0; i < 2; ++i) {
    model.stages.push_back({nn::Conv::Init(keys[i], kChannels[i], kChannels[i + 1], {3, 3},
                                           {.padding = 1}, {.bias = false}),
                            nn::BatchNorm::Init(kChannels[i + 1])});
  }
  return model;
}

// The logits, and the statistics, which change only in training.
std::pair<Array, Statistics> Forward(const Cnn& model, Statistics statistics, const Array& pixels,
                                     bool is_training) {
  Array x = tz::Reshape(pixels / 255, {-1, fashion::kSide, fashion::kSide, 1});
  for (size_t i = 0; i < model.stages.size(); ++i) {
    const auto& [conv, norm] = model.stages[i];
    x = nn::MaxPool(conv(x), {2, 2});
    if (is_training) {
      std::tie(x, statistics[i]) = norm.Train(x, statistics[i]);
    } else {
      x = norm(x, statistics[i]);
    }
    x = nn::Relu(x);
  }
  x = nn::Relu(model.hidden(tz::Reshape(x, {x.shape().Dim(0), -1})));
  return {model.output(x), statistics};
}

std::pair<Training, Array> Step(const tz::optim::AdamW& optimizer, const Training& now,
                                const Array& pixels, const Array& labels) {
  const auto loss_of = [&](const Cnn& model) {
    const auto [logits, statistics] = Forward(model, now.statistics, pixels, true);
    return std::pair{tz::Mean(nn::CrossEntropy(logits, labels)), statistics};
  };
  const auto [result, gradient] = tz::ValueAndGrad(loss_of)(now.model);
  const auto [model, state] = optimizer.Update(now.model, gradient, now.optimizer);
  return {{model, result.second, state}, result.first};
}

double Accuracy(const Training& training, const fashion::Dataset& data) {
  static const auto kPredict = tz::Jit([](const Training& now, const Array& pixels) {
    return tz::ArgMax(Forward(now.model, now.statistics, pixels, false).first, 1);
  });
  const int64_t count = data.labels.shape().Dim(0);
  double right = 0;
  for (int64_t first = 0; first < count; first += kBatch) {
    const tz::Slice rows{first, first + kBatch};
    right += tz::Sum(kPredict(training, data.images[rows]) == data.labels[rows]).Item<double>();
  }
  return right / count;
}

Training Train(const fashion::Dataset& data, const fashion::Epochs& epochs, int seed) {
  const int64_t steps = epochs.NumSteps(data);
  const tz::optim::AdamW optimizer{
      .learning_rate =
          tz::optim::Warmup(steps / 10, tz::optim::LinearDecay(4e-3, steps - steps / 10)),
      .weight_decay = 0.05};
  const auto [model_key, order_key] = tz::random::Split<2>(Key(seed));
  Training training{.model = NewModel(model_key)};
  training.optimizer = optimizer.Init(training.model);
  for (const Stage& stage : training.model.stages) {
    training.statistics.push_back(stage.norm.InitialState());
  }

  const auto step = tz::Jit(std::bind_front(Step, optimizer), {.donate = {0}});
  epochs.Run(data, order_key, [&](const fashion::Dataset& batch, double /*progress*/) {
    auto [next, loss] = step(std::move(training), batch.images, batch.labels);
    training = std::move(next);
    return loss;
  });
  return training;
}

int main(int argc, char** argv) try {
  std::string folder = fashion::kFolder;
  int epochs = 2, seed = 0;
  CLI::App app("Trains a convolutional network on Fashion-MNIST.");
  app.option_defaults()->always_capture_default();
  app.add_option("--data", folder, "The folder of gzipped IDX files");
  app.add_option("--epochs", epochs, "Passes over the training set")->check(CLI::Range(1, 10000));
  app.add_option("--seed", seed, "For the first weights and the order of the images");
  CLI11_PARSE(app, argc, argv);

  const fashion::Dataset train = fashion::Load(folder, "train");
  const fashion::Dataset test = fashion::Load(folder, "t10k");
  const Training trained = Train(train, {epochs, kBatch}, seed);
  std::printf("test accuracy: %.1f%%\n", 100 * Accuracy(trained, test));
  return 0;
} catch (const tz::Error& error) {
  std::fprintf(stderr, "cnn: %s\n", error.what());
  return 1;
}
