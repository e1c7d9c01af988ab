// SPDX-License-Identifier: Apache-2.0
// The safetensors format: a length, a JSON header, and the tensors end to end.

#include "io/safetensors.h"

#include <algorithm>

#include "common/dispatch.h"
#include "common/format.h"
#include "io/float8.h"
#include "io/json.h"

namespace tenzr::io {
namespace {

using detail::Tensor;
using nlohmann::json;

constexpr char kMetadataKey[] = "__metadata__";
// In the order of DType, which ends with complex128.
constexpr std::string_view kTypeNames[kNumDTypes - 1] = {"BOOL", "I8",  "I16", "I32", "I64",
                                                         "U8",   "U16", "U32", "U64", "F16",
                                                         "BF16", "F32", "F64", "C64"};

Ints Sizes(const json& entry, const char* key) {
  const auto is_size = [](const json& item) {
    return item.is_number_unsigned() && item.get<uint64_t>() <= INT64_MAX;
  };
  const json& list = entry.at(key);
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_size)) {
    Fail("its {} must be a list of integers from 0 to 2^63 - 1", key);
  }
  return list.get<Ints>();
}

Tensor TensorAt(std::string_view bytes, const ArrayType& type, const Bytes& file, bool maps) {
  const bool is_usable =
      type.dtype == DType::kBool
          ? std::ranges::all_of(bytes, [](uint8_t byte) { return byte <= 1; })
          : reinterpret_cast<uintptr_t>(bytes.data()) % SizeOf(detail::RealOf(type.dtype)) == 0;
  if (maps && is_usable) return {type, detail::Buffer::Wrap(bytes.data(), file.owner)};
  const Tensor copy{type, CopyOut(file, bytes)};
  NormalizeBooleans(copy);
  return {type, maps ? AsIfMapped(copy.buffer, bytes.size()) : copy.buffer};
}

// A tensor, and where the header says that its bytes are.
struct Placed {
  std::string name;
  StoredTensor tensor;
  int64_t begin, end;
};

Placed ReadEntry(const std::string& name, const json& entry, const Bytes& file) try {
  StoredTensor tensor{entry.at("dtype").get<std::string>(), Sizes(entry, "shape"), {}, file};
  const Ints range = Sizes(entry, "data_offsets");
  if (range.size() != 2 || range[0] > range[1]) Fail("its data_offsets are {}", range);
  if (const std::optional<DType> dtype = tensor.LoadedType()) {
    const ArrayType type{tensor.shape, *dtype};
    const int64_t bytes = IsFloat8(tensor.format) ? type.shape.NumElements() : type.NumBytes();
    if (range[1] - range[0] != bytes) {
      Fail("{} takes {} bytes, but its data_offsets are {}", type, bytes, range);
    }
  }
  return {name, std::move(tensor), range[0], range[1]};
} catch (const std::exception& error) {
  Fail("tensor '{}': {}", name, error.what());
}

StoredTensors Decode(std::string_view text, std::string_view data, const Bytes& file) {
  const json header = ParseJson(text);
  if (!header.is_object()) Fail("its header is not a JSON object");
  StoredTensors contents;
  std::vector<Placed> entries;
  for (const auto& [name, value] : header.items()) {
    if (name != kMetadataKey) {
      entries.push_back(ReadEntry(name, value, file));
    } else if (!value.is_null()) {
      value.get_to(contents.metadata);
    }
  }
  std::ranges::sort(entries, {}, [](const Placed& e) { return std::pair(e.begin, e.end); });
  size_t taken = 0;
  for (auto& [name, tensor, begin, end] : entries) {
    if (begin != taken)
      Fail("tensor '{}' starts at {}, but those before end at {}", name, begin, taken);
    if (end > data.size()) Fail("it is cut short in tensor '{}'", name);
    tensor.bytes = data.substr(begin, end - begin);
    contents.tensors[name] = std::move(tensor);
    taken = end;
  }
  if (taken != data.size()) Fail("it has {} bytes after its last tensor", data.size() - taken);
  return contents;
}

}  // namespace

std::optional<DType> StoredTensor::LoadedType() const {
  if (IsFloat8(format)) return DType::kBFloat16;
  const auto* found = std::ranges::find(kTypeNames, format);
  if (found == std::end(kTypeNames)) return std::nullopt;
  return static_cast<DType>(found - kTypeNames);
}

std::string StoredTensor::Problem() const {
  return LoadedType() ? "" : Format("the element type {} is not supported", format.substr(0, 32));
}

Tensor StoredTensor::Load(const std::string& name, bool maps) const {
  if (IsFloat8(format)) return WidenFloat8(format, shape, bytes);
  const std::optional<DType> dtype = LoadedType();
  if (!dtype) Fail("tensor '{}': {}", name, Problem());
  return TensorAt(bytes, {shape, *dtype}, file, maps);
}

StoredTensors DecodeSafetensors(const Bytes& file) {
  uint64_t length = 0;
  if (file.data.size() < sizeof(length)) Fail("it is too short to be a safetensors file");
  const std::string_view rest =
      file.data.substr(file.data.copy(reinterpret_cast<char*>(&length), sizeof(length)));
  if (length > kMaxJsonBytes) {
    Fail("it is not a safetensors file, or its header is longer than {} bytes", kMaxJsonBytes);
  }
  if (length > rest.size()) Fail("it is cut short in its header");
  try {
    return Decode(rest.substr(0, length), rest.substr(length), file);
  } catch (const json::exception& error) {
    Fail("its header is malformed: {}", error.what());
  }
}

void WriteSafetensors(const std::string& path, const std::map<std::string, Tensor>& tensors,
                      const Metadata& metadata) {
  // Widest elements first, so that every tensor is aligned and can be mapped.
  std::vector<std::pair<std::string, Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::sort(ordered, {}, [](const auto& named) {
    return std::pair(-SizeOf(named.second.type.dtype), std::string_view(named.first));
  });
  json header = json::object();
  if (!metadata.empty()) header[kMetadataKey] = metadata;
  std::vector<std::string_view> pieces(2);
  int64_t end = 0;
  for (const auto& [name, tensor] : ordered) {
    if (name == kMetadataKey) Fail("the format keeps the name {} for itself", name);
    if (tensor.type.dtype == DType::kComplex128) {
      Fail("'{}' is complex128, which the format lacks; convert it, or use SaveNpz", name);
    }
    header[name] = {{"dtype", kTypeNames[static_cast<int>(tensor.type.dtype)]},
                    {"shape", tensor.dims()},
                    {"data_offsets", {end, end + tensor.type.NumBytes()}}};
    end += tensor.type.NumBytes();
    pieces.push_back(BytesOf(tensor));
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const json::exception&) {
    Fail("names and metadata must be UTF-8");
  }
  text.append(-text.size() % 8, ' ');
  const uint64_t length = text.size();
  if (length > kMaxJsonBytes) Fail("its header would be longer than {} bytes", kMaxJsonBytes);
  pieces[0] = {reinterpret_cast<const char*>(&length), sizeof(length)};
  pieces[1] = text;
  ReplaceFile(path, pieces);
}

}  // namespace tenzr::io
