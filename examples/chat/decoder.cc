// SPDX-License-Identifier: Apache-2.0
// The jitted steps.

#include "decoder.h"

#include <cmath>

namespace chat {
namespace {

// A prompt is taken in by pieces of this length, the last one padded. So a whole conversation
// compiles two programs: for such a piece, and for one token.
constexpr int64_t kPiece = 64;

tz::DType CacheType(const DecoderOptions& options) {
  return options.precision == tz::Precision::kFull ? tz::DType::kFloat32 : tz::DType::kFloat16;
}

std::pair<Cache, Array> Choose(const DecoderOptions& options, Cache cache, const Model& model,
                               const Array& ids, const Array& count) {
  const Array length = cache[0].length + count;
  const Array logits = Logits(model, Forward(model, cache, ids)[count - 1]);
  // No token has seen the padding, which comes last, and the next piece overwrites it.
  for (tz::nn::KvCache& one : cache) one.length = length;
  if (!(options.temperature > 0)) return {cache, tz::ArgMax(logits)};
  const tz::random::Key key = tz::random::FoldIn(tz::random::Key(options.seed), length);
  return {cache, tz::random::Categorical(key, logits / options.temperature)};
}

}  // namespace

// The cache is donated, so a step writes its new rows into it and copies nothing.
Decoder::Decoder(const Model& model, const DecoderOptions& options)
    : model_(model),
      step_(std::bind_front(Choose, options),
            {.donate = {0}, .math = options.math, .precision = options.precision}),
      cache_(NewCache(model, options.capacity, CacheType(options))),
      capacity_(options.capacity) {}

int Decoder::Next(std::span<const int> ids) {
  Array choice;
  while (!ids.empty()) {
    std::vector<int> piece(ids.size() > 1 && room() >= kPiece ? kPiece : 1);
    const size_t count = std::min(ids.size(), piece.size());
    std::copy_n(ids.begin(), count, piece.begin());
    std::tie(cache_, choice) =
        step_(std::move(cache_), model_, Array::From(piece), Array(static_cast<int>(count)));
    held_ += count;
    ids = ids.subspan(count);
  }
  return choice.Item<int>();
}

Score Perplexity(const Model& model, std::span<const int> ids, size_t window,
                 const DecoderOptions& options) {
  const auto surprise = [&](const Model& model, const Array& text) {
    Cache cache = NewCache(model, text.shape().Dim(0) - 1, CacheType(options));
    const Array logits = Logits(model, Forward(model, cache, text[tz::Slice{0, -1}]));
    return tz::Sum(tz::nn::CrossEntropy(logits, text[tz::Slice{1}]));
  };
  const auto jitted = tz::Jit(surprise, {.math = options.math, .precision = options.precision});
  double total = 0;
  int64_t predicted = 0;
  while (ids.size() > 1) {
    const size_t count = std::min(ids.size(), window);
    total += jitted(model, Array::From(ids.first(count))).Item<double>();
    predicted += count - 1;
    ids = ids.subspan(count);
  }
  return {std::exp(total / predicted), predicted};
}

}  // namespace chat
