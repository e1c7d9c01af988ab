// SPDX-License-Identifier: Apache-2.0
// This machine as a Target.

#include <llvm-c/TargetMachine.h>
#include <unistd.h>

#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/codegen/llvm.h"

namespace tenzr::backend::cpu {
namespace {

Target DescribeHost() {
  ExpectRoomForLlvm();
  if (LLVMInitializeNativeTarget() != 0 || LLVMInitializeNativeAsmPrinter() != 0) {
    FailInLlvm("start", "it has no target for this machine");
  }
  Target host = {TakeMessage(LLVMGetDefaultTargetTriple()), TakeMessage(LLVMGetHostCPUName()),
                 TakeMessage(LLVMGetHostCPUFeatures())};
  const auto has = [&](const std::string& feature) {
    return (host.features + ",").find("+" + feature + ",") != std::string::npos;
  };
  const bool is_arm = host.triple.starts_with("aarch64");
  host.vector_bytes = has("avx512f") ? 64 : has("avx") ? 32 : 16;
  host.vector_registers = has("avx512f") || is_arm ? 32 : 16;
  host.has_fma = has("fma") || is_arm;
  host.has_masks = has("avx512vl");
  host.converts_float16 = has("f16c") || is_arm;
#ifdef _SC_LEVEL3_CACHE_SIZE
  // Virtual machines report small caches or none, so the usual sizes are a floor.
  host.second_cache_bytes =
      std::max<int64_t>(host.second_cache_bytes, sysconf(_SC_LEVEL2_CACHE_SIZE));
  host.last_cache_bytes = std::max<int64_t>(host.last_cache_bytes, sysconf(_SC_LEVEL3_CACHE_SIZE));
#endif
  return host;
}

}  // namespace

const Target& HostTarget() {
  static const Target kHost = DescribeHost();
  return kHost;
}

}  // namespace tenzr::backend::cpu
