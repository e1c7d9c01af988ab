// SPDX-License-Identifier: Apache-2.0
// Chats with SmolLM2, or measures its speed or perplexity, with weights of 32 to 4 bits.

#include <CLI/CLI.hpp>
#include <chrono>
#include <fstream>
#include <iostream>

#include "decoder.h"
#include "hub/files.h"
#include "hub/tokenizer.h"

namespace tz = tenzr;

struct Options {
  std::string system = "You are a helpful AI assistant named SmolLM, trained by Hugging Face";
  std::optional<std::string> prompt;
  std::string weights = "bfloat16", math = "strict";
  chat::DecoderOptions decoder;
  int tokens = 256, window = 512;
  std::string folder, repository = "HuggingFaceTB/SmolLM2-135M-Instruct", text_file;
  bool ids = false, speed = false, exact = false;
};

const std::map<std::string, chat::Format> kFormats = {{"float32", chat::Format::kFloat32},
                                                      {"bfloat16", chat::Format::kBFloat16},
                                                      {"int8", chat::Format::kInt8},
                                                      {"int4", chat::Format::kInt4}};
const std::string kStart = "<|im_start|>", kEnd = "<|im_end|>";

hub::Tokenizer LoadTokenizer(const std::filesystem::path& folder) {
  hub::TokenizerOptions options = {.special_tokens = {kStart, kEnd}, .splits_digits = true};
  const nlohmann::json config = hub::ReadJson(folder / "tokenizer_config.json");
  for (const auto& token : config.value("added_tokens_decoder", nlohmann::json::object())) {
    options.special_tokens.push_back(token.at("content"));
  }
  return {folder, options};
}

// These two are the model's chat template.
std::string Message(const std::string& role, const std::string& text) {
  return kStart + role + "\n" + text + kEnd + "\n";
}
std::string Question(const std::string& text) {
  return Message("user", text) + kStart + "assistant\n";
}

void ExpectRoom(const chat::Decoder& decoder, int64_t tokens) {
  if (tokens <= decoder.room()) return;
  throw tz::Error("the cache has room for " + std::to_string(decoder.room()) + " tokens, not " +
                  std::to_string(tokens) + "; raise --capacity");
}

// Answers the prompt, or else each line of standard input in one conversation.
void Chat(const chat::Model& model, const hub::Tokenizer& tokenizer, const Options& options) {
  chat::Decoder decoder(model, options.decoder);
  const int end = tokenizer.Encode(kEnd)[0];
  std::vector<int> unseen;  // The tokens of the conversation that are not in the cache yet.
  const auto say = [&](const std::string& text) {
    for (const int id : tokenizer.Encode(text)) unseen.push_back(id);
  };
  const auto answer = [&](const std::string& question) {
    say(Question(question));
    std::string bytes;
    for (int i = 0; i < options.tokens; ++i) {
      ExpectRoom(decoder, std::ssize(unseen));
      const int id = decoder.Next(std::exchange(unseen, {}));
      if (id == end) break;
      unseen = {id};
      if (!options.ids) bytes += tokenizer.Bytes(id);
      std::cout << (options.ids ? std::to_string(id) + " " : hub::TakeText(bytes, false))
                << std::flush;
    }
    std::cout << hub::TakeText(bytes, true) << std::endl;
    say(kEnd + "\n");
  };
  say(Message("system", options.system));
  if (options.prompt) return answer(*options.prompt);
  for (std::string line; std::cerr << "> " && std::getline(std::cin, line);) answer(line);
  std::cerr << "\n";
}

double SecondsOf(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Times each token after the prompt, and goes on past the end of the answer. Then it times the
// taking in of up to 512 tokens from the start, once its programs are compiled.
void ReportSpeed(const chat::Model& model, const hub::Tokenizer& tokenizer,
                 const Options& options) {
  chat::Decoder decoder(model, options.decoder);
  const std::vector<int> prompt = tokenizer.Encode(
      Message("system", options.system) + Question(options.prompt.value_or("Tell me a story.")));
  ExpectRoom(decoder, std::ssize(prompt) + 2 + options.tokens);
  int id = decoder.Next(prompt);
  id = decoder.Next({&id, 1});  // This compiles the step for one token.
  std::vector<double> seconds;
  for (int i = 0; i < options.tokens; ++i)
    seconds.push_back(SecondsOf([&] { id = decoder.Next({&id, 1}); }));
  std::ranges::sort(seconds);
  const double speed = 1 / seconds[seconds.size() / 2];
  const std::vector<int> text(std::min(options.decoder.capacity, 512), id);
  const auto read = [&] {
    decoder.Restart();
    decoder.Next(text);
  };
  read();
  const double reading = text.size() / SecondsOf(read);
  std::printf("%.1f tokens/s, %.2f GB/s of %.3f MB of weights; %.0f tokens/s of a prompt\n", speed,
              speed * model.matrix_bytes / 1e9, model.matrix_bytes / 1e6, reading);
}

void ReportPerplexity(const chat::Model& model, const hub::Tokenizer& tokenizer,
                      const Options& options) {
  std::ifstream file(options.text_file, std::ios::binary);
  if (!file) throw tz::Error("cannot open " + options.text_file);
  const std::vector<int> ids = tokenizer.Encode(std::string(std::istreambuf_iterator(file), {}));
  if (ids.size() < 2) throw tz::Error(options.text_file + " has fewer than two tokens");
  const chat::Score score = chat::Perplexity(model, ids, options.window, options.decoder);
  std::printf("perplexity %.4f over %s tokens\n", score.perplexity,
              std::to_string(score.tokens).c_str());
}

void Run(const Options& options) {
  const std::vector<std::string> files = {"config.json", "tokenizer_config.json", "vocab.json",
                                          "merges.txt", "model.safetensors"};
  const std::filesystem::path folder =
      options.folder.empty() ? hub::Download(options.repository, files).string() : options.folder;
  const hub::Tokenizer tokenizer = LoadTokenizer(folder);
  const chat::Model model = chat::LoadModel(folder, kFormats.at(options.weights));
  if (tokenizer.size() > model.vocabulary) {
    throw tz::Error("vocab.json has more tokens than the model");
  }
  const bool scores = !options.text_file.empty();
  if ((scores ? options.window : options.decoder.capacity) > model.max_positions) {
    throw tz::Error(std::string(scores ? "--window" : "--capacity") + " exceeds the model's " +
                    std::to_string(model.max_positions) + " positions");
  }
  (scores ? ReportPerplexity : options.speed ? ReportSpeed : Chat)(model, tokenizer, options);
}

int main(int argc, char** argv) try {
  Options options;
  CLI::App app("Chats with SmolLM2: each line of standard input is a message.");
  app.option_defaults()->always_capture_default();
  app.add_option("--prompt", options.prompt, "One message to answer, instead");
  app.add_option("--system", options.system, "The message that opens the conversation");
  app.add_option("--weights", options.weights, "How the matrices are kept")
      ->check(CLI::IsMember(kFormats));
  app.add_option("--math", options.math, "fast lets the compiler reorder arithmetic")
      ->check(CLI::IsMember({"strict", "fast"}));
  app.add_flag("--exact", options.exact, "Keeps activations in float32 beside quantised weights");
  app.add_option("--capacity", options.decoder.capacity, "The most tokens in a conversation")
      ->check(CLI::Range(1, INT32_MAX));
  app.add_option("--tokens", options.tokens, "The most tokens in an answer")
      ->check(CLI::Range(1, INT32_MAX));
  app.add_option("--temperature", options.decoder.temperature, "Above 0, draws tokens at random")
      ->check(CLI::Range(0.0, 100.0));
  app.add_option("--seed", options.decoder.seed, "For those draws");
  CLI::Option* hub = app.add_option("--hub", options.repository, "The repository to download");
  app.add_option("--model", options.folder, "A folder with a repository's files, instead")
      ->check(CLI::ExistingDirectory)
      ->excludes(hub);
  app.add_flag("--ids", options.ids, "Prints token ids in place of text");
  CLI::Option* speed =
      app.add_flag("--speed", options.speed, "Prints the median speed of decoding --tokens tokens");
  app.add_option("--perplexity", options.text_file, "Prints the perplexity of this text file")
      ->check(CLI::ExistingFile)
      ->excludes(speed);
  app.add_option("--window", options.window, "That text is cut into windows of so many tokens")
      ->check(CLI::Range(2, INT32_MAX));
  CLI11_PARSE(app, argc, argv);
  if (options.math == "fast") options.decoder.math = tz::Math::kFast;
  if (kFormats.at(options.weights) >= chat::Format::kInt8 && !options.exact)
    options.decoder.precision = tz::Precision::kInt8;
  Run(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "chat: " << error.what() << "\n";
  return 1;
}
