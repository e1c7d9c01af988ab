// SPDX-License-Identifier: Apache-2.0
// Arrays and trees in NumPy's and safetensors' files.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tenzr/frontend/tree.h"

#pragma GCC visibility push(default)

namespace tenzr {

namespace io {
struct LoadOptions;
}

namespace detail {
void SaveTree(const std::string& path, TreeRef tree);
// Changes the tree, which is not const.
void LoadTree(const std::string& path, TreeRef tree);
Arrays LoadLeavesInto(const std::string& path, TreeRef like, const io::LoadOptions& options);
}  // namespace detail

// Every function throws, naming the file, if it cannot be read or written. A save goes through a
// temporary file and a rename, so a failed one leaves the old file whole.
namespace io {

using NamedArrays = std::map<std::string, Array>;
using Metadata = std::map<std::string, std::string>;

// What a file says of one of its members.
struct Entry {
  std::string name;  // Empty in a .npy file.
  Shape shape;
  std::optional<DType> dtype;  // The type that it loads as, or nothing if it cannot be loaded.
  std::string problem = {};    // Why it cannot be.
};
// The members of a file in any of these formats, in the order of their names. Only headers are
// read.
std::vector<Entry> List(const std::string& path);

// Reads any byte order and Fortran order. bfloat16 is the two-byte void type, as JAX saves it.
Array LoadNpy(const std::string& path);
void SaveNpy(const std::string& path, const Array& array);

struct NpzOptions {
  bool compress = false;
};
// These three need a build with libzip.
NamedArrays LoadNpz(const std::string& path);
// Reads only the named members, whatever else the archive holds.
NamedArrays LoadNpzEntries(const std::string& path, const std::vector<std::string>& names);
void SaveNpz(const std::string& path, const NamedArrays& arrays, const NpzOptions& options = {});

struct SafetensorsOptions {
  Metadata metadata = {};
};
struct LoadSafetensorsOptions {
  // Maps the file rather than reading it. It must then not be changed in place, as `cp` changes it,
  // while the arrays live. Replacing it, as every save here does, is safe.
  bool map = false;
};
// 8-bit floats load exactly, as bfloat16. `path` may be the index of a set of shards, such as
// model.safetensors.index.json, in Load too.
NamedArrays LoadSafetensors(const std::string& path, const LoadSafetensorsOptions& options = {});
Metadata LoadSafetensorsMetadata(const std::string& path);
// The format has no complex128.
void SaveSafetensors(const std::string& path, const NamedArrays& arrays,
                     const SafetensorsOptions& options = {});

// Saves the arrays of a tree as safetensors, each under its path, such as "layers.0.w". Its
// settings, which are its numbers, enums, strings and shapes, go into the metadata.
template <class Tree>
void Save(const std::string& path, const Tree& tree) {
  detail::SaveTree(path, tree);
}

// `like` with its arrays replaced by the file's. Throws, listing the paths that differ, unless the
// file has exactly its paths, shapes and types. A leaf that holds nothing takes any shape and type.
// A tied leaf, whose path the metadata maps to the name of a tensor, gets that tensor.
// It takes the file's settings too, and keeps its own where the file has none.
template <class Tree>
Tree Load(const std::string& path, const Tree& like) {
  Tree tree = like;
  detail::LoadTree(path, tree);
  return tree;
}

struct LoadOptions {
  // From a name in the file to a path in the tree. An empty result leaves that member out.
  std::function<std::string(const std::string& name)> rename = {};
  // Converts each member to its leaf's element type.
  bool cast = false;
  // Leaves that the file lacks keep their values, and members that the tree lacks are left out.
  bool partial = false;
};

// Load, for safetensors or .npz files that others wrote. It keeps the settings of `like`, and its
// errors list every name that missed.
template <class Tree>
Tree LoadInto(const std::string& path, const Tree& like, const LoadOptions& options = {}) {
  return detail::Rebuild(like, detail::LoadLeavesInto(path, like, options));
}

}  // namespace io
}  // namespace tenzr

#pragma GCC visibility pop
