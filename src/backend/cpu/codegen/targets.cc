// SPDX-License-Identifier: Apache-2.0
// This machine, and those that users name, as Targets.

#include <llvm-c/TargetMachine.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/TargetParser/Triple.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <mutex>

#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/codegen/llvm.h"

namespace tenzr::backend::cpu {
namespace {

struct Family {
  const char* triple;
  std::string_view backend;  // LLVM's name for it.
  const char* baseline;      // The processor if none is named.
  const char* required;      // The features that every processor of the family must have.
  const char* examples;
};

constexpr Family kFamilies[] = {
    {"x86_64-linux-gnu", "X86", "x86-64", "+64bit", "x86-64, x86-64-v2, x86-64-v3 or x86-64-v4"},
    {"aarch64-linux-gnu", "AArch64", "generic", "+neon", "generic, cortex-a76 or neoverse-n1"},
    {"thumbv7em-none-eabihf", "ARM", "cortex-m7", "+mclass,+vfp4d16sp",
     "cortex-m7, cortex-m4 or cortex-m33"},
};

// The optional extensions of 64-bit Arm that LLVM uses unasked, with their bits in Linux's
// asm/hwcap.h. Those of AT_HWCAP2 count from 64.
constexpr std::pair<const char*, int> kArmCapabilities[] = {
    {"fullfp16", 10},  {"rdm", 12},      {"complxnum", 14}, {"sha3", 17},        {"dotprod", 20},
    {"sve", 22},       {"fp16fml", 23},  {"sve2", 64 + 1},  {"fptoint", 64 + 8}, {"i8mm", 64 + 13},
    {"bf16", 64 + 14}, {"sme", 64 + 23}, {"cssc", 64 + 34}, {"mops", 64 + 43}};

llvm::Triple Parsed(const std::string& triple) {
  return llvm::Triple(llvm::Triple::normalize(triple));
}

// The vendor says nothing about the code, and musl has the calling convention of glibc.
const Family* FamilyOf(const llvm::Triple& triple) {
  for (const Family& family : kFamilies) {
    const llvm::Triple own = Parsed(family.triple);
    const bool has_same_calls = triple.getEnvironment() == own.getEnvironment() ||
                                (own.isOSLinux() && !triple.hasEnvironment()) ||
                                (own.isOSLinux() && triple.getEnvironment() == llvm::Triple::Musl);
    if (triple.getArch() == own.getArch() && triple.getSubArch() == own.getSubArch() &&
        triple.getOS() == own.getOS() && has_same_calls) {
      return &family;
    }
  }
  return nullptr;
}

// Starts one of LLVM's back ends. Starting them all would delay every first compilation.
const llvm::Target& Started(const Family& family) {
  ExpectRoomForLlvm();
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
#define LLVM_TARGET(name)               \
  if (family.backend == #name) {        \
    LLVMInitialize##name##TargetInfo(); \
    LLVMInitialize##name##Target();     \
    LLVMInitialize##name##TargetMC();   \
  }
#include <llvm/Config/Targets.def>
#define LLVM_ASM_PRINTER(name) \
  if (family.backend == #name) LLVMInitialize##name##AsmPrinter();
#include <llvm/Config/AsmPrinters.def>
  std::string reason;
  llvm::Triple triple = Parsed(family.triple);
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget("", triple, reason);
  if (target == nullptr) FailInLlvm("start", Format("it has no target {}", family.triple));
  return *target;
}

using Subtarget = std::unique_ptr<const llvm::MCSubtargetInfo>;

Subtarget SubtargetOf(const Family& family, const Target& target) {
  const std::conditional_t<LLVM_VERSION_MAJOR >= 22, llvm::Triple, llvm::StringRef> triple(
      target.triple);
  return Subtarget(Started(family).createMCSubtargetInfo(triple, target.cpu, target.features));
}

// Fills in what follows from the triple, the processor and the features.
Target Described(const Family& family, Target target) {
  const Subtarget subtarget = SubtargetOf(family, target);
  const auto has = [&](const char* features) { return subtarget->checkFeatures(features); };
  for (const TileRow& row : kTileTable) {
    if (family.backend == row.family && has(row.features))
      target.tile_rows |= 1U << (&row - kTileTable);
  }
  if (family.backend == "X86") {
    target.vector_bytes = has("+avx512f") ? 64 : has("+avx") ? 32 : 16;
    target.vector_registers = has("+avx512f") ? 32 : 16;
    target.has_fma = has("+fma");
    target.has_masks = has("+avx512vl");
    target.converts_float16 = has("+f16c");
  } else if (family.backend == "AArch64") {
    target.vector_registers = 32;
    // It could convert float16 too, but LLVM 19 crashes on legalising some vectors of that type.
    target.has_fma = true;
  } else {
    // There are no vectors. LLVM divides ours among the 32 floating-point registers.
    target.vector_registers = 8;
    target.has_fma = has("+vfp4d16");
    target.has_doubles = has("+fp64");
    target.is_microcontroller = true;
    target.second_cache_bytes = 16 << 10;
    target.last_cache_bytes = INT64_MAX;
  }
  return target;
}

Target DescribeHost() {
  // `cpu` is built only for these two hosts. LLVM's default triple need not be the host's.
#ifdef __x86_64__
  const Family& family = kFamilies[0];
#else
  const Family& family = kFamilies[1];
#endif
  Target host = {Parsed(family.triple).str(), TakeMessage(LLVMGetHostCPUName()),
                 TakeMessage(LLVMGetHostCPUFeatures())};
  // On x86, LLVM itself turns off each feature that CPUID lacks or whose registers are not saved.
  if (family.backend == "AArch64") {
    host = WithinCapabilities(std::move(host), getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
  }
  host = Described(family, std::move(host));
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

Target WithinCapabilities(Target target, uint64_t hwcap, uint64_t hwcap2) {
  for (const auto& [feature, bit] : kArmCapabilities) {
    if (((bit < 64 ? hwcap : hwcap2) >> bit % 64 & 1) != 0) continue;
    target.features += Format("{}-{}", target.features.empty() ? "" : ",", feature);
  }
  return target;
}

std::string RequirementOf(const Target& target) {
  if (!target.is_microcontroller) return "";
  // The macros are those of the Arm C Language Extensions.
  constexpr std::pair<const char*, const char*> kTests[] = {{"+fp64", "(__ARM_FP & 8)"},
                                                            {"+dsp", "defined(__ARM_FEATURE_DSP)"},
                                                            {"+v8m.main", "__ARM_ARCH >= 8"},
                                                            {"+mve", "defined(__ARM_FEATURE_MVE)"}};
  const Subtarget subtarget = SubtargetOf(*FamilyOf(Parsed(target.triple)), target);
  std::string condition = "defined(__ARM_PCS_VFP)";
  for (const auto& [feature, test] : kTests) {
    if (subtarget->checkFeatures(feature)) condition += Format(" && {}", test);
  }
  return condition;
}

Target NamedTarget(const std::string& triple, const std::string& cpu) {
  if (triple == kSourceTarget) {
    if (!cpu.empty() && cpu != "default")
      Fail("C source is for any processor, so it takes no cpu, got \"{}\"", cpu);
    // The module's own triple only says that a slot for a pointer has 8 bytes.
    Target target = NamedTarget(HostTarget().triple, "default");
    target.vector_registers = 16;
    target.has_fma = false;
    target.tile_rows = 0;
    target.last_cache_bytes = INT64_MAX;
    target.is_source = true;
    return target;
  }
  const bool is_native = triple.empty() || triple == "native";
  const Family* family = FamilyOf(Parsed(is_native ? HostTarget().triple : triple));
  if (family == nullptr) {
    Fail("there is no target \"{}\"; choose {}, {}, {} or {}", triple, kFamilies[0].triple,
         kFamilies[1].triple, kFamilies[2].triple, kSourceTarget);
  }
  const bool is_default = cpu.empty() || cpu == "default";
  if ((cpu == "native" || (is_native && is_default)) &&
      family == FamilyOf(Parsed(HostTarget().triple))) {
    return HostTarget();
  }
  // LLVM prints a warning for a processor that it lacks, so the baseline is asked about it first.
  Target target = {Parsed(family->triple).str(), family->baseline};
  if (is_default) return Described(*family, target);
  const bool is_known = SubtargetOf(*family, target)->isCPUStringValid(cpu);
  target.cpu = cpu;
  if (!is_known || !SubtargetOf(*family, target)->checkFeatures(family->required)) {
    Fail("there is no processor \"{}\" for {}; choose one such as {}", cpu, family->triple,
         family->examples);
  }
  return Described(*family, target);
}

}  // namespace tenzr::backend::cpu
