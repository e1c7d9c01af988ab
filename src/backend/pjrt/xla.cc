// SPDX-License-Identifier: Apache-2.0
// The xla back end: finding the plugin, and the Backend over its client.

#include "backend/pjrt/xla.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "backend/pjrt/device_array.h"
#include "backend/pjrt/executable.h"
#include "common/format.h"

namespace tenzr::backend::pjrt {
namespace {

constexpr char kPluginFile[] = "xla_cpu_pjrt.so";

std::filesystem::path PluginPath() {
  const char* chosen = std::getenv("TENZR_PJRT_PLUGIN");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  Dl_info library{};
  dladdr(kPluginFile, &library);
  const auto beside = std::filesystem::path(library.dli_fname).replace_filename(kPluginFile);
  std::error_code unreadable;
  if (std::filesystem::exists(beside, unreadable)) return beside;
  return std::filesystem::path(TENZR_PJRT_WHEEL_DIR) / kPluginFile;
}

class PjrtBackend final : public Backend {
 public:
  explicit PjrtBackend(const std::string& plugin) : client_(plugin) {
    // The plugin's threads must not be running when its static objects are destroyed. A forked
    // child has none of those threads, and would wait for ever.
    static const pid_t kOwner = getpid();
    std::atexit([] {
      if (getpid() == kOwner) Drain();
    });
  }

  std::unique_ptr<Executable> Compile(const Txpr& txpr, const CompileOptions& options) override {
    return pjrt::Compile(client_, txpr, options);
  }

  int NumDevices() override { return static_cast<int>(client_.devices().size()); }

  Value Put(Value value, int device) override {
    if (device < 0 || device >= NumDevices()) {
      Fail("xla: there is no device {}; it has {}", device, NumDevices());
    }
    Tensor only_type{value.tensor.type};
    return {std::move(only_type), DeviceArray::Place(client_, std::move(value), device)};
  }

 private:
  const Client client_;
};

}  // namespace

Backend& GetXla() {
  try {
    static Backend* const kXla = new PjrtBackend(PluginPath());  // Lives as long as its client.
    return *kXla;
  } catch (const Error& error) {
    Fail(
        "xla: cannot start the plugin: {}. Install it with `pip install xla-cpu-pjrt`, and set "
        "TENZR_PJRT_PLUGIN to the path of its {}",
        error.what(), kPluginFile);
  }
}

}  // namespace tenzr::backend::pjrt
