// SPDX-License-Identifier: Apache-2.0
// The order of the compiler's passes.

#include "backend/cpu/pipeline.h"

#include "backend/cpu/blocks/batch.h"
#include "backend/cpu/codegen/codegen.h"
#include "backend/cpu/constants/derived.h"
#include "backend/cpu/cost/cost_model.h"
#include "backend/cpu/ir/verify.h"
#include "backend/cpu/lower/lower.h"
#include "backend/cpu/narrow/narrow.h"
#include "backend/cpu/schedule/passes.h"
#include "backend/interpreter/interpreter.h"
#include "kernels/parallel.h"
#include "passes/calls.h"
#include "passes/constants.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

namespace tenzr::backend::cpu {

namespace {

Txpr Folded(const Txpr& txpr) {
  return passes::EliminateDeadCode(
      passes::FoldConstants(txpr, {cost::kMaxSmallElements, true, ComputeLater, DenseLater}));
}

Txpr Prepare(const Txpr& given, const Options& options, BlockTable& blocks) {
  Txpr txpr = passes::KeepRepeatedCalls(given, cost::kMinRepeatedEquations);
  const bool has_checks = std::ranges::any_of(txpr.Equations(), passes::MayFailCheck);
  if (has_checks) txpr = passes::ReduceChecks(passes::Expand(txpr));
  txpr = passes::Simplify(txpr, {cost::kMaxSmallElements, false, interpreter::Compute});
  if (has_checks) txpr = passes::PutChecksFirst(txpr);
  if (options.math == Math::kFast) txpr = passes::FoldScales(txpr);
  if (passes::HasOp(txpr, OpCode::kConvolution))
    txpr = passes::PutFeaturesLast(txpr, cost::kMinProductFeatures);
  if (MayNarrow(txpr, options)) txpr = NarrowProducts(txpr, options);
  if (!options.is_chunk && !options.target.is_source)
    txpr = OutlineChunks(std::move(txpr), options);
  if (passes::HasOp(txpr, OpCode::kWhile)) txpr = passes::HoistInvariants(txpr);
  // Expansions make more work on constants, such as Winograd's transform of the weights.
  txpr = Folded(Legalize(Folded(txpr), options));
  if (options.math == Math::kFast) txpr = passes::Relax(txpr, options.target.has_fma);
  if (!options.target.is_source) txpr = WithBatchLast(std::move(txpr), options);
  txpr = OutlineBlocks(txpr, options, blocks);
  if (passes::HasOp(txpr, OpCode::kFft)) txpr = ExpandFourierTransforms(txpr, options);
  return txpr;
}

}  // namespace

Options HostOptions(int threads, Math math, Precision precision) {
  Options options = {HostTarget(), math, precision};
  options.target.threads = std::min(threads > 0 ? threads : INT32_MAX, kernels::MaxThreads());
  return options;
}

Plan MakePlan(const Txpr& txpr, const Options& options, Stage last) {
  BlockTable blocks;
  const Txpr prepared = Prepare(txpr, options, blocks);
  Options for_callees = options;
  for_callees.donated = {};
  for_callees.is_subroutine = true;
  for_callees.general = Options::General::kNever;
  const auto plan_callee = [&](const Txpr& callee, bool is_chunk) {
    Options own = for_callees;
    own.is_chunk = is_chunk;  // A chunk holds no subroutine.
    if (is_chunk) own.target.threads = 1;
    return MakePlan(callee, own);
  };
  Plan plan = Lower(prepared, std::move(blocks), plan_callee, options);
  if (options.verifies) Verify(plan, "Lower");
  const auto run = [&](Stage stage, const char* name, void (*pass)(Plan&)) {
    if (stage > last) return;
    pass(plan);
    if (options.verifies) Verify(plan, name);
  };
  using enum Stage;

  run(kLowered, "HoistPacking", HoistPacking);
  run(kLowered, "OrderLoops", OrderLoops);
  run(kLowered, "UnrollShortAxes", UnrollShortAxes);

  run(kMerged, "MergeKernels", MergeKernels);
  run(kMerged, "EliminateDeadStores", EliminateDeadStores);

  run(kTiled, "GroupNests", GroupNests);
  run(kTiled, "DivideKernels", DivideKernels);
  run(kTiled, "UnrollShortAxes", UnrollShortAxes);  // Dividing splits axes.
  run(kTiled, "MatchProducerLoops", MatchProducerLoops);
  run(kTiled, "RepackOperands", RepackOperands);
  run(kTiled, "SplitAccumulators", SplitAccumulators);
  run(kTiled, "MergeWithinKernels", MergeWithinKernels);
  run(kTiled, "EliminateDeadStores", EliminateDeadStores);
  run(kTiled, "BlockTranspositions", BlockTranspositions);
  run(kTiled, "TileKernels", TileKernels);
  run(kTiled, "TileProducts", TileProducts);
  run(kTiled, "Vectorize", Vectorize);
  run(kTiled, "ScheduleBlocks", ScheduleBlocks);

  run(kKernels, "PlaceCopies", PlaceCopies);
  if (options.real_time || options.is_subroutine) run(kKernels, "SeparateResults", SeparateResults);
  if (options.general == Options::General::kByCost)
    run(kKernels, "ChooseGeneralRegions", ChooseGeneralRegions);
  if (options.general == Options::General::kAlways)
    ForEachRegion(plan.main, [](Region& region) { region.is_general = true; });
  run(kKernels, "AssignBuffers", AssignBuffers);
  run(kKernels, "MarkNonTemporalStores", MarkNonTemporalStores);
  return plan;
}

}  // namespace tenzr::backend::cpu
