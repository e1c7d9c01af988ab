// SPDX-License-Identifier: Apache-2.0
// The PJRT plugins that Tenzr knows, and where their files are.

#include "backend/pjrt/plugins.h"

#include <dlfcn.h>
#include <glob.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "common/format.h"

namespace tenzr::backend::pjrt {
namespace {

using std::filesystem::path;

// The files that match `pattern` within `folder`, whose own name is taken literally. Sorted.
std::vector<path> Matches(const path& folder, const std::string& pattern) {
  std::string escaped;
  for (const char c : folder.string()) escaped += c == '/' ? "/" : std::string{'\\', c};
  glob_t found{};
  glob((escaped + "/" + pattern).c_str(), 0, nullptr, &found);
  std::vector<path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

// The absolute folders in a variable such as PATH. Code is never loaded from the current folder.
std::vector<path> FoldersIn(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream list(value != nullptr ? value : "");
  std::vector<path> folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    if (path(folder).is_absolute()) folders.emplace_back(folder);
  }
  return folders;
}

std::vector<path> PackageFolders() {
  std::vector<path> prefixes = FoldersIn("VIRTUAL_ENV");
  for (const path& prefix : FoldersIn("CONDA_PREFIX")) prefixes.push_back(prefix);
  for (const path& home : FoldersIn("HOME")) prefixes.push_back(home / ".local");
  for (const path& bin : FoldersIn("PATH")) prefixes.push_back((bin / "..").lexically_normal());
  std::vector<path> folders = FoldersIn("PYTHONPATH");
  for (const path& prefix : prefixes) {
    for (const path& folder : Matches(prefix, "lib/python3*/*-packages")) folders.push_back(folder);
  }
  if (*TENZR_XLA_ROOT != '\0') folders.emplace_back(TENZR_XLA_ROOT);
  return folders;
}

// For the command, which holds the library's code, that is the library folder next to its own.
path LibraryFolder() {
  Dl_info image{};
  dladdr(reinterpret_cast<void*>(&LibraryFolder), &image);
  const path file = image.dli_fname;
  if (file.filename().string().starts_with("libtenzr")) return file.parent_path();
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / TENZR_BIN_TO_LIB;
}

}  // namespace

const Plugin& PluginOf(const std::string& backend) {
  static const Plugin* const kPlugins = new Plugin[]{
      {"xla", "cpu", "xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so", "xla-cpu-pjrt"},
      {"cuda",
       "cuda",
       "jax_plugins/xla_cuda*/xla_cuda_plugin.so",
       "\"jax[cuda13]\"",
       {"cudart", "nvJitLink", "nvrtc", "cublasLt", "cublas", "nccl", "cupti", "cusparse",
        "cusolver", "cufft", "nvshmem_host", "cudnn"}},
      {"tpu", "tpu", "libtpu/libtpu.so", "\"jax[tpu]\""},
  };
  return *std::find_if(kPlugins, kPlugins + 3, [&](auto& one) { return one.backend == backend; });
}

path Locate(const Plugin& plugin) {
  const char* chosen = std::getenv("TENZR_PJRT_PLUGIN");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  const std::string name = path(plugin.file).filename();
  for (const path& beside : Matches(LibraryFolder(), name)) return beside;
  for (const path& folder : PackageFolders()) {
    const std::vector<path> versions = Matches(folder, plugin.file);
    if (!versions.empty()) return versions.back();
  }
  Fail("{} was not found", name);
}

void LoadCompanions(const Plugin& plugin, const path& path) {
  for (const std::string& name : plugin.companions) {
    const std::string pattern = "../../nvidia/*/lib/lib" + name + ".so*";
    for (const auto& file : Matches(path.parent_path(), pattern)) dlopen(file.c_str(), RTLD_LAZY);
  }
}

}  // namespace tenzr::backend::pjrt
