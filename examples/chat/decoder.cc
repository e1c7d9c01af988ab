// SPDX-License-Identifier: Apache-2.0
// The jitted steps, and a cache that grows as they need it.

#include "decoder.h"

#include <bit>
#include <cmath>

namespace chat {
namespace {

constexpr size_t kPiece = 128;  // A prompt is taken in by pieces of at most this length.

Array Logits(const tz::nn::RmsNorm& norm, const Projection& output, const Array& features) {
  return output(norm(features));
}

}  // namespace

// A cache is donated, so a step writes its new rows into it and copies nothing.
Decoder::Decoder(const Model& model, const DecoderOptions& options)
    : model_(model),
      options_(options),
      advance_(Advance, {.donate = {0}, .math = options.math, .precision = options.precision}),
      logits_(Logits, {.math = options.math, .precision = options.precision}),
      caches_(
          model.blocks.size(),
          tz::nn::KvCache::Init({kPiece, model.heads.groups, model.heads.size},
                                options.precision == tz::Precision::kFull ? tz::DType::kFloat32
                                                                          : tz::DType::kFloat16)) {}

void Decoder::Restart() {
  held_ = 0;
  for (tz::nn::KvCache& cache : caches_) cache.length = Array(0);
}

Array Decoder::Features(std::span<const int> ids) {
  held_ += std::ssize(ids);
  const int64_t more = std::bit_ceil<uint64_t>(held_) - caches_[0].keys.shape().Dim(0);
  Array x = model_.tokens.value_or(model_.output).Rows(Array::From(ids));
  for (size_t i = 0; i < caches_.size(); ++i) {
    for (Array* held : {&caches_[i].keys, &caches_[i].values}) {
      if (more > 0) *held = tz::Pad(*held, {{0, more}, {0, 0}, {0, 0}});
    }
    std::tie(caches_[i], x) = advance_(std::move(caches_[i]), model_.blocks[i], model_.heads, x);
  }
  return x;
}

int Decoder::Next(std::span<const int> ids) {
  for (; ids.size() > kPiece; ids = ids.subspan(kPiece)) Features(ids.first(kPiece));
  const Array logits = logits_(model_.final_norm, model_.output, Features(ids)[-1]);
  if (!(options_.temperature > 0)) return tz::ArgMax(logits).Item<int>();
  const tz::random::Key key = tz::random::FoldIn(tz::random::Key(options_.seed), held_);
  return tz::random::Categorical(key, logits / options_.temperature).Item<int>();
}

double Decoder::Surprise(std::span<const int> ids) {
  const Array logits =
      logits_(model_.final_norm, model_.output, Features(ids.first(ids.size() - 1)));
  return tz::Sum(tz::nn::CrossEntropy(logits, Array::From(ids.subspan(1)))).Item<double>();
}

Score Perplexity(const Model& model, std::span<const int> ids, size_t window,
                 const DecoderOptions& options) {
  Decoder decoder(model, options);
  double total = 0;
  int64_t predicted = 0;
  while (ids.size() > 1) {
    const size_t count = std::min(ids.size(), window);
    decoder.Restart();
    total += decoder.Surprise(ids.first(count));
    predicted += count - 1;
    ids = ids.subspan(count);
  }
  return {std::exp(total / predicted), predicted};
}

}  // namespace chat
