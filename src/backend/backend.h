// SPDX-License-Identifier: Apache-2.0
// What a back end provides.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tenzr/backend/device.h"
#include "tenzr/backend/profile.h"
#include "tenzr/txpr/txpr.h"

namespace tenzr::backend {

using detail::Tensor;

// An array in a back end's own memory, perhaps still being computed.
class DeviceBuffer {
 public:
  virtual ~DeviceBuffer() = default;
  // Both throw if the computation failed.
  virtual void Wait() const = 0;
  virtual detail::Buffer ToHost() const = 0;
};

// An operand or result: on a device if `device` is set, and then `tensor` has only a type.
struct Value {
  Tensor tensor;
  std::shared_ptr<const DeviceBuffer> device;
};

// The value as a dense host tensor.
Tensor ToHost(Value value);

// A compiled program. Any number of threads may run it at once.
class Executable {
 public:
  virtual ~Executable() = default;
  // `inputs` have the program's input types, live anywhere and may have strides. They are consumed:
  // a donated one that nothing else refers to may be overwritten. Fills `outputs`.
  virtual void Run(std::span<Value> inputs, std::span<Value> outputs) const = 0;
  // Whether a run would first write this input out in host memory, which its caller may do more
  // cheaply.
  virtual bool WritesOut(const Value& input) const {
    return input.device || !input.tensor.IsDense();
  }
  // The memory that a run needs beyond inputs and outputs.
  virtual int64_t TempBytes() const = 0;

  struct Cost {
    int64_t bytes = 0;    // Of the constants that were computed for it.
    bool is_dear = true;  // Whether most of its code was compiled for it.
  };
  virtual Cost CostOfKeeping() const { return {}; }
};

// A compiled program that runs in a work area of the caller's. Any number of threads may run it at
// once, each in an area of its own.
class RawProgram {
 public:
  virtual ~RawProgram() = default;
  virtual int64_t WorkBytes() const = 0;
  // Readies a work area, which is aligned to 64 bytes, for any number of runs. Returns its table of
  // slots, in which the caller puts the addresses of the inputs and then of the results.
  virtual void** Prepare(std::byte* work) const = 0;
  virtual void Run(std::byte* work) const = 0;
};

// By cpu, so that a run allocates nothing. `threads` is as in ExecutableOptions.
std::unique_ptr<RawProgram> CompileForRealTime(const Txpr& txpr, int threads, Math math,
                                               Precision precision);

struct ExecutableOptions {
  Ints donated;  // The inputs that the caller may give up.
  // If not zero, the program runs on that many devices at once. Its results, and those inputs that
  // differ between the replicas, then have a leading axis of that size.
  int replicas = 0;
  int threads = 0;            // For cpu: the most that a run uses, or 0 for the process's setting.
  Math math = Math::kStrict;  // For cpu.
  Precision precision = Precision::kFull;  // Likewise.
  // The values that the leading inputs have in every run, for each that has a buffer here.
  std::vector<Tensor> captured;
  bool checks = false;                   // For the interpreter, as in JitOptions.
  std::vector<std::string> input_names;  // For the reports of checks. It may be empty.
};

// By cpu. `plain` is the program as that compiles it with these options.
ProfileTable ProfileProgram(const Txpr& txpr, const ExecutableOptions& options,
                            const Executable& plain, const std::vector<Value>& inputs);

class Backend {
 public:
  virtual ~Backend() = default;
  // Takes any valid program, and simplifies it itself.
  virtual std::unique_ptr<Executable> Compile(const Txpr& txpr,
                                              const ExecutableOptions& options) = 0;
  virtual int NumDevices() { return 1; }
  // The value on the device with this index.
  virtual Value Put(Value value, int /*device*/) { return {ToHost(std::move(value))}; }
};

// The folder of the cache of compiled code, or nothing while that is off.
std::string CacheDirectory();

// The faster of the back ends that run on host memory.
std::string HostName();
// The back ends of this build that need no accelerator, and all of them.
std::vector<std::string> Names();
std::vector<std::string> AllNames();
// TENZR_BACKEND if set, otherwise HostName().
std::string DefaultName();
// Starts it on first use. An empty name means the default.
Backend& Get(const std::string& name);

}  // namespace tenzr::backend
