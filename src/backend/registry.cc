// SPDX-License-Identifier: Apache-2.0
// The back ends of this build, by name.

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "backend/backend.h"
#include "backend/cpu/cpu.h"
#include "backend/interpreter/interpreter.h"
#include "backend/library.h"
#include "backend/pjrt/pjrt.h"
#include "backend/processes/processes.h"
#include "common/format.h"
#include "kernels/kernels.h"
#include "tenzr/backend/transport.h"

namespace tenzr {
namespace backend {
namespace {

struct Entry {
  const char* name;
  Backend& (*get)();
  bool needs_accelerator = false;
};

constexpr Entry kBackends[] = {
#if TENZR_HAS_LLVM
    {"cpu", cpu::GetBackend},
#endif
#if TENZR_HAS_PJRT
    {"xla", pjrt::GetXla},
    {"cuda", pjrt::GetCuda, true},
    {"tpu", pjrt::GetTpu, true},
#endif
    {"interpreter", interpreter::GetBackend},
};

constexpr const char* kWhyNoCpu = TENZR_CPU_KNOWS_HOST
                                      ? "this build has no LLVM"
                                      : "cpu runs only on Linux, on x86-64 or 64-bit Arm";

// Whoever leaves out LLVM has chosen the interpreter, but the user of such a host has not.
void ReportUnknownHost() {
  static std::once_flag once;
  std::call_once(once, [] {
    std::fprintf(stderr,
                 "tenzr: %s, so programs run on the slower interpreter; "
                 "set TENZR_BACKEND=interpreter to silence this\n",
                 kWhyNoCpu);
  });
}

}  // namespace

Tensor ToHost(Value value) {
  if (value.device) return {std::move(value.tensor.type), value.device->ToHost()};
  return kernels::Dense(std::move(value.tensor));
}

std::vector<std::string> Names() {
  std::vector<std::string> names;
  for (const Entry& entry : kBackends) {
    if (!entry.needs_accelerator) names.emplace_back(entry.name);
  }
  return names;
}

std::vector<std::string> AllNames() {
  std::vector<std::string> names;
  for (const Entry& entry : kBackends) names.emplace_back(entry.name);
  return names;
}

#if !TENZR_HAS_LLVM
ProfileTable ProfileProgram(const Txpr&, const ExecutableOptions&, const Executable&,
                            const std::vector<Value>&) {
  Fail("Profile: it needs the cpu back end, and {}", kWhyNoCpu);
}

std::unique_ptr<RawProgram> CompileForRealTime(const Txpr&, int, Math, Precision) {
  Fail("Compile: it needs the cpu back end, and {}", kWhyNoCpu);
}

StaticLibrary CompileLibrary(std::span<const LibraryEntry>, const std::string&, const std::string&,
                             Math, Precision) {
  Fail("it needs the cpu back end, and {}", kWhyNoCpu);
}
#endif

std::string HostName() { return TENZR_HAS_LLVM ? "cpu" : "interpreter"; }

std::string DefaultName() {
  const char* chosen = std::getenv("TENZR_BACKEND");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  if (!TENZR_CPU_KNOWS_HOST) ReportUnknownHost();
  return HostName();
}

Backend& Get(const std::string& name) {
  const std::string wanted = name.empty() ? DefaultName() : name;
  if (name == detail::kProcessBackend) return processes::GetBackend();
  std::string known;
  for (const Entry& entry : kBackends) {
    if (wanted == entry.name) return entry.get();
    known.append(known.empty() ? "" : ", ").append(entry.name);
  }
  Fail("there is no back end \"{}\"{}{}; this build has {}", wanted,
       name.empty() ? " (from TENZR_BACKEND)" : "",
       wanted == "cpu" ? Format(", since {}", kWhyNoCpu) : "", known);
}

}  // namespace backend

std::vector<Device> Devices(const std::string& name) {
  std::vector<Device> devices(backend::Get(name).NumDevices());
  for (size_t i = 0; i < devices.size(); ++i) {
    devices[i] = {name.empty() ? backend::DefaultName() : name, static_cast<int>(i)};
  }
  return devices;
}

}  // namespace tenzr
