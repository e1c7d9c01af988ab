// SPDX-License-Identifier: Apache-2.0
// The options with which a plugin compiles, written as a protocol buffer by field number.

#include "backend/pjrt/options.h"

#include <cstdlib>

#include "common/format.h"

namespace tenzr::backend::pjrt {
namespace {

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 128; value >>= 7) bytes += static_cast<char>(value | 128);
  return bytes += static_cast<char>(value);
}

std::string Number(int field, int64_t value) { return Varint(field << 3) + Varint(value); }

std::string Nested(int field, const std::string& bytes) {
  return Varint(field << 3 | 2) + Varint(bytes.size()) + bytes;
}

std::string Override(const char* flag, const std::string& value) {
  return Nested(7, Nested(1, flag) + Nested(2, value));
}

std::string Without(const char* flag) { return Override(flag, Number(2, 0)); }

std::string Placement(const Ints& device_ids) {
  const std::string one_partition = Number(5, 1);
  if (device_ids.empty()) return Nested(3, Number(4, 1) + one_partition) + Number(4, 1);
  std::string ids;
  for (const int64_t id : device_ids) ids += Varint(id);
  const int64_t replicas = std::ssize(device_ids);
  const std::string assignment = Number(1, replicas) + Number(2, 1) + Nested(3, Nested(1, ids));
  return Nested(3, Number(4, replicas) + one_partition + Nested(9, assignment));
}

}  // namespace

std::string SerializedOptions(const Plugin& plugin, const Ints& device_ids, bool keeps_barriers) {
  // With fast minima, maximum(1, NaN) is 1.
  std::string options = Placement(device_ids) + Without("xla_cpu_enable_fast_min_max") +
                        Without("xla_gpu_enable_fast_min_max");
  // The plugin's XNNPACK products keep the right-hand matrix of an earlier call.
  if (plugin.RunsOnHost()) options += Without("xla_cpu_use_xnnpack");
  // The first pass removes barriers, and the second makes kernels that cannot hold one.
  const std::string passes = "cse_barrier_expander,small-while-loop-hoisting";
  if (keeps_barriers) options += Override("xla_disable_hlo_passes", Nested(1, passes));
  return options;
}

bool WantsFullPrecision() {
  const char* chosen = std::getenv("TENZR_PRECISION");
  const std::string precision = chosen != nullptr && *chosen != '\0' ? chosen : "full";
  if (precision != "full" && precision != "fast") {
    Fail("TENZR_PRECISION must be full or fast, not \"{}\"", precision);
  }
  return precision == "full";
}

}  // namespace tenzr::backend::pjrt
