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

// Reads the file a piece at a time, so that little more than the result is ever in memory.
class Loader {
 public:
  explicit Loader(std::string path) : path_(std::move(path)) {}

  // The mapping ends with the array.
  Array Weight(const std::string& name) const {
    const tz::io::NamedArrays arrays = tz::io::LoadSafetensors(path_, {.map = true});
    if (!arrays.contains(name + ".weight")) throw tz::Error(path_ + " has no " + name + ".weight");
    return arrays.at(name + ".weight");
  }

  // Matrices that meet the same input are joined, so that one product serves them all.
  Projection Joined(const std::string& prefix, const std::vector<std::string>& names,
                    Format format) const {
    constexpr int64_t kRows = 2048;
    std::vector<Projection> parts;
    for (const std::string& name : names) {
      const int64_t rows = Weight(prefix + name).shape().Dim(0);
      for (int64_t row = 0; row < rows; row += kRows)
        parts.push_back(convert_(Weight(prefix + name)[tz::Slice{row, row + kRows}], format));
    }
    size_t leaf = 0;
    return tz::TreeMap(
        [&](const Array&) {
          std::vector<Array> pieces;
          for (const Projection& part : parts) pieces.push_back(tz::TreeLeaves(part)[leaf]);
          ++leaf;
          return tz::Concatenate(pieces);
        },
        parts[0]);
  }

 private:
  static Projection Converted(const Array& weight, Format format) {
    if (format == Format::kFloat32) return {tz::Astype(weight, DType::kFloat32)};
    if (format == Format::kBFloat16) return {tz::Astype(weight, DType::kBFloat16)};
    const int bits = format == Format::kInt8 ? 8 : 4;
    return {{}, nn::QuantizedLinear::From({tz::Transpose(weight)}, {.bits = bits})};
  }

  std::string path_;
  decltype(tz::Jit(&Converted)) convert_ = tz::Jit(&Converted);
};

}  // namespace

Array Projection::operator()(const Array& x) const {
  return plain ? tz::Tensordot(x, *plain, {-1}, {1}) : (*quantized)(x);
}

Array Projection::Rows(const Array& ids) const {
  const auto rows = [&](const Array& x) { return tz::Astype(x[ids], DType::kFloat32); };
  if (plain) return rows(*plain);
  return tz::Reshape(rows(quantized->weight) * rows(quantized->scale), {ids.shape().Dim(0), -1});
}

Model LoadModel(const std::filesystem::path& folder, Format format) {
  const nlohmann::json config = ReadConfig(folder / "config.json");
  const Loader loader(folder / "model.safetensors");
  const auto norm = [&](const std::string& name) {
    return nn::RmsNorm{tz::Astype(loader.Weight(name), DType::kFloat32),
                       config.value("rms_norm_eps", 1e-6)};
  };
  Model model;
  const Format sensitive = std::min(format, Format::kInt8);
  const bool is_tied = config.value("tie_word_embeddings", false);
  model.output = loader.Joined("", {is_tied ? "model.embed_tokens" : "lm_head"}, sensitive);
  if (!is_tied) model.tokens = loader.Joined("", {"model.embed_tokens"}, sensitive);
  model.vocabulary = loader.Weight("model.embed_tokens").shape().Dim(0);
  const auto counted = [&](const Projection& projection) {
    for (const Array& leaf : tz::TreeLeaves(projection))
      model.matrix_bytes += leaf.type().NumBytes();
    tz::TrimHostMemory();
    return tz::DevicePut(projection, tz::Devices()[0]);
  };
  model.output = counted(model.output);
  for (int i = 0; i < config["num_hidden_layers"]; ++i) {
    const std::string layer = "model.layers." + std::to_string(i) + ".";
    const auto project = [&](const std::string& part, const std::vector<std::string>& names,
                             Format kept) {
      return counted(loader.Joined(layer + part, names, kept));
    };
    model.blocks.push_back({norm(layer + "input_layernorm"),
                            project("self_attn.", {"q_proj", "k_proj", "v_proj"}, sensitive),
                            project("self_attn.", {"o_proj"}, format),
                            norm(layer + "post_attention_layernorm"),
                            project("mlp.", {"gate_proj", "up_proj"}, format),
                            project("mlp.", {"down_proj"}, format)});
  }
  model.final_norm = norm("model.norm");
  const int64_t heads = config["num_attention_heads"];
  model.heads = {heads, config["num_key_value_heads"],
                 config.value("head_dim", config["hidden_size"].get<int64_t>() / heads),
                 config.value("rope_theta", 10000.0)};
  model.max_positions = config["max_position_embeddings"];
  return model;
}

std::pair<nn::KvCache, Array> Advance(nn::KvCache cache, const Block& block, const Heads& heads,
                                      Array x) {
  const int64_t count = x.shape().Dim(0);
  const std::vector<Array> parts = tz::Split(
      tz::Reshape(block.query_key_value(block.attention_norm(x)), {count, -1, heads.size}),
      {heads.count, heads.count + heads.groups}, 1);
  const Array query = nn::Rope(parts[0], cache.length, {.base = heads.rope_base});
  const Array key = nn::Rope(parts[1], cache.length, {.base = heads.rope_base});
  cache = cache.Append(key, parts[2]);
  x += block.attention_output(tz::Reshape(cache.Attend(query), {count, -1}));
  const std::vector<Array> halves = tz::Split(block.gate_and_up(block.mlp_norm(x)), 2, -1);
  return {cache, x + block.down(nn::Silu(halves[0]) * halves[1])};
}

}  // namespace chat
