// SPDX-License-Identifier: Apache-2.0
// Continues a prompt with GPT-2, one compiled step a token.

#include <CLI/CLI.hpp>
#include <chrono>
#include <iostream>

#include "hub/files.h"
#include "hub/tokenizer.h"
#include "model.h"

namespace tz = tenzr;
using tz::Array;

struct Options {
  std::string prompt = "The meaning of life is";
  int tokens = 40;
  double temperature = 0;
  int seed = 0;
  std::string folder, repository = "openai-community/gpt2";
  bool ids = false;
};

constexpr char kEndOfText[] = "<|endoftext|>";
// A long prompt is taken in by pieces, which bounds the memory that attention needs.
constexpr size_t kMaxPiece = 128;

// Calls `emit` with each token that follows `ids`. Returns how many it made a second.
double Generate(const gpt2::Model& model, std::vector<int> ids, int stop, const Options& options,
                const std::function<void(int)>& emit) {
  const auto choose = [&](const gpt2::Model& weights, const gpt2::Cache& cache, const Array& piece,
                          const Array& start) {
    const auto [next, logits] = gpt2::Forward(weights, cache, piece, start);
    if (!(options.temperature > 0)) return std::pair{next, tz::ArgMax(logits)};
    const tz::random::Key key = tz::random::FoldIn(tz::random::Key(options.seed), start);
    return std::pair{next, tz::random::Categorical(key, logits / options.temperature)};
  };
  // The cache is donated, so a step writes its new rows into it and copies nothing.
  const auto step = tz::Jit(choose, {.donate = {1}});
  const size_t given = ids.size(), wanted = given + options.tokens;
  gpt2::Cache cache = gpt2::NewCache(model, static_cast<int64_t>(wanted) - 1);
  std::chrono::duration<double> spent{};
  for (size_t seen = 0; ids.size() < wanted;) {
    const size_t count = std::min(ids.size() - seen, kMaxPiece);
    const Array piece = Array::From(std::span(ids).subspan(seen, count));
    const Array start(static_cast<int>(seen));
    step.Compile(model, cache, piece, start);  // Once for each length, and not timed.
    const auto began = std::chrono::steady_clock::now();
    auto [next, choice] = step(model, std::move(cache), piece, start);
    cache = std::move(next);
    const int id = choice.Item<int>();
    spent += std::chrono::steady_clock::now() - began;
    if ((seen += count) < ids.size()) continue;
    emit(ids.emplace_back(id));
    if (id == stop) break;
  }
  return (ids.size() - given) / spent.count();
}

void Run(const Options& options) {
  const std::vector<std::string> files = {"config.json", "vocab.json", "merges.txt",
                                          "model.safetensors"};
  const std::filesystem::path folder =
      options.folder.empty() ? hub::Download(options.repository, files).string() : options.folder;
  const hub::Tokenizer tokenizer(folder, {.special_tokens = {kEndOfText}});
  const int end_of_text = tokenizer.Encode(kEndOfText)[0];
  std::vector<int> ids = tokenizer.Encode(options.prompt);
  if (ids.empty()) ids = {end_of_text};
  const gpt2::Model model = tz::DevicePut(gpt2::LoadModel(folder), tz::Devices()[0]);
  if (tokenizer.size() > model.tokens.weight.shape().Dim(0)) {
    throw tz::Error("vocab.json has more tokens than the model");
  }
  if (const int64_t limit = model.positions.weight.shape().Dim(0);
      ids.size() + options.tokens > limit) {
    throw tz::Error("the prompt's " + std::to_string(ids.size()) + " tokens and " +
                    std::to_string(options.tokens) + " more exceed the model's " +
                    std::to_string(limit));
  }
  std::string bytes;
  const auto print = [&](int id) {
    if (!options.ids && id != end_of_text) bytes += tokenizer.Bytes(id);
    std::cout << (options.ids ? std::to_string(id) + " " : hub::TakeText(bytes, false))
              << std::flush;
  };
  for (const int id : ids) print(id);
  const double speed = options.tokens > 0 ? Generate(model, ids, end_of_text, options, print) : 0;
  std::cout << hub::TakeText(bytes, true) << std::endl;
  if (speed > 0) std::fprintf(stderr, "%.1f tokens a second\n", speed);
}

int main(int argc, char** argv) try {
  Options options;
  CLI::App app("Continues a prompt with GPT-2.");
  app.option_defaults()->always_capture_default();
  app.add_option("--prompt", options.prompt, "The text to continue");
  app.add_option("--tokens", options.tokens, "How many to add, unless the text ends sooner")
      ->check(CLI::Range(0, INT32_MAX));
  app.add_option("--temperature", options.temperature, "Above 0, draws tokens at random")
      ->check(CLI::Range(0.0, 100.0));
  app.add_option("--seed", options.seed, "For those draws");
  CLI::Option* hub = app.add_option("--hub", options.repository, "The repository to download");
  app.add_option("--model", options.folder, "A folder with a repository's files, instead")
      ->check(CLI::ExistingDirectory)
      ->excludes(hub);
  app.add_flag("--ids", options.ids, "Prints token ids in place of text");
  CLI11_PARSE(app, argc, argv);
  Run(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "gpt2: " << error.what() << "\n";
  return 1;
}
