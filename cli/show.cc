// SPDX-License-Identifier: Apache-2.0
// tenzr show.

#include <iostream>

#include "backend/cpu/cpu.h"
#include "dot.h"
#include "load.h"
#include "passes/passes.h"
#include "tenzr/stablehlo/stablehlo.h"

namespace tenzr::cli {
namespace {

struct Stage {
  const char* name;
  std::string (*print)(const Txpr&, const Options&);
};

template <backend::cpu::Stage kStage>
std::string CpuStage(const Txpr& txpr, const Options& options) {
  return backend::cpu::Show(
      txpr, kStage,
      {.threads = options.threads, .math = options.math, .precision = options.precision});
}

constexpr Stage kStages[] = {
    {"txpr", [](const Txpr& txpr, const Options&) { return txpr.ToString(); }},
    {"optimized",
     [](const Txpr& txpr, const Options&) { return passes::Simplify(txpr).ToString(); }},
#if TENZR_HAS_LLVM
    {"lowered", CpuStage<backend::cpu::Stage::kLowered>},
    {"merged", CpuStage<backend::cpu::Stage::kMerged>},
    {"tiled", CpuStage<backend::cpu::Stage::kTiled>},
    {"kernels", CpuStage<backend::cpu::Stage::kKernels>},
    {"llvm", CpuStage<backend::cpu::Stage::kLlvm>},
    {"asm", CpuStage<backend::cpu::Stage::kAssembly>},
#endif
    {"stablehlo", [](const Txpr& txpr, const Options&) { return ToStablehlo(txpr); }},
    {"dot", [](const Txpr& txpr, const Options&) { return ToDot(txpr); }},
};

}  // namespace

std::vector<std::string> Stages() {
  std::vector<std::string> names;
  for (const Stage& stage : kStages) names.emplace_back(stage.name);
  return names;
}

void Show(const Options& options) {
  for (const Stage& stage : kStages) {
    if (stage.name != options.stage) continue;
    const std::string text = stage.print(LoadProgram(options), options);
    std::cout << text << (text.ends_with('\n') ? "" : "\n");
  }
}

}  // namespace tenzr::cli
