// SPDX-License-Identifier: Apache-2.0
// A small decoder-only transformer.
#pragma once

#include <tenzr/tenzr.h>

namespace tz = tenzr;
namespace nn = tz::nn;
using tz::Array;
using tz::random::Key;

inline constexpr int kHeads = 4;

struct Block {
  nn::RmsNorm attention_norm;
  nn::MultiHeadAttention attention;
  nn::RmsNorm mlp_norm;
  nn::Linear expand, contract;
  TENZR_FIELDS(attention_norm, attention, mlp_norm, expand, contract);

  static Block Init(const Key& key, int width) {
    const auto [a, b, c] = tz::random::Split<3>(key);
    return {nn::RmsNorm::Init(width), nn::MultiHeadAttention::Init(a, width, kHeads),
            nn::RmsNorm::Init(width), nn::Linear::Init(b, width, 4 * width),
            nn::Linear::Init(c, 4 * width, width)};
  }

  Array operator()(Array x, const Key& key, double dropout) const {
    const auto [a, b] = tz::random::Split<2>(key);
    x += nn::Dropout(a, attention(attention_norm(x), {.causal = true}), dropout);
    return x + nn::Dropout(b, contract(nn::Gelu(expand(mlp_norm(x)))), dropout);
  }
};

struct Transformer {
  nn::Embedding characters, positions;
  std::vector<Block> blocks;
  nn::RmsNorm final_norm;
  TENZR_FIELDS(characters, positions, blocks, final_norm);

  static Transformer Init(const Key& key, int64_t alphabet, int context, int width, int layers) {
    const Key keys = tz::random::Split(key, layers + 2);
    std::vector<Block> blocks;
    for (int i = 0; i < layers; ++i) blocks.push_back(Block::Init(keys[i], width));
    return {nn::Embedding::Init(keys[-1], alphabet, width),
            nn::Embedding::Init(keys[-2], context, width), blocks, nn::RmsNorm::Init(width)};
  }

  // From ids[..., context] to the logits of the character after each.
  Array operator()(const Array& ids, const Key& key, double dropout) const {
    Array x = characters(ids) + positions.weight;
    for (size_t i = 0; i < blocks.size(); ++i)
      x = blocks[i](x, tz::random::FoldIn(key, i), dropout);
    return characters.Attend(final_norm(x));
  }
};
