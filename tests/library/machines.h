// SPDX-License-Identifier: Apache-2.0
// Running exported libraries from C, here or under emulation.
#pragma once

#include <filesystem>

#include "real_time/awkward_programs.h"
#include "tenzr/library/library.h"

namespace tenzr::test {

// A new folder, which is removed with all in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  std::string operator/(const std::string& name) const { return path_ / name; }
  operator std::string() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string ContentsOfFile(const std::string& path);
// The standard output of a shell command. Throws if it fails.
std::string Shell(const std::string& command);

struct Machine {
  std::string name;
  LibraryOptions options;
  std::string compiler, emulator;

  // Links the C program with these libraries of the folder and with libm, and gives its output.
  std::string Run(const ScratchFolder& folder, const std::string& source,
                  const std::string& libraries) const;
};

// "native", "baseline", "aarch64", "cortex_m7" or "cortex_m4"; or "source" or "riscv", which
// compile C.
Machine MachineNamed(const std::string& name);

// Exports the programs as one library, and expects each to give eager mode's results.
void ExpectExportedAgree(const Machine& machine, const std::vector<AwkwardProgram>& programs);

}  // namespace tenzr::test
