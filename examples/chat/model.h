// SPDX-License-Identifier: Apache-2.0
// A language model of Llama's architecture, such as SmolLM2, with weights of a chosen width.
#pragma once

#include <tenzr/tenzr.h>

#include <filesystem>

namespace chat {

namespace tz = tenzr;
using tz::Array;

// How the matrices are kept. With 4 bits, the embedding and the output layer keep 8.
enum class Format : uint8_t { kFloat32, kBFloat16, kInt8, kInt4 };

// A matrix [outputs, inputs], in one of two forms.
struct Projection {
  std::optional<Array> plain;
  std::optional<tz::nn::QuantizedLinear> quantized;
  TENZR_FIELDS(plain, quantized);

  Array operator()(const Array& x) const;
  // In float32. It must not have 4 bits.
  Array Rows(const Array& ids) const;
};

struct Block {
  tz::nn::RmsNorm attention_norm;
  Projection query_key_value, attention_output;
  tz::nn::RmsNorm mlp_norm;
  Projection gate_and_up, down;
  TENZR_FIELDS(attention_norm, query_key_value, attention_output, mlp_norm, gate_and_up, down);
};

// A jitted step takes it as an argument. The compiler would make a packed copy of a captured one.
struct Model {
  std::optional<Projection> tokens;  // Unless they are the rows of `output`.
  std::vector<Block> blocks;
  tz::nn::RmsNorm final_norm;
  Projection output;
  int64_t vocabulary = 0, heads = 0, groups = 0, head_size = 0, max_positions = 0;
  double rope_base = 0;
  int64_t matrix_bytes = 0;  // Of all the projections, which each step reads once.
  TENZR_FIELDS(tokens, blocks, final_norm, output, vocabulary, heads, groups, head_size,
               max_positions, rope_base, matrix_bytes);
};

using Cache = std::vector<tz::nn::KvCache>;

// Reads config.json and model.safetensors, as `transformers` saves them.
Model LoadModel(const std::filesystem::path& folder, Format format);

Cache NewCache(const Model& model, int64_t capacity, tz::DType dtype);

// Adds ids[n] to the cache, and returns their features [n, width].
Array Forward(const Model& model, Cache& cache, const Array& ids);

// From a token's features to the logits of the next one.
Array Logits(const Model& model, const Array& features);

}  // namespace chat
