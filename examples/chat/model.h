// SPDX-License-Identifier: Apache-2.0
// A language model of Llama's architecture, such as SmolLM2, with weights of a chosen width.
#pragma once

#include <tenzr/tenzr.h>

#include <filesystem>

namespace chat {

namespace tz = tenzr;
using tz::Array;

// How the matrices are kept. With 4 bits, those that suffer most keep 8: the embedding, the output
// layer, and the queries, keys and values.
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

// What every block has in common.
struct Heads {
  int64_t count = 0, groups = 0, size = 0;
  double rope_base = 0;
  TENZR_FIELDS(count, groups, size, rope_base);
};

struct Model {
  std::optional<Projection> tokens;  // Unless they are the rows of `output`.
  std::vector<Block> blocks;
  tz::nn::RmsNorm final_norm;
  Projection output;
  Heads heads;
  int64_t vocabulary = 0, max_positions = 0;
  int64_t matrix_bytes = 0;  // Of all the projections, which each step reads once.
};

// Reads config.json and model.safetensors, as `transformers` saves them.
Model LoadModel(const std::filesystem::path& folder, Format format);

// Takes the features [n, width] of the next tokens through one block, and adds them to its cache.
std::pair<tz::nn::KvCache, Array> Advance(tz::nn::KvCache cache, const Block& block,
                                          const Heads& heads, Array x);

}  // namespace chat
