// SPDX-License-Identifier: Apache-2.0
// Trains a transformer on a text file, and goes on from its checkpoint however it was stopped.

#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>
#include <sstream>

#include "model.h"
#include "text.h"

struct Options {
  std::string text = DEFAULT_TEXT, checkpoint = "char_transformer.safetensors";
  int steps = 500, save_every = 50, log_every = 10, sample = 300;
  // These decide the losses, so a checkpoint records them.
  int layers = 2, width = 128, context = 64, batch = 16, seed = 0;
  double learning_rate = 3e-3, dropout = 0.1;
};

// All that the next step depends on: its random numbers follow from the optimiser's count.
struct Training {
  Transformer model;
  tz::optim::AdamW::State<Transformer> optimizer;
};
TENZR_TREE(Training, model, optimizer);

struct Checkpoint {
  std::map<std::string, Array> settings;
  Training training;
};
TENZR_TREE(Checkpoint, settings, training);

std::map<std::string, Array> SettingsOf(const Options& options, const Text& text) {
  return {{"text", Array(text.checksum)},      {"layers", Array(options.layers)},
          {"width", Array(options.width)},     {"context", Array(options.context)},
          {"batch", Array(options.batch)},     {"seed", Array(options.seed)},
          {"dropout", Array(options.dropout)}, {"learning-rate", Array(options.learning_rate)}};
}

// Throws unless the file is from a run with the same text and settings as `fresh`.
Checkpoint Resume(const std::string& path, const Checkpoint& fresh) {
  const tz::io::NamedArrays saved = tz::io::LoadSafetensors(path);
  for (const auto& [name, value] : fresh.settings) {
    const auto found = saved.find("settings." + name);
    if (found == saved.end()) throw tz::Error(path + " is not a checkpoint of this program");
    if (tz::ArrayEqual(found->second, value)) continue;
    std::ostringstream setting;
    setting << "--" << name << " " << found->second << ", not " << value;
    throw tz::Error(path + " was trained with " +
                    (name == "text" ? "another text" : setting.str()) +
                    "; name another --checkpoint to start anew");
  }
  return tz::io::Load(path, fresh);
}

std::pair<Training, Array> Step(const Options& options, const tz::optim::AdamW& optimizer,
                                const Key& key, const Training& now, const Array& ids) {
  const auto keys = tz::random::Split<2>(tz::random::FoldIn(key, now.optimizer.step));
  const Array starts =
      tz::random::RandInt(keys[0], {options.batch, 1}, 0, ids.shape().Dim(0) - options.context);
  const Array places = starts + Array::Arange(options.context);
  const auto loss_of = [&](const Transformer& model) {
    return tz::Mean(
        nn::CrossEntropy(model(ids[places], keys[1], options.dropout), ids[places + 1]));
  };
  const auto [loss, gradient] = tz::ValueAndGrad(loss_of)(now.model);
  const auto [model, state] =
      optimizer.Update(now.model, tz::optim::ClipByGlobalNorm(gradient, 1), now.optimizer);
  return {{model, state}, loss};
}

Transformer Train(const Options& options, const Text& text, const Key& key) {
  // The schedule does not depend on --steps, so a finished run can be taken further.
  const tz::optim::AdamW optimizer{
      .learning_rate = tz::optim::Warmup(50, options.learning_rate),
      .b2 = 0.99,
      .weight_decay = 0.1,
      .decays = [](const std::string&, const Array& leaf) { return leaf.shape().Rank() > 1; }};
  const auto [model_key, step_key] = tz::random::Split<2>(key);
  Checkpoint now{SettingsOf(options, text)};
  now.training.model = Transformer::Init(model_key, std::ssize(text.alphabet), options.context,
                                         options.width, options.layers);
  now.training.optimizer = optimizer.Init(now.training.model);
  if (std::filesystem::exists(options.checkpoint)) now = Resume(options.checkpoint, now);
  int done = now.training.optimizer.step.Item<int>();
  if (done > 0) std::printf("resuming after step %d\n", done);

  const Array ids = tz::DevicePut(Array::From(text.ids), tz::Devices()[0]);
  const auto step = tz::Jit(std::bind_front(Step, options, optimizer, step_key), {.donate = {0}});
  while (done < options.steps) {
    auto [next, loss] = step(std::move(now.training), ids);
    now.training = std::move(next);
    if (!tz::IsFinite(loss)) throw tz::Error("the loss is not finite; lower --learning-rate");
    const bool is_last = ++done == options.steps;
    if (done % options.log_every == 0 || is_last) {
      std::printf("step %d  loss %.9g\n", done, loss.Item<double>());
      std::fflush(stdout);
    }
    // A save replaces the file in one move, so a kill leaves the old checkpoint or the new.
    if (done % options.save_every == 0 || is_last) tz::io::Save(options.checkpoint, now);
  }
  return now.training.model;
}

// Continues the start of the text.
void PrintSample(const Options& options, const Text& text, const Transformer& model,
                 const Key& key) {
  const auto slide = [&](const Array& window, const Key& draw) {
    const Array id = tz::random::Categorical(draw, model(window, draw, 0)[-1] / 0.7);
    return std::pair{tz::Roll(window, -1).At(-1).Set(id), id};
  };
  const Array start = Array::From(std::span(text.ids).first(options.context));
  const Array drawn = tz::Scan(slide, start, tz::random::Split(key, options.sample)).second;
  for (const int id : drawn.ToVector<int>()) std::fputs(text.alphabet[id].c_str(), stdout);
  std::putchar('\n');
}

int main(int argc, char** argv) try {
  Options options;
  CLI::App app("Trains a transformer to predict the next character of a text.");
  app.option_defaults()->always_capture_default();
  app.add_option("text,--text", options.text, "A UTF-8 file")->check(CLI::ExistingFile);
  app.add_option("--checkpoint", options.checkpoint, "Where to save, and to resume from");
  const auto add = [&]<class T>(const char* name, T& value, int low, int high, const char* help) {
    app.add_option(name, value, help)->check(CLI::Range(static_cast<T>(low), static_cast<T>(high)));
  };
  add("--steps", options.steps, 0, INT32_MAX, "In all, counting those in the checkpoint");
  add("--save-every", options.save_every, 1, INT32_MAX, "Steps between checkpoints");
  add("--log-every", options.log_every, 1, INT32_MAX, "Steps between printed losses");
  add("--sample", options.sample, 0, 1'000'000, "Characters to write at the end");
  add("--layers", options.layers, 1, 64, "Transformer blocks");
  add("--width", options.width, kHeads, 4096, "Features, a multiple of 4");
  add("--context", options.context, 1, 8192, "Characters that the model sees");
  add("--batch", options.batch, 1, 8192, "Passages a step");
  add("--learning-rate", options.learning_rate, 0, 1000, "After 50 steps of warm-up");
  add("--dropout", options.dropout, 0, 1, "The share of activations to drop");
  app.add_option("--seed", options.seed, "For every random number");
  CLI11_PARSE(app, argc, argv);

  const Text text = ReadText(options.text);
  if (std::ssize(text.ids) <= options.context) {
    throw tz::Error(options.text + " has " + std::to_string(text.ids.size()) +
                    " characters, but must have more than --context, which is " +
                    std::to_string(options.context));
  }
  std::printf("%zu characters, %zu different\n", text.ids.size(), text.alphabet.size());
  const auto [training_key, sample_key] = tz::random::Split<2>(Key(options.seed));
  const Transformer model = Train(options, text, training_key);
  if (options.sample > 0) PrintSample(options, text, model, sample_key);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "char_transformer: %s\n", error.what());
  return 1;
}
