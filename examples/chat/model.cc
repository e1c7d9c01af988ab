// SPDX-License-Identifier: Apache-2.0
// Loads the published weights in a format, and runs them.

#include "model.h"

#include "hub/files.h"

namespace chat {
namespace {

namespace nn = tz::nn;
using tz::DType;

nlohmann::json ReadConfig(const std::filesystem::path& path) {
  const nlohmann::json fixed = {{"model_type", "llama"},   {"hidden_act", "silu"},
                                {"attention_bias", false}, {"mlp_bias", false},
                                {"rope_scaling", nullptr}, {"rope_parameters", nullptr}};
  return hub::ReadConfig(path, fixed,
                         {"hidden_size", "num_attention_heads", "num_key_value_heads",
                          "num_hidden_layers", "max_position_embeddings"});
}

// Takes weight[outputs, inputs], and adds the size of what it keeps to `bytes`.
Projection MakeProjection(const Array& weight, Format format, int64_t& bytes) {
  const auto keep = [&](const auto& tree) {
    for (const Array& leaf : tz::TreeLeaves(tree)) bytes += leaf.type().NumBytes();
    return tz::DevicePut(tree, tz::Devices()[0]);
  };
  if (format == Format::kInt8 || format == Format::kInt4) {
    const int bits = format == Format::kInt8 ? 8 : 4;
    return keep(nn::QuantizedLinear::From({tz::Transpose(weight)}, {.bits = bits}));
  }
  const DType dtype = format == Format::kFloat32 ? DType::kFloat32 : DType::kBFloat16;
  return [matrix = keep(tz::Astype(weight, dtype))](const Array& x) {
    return tz::Tensordot(x, matrix, {-1}, {1});
  };
}

Array Attend(const Model& model, const Block& block, nn::KvCache& cache, const Array& x) {
  const int64_t count = x.shape().Dim(0);
  const Array heads = tz::Reshape(block.query_key_value(x), {count, -1, model.head_size});
  const std::vector<Array> parts = tz::Split(heads, {model.heads, model.heads + model.groups}, 1);
  const Array query = nn::Rope(parts[0], cache.length, {.base = model.rope_base});
  const Array key = nn::Rope(parts[1], cache.length, {.base = model.rope_base});
  cache = cache.Append(key, parts[2]);
  return block.attention_output(tz::Reshape(cache.Attend(query), {count, -1}));
}

}  // namespace

Model LoadModel(const std::filesystem::path& folder, Format format) {
  const nlohmann::json config = ReadConfig(folder / "config.json");
  const std::string path = folder / "model.safetensors";
  const tz::io::NamedArrays arrays = tz::io::LoadSafetensors(path, {.map = true});
  const auto weight = [&](const std::string& name) {
    if (!arrays.contains(name + ".weight")) throw tz::Error(path + " has no " + name + ".weight");
    return arrays.at(name + ".weight");
  };
  const auto norm = [&](const std::string& name) {
    return nn::RmsNorm{tz::Astype(weight(name), DType::kFloat32),
                       config.value("rms_norm_eps", 1e-6)};
  };
  Model model;
  // Matrices that meet the same input are joined, so that one product serves them all.
  const auto project = [&](const std::string& prefix, const std::vector<std::string>& names) {
    std::vector<Array> parts;
    for (const std::string& name : names) parts.push_back(weight(prefix + name));
    return MakeProjection(tz::Concatenate(parts), format, model.matrix_bytes);
  };
  model.tokens = {weight("model.embed_tokens")};
  for (int i = 0; i < config["num_hidden_layers"]; ++i) {
    const std::string layer = "model.layers." + std::to_string(i) + ".";
    model.blocks.push_back({norm(layer + "input_layernorm"),
                            project(layer + "self_attn.", {"q_proj", "k_proj", "v_proj"}),
                            project(layer + "self_attn.", {"o_proj"}),
                            norm(layer + "post_attention_layernorm"),
                            project(layer + "mlp.", {"gate_proj", "up_proj"}),
                            project(layer + "mlp.", {"down_proj"})});
  }
  model.final_norm = norm("model.norm");
  const bool is_tied = config.value("tie_word_embeddings", false);
  model.output = project("", {is_tied ? "model.embed_tokens" : "lm_head"});
  model.heads = config["num_attention_heads"];
  model.groups = config["num_key_value_heads"];
  model.head_size = config.value("head_dim", config["hidden_size"].get<int64_t>() / model.heads);
  model.max_positions = config["max_position_embeddings"];
  model.rope_base = config.value("rope_theta", 10000.0);
  return model;
}

Cache NewCache(const Model& model, int64_t capacity) {
  Cache cache(model.blocks.size());
  for (nn::KvCache& one : cache) one = nn::KvCache::Init({capacity, model.groups, model.head_size});
  return cache;
}

Array Forward(const Model& model, Cache& cache, const Array& ids) {
  Array x = tz::Astype(model.tokens(ids), DType::kFloat32);
  for (size_t i = 0; i < model.blocks.size(); ++i) {
    const Block& block = model.blocks[i];
    x += Attend(model, block, cache[i], block.attention_norm(x));
    const std::vector<Array> halves = tz::Split(block.gate_and_up(block.mlp_norm(x)), 2, -1);
    x += block.down(nn::Silu(halves[0]) * halves[1]);
  }
  return x;
}

Array Logits(const Model& model, const Array& features) {
  return model.output(model.final_norm(features));
}

}  // namespace chat
