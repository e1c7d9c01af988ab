// SPDX-License-Identifier: Apache-2.0
// Loads the published weights into layers, and runs them.

#include "model.h"

#include "hub/files.h"

namespace gpt2 {
namespace {

namespace nn = tz::nn;

// Adds the new keys and values to `memory`, and attends to all that `mask` shows.
Array Attend(const Block& block, Memory& memory, const Array& x, const Array& start,
             const Array& mask) {
  const int64_t count = x.shape().Dim(0), heads = memory.keys.shape().Dim(0);
  const std::vector<Array> parts =
      tz::Unstack(tz::Reshape(block.query_key_value(x), {count, 3, heads, -1}), 1);
  const auto remember = [&](Array& old, const Array& fresh) {
    old = tz::plax::DynamicUpdateSlice(old, tz::SwapAxes(fresh, 0, 1), {Array(0), start, Array(0)});
    return tz::SwapAxes(old, 0, 1);
  };
  const Array keys = remember(memory.keys, parts[1]), values = remember(memory.values, parts[2]);
  const Array mixed = nn::DotProductAttention(parts[0], keys, values, {.mask = mask});
  return block.attention_output(tz::Reshape(mixed, x.shape()));
}

nlohmann::json ReadConfig(const std::filesystem::path& path) {
  const nlohmann::json fixed = {{"model_type", "gpt2"},
                                {"activation_function", "gelu_new"},
                                {"scale_attn_weights", true},
                                {"scale_attn_by_inverse_layer_idx", false},
                                {"tie_word_embeddings", true}};
  nlohmann::json config = hub::ReadConfig(path, fixed, {"n_embd", "n_head", "n_layer"});
  if (config["n_embd"].get<int>() % config["n_head"].get<int>() != 0) {
    throw tz::Error(path.string() + ": n_head must divide n_embd");
  }
  return config;
}

}  // namespace

Model LoadModel(const std::filesystem::path& folder) {
  const nlohmann::json config = ReadConfig(folder / "config.json");
  const std::string path = folder / "model.safetensors";
  const tz::io::NamedArrays arrays = tz::io::LoadSafetensors(path, {.map = true});
  const std::string prefix = arrays.contains("wte.weight") ? "" : "transformer.";
  const auto array = [&](const std::string& name) {
    if (!arrays.contains(prefix + name)) throw tz::Error(path + " has no " + name);
    return tz::Astype(arrays.at(prefix + name), tz::DType::kFloat32);
  };
  const auto linear = [&](const std::string& name) {
    return nn::Linear{array(name + ".weight"), array(name + ".bias")};
  };
  const auto norm = [&](const std::string& name) {
    return nn::LayerNorm{array(name + ".weight"), array(name + ".bias"),
                         config.value("layer_norm_epsilon", 1e-5)};
  };
  Model model{{array("wte.weight")}, {array("wpe.weight")}, {}, norm("ln_f"), config["n_head"]};
  for (int i = 0; i < config["n_layer"]; ++i) {
    const std::string block = "h." + std::to_string(i) + ".";
    model.blocks.push_back({norm(block + "ln_1"), linear(block + "attn.c_attn"),
                            linear(block + "attn.c_proj"), norm(block + "ln_2"),
                            linear(block + "mlp.c_fc"), linear(block + "mlp.c_proj")});
  }
  return model;
}

Cache NewCache(const Model& model, int64_t capacity) {
  const tz::Shape shape{model.heads, capacity, model.tokens.weight.shape().Dim(1) / model.heads};
  Cache cache(model.blocks.size());
  for (Memory& memory : cache) memory = {Array::Zeros(shape), Array::Zeros(shape)};
  return cache;
}

std::pair<Cache, Array> Forward(const Model& model, Cache cache, const Array& ids,
                                const Array& start) {
  const Array places = start + Array::Arange(ids.shape().Dim(0));
  const Array mask = Array::Arange(cache[0].keys.shape().Dim(1)) <= tz::ExpandDims(places, 1);
  Array x = model.tokens(ids) + model.positions(places);
  for (size_t i = 0; i < model.blocks.size(); ++i) {
    const Block& block = model.blocks[i];
    x += Attend(block, cache[i], block.attention_norm(x), start, mask);
    x += block.contract(nn::Gelu(block.expand(block.mlp_norm(x))));
  }
  return {cache, model.tokens.Attend(model.final_norm(x[-1]))};
}

}  // namespace gpt2
