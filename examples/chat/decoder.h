// SPDX-License-Identifier: Apache-2.0
// Choosing the next token of a growing text, and scoring a whole one.
#pragma once

#include <span>

#include "model.h"

namespace chat {

struct DecoderOptions {
  int capacity = 2048;     // The most tokens in the cache.
  double temperature = 0;  // 0 takes the likeliest token.
  int seed = 0;
  tz::Math math = tz::Math::kStrict;
  tz::Precision precision = tz::Precision::kFull;  // Any other also makes the cache float16.
};

// Holds the cache. The model must outlive it.
class Decoder {
 public:
  Decoder(const Model& model, const DecoderOptions& options);

  // Takes in at least one token, and at most room(). Returns the token that follows them.
  int Next(std::span<const int> ids);
  // Takes in all but the last, and returns the sum of -log p for all but the first.
  double Surprise(std::span<const int> ids);
  void Restart();
  int64_t room() const { return options_.capacity - held_; }

 private:
  Array Features(std::span<const int> ids);

  const Model& model_;
  DecoderOptions options_;
  // One program serves all the blocks, since their weights are its arguments. So are those of the
  // output: the compiler would keep a packed copy of any that it captured.
  tz::Jitted<decltype(&Advance)> advance_;
  tz::Jitted<Array (*)(const tz::nn::RmsNorm&, const Projection&, const Array&)> logits_;
  std::vector<tz::nn::KvCache> caches_;
  int64_t held_ = 0;
};

struct Score {
  double perplexity;
  int64_t tokens;  // How many were predicted.
};

// Cuts at least two ids into windows of at least two. Each id after a window's first is predicted
// from those before it in the window.
Score Perplexity(const Model& model, std::span<const int> ids, size_t window,
                 const DecoderOptions& options);

}  // namespace chat
