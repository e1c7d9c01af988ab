// SPDX-License-Identifier: Apache-2.0
// Compiling and running a program with a PJRT plugin.

#include "backend/pjrt/executable.h"

#include <unistd.h>

#include <atomic>
#include <map>

#include "backend/pjrt/constants.h"
#include "backend/pjrt/device_array.h"
#include "common/format.h"
#include "common/lists.h"
#include "passes/passes.h"
#include "stablehlo/export/export.h"

namespace tenzr::backend::pjrt {
namespace {

std::atomic<int> running{0};

// A protocol buffer field that holds a message or string of fewer than 128 bytes.
std::string Nested(int field, const std::string& bytes) {
  return std::string{static_cast<char>(field << 3 | 2), static_cast<char>(bytes.size())} + bytes;
}

// A protocol buffer field that holds a number below 128.
std::string Number(int field, char value) { return {static_cast<char>(field << 3), value}; }

// An xla.CompileOptionsProto, by field number.
std::string SerializedOptions() {
  const std::string one_device = Nested(3, Number(4, 1) + Number(5, 1));
  const std::string on_any_device = Number(4, 1);
  const auto without = [](const char* flag) {
    return Nested(7, Nested(1, flag) + Nested(2, Number(2, 0)));
  };
  // Otherwise maximum(1, NaN) is 1.
  const std::string propagate_nan = without("xla_cpu_enable_fast_min_max");
  // The plugin's XNNPACK products keep the right-hand matrix of an earlier call.
  const std::string read_each_operand = without("xla_cpu_use_xnnpack");
  return one_device + on_any_device + propagate_nan + read_each_operand;
}

// Pairs each donated input with the first free output of its type.
std::map<int64_t, int64_t> PairDonations(const Txpr& txpr, const Ints& donated) {
  std::multimap<std::string, int64_t> free;
  for (const ArrayType& type : txpr.OutputTypes()) free.emplace(type.ToString(), free.size());
  std::map<int64_t, int64_t> aliases;
  for (const int64_t input : donated) {
    const auto [first, end] = free.equal_range(txpr.TypeOf(txpr.InBinders()[input]).ToString());
    if (first != end && aliases.emplace(input, first->second).second) free.erase(first);
  }
  return aliases;
}

// The system would promise the memory, and kill the process when XLA touched it.
void ExpectToFit(const std::vector<ArrayType>& results, int64_t temp_bytes) {
  const int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  auto needed = static_cast<double>(temp_bytes);
  for (const ArrayType& type : results) needed += static_cast<double>(type.NumBytes());
  if (needed > static_cast<double>(physical)) {
    Fail("out of memory: the program needs {:.0f} bytes, and this machine has {}", needed,
         physical);
  }
}

class LoadedExecutable final : public Executable {
 public:
  LoadedExecutable(const Client& client, const Txpr& simplified, const Ints& donated)
      : client_(client),
        results_(simplified.OutputTypes()),
        aliases_(PairDonations(simplified, donated)) {
    ExpectToFit(results_, 0);
    std::vector<Tensor> constants;
    std::string text = stablehlo::Export(ShieldConstants(simplified, constants), aliases_);
    for (Tensor& constant : constants) {
      constants_.push_back({{constant.type}, DeviceArray::Place(client, {constant}, 0)});
    }
    const std::string_view format = "mlir";
    const PJRT_Program program{.struct_size = PJRT_Program_STRUCT_SIZE,
                               .code = text.data(),
                               .code_size = text.size(),
                               .format = format.data(),
                               .format_size = format.size()};
    const std::string options = SerializedOptions();
    handle_ = client
                  .Call(&PJRT_Api::PJRT_Client_Compile, {.client = client.handle(),
                                                         .program = &program,
                                                         .compile_options = options.data(),
                                                         .compile_options_size = options.size()})
                  .executable;
  }
  LoadedExecutable(const LoadedExecutable&) = delete;
  LoadedExecutable& operator=(const LoadedExecutable&) = delete;
  ~LoadedExecutable() override {
    client_.Call(&PJRT_Api::PJRT_LoadedExecutable_Destroy, {.executable = handle_});
  }

  void Run(std::span<Value> inputs, std::span<Value> outputs) const override {
    const int device = DeviceFor(inputs);
    const Ints shared = SharedDonations(inputs);
    std::vector<std::shared_ptr<const DeviceArray>> arguments;
    arguments.reserve(inputs.size() + constants_.size());
    for (Value& input : inputs) {
      arguments.push_back(DeviceArray::Place(client_, std::move(input), device));
    }
    for (const Value& constant : constants_) {
      arguments.push_back(DeviceArray::Place(client_, constant, device));
    }
    const std::vector<PJRT_Buffer*> results = Launch(arguments, shared, device);
    for (size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = {{results_[i]},
                    std::make_shared<DeviceArray>(client_, results[i], results_[i], device)};
    }
  }

  int64_t TempBytes() const override {
    PJRT_Executable* executable =
        client_.Call(&PJRT_Api::PJRT_LoadedExecutable_GetExecutable, {.loaded_executable = handle_})
            .executable;
    const auto stats =
        client_.Call(&PJRT_Api::PJRT_Executable_GetCompiledMemoryStats, {.executable = executable});
    client_.Call(&PJRT_Api::PJRT_Executable_Destroy, {.executable = executable});
    return stats.temp_size_in_bytes;
  }

 private:
  int DeviceFor(std::span<const Value> inputs) const {
    for (const Value& input : inputs) {
      if (const DeviceArray* array = DeviceArray::Of(client_, input)) return array->device();
    }
    return 0;
  }

  // The donated inputs that must survive this call after all: another handle sees them, or they are
  // host memory that the plugin only borrows.
  Ints SharedDonations(std::span<const Value> inputs) const {
    Ints shared;
    for (const auto& [input, output] : aliases_) {
      if (inputs[input].device.use_count() != 1) shared.push_back(input);
    }
    return shared;
  }

  std::vector<PJRT_Buffer*> Launch(std::span<const std::shared_ptr<const DeviceArray>> arguments,
                                   const Ints& shared, int device) const {
    std::vector<PJRT_Buffer*> handles;
    handles.reserve(arguments.size());
    for (const auto& argument : arguments) handles.push_back(argument->handle());
    std::vector<PJRT_Buffer*> results(results_.size());
    PJRT_Buffer* const* argument_list = handles.data();
    PJRT_Buffer** result_list = results.data();
    PJRT_Event* finished = nullptr;
    Padded<PJRT_ExecuteOptions> options({.non_donatable_input_indices = shared.data(),
                                         .num_non_donatable_input_indices = shared.size()});
    client_.Call(&PJRT_Api::PJRT_LoadedExecutable_Execute,
                 {.executable = handle_,
                  .options = &options.known,
                  .argument_lists = &argument_list,
                  .num_devices = 1,
                  .num_args = handles.size(),
                  .output_lists = &result_list,
                  .device_complete_events = &finished,
                  .execute_device = client_.devices()[device]});
    ++running;
    client_.OnReady(finished, [] {
      if (--running == 0) running.notify_all();
    });
    return results;
  }

  const Client& client_;
  const std::vector<ArrayType> results_;
  const std::map<int64_t, int64_t> aliases_;
  std::vector<Value> constants_;
  PJRT_LoadedExecutable* handle_ = nullptr;
};

}  // namespace

std::unique_ptr<Executable> Compile(const Client& client, const Txpr& txpr,
                                    const CompileOptions& options) {
  auto executable =
      std::make_unique<LoadedExecutable>(client, passes::Simplify(txpr), options.donated);
  ExpectToFit(txpr.OutputTypes(), executable->TempBytes());
  return executable;
}

void Drain() {
  while (const int count = running.load()) running.wait(count);
}

}  // namespace tenzr::backend::pjrt
