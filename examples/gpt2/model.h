// SPDX-License-Identifier: Apache-2.0
// GPT-2 (Radford and others, OpenAI, 2019) as a tree of layers, with a key-value cache.
#pragma once

#include <tenzr/tenzr.h>

#include <filesystem>

namespace gpt2 {

namespace tz = tenzr;
using tz::Array;

struct Block {
  tz::nn::LayerNorm attention_norm;
  tz::nn::Linear query_key_value, attention_output;
  tz::nn::LayerNorm mlp_norm;
  tz::nn::Linear expand, contract;
};
TENZR_TREE(Block, attention_norm, query_key_value, attention_output, mlp_norm, expand, contract);

struct Model {
  tz::nn::Embedding tokens, positions;
  std::vector<Block> blocks;
  tz::nn::LayerNorm final_norm;
  int64_t heads;
};
TENZR_TREE(Model, tokens, positions, blocks, final_norm, heads);

// What a block remembers of the tokens so far.
struct Memory {
  Array keys, values;  // [heads, capacity, size]: each head reads its own rows one after another.
};
TENZR_TREE(Memory, keys, values);
using Cache = std::vector<Memory>;

// Reads config.json and model.safetensors, as `transformers` saves them.
Model LoadModel(const std::filesystem::path& folder);

Cache NewCache(const Model& model, int64_t capacity);

// Takes in ids[n], the first of which is at position `start`. Returns the cache with them added,
// and the logits of the token that follows.
std::pair<Cache, Array> Forward(const Model& model, Cache cache, const Array& ids,
                                const Array& start);

}  // namespace gpt2
