// SPDX-License-Identifier: Apache-2.0
// What TileKernels does to one large kernel, in order.
#pragma once

#include "backend/cpu/plan.h"

namespace tenzr::backend::cpu {

// With fewer rows, a nest does better to divide another axis.
inline constexpr int64_t kMinRows = 8;
// What one tile touches should stay well inside the second-level cache.
inline constexpr int64_t kTileBytes = 128 << 10;

// rows.cc

// Whether ranges of the first axis can run in any order.
bool IsDivisible(const Plan& plan, const Nest& nest);
// Whether each nest keeps to its own row of the buffer.
bool StaysInRows(const Plan& plan, const std::vector<Nest>& nests, BufferId buffer);
// About how much memory one step of the first axis touches.
int64_t RowBytes(const Plan& plan, const std::vector<Nest>& nests);
// While rows are few or too large for the cache, makes more of them out of the second axis.
void RefineRows(const Plan& plan, Step& kernel, int64_t threads);
// Gives a scatter a first axis over up to `threads` blocks of its window's columns, if no update
// can reach from one into another. Returns whether it did.
bool SplitScatter(const Plan& plan, Nest& nest, int64_t threads);

// repack.cc

// What every row reads with a stride is first copied into order. Returns the steps that do it.
std::vector<Step> RepackOperands(Plan& plan, int32_t region, Step& kernel);

// totals.cc

// A size for each task's part of a buffer, such that they lie well apart.
int64_t PaddedSize(int64_t size, DType dtype, int64_t tasks);

struct TotalSteps {
  std::vector<Step> before;  // They clear the totals.
  std::vector<Step> after;   // They combine those of the tasks.
  std::vector<Nest> flushes;
};
// Gives each task its own totals of the reductions over rows.
TotalSteps SplitTotals(Plan& plan, int32_t region, Step& kernel);

// merge.cc

// Joins those nests of one kernel that SplitTotals has given the same loops.
std::vector<Nest> Merged(std::vector<Nest> nests);

}  // namespace tenzr::backend::cpu
