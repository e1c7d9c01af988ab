// SPDX-License-Identifier: Apache-2.0
// A language model of Llama's architecture, such as SmolLM2, with weights of a chosen width.
#pragma once

#include <tenzr/tenzr.h>

#include <filesystem>

namespace chat {

namespace tz = tenzr;
using tz::Array;

// How the matrices are kept. Activations and the cache are float32 in every format.
enum class Format : uint8_t { kFloat32, kBFloat16, kInt8, kInt4 };

// A product with one matrix, in any of the formats.
using Projection = std::function<Array(const Array&)>;

struct Block {
  tz::nn::RmsNorm attention_norm;
  Projection query_key_value, attention_output;
  tz::nn::RmsNorm mlp_norm;
  Projection gate_and_up, down;
};

// It is no tree, since a jitted step captures it instead of taking it as an argument.
struct Model {
  tz::nn::Embedding tokens;
  std::vector<Block> blocks;
  tz::nn::RmsNorm final_norm;
  Projection output;
  int64_t heads = 0, groups = 0, head_size = 0, max_positions = 0;
  double rope_base = 0;
  int64_t matrix_bytes = 0;  // Of all the projections, which each step reads once.
};

using Cache = std::vector<tz::nn::KvCache>;

// Reads config.json and model.safetensors, as `transformers` saves them.
Model LoadModel(const std::filesystem::path& folder, Format format);

Cache NewCache(const Model& model, int64_t capacity);

// Adds ids[n] to the cache, and returns their features [n, width].
Array Forward(const Model& model, Cache& cache, const Array& ids);

// From a token's features to the logits of the next one.
Array Logits(const Model& model, const Array& features);

}  // namespace chat
