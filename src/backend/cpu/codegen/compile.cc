// SPDX-License-Identifier: Apache-2.0
// From a plan to object code, for only those functions that no other plan has had compiled.

#include <map>

#include "backend/cpu/codegen/emit_program.h"
#include "backend/cpu/codegen/fingerprint.h"
#include "backend/cpu/cost/cost_model.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {
namespace {

// A plan's module, and those of its functions that are compiled and linked on their own: the entry
// and the general ones.
class PlanModule {
 public:
  explicit PlanModule(const Plan& plan) : module_((ExpectRoomForLlvm(), plan.target)) {
    BlockEmitter blocks(module_);
    entry_ = EmitPlan(plan, module_, blocks, "entry");
    if (!plan.main.is_general) module_.records().Add(entry_);
    functions_ = module_.records().Functions();
  }

  const Module& module() const { return module_; }
  Val entry() const { return entry_; }
  const Vals& functions() const { return functions_; }

  // Keeps the functions at these positions, under these symbols, and what they call directly.
  const Module& Optimized(const std::map<size_t, std::string>& kept) {
    for (const auto& [position, symbol] : kept) module_.Export(functions_[position], symbol);
    module_.DropUnusedFunctions();
    module_.Optimize();
    return module_;
  }
  const Module& Optimized() {
    std::map<size_t, std::string> all;
    for (const Val function : functions_) all.emplace(all.size(), NameOf(function));
    return Optimized(all);
  }

  static std::string NameOf(Val function) {
    size_t length = 0;
    return LLVMGetValueName2(function, &length);
  }

 private:
  Module module_;
  Val entry_;
  Vals functions_;
};

struct Missing {
  size_t position;
  std::string symbol;
  int64_t instructions;
};

// The largest first, each to the thread that has least so far.
std::vector<std::map<size_t, std::string>> Divided(std::vector<Missing> missing, int64_t threads) {
  std::ranges::stable_sort(missing, std::greater(), &Missing::instructions);
  std::vector<std::map<size_t, std::string>> shares(threads);
  Ints loads(threads);
  for (const auto& [position, symbol, instructions] : missing) {
    const auto least = std::ranges::min_element(loads);
    *least += instructions;
    shares[least - loads.begin()][position] = symbol;
  }
  return shares;
}

}  // namespace

CompiledPlan CompileToObjects(const Plan& plan,
                              const std::function<bool(const std::string&)>& is_at_hand) {
  PlanModule own(plan);
  Fingerprints fingerprints(own.module());
  std::unordered_map<Val, std::string> symbols;
  std::map<Digest, std::string> seen;
  std::vector<Missing> missing;
  int64_t total = 0, to_compile = 0;
  for (size_t i = 0; i < own.functions().size(); ++i) {
    const Val function = own.functions()[i];
    const auto& [digest, instructions] = fingerprints.Of(function);
    // The name's first letters tell the reader of a profile what it does.
    const std::string name = PlanModule::NameOf(function);
    const auto [entry, is_new] =
        seen.try_emplace(digest, Format("{}_{}", name.substr(0, name.find_first_of("0123456789._")),
                                        HexOf(digest).substr(0, 32)));
    symbols[function] = entry->second;
    if (!is_new) continue;
    total += instructions;
    if (is_at_hand(entry->second)) continue;
    missing.push_back({i, entry->second, instructions});
    to_compile += instructions;
  }
  const Records& records = own.module().records();
  CompiledPlan compiled = {records.Finish(*records.Of(own.entry()), symbols),
                           {},
                           static_cast<double>(to_compile) / static_cast<double>(total)};
  if (missing.empty()) return compiled;

  // Only a plan that will start threads anyway does so here. No two can share a module.
  const int64_t threads =
      std::min({TeamNeedsOf(plan).tasks, std::ssize(missing),
                std::max<int64_t>(to_compile / cost::kMinInstructionsForThread, 1)});
  const auto shares = Divided(std::move(missing), threads);
  compiled.objects.resize(threads);
  const kernels::ThreadLimit limit(static_cast<int>(plan.target.threads));
  kernels::ParallelFor(threads, kernels::kParallelWork, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      std::optional<PlanModule> again;
      Object& object = compiled.objects[i];
      object.code =
          (i == 0 ? own : again.emplace(plan)).Optimized(shares[i]).Compile(LLVMObjectFile);
      for (const auto& [position, symbol] : shares[i]) object.symbols.push_back(symbol);
    }
  });
  return compiled;
}

std::string CompileToLlvmText(const Plan& plan) { return PlanModule(plan).Optimized().Text(); }

std::string CompileToAssembly(const Plan& plan) {
  return PlanModule(plan).Optimized().Compile(LLVMAssemblyFile);
}

}  // namespace tenzr::backend::cpu
