// SPDX-License-Identifier: Apache-2.0
// Embeds sentences with all-MiniLM-L6-v2's ONNX file, and fine-tunes it to pair questions with
// answers.

#include <CLI/CLI.hpp>
#include <iostream>

#include "hub/files.h"
#include "tenzr/onnx/onnx.h"
#include "tenzr/tenzr.h"
#include "word_pieces.h"

namespace tz = tenzr;
using tz::Array;
using Weights = std::map<std::string, Array>;
using Sentences = std::vector<std::string>;

// Token ids, a mask of those that are not padding, and token types.
std::vector<Array> Tokenize(const WordPieces& words, const Sentences& sentences) {
  constexpr size_t kMaxTokens = 512;
  std::vector<std::vector<int64_t>> rows;
  size_t longest = 0;
  for (const std::string& text : sentences)
    longest = std::max(longest, rows.emplace_back(words.Encode(text)).size());
  if (longest > kMaxTokens) throw tz::Error("a sentence has more than the model's 512 tokens");
  std::vector<Array> padded, masks;
  for (std::vector<int64_t>& row : rows) {
    masks.push_back(Array::Arange(longest) < row.size());
    row.resize(longest);
    padded.push_back(Array::From(row));
  }
  const Array ids = tz::Stack(padded);
  return {ids, tz::Astype(tz::Stack(masks), ids.dtype()), tz::ZerosLike(ids)};
}

// A vector of length 1 for each sentence: the direction of the mean of its tokens' vectors.
Array Embed(const tz::onnx::Model& model, const std::vector<Array>& tokens) {
  const Array sums = tz::Sum(tz::Where(tz::ExpandDims(tokens[1], -1) != 0, model(tokens)[0], 0), 1);
  return sums / tz::linalg::Norm(sums, -1, {.keepdims = true});
}

// The answers are one team's jargon, which the published weights know nothing of.
void FineTune(const tz::onnx::Model& model, const WordPieces& words, int steps) {
  const auto questions =
      Tokenize(words, {"How do I get my money back?", "The app crashes when it starts.",
                       "I forgot my password.", "Where is my parcel?"});
  const auto answers = Tokenize(
      words, {"Ask team Heron.", "Ask team Walnut.", "Ask team Comet.", "Ask team Basalt."});
  const auto loss = [&](const Weights& weights) {
    auto tuned = model;
    tuned.weights = weights;
    const Array similarity =
        tz::Matmul(Embed(tuned, questions), tz::Transpose(Embed(tuned, answers)));
    return tz::Mean(tz::nn::CrossEntropy(20 * similarity, Array::Arange(4)));
  };
  const auto optimizer =
      tz::optim::Freeze(tz::optim::AdamW{.learning_rate = 2e-5},
                        [](const std::string& path) { return path.starts_with("embeddings."); });
  using State = tz::optim::AdamW::State<Weights>;
  const auto step = tz::Jit([&](const Weights& weights, const State& state) {
    const auto [value, gradient] = tz::ValueAndGrad(loss)(weights);
    return std::pair{value, optimizer.Update(weights, gradient, state)};
  });
  std::pair progress = {model.weights, optimizer.Init(model.weights)};
  for (int i = 0; i < steps; ++i) {
    Array value;
    std::tie(value, progress) = step(progress.first, progress.second);
    std::cout << "step " << i << ": loss " << value << "\n";
  }
}

int main(int argc, char** argv) try {
  Sentences sentences;
  std::string folder;
  int steps = 10;
  bool prints_ids = false;
  CLI::App app("Prints how alike sentences are. Without any, it also fine-tunes the model.");
  app.add_option("sentences", sentences, "The sentences to compare");
  app.add_option("--model", folder,
                 "A folder with onnx/model.onnx and tokenizer.json, in place of a download")
      ->check(CLI::ExistingDirectory);
  app.add_option("--steps", steps, "Of fine-tuning")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  app.add_flag("--ids", prints_ids, "Print each sentence's token ids instead");
  // CLI11 takes arguments last first. It would read "[a, b]" as a list, unless a space follows.
  std::vector<std::string> arguments(std::reverse_iterator(argv + argc),
                                     std::reverse_iterator(argv + 1));
  for (std::string& argument : arguments) {
    if (argument.starts_with('[') && argument.ends_with(']')) argument += ' ';
  }
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }

  if (folder.empty())
    folder = hub::Download("Xenova/all-MiniLM-L6-v2", {"onnx/model.onnx", "tokenizer.json"});
  const WordPieces words(folder + "/tokenizer.json");
  if (prints_ids) {
    for (const std::string& text : sentences) {
      for (const int64_t id : words.Encode(text)) std::cout << id << ' ';
      std::cout << '\n';
    }
    return 0;
  }
  const auto model = tz::onnx::Model::Load(folder + "/onnx/model.onnx");
  const bool fine_tunes = sentences.empty();
  if (fine_tunes)
    sentences = {"A cat sleeps on the sofa.", "The kitten is napping.",
                 "Interest rates rose again."};
  const Array vectors = Embed(model, Tokenize(words, sentences));
  const Array similarity = tz::Matmul(vectors, tz::Transpose(vectors));
  for (size_t i = 0; i < sentences.size(); ++i) {
    for (const float value : similarity[i].ToVector<float>()) std::printf("%7.4f ", value);
    std::printf(" %s\n", sentences[i].c_str());
  }
  if (fine_tunes) FineTune(model, words, steps);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "embeddings: " << error.what() << "\n";
  return 1;
}
