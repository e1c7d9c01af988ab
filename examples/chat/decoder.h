// SPDX-License-Identifier: Apache-2.0
// Choosing the next token of a growing text, and scoring a whole one.
#pragma once

#include <span>

#include "model.h"

namespace chat {

struct DecoderOptions {
  int capacity = 2048;     // Of the cache, in tokens.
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
  int64_t room() const { return capacity_ - held_; }

 private:
  // From the cache, the model, a piece of ids, and how many of them are not padding.
  using Step = std::function<std::pair<Cache, Array>(const Cache&, const Model&, const Array&,
                                                     const Array&)>;

  const Model& model_;
  tz::Jitted<Step> step_;
  Cache cache_;
  int64_t capacity_, held_ = 0;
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
