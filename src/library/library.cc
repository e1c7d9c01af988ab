// SPDX-License-Identifier: Apache-2.0
// ExportLibrary: checks the names, compiles, and replaces the two files.

#include <filesystem>

#include "common/format.h"
#include "common/resources.h"
#include "io/file.h"
#include "library/parts.h"

namespace tenzr {
namespace {

std::vector<backend::LibraryEntry> EntriesOf(const std::string& name,
                                             const std::vector<LibraryFunction>& functions,
                                             bool casadi) {
  library::CheckSpelling("library's", name);
  if (functions.empty()) Fail("there are no functions to export");
  std::vector<backend::LibraryEntry> entries;
  for (const LibraryFunction& function : functions) {
    const std::string symbol = function.name.empty() ? name : name + "_" + function.name;
    if (!function.name.empty()) library::CheckSpelling("function's", function.name);
    function.program.Validate();
    entries.push_back({function.program, symbol, symbol + "_call"});
    if (!casadi) continue;
    entries.back() = library::ForCasadi(entries.back());
    if (auto jacobian = library::CasadiJacobian(entries.back()))
      entries.push_back(std::move(*jacobian));
  }
  library::CheckSymbols(entries);
  return entries;
}

// Both files are written in full before either takes the place of an old one.
void WriteFiles(const std::filesystem::path& folder, const std::string& name,
                std::string_view header, std::string_view archive) {
  std::error_code error;
  if (!folder.empty()) std::filesystem::create_directories(folder, error);
  if (error) Fail("{}: cannot make this folder: {}", folder.string(), error.message());
  const std::string header_path = folder / (name + ".h");
  const std::string archive_path = folder / ("lib" + name + ".a");
  const std::string* current = &header_path;
  try {
    io::ReplaceFile(header_path, [&](const std::string& temporary) {
      io::WriteFile(temporary, {&header, 1});
      current = &archive_path;
      io::ReplaceFile(archive_path, {&archive, 1});
      current = &header_path;
    });
  } catch (const Error& failure) {
    Fail("{}: {}", *current, failure.what());
  }
}

}  // namespace

void ExportLibrary(const std::string& folder, const std::string& name,
                   const std::vector<LibraryFunction>& functions, const LibraryOptions& options) {
  try {
    WithinMemory("compiling", [&] {
      const std::vector entries = EntriesOf(name, functions, options.casadi);
      const backend::StaticLibrary compiled =
          backend::CompileLibrary(entries, options.target, options.cpu, options.math);
      WriteFiles(folder, name, library::HeaderOf(name, entries, compiled, options.math),
                 compiled.archive);
    });
  } catch (const Error& error) {
    Fail("ExportLibrary: {}", error.what());
  }
}

}  // namespace tenzr
