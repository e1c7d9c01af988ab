// SPDX-License-Identifier: Apache-2.0
// The public functions: from the formats' tensors to arrays and trees.

#include "tenzr/io/io.h"

#include "common/format.h"
#include "common/lists.h"
#include "frontend/array_impl.h"
#include "io/foreign_models.h"
#include "io/matching.h"
#include "io/npz.h"
#include "io/settings.h"
#include "io/shards.h"
#include "kernels/kernels.h"

namespace tenzr {
namespace {

using detail::Tensor;

// Runs `work`, adding the operation and the file to its errors.
template <class Work>
auto OnFile(std::string_view op, const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    Fail("{}: {}: {}", op, path, error.what());
  }
}

// The same for reading, where an error says so if the file is in another tool's format. That is
// asked only after a failure, since an .npz may have members named like those of PyTorch's
// archives.
template <class Work>
auto Reading(std::string_view op, const std::string& path, const Work& work) {
  return OnFile(op, path, [&] {
    try {
      return work();
    } catch (const Error&) {
      detail::RefuseForeignModel(path);
      throw;
    }
  });
}

Array ToArray(io::NpyArray npy) {
  if (!npy.is_transposed) return Array(std::move(npy.tensor));
  Ints reversed = Range(npy.tensor.type.shape.Rank());
  std::ranges::reverse(reversed);
  const Primitive transpose{OpCode::kTranspose, TransposeAttrs{reversed}};
  const Types types = InferTypes(transpose, {npy.tensor.type});
  return Array(kernels::Dense(kernels::Apply(transpose, {npy.tensor}, types)[0]));
}

std::map<std::string, Tensor> ToTensors(const io::NamedArrays& arrays) {
  std::map<std::string, Tensor> tensors;
  for (const auto& [name, array] : arrays) tensors[name] = ReadTensor(name.c_str(), array);
  return tensors;
}

io::NamedArrays ReadNpz(const std::string& path, const std::vector<std::string>* names) {
  io::NamedArrays arrays;
  for (auto& [name, npy] : io::DecodeNpz(io::MapFile(path).data, names)) {
    arrays[name] = ToArray(std::move(npy));
  }
  return arrays;
}

io::Members MembersOf(const io::StoredTensors& contents) {
  io::Members members;
  for (const auto& tensor : contents.tensors) {
    members[tensor.first] = {[tensor] { return Array(tensor.second.Load(tensor.first)); }};
  }
  // Of weights that share memory, PyTorch's writers store one and map the others' names to it.
  for (const auto& [tied, kept] : contents.metadata) {
    if (!contents.tensors.contains(kept)) continue;
    auto& load = members[kept].load;
    load = [load, shared = std::make_shared<Array>()] {
      return IsNull(*shared) ? *shared = load() : *shared;
    };
    members.try_emplace(tied, io::Member{load, true});
  }
  return members;
}

}  // namespace

std::vector<io::Entry> io::List(const std::string& path) {
  return Reading("List", path, [&] {
    const Bytes file = MapFile(path);
    if (IsNpy(file.data)) return std::vector{DescribeNpy(SourceOf(file.data))};
    if (IsZip(file.data)) return ListNpz(file.data);
    std::vector<Entry> entries;
    for (const auto& [name, stored] : OpenSafetensors(path).tensors) {
      entries.push_back({name, stored.shape, stored.LoadedType(), stored.Problem()});
    }
    return entries;
  });
}

Array io::LoadNpy(const std::string& path) {
  return Reading("LoadNpy", path, [&] { return ToArray(DecodeNpy(SourceOf(MapFile(path).data))); });
}

void io::SaveNpy(const std::string& path, const Array& array) {
  OnFile("SaveNpy", path, [&] {
    const Tensor& tensor = ReadTensor("reading", array);
    ReplaceFile(path, {{NpyHeader(tensor.type), BytesOf(tensor)}});
  });
}

io::NamedArrays io::LoadNpz(const std::string& path) {
  return Reading("LoadNpz", path, [&] { return ReadNpz(path, nullptr); });
}

io::NamedArrays io::LoadNpzEntries(const std::string& path, const std::vector<std::string>& names) {
  return Reading("LoadNpzEntries", path, [&] { return ReadNpz(path, &names); });
}

void io::SaveNpz(const std::string& path, const NamedArrays& arrays, const NpzOptions& options) {
  OnFile("SaveNpz", path, [&] { WriteNpz(path, ToTensors(arrays), options.compress); });
}

io::NamedArrays io::LoadSafetensors(const std::string& path,
                                    const LoadSafetensorsOptions& options) {
  return Reading("LoadSafetensors", path, [&] {
    NamedArrays arrays;
    for (const auto& [name, stored] : OpenSafetensors(path).tensors)
      arrays[name] = Array(stored.Load(name, options.map));
    return arrays;
  });
}

io::Metadata io::LoadSafetensorsMetadata(const std::string& path) {
  return Reading("LoadSafetensorsMetadata", path, [&] { return OpenSafetensors(path).metadata; });
}

void io::SaveSafetensors(const std::string& path, const NamedArrays& arrays,
                         const SafetensorsOptions& options) {
  OnFile("SaveSafetensors", path,
         [&] { WriteSafetensors(path, ToTensors(arrays), options.metadata); });
}

void detail::SaveTree(const std::string& path, TreeRef tree) {
  OnFile("Save", path,
         [&] { io::WriteSafetensors(path, ToTensors(io::ByPath(tree)), io::SettingsOf(tree)); });
}

void detail::LoadTree(const std::string& path, TreeRef tree) {
  Reading("Load", path, [&] {
    const io::StoredTensors contents = io::OpenSafetensors(path);
    Fill(tree, io::Match(tree, MembersOf(contents), {}));
    io::RestoreSettings(contents.metadata, tree);
  });
}

Arrays detail::LoadLeavesInto(const std::string& path, TreeRef like,
                              const io::LoadOptions& options) {
  return Reading("LoadInto", path, [&] {
    const io::Bytes file = io::MapFile(path);
    if (!io::IsZip(file.data))
      return io::Match(like, MembersOf(io::OpenSafetensors(path)), options);
    io::Members members;
    for (const auto& member : io::OpenNpz(file.data)) {
      members[member.first] = {[decode = member.second] { return ToArray(decode()); }};
    }
    return io::Match(like, members, options);
  });
}

}  // namespace tenzr
