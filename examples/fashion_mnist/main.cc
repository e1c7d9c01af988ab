// SPDX-License-Identifier: Apache-2.0
// Trains a multilayer perceptron on Fashion-MNIST with one compiled step.

#include <tenzr/tenzr.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <numbers>

#include "dataset.h"
#include "epochs.h"

namespace tz = tenzr;
using tz::Array;

struct Layer {
  Array w, b;
};
TENZR_TREE(Layer, w, b);
using Mlp = std::vector<Layer>;

struct Training {
  Mlp model, velocity;
};
TENZR_TREE(Training, model, velocity);

constexpr int kBatch = 128;

Mlp NewModel(const tz::random::Key& key, const std::vector<int>& sizes) {
  Mlp model;
  for (size_t i = 0; i + 1 < sizes.size(); ++i) {
    const Array noise = tz::random::Normal(tz::random::FoldIn(key, i), {sizes[i], sizes[i + 1]});
    model.push_back({noise * std::sqrt(2.0 / sizes[i]), Array::Zeros({sizes[i + 1]})});
  }
  return model;
}

Array Logits(const Mlp& model, const Array& pixels) {
  Array x = pixels / 255;
  for (const Layer& layer : model) {
    x = tz::Matmul(x, layer.w) + layer.b;
    if (&layer != &model.back()) x = tz::Relu(x);
  }
  return x;
}

Array Loss(const Mlp& model, const Array& pixels, const Array& labels) {
  return tz::Mean(tz::nn::CrossEntropy(Logits(model, pixels), labels));
}

// Gradient descent with momentum.
std::pair<Training, Array> Step(const Training& now, const Array& pixels, const Array& labels,
                                const Array& rate) {
  const auto [loss, gradient] = tz::ValueAndGrad(Loss)(now.model, pixels, labels);
  const Mlp velocity = tz::TreeMap([](const Array& v, const Array& g) { return 0.9 * v + g; },
                                   now.velocity, gradient);
  const Mlp model = tz::TreeMap([&](const Array& p, const Array& v) { return p - rate * v; },
                                now.model, velocity);
  return {{model, velocity}, loss};
}

Mlp Train(const fashion::Dataset& data, const fashion::Epochs& epochs) {
  const auto [model_key, order_key] = tz::random::Split<2>(tz::random::Key(0));
  const Mlp start =
      NewModel(model_key, {fashion::kSide * fashion::kSide, 256, 128, fashion::kClasses.size()});
  Training training{start, tz::TreeMap(tz::ZerosLike, start)};
  const auto step = tz::Jit(Step, {.donate = {0}});
  epochs.Run(data, order_key, [&](const fashion::Dataset& batch, double progress) {
    // A bare number would be compiled in, so the rate is passed as an array.
    const Array rate(static_cast<float>(0.025 * (1 + std::cos(std::numbers::pi * progress))));
    auto [next, loss] = step(std::move(training), batch.images, batch.labels, rate);
    training = std::move(next);
    return loss;
  });
  return training.model;
}

// The first few images side by side, in characters, over what the model calls them.
void ShowPredictions(const fashion::Dataset& data, const Array& predicted) {
  constexpr std::string_view kShades = " .:-=+*#%@";
  const int64_t count = std::min<int64_t>(predicted.shape().Dim(0), 3);
  const Array rows = tz::Mean(
      tz::Reshape(data.images[tz::Slice{.stop = count}], {count, -1, 2, fashion::kSide}), 2);
  for (const Array& line : tz::Unstack(tz::Pad(rows, {{0, 0}, {0, 0}, {0, 4}}), 1)) {
    for (const int shade : (line * kShades.size() / 256).ToVector<int>())
      std::putchar(kShades[shade]);
    std::putchar('\n');
  }
  for (int64_t i = 0; i < count; ++i) {
    const std::string verdict = predicted[i] == data.labels[i] ? " (right)" : " (wrong)";
    std::printf("%-32s", (fashion::kClasses[predicted[i].Item<int>()] + verdict).c_str());
  }
  std::putchar('\n');
}

int main(int argc, char** argv) try {
  std::string folder = fashion::kFolder;
  int epochs = 8;
  CLI::App app("Trains a multilayer perceptron on Fashion-MNIST.");
  app.add_option("--data", folder, "The folder of gzipped IDX files")->capture_default_str();
  app.add_option("--epochs", epochs, "Passes over the training set")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  const fashion::Dataset train = fashion::Load(folder, "train");
  const fashion::Dataset test = fashion::Load(folder, "t10k");
  std::printf("training on the %s back end\n", tz::Devices()[0].backend.c_str());
  const Array predicted =
      tz::ArgMax(tz::Jit(Logits)(Train(train, {epochs, kBatch}), test.images), 1);
  ShowPredictions(test, predicted);
  std::printf("test accuracy: %.1f%%\n", 100 * tz::Mean(predicted == test.labels).Item<double>());
  return 0;
} catch (const tz::Error& error) {
  std::fprintf(stderr, "fashion_mnist: %s\n", error.what());
  return 1;
}
