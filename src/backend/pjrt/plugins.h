// SPDX-License-Identifier: Apache-2.0
// The PJRT plugins that Tenzr knows, and where their files are.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tenzr::backend::pjrt {

struct Plugin {
  std::string backend;
  std::string platform;  // As the plugin names itself.
  std::string file;      // Within a Python package folder; may hold a *.
  std::string package;   // What to give pip.
  // Libraries that other packages install and the plugin expects to find loaded, in order.
  std::vector<std::string> companions;

  bool RunsOnHost() const { return platform == "cpu"; }
};

const Plugin& PluginOf(const std::string& backend);

// TENZR_PJRT_PLUGIN if it is set. Otherwise the first that exists of: the plugin's file beside this
// library; the Python package folders; the folder given when configuring. Throws if none does.
std::filesystem::path Locate(const Plugin& plugin);

// Loads those companions that are installed beside the plugin at `path`. The system may have
// others.
void LoadCompanions(const Plugin& plugin, const std::filesystem::path& path);

}  // namespace tenzr::backend::pjrt
