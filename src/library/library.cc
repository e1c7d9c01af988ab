// SPDX-License-Identifier: Apache-2.0
// ExportLibrary: checks the names, compiles, and replaces the two files.

#include <filesystem>

#include "common/format.h"
#include "common/lists.h"
#include "common/resources.h"
#include "io/file.h"
#include "library/parts.h"

namespace tenzr {
namespace {

std::vector<backend::LibraryEntry> EntriesOf(const std::string& name,
                                             const std::vector<LibraryFunction>& functions,
                                             const LibraryOptions& options) {
  library::CheckSpelling("library's", name);
  if (functions.empty()) Fail("there are no functions to export");
  if (options.casadi_int != "long long" && options.casadi_int != "int")
    Fail("casadi_int must be \"long long\" or \"int\", got \"{}\"", options.casadi_int);
  const DType casadi_int = options.casadi_int == "int" ? DType::kInt32 : DType::kInt64;
  std::vector<backend::LibraryEntry> entries;
  for (const LibraryFunction& function : functions) {
    const std::string symbol = function.name.empty() ? name : name + "_" + function.name;
    if (!function.name.empty()) library::CheckSpelling("function's", function.name);
    function.program.Validate();
    const backend::LibraryEntry entry = {function.program, symbol, symbol + "_call"};
    const bool is_for_casadi = options.casadi || casadi_int == DType::kInt32;
    entries = Join(std::move(entries),
                   is_for_casadi ? library::ForCasadi(entry, casadi_int) : std::vector{entry});
  }
  library::CheckSymbols(entries);
  return entries;
}

// Both files are written in full before either takes the place of an old one.
void WriteFiles(const std::filesystem::path& folder, const std::string& name,
                std::string_view header, const backend::StaticLibrary& library) {
  const std::string_view code = library.code;
  std::error_code error;
  if (!folder.empty()) std::filesystem::create_directories(folder, error);
  if (error) Fail("{}: cannot make this folder: {}", folder.string(), error.message());
  const std::string header_path = folder / (name + ".h");
  const std::string code_path =
      folder / (library.triple == backend::kSourceTarget ? name + ".c" : "lib" + name + ".a");
  const std::string* current = &header_path;
  try {
    io::ReplaceFile(header_path, [&](const std::string& temporary) {
      io::WriteFile(temporary, {&header, 1});
      current = &code_path;
      io::ReplaceFile(code_path, {&code, 1});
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
      const std::vector entries = EntriesOf(name, functions, options);
      const backend::StaticLibrary compiled = backend::CompileLibrary(
          entries, options.target, options.cpu, options.math, options.precision);
      WriteFiles(folder, name, library::HeaderOf(name, entries, compiled, options.math), compiled);
    });
  } catch (const Error& error) {
    Fail("ExportLibrary: {}", error.what());
  }
}

}  // namespace tenzr
