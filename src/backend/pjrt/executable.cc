// SPDX-License-Identifier: Apache-2.0
// Compiling and running a program with a PJRT plugin.

#include "backend/pjrt/executable.h"

#include <unistd.h>

#include <atomic>
#include <map>
#include <mutex>

#include "backend/pjrt/device_array.h"
#include "backend/pjrt/options.h"
#include "backend/pjrt/workarounds.h"
#include "common/format.h"
#include "common/lists.h"
#include "passes/collectives.h"
#include "passes/passes.h"
#include "stablehlo/export/export.h"

namespace tenzr::backend::pjrt {
namespace {

// Well below the plugin's own limit. At that, a replica waits on a thread of the CPU plugin's pool,
// which the replicas of earlier launches may need in order to finish.
constexpr int kMaxLaunches = 8;
std::atomic<int> running{0};

// Counts as a launch that is running for as long as it lives. Waits if there are too many.
struct Ticket {
  Ticket() {
    for (int count = running;
         count >= kMaxLaunches || !running.compare_exchange_weak(count, count + 1);
         count = running) {
      if (count >= kMaxLaunches) running.wait(count);
    }
  }
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;
  ~Ticket() {
    --running;
    running.notify_all();
  }
};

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
void ExpectToFit(const std::vector<ArrayType>& results, int64_t temp_bytes, int replicas) {
  const int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  auto needed = static_cast<double>(temp_bytes);
  for (const ArrayType& type : results) needed += static_cast<double>(type.NumBytes());
  needed *= std::max(replicas, 1);
  if (needed > static_cast<double>(physical)) {
    Fail("out of memory: the program needs {:.0f} bytes, and this machine has {}", needed,
         physical);
  }
}

class LoadedExecutable final : public Executable {
 public:
  LoadedExecutable(const Client& client, const Txpr& simplified, const ExecutableOptions& options)
      : client_(client),
        inputs_(simplified.InputTypes()),
        results_(simplified.OutputTypes()),
        aliases_(PairDonations(simplified, options.donated)),
        replicas_(options.replicas),
        constants_(std::max(replicas_, 1)) {
    std::vector<Tensor> constants;
    bool has_separated = false;
    const Txpr shielded = ShieldConstants(
        client.plugin().RunsOnHost() ? SeparateUpdates(simplified, has_separated) : simplified,
        constants);
    std::string text = stablehlo::Export(shielded, {aliases_, WantsFullPrecision()});
    Ints device_ids;
    for (int device = 0; device < replicas_; ++device)
      device_ids.push_back(client.DeviceId(device));
    for (int device = 0; device < std::ssize(constants_); ++device) {
      for (const Tensor& constant : constants) {
        constants_[device].push_back(
            {{constant.type}, DeviceArray::Place(client, {constant}, device)});
      }
    }
    const std::string_view format = "mlir";
    const PJRT_Program program{.struct_size = PJRT_Program_STRUCT_SIZE,
                               .code = text.data(),
                               .code_size = text.size(),
                               .format = format.data(),
                               .format_size = format.size()};
    const std::string serialized = SerializedOptions(client.plugin(), device_ids, has_separated);
    handle_ = client
                  .Call(&PJRT_Api::PJRT_Client_Compile, {.client = client.handle(),
                                                         .program = &program,
                                                         .compile_options = serialized.data(),
                                                         .compile_options_size = serialized.size()})
                  .executable;
  }
  LoadedExecutable(const LoadedExecutable&) = delete;
  LoadedExecutable& operator=(const LoadedExecutable&) = delete;
  ~LoadedExecutable() override {
    client_.Call(&PJRT_Api::PJRT_LoadedExecutable_Destroy, {.executable = handle_});
  }

  void Run(std::span<Value> inputs, std::span<Value> outputs) const override {
    if (replicas_ > 0) return RunReplicas(inputs, outputs);
    const int device = DeviceFor(inputs);
    const Ints shared = SharedDonations(inputs);
    std::vector<Arguments> arguments(1);
    for (Value& input : inputs) {
      arguments[0].push_back(DeviceArray::Place(client_, std::move(input), device));
    }
    for (const Value& constant : constants_[0]) {
      arguments[0].push_back(DeviceArray::Place(client_, constant, device));
    }
    const Handles results = Launch(arguments, shared, client_.devices()[device])[0];
    for (size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = {{results_[i]},
                    std::make_shared<DeviceArray>(client_, results[i], results_[i], device)};
    }
  }

  bool WritesOut(const Value& input) const override {
    return !input.device && !input.tensor.IsDense();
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
  using Arguments = std::vector<std::shared_ptr<const DeviceArray>>;
  using Handles = std::vector<PJRT_Buffer*>;

  void RunReplicas(std::span<Value> inputs, std::span<Value> outputs) const {
    std::vector<Arguments> arguments(replicas_);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool is_shared = inputs[i].tensor.type == inputs_[i];
      if (is_shared && !DeviceArray::Of(client_, inputs[i])) inputs[i] = {ToHost(inputs[i])};
      const Arguments shards = is_shared ? Arguments() : ShardedArray::Place(client_, inputs[i]);
      for (int device = 0; device < replicas_; ++device) {
        arguments[device].push_back(is_shared ? DeviceArray::Place(client_, inputs[i], device)
                                              : shards[device]);
      }
    }
    for (int device = 0; device < replicas_; ++device) {
      for (const Value& constant : constants_[device]) {
        arguments[device].push_back(DeviceArray::Place(client_, constant, device));
      }
    }
    // Launches must reach every device in one order, or their collectives wait for each other.
    static std::mutex order;
    std::unique_lock lock(order);
    const std::vector<Handles> results = Launch(arguments, {}, nullptr);
    lock.unlock();
    for (size_t i = 0; i < outputs.size(); ++i) {
      Arguments shards;
      for (int device = 0; device < replicas_; ++device) {
        shards.push_back(
            std::make_shared<DeviceArray>(client_, results[device][i], results_[i], device));
      }
      const ArrayType all{Inserted(results_[i].shape.Dims(), 0, replicas_), results_[i].dtype};
      outputs[i] = {{all}, std::make_shared<ShardedArray>(std::move(shards), all)};
    }
  }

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

  // Takes and gives a list for each device: `only`, or if that is null those of the replicas.
  std::vector<Handles> Launch(const std::vector<Arguments>& arguments, const Ints& shared,
                              PJRT_Device* only) const {
    std::vector<Handles> handles(arguments.size());
    std::vector<Handles> results(arguments.size(), Handles(results_.size()));
    std::vector<PJRT_Buffer**> argument_lists, result_lists;
    for (size_t i = 0; i < arguments.size(); ++i) {
      for (const auto& argument : arguments[i]) handles[i].push_back(argument->handle());
      argument_lists.push_back(handles[i].data());
      result_lists.push_back(results[i].data());
    }
    const auto ticket = std::make_shared<Ticket>();
    std::vector<PJRT_Event*> events(arguments.size());
    Padded<PJRT_ExecuteOptions> options({.non_donatable_input_indices = shared.data(),
                                         .num_non_donatable_input_indices = shared.size()});
    client_.Call(&PJRT_Api::PJRT_LoadedExecutable_Execute, {.executable = handle_,
                                                            .options = &options.known,
                                                            .argument_lists = argument_lists.data(),
                                                            .num_devices = arguments.size(),
                                                            .num_args = arguments[0].size(),
                                                            .output_lists = result_lists.data(),
                                                            .device_complete_events = events.data(),
                                                            .execute_device = only});
    for (PJRT_Event* finished : events) client_.OnReady(finished, [ticket] {});
    return results;
  }

  const Client& client_;
  const std::vector<ArrayType> inputs_;
  const std::vector<ArrayType> results_;
  const std::map<int64_t, int64_t> aliases_;
  const int replicas_;
  std::vector<std::vector<Value>> constants_;  // For each device.
  PJRT_LoadedExecutable* handle_ = nullptr;
};

}  // namespace

std::unique_ptr<Executable> Compile(const Client& client, const Txpr& txpr,
                                    const ExecutableOptions& options) {
  ExpectRoomForXla();
  Txpr simplified = passes::Simplify(txpr);
  if (options.replicas > 0) {
    simplified =
        passes::CombineSums(passes::LimitReductions(simplified, options.replicas, PluginReduces));
  }
  if (client.plugin().platform == "cuda") {
    simplified = passes::Legalize(simplified, NeededByCudnn);
  }
  const bool on_host = client.plugin().RunsOnHost();
  if (on_host) ExpectToFit(txpr.OutputTypes(), 0, options.replicas);
  auto executable = std::make_unique<LoadedExecutable>(client, simplified, options);
  if (on_host) ExpectToFit(txpr.OutputTypes(), executable->TempBytes(), options.replicas);
  return executable;
}

void Drain() {
  while (const int count = running.load()) running.wait(count);
}

}  // namespace tenzr::backend::pjrt
