// SPDX-License-Identifier: Apache-2.0
// Times exported libraries beside Run on one thread. Prints a JSON line for each program.

#include <dlfcn.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "control/models.h"
#include "workloads.h"

namespace bench {
namespace {

namespace tz = tenzr;
using Clock = std::chrono::steady_clock;
using Call = int(const void* const* in, void* const* out, void* work);

// The least time of a call, in microseconds, over runs of about a millisecond.
double Time(const std::function<void()>& call, double seconds) {
  const auto since = [](Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  double best = INFINITY;
  int64_t count = 1;
  for (const auto begin = Clock::now(); since(begin) < seconds;) {
    const auto start = Clock::now();
    for (int64_t i = 0; i < count; ++i) call();
    best = std::min(best, since(start) / static_cast<double>(count));
    count = std::max<int64_t>(1, std::llround(1e-3 / best));
  }
  return 1e6 * best;
}

// Loads the library as a shared one, in a file of its own name.
Call* Load(const std::filesystem::path& folder, const std::string& name) {
  std::filesystem::current_path(folder);
  const std::string shared = "./" + name + ".so";
  const std::string link = "cc -shared -Wl,--whole-archive libf.a -Wl,--no-whole-archive -lm -o ";
  void* library =
      std::system((link + shared).c_str()) == 0 ? dlopen(shared.c_str(), RTLD_NOW) : nullptr;
  if (library == nullptr) throw tz::Error(name + ": cannot link the library");
  return reinterpret_cast<Call*>(dlsym(library, "f_call"));
}

int64_t WorkBytes(const std::filesystem::path& header) {
  std::ifstream words(header);
  for (std::string word; words >> word && word != "F_WORK_BYTES";) {
  }
  int64_t bytes = 0;
  words >> bytes;
  return bytes;
}

// Both calls use the same memory.
struct Leaves {
  template <class T>
  void Add(const tz::Array& array, bool is_input) {
    const tz::Array& own = arrays.emplace_back(tz::Array::From(array.ToVector<T>()));
    const std::span elements(const_cast<T*>(own.View<T>().data()), own.shape().NumElements());
    if (is_input) inputs.emplace_back(elements);
    if (!is_input) outputs.emplace_back(elements);
    addresses.push_back(elements.data());
  }

  void AddAll(const Arrays& all, bool is_input) {
    for (const tz::Array& array : all) {
      if (array.dtype() == tz::DType::kFloat32) Add<float>(array, is_input);
      if (array.dtype() == tz::DType::kFloat64) Add<double>(array, is_input);
      if (array.dtype() == tz::DType::kInt32) Add<int32_t>(array, is_input);
    }
  }

  Arrays arrays;
  std::vector<tz::CompiledFunction::Input> inputs;
  std::vector<tz::CompiledFunction::Output> outputs;
  std::vector<void*> addresses;
};

void Compare(const control::Model& model, tz::Math math, const std::filesystem::path& folder,
             double seconds) {
  const tz::Txpr txpr = tz::Trace(model.function, model.inputs);
  const tz::CompiledFunction compiled = tz::Compile(txpr, {.math = math});
  tz::ExportLibrary(folder, "f", {{"", txpr}}, {.math = math});
  Call* const exported = Load(folder, model.name);
  tz::Workspace workspace = compiled.MakeWorkspace();
  const auto work = tz::detail::Buffer::Allocate(WorkBytes(folder / "f.h"));
  const Arrays expected = tz::Jit(model.function, {.threads = 1, .math = math})(model.inputs);
  Leaves leaves;
  leaves.AddAll(model.inputs, true);
  leaves.AddAll(tz::TreeMap([](const tz::Array& y) { return tz::ZerosLike(y); }, expected), false);
  void* const* addresses = leaves.addresses.data();
  const auto call = [&] { exported(addresses, addresses + model.inputs.size(), work.data()); };
  call();
  for (size_t i = 0; i < expected.size(); ++i) {
    const tz::Array right = tz::Flatten(expected[i]), got = leaves.arrays[model.inputs.size() + i];
    if (!(tz::Max(tz::Abs(got - right)) <= 1e-4 * tz::Max(tz::Abs(right))).Item<bool>())
      throw tz::Error(model.name + ": the library differs from Jit");
  }
  double run_us = INFINITY, library_us = INFINITY;
  for (int round = 0; round < 3; ++round) {
    run_us = std::min(
        run_us, Time([&] { compiled.Run(workspace, leaves.inputs, leaves.outputs); }, seconds));
    library_us = std::min(library_us, Time(call, seconds));
  }
  std::cout << nlohmann::json{{"name", model.name},
                              {"run_us", run_us},
                              {"library_us", library_us},
                              {"bytes", std::filesystem::file_size(folder / "libf.a")}}
            << std::endl;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 3) throw tenzr::Error("usage: libraries FOLDER SECONDS");
  const std::filesystem::path folder = std::filesystem::absolute(argv[1]);
  for (const bench::Workload& program : bench::Programs()) {
    bench::Compare({program.name, program.inputs(1), program.function}, tenzr::Math::kStrict,
                   folder, std::stod(argv[2]));
  }
  for (const control::Model& model : control::Models())
    bench::Compare(model, tenzr::Math::kFast, folder, std::stod(argv[2]));
} catch (const std::exception& error) {
  std::cerr << "libraries: " << error.what() << "\n";
  return 1;
}
