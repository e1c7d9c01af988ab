// SPDX-License-Identifier: Apache-2.0
// The cost model: every threshold by which the compiler chooses between two right answers.
#pragma once

// Time is counted in additions of one element. The figures were tuned on AVX2. Those of the library
// calls, such as the blocking of a product, are with their kernels, which eager mode shares.

#include <algorithm>

#include "backend/cpu/ir/plan.h"

namespace tenzr::backend::cpu::cost {

// Estimates.

int64_t OfOp(OpCode op, DType dtype);
int64_t OfOp(const Expr& expr);
int64_t OfFormula(const Exprs& exprs, ExprId value);  // Without its loads.
int64_t OfIteration(const Nest& nest);
double OfKernel(const Kernel& kernel);
// How many elements of each operand go into one element of the result.
int64_t TermsOf(const Txpr& txpr, const Equation& equation);
// About how much memory one step of the first axis touches.
int64_t RowBytes(const Plan& plan, const std::vector<Nest>& nests);

// Lowering: which arrays get loops of their own, and which are stored.

// An array this small, with no axis above 4, lives in scalars.
inline constexpr int64_t kTinyElements = 16;
bool IsTiny(const Ints& dims);

// Sums and windows up to these lengths are written out as formulas.
inline constexpr int64_t kMaxUnrolledTerms = 8;
inline constexpr int64_t kMaxUnrolledWindow = 27;
// Up to this much work is repeated rather than stored. Every function whose last bit may depend on
// the code around it costs more, and so has one value wherever it is used.
inline constexpr int64_t kMaxRepeatedCost = 4;
// Bounds the code of one formula, and the depth of the recursion that builds it.
inline constexpr int64_t kMaxFormulaSize = 64;

// Whether so many reads of an array of this size amount to more than one pass over it.
constexpr bool IsRepeated(int64_t reads, int64_t size) { return reads > size + size / 2; }
// Whether one of two concatenated parts is so short that it fuses like padding, as in a roll.
constexpr bool IsEdge(int64_t length, int64_t total) { return 8 * length <= total; }

// For a product of m by k and k by n: whether it is written out, or else a reduction of our own.
constexpr bool IsTinyProduct(int64_t m, int64_t n, int64_t k) {
  return k <= 2 || (k <= 4 && std::min(m, n) <= 4) || std::max({m, n, k}) <= 6;
}
constexpr bool IsThinProduct(int64_t m, int64_t n, int64_t k) {
  return m == 1 || n == 1 || m * n <= 1024 / k;
}
// With fewer output features in a group, a convolution would idle the lanes of a product.
inline constexpr int64_t kMinProductFeatures = 4;
constexpr bool HasFewOutputs(int64_t inputs, int64_t outputs) {
  return outputs < 8 && inputs >= (outputs < kMinProductFeatures ? 16 : 32);
}

// An update of most of a large array writes only what lies around it first, and not the whole.
constexpr bool IsFrame(int64_t window, int64_t whole) {
  return window >= (1 << 14) && 2 * window >= whole;
}

// Calls are inlined, so that constants and fusion reach into them, unless the copies of one callee
// would add up to this.
inline constexpr int64_t kMinRepeatedEquations = 20'000;

// Blocks: which arrays get a value for each element.

// A small array has at most so many elements, and one axis of more than half that length.
inline constexpr int64_t kMaxSmallElements = 2048;
inline constexpr int64_t kMaxSmallAxis = 64;
bool IsSmall(const Ints& dims);
// Whether the op takes no instruction in a block.
bool IsMovement(OpCode op);

// The most multiplications of one product or factorisation, and the longest side of the latter.
inline constexpr int64_t kMaxBlockProducts = 8192;
inline constexpr int64_t kMaxUnrolledSide = 16, kMaxUnrolledSolveSide = 32;
// Up to this side, one matrix is factorised in scalars.
inline constexpr int64_t kMaxScalarSide = 8;
bool IsUnrolledFactorization(bool is_plain_solve, const Ints& matrices, const Ints& last_operand);
// Generated loops finish such a triangular solve sooner than LAPACK is called.
constexpr bool IsShortSolve(int64_t side, int64_t results) { return side * results <= 4096; }
// An index that is not a constant takes a select for each place that it could mean.
inline constexpr int64_t kMaxSelectedPlaces = 16;
inline constexpr int64_t kMaxSelectedElements = 8;  // In all the places of a single window.
// A short loop, such as one over an arm's joints, often has other constants in each step.
constexpr bool IsUnrolledLoop(int64_t steps, int64_t equations) {
  return steps <= 8 && steps * equations <= 8192;
}
// A program is mapped over an axis that so much of its work has.
constexpr bool IsMost(double part, double whole) { return part >= 0.8 * whole; }
// Any other axis must have this length to become a block's rows.
inline constexpr int64_t kMinBlockRows = kMaxUnrolledSide + 1;
// With fewer rows, arrays keep each example's elements together.
inline constexpr int64_t kMinRowsLast = 4;
// A longer product does better with its vectors along the sum than across the rows.
inline constexpr int64_t kMaxRowBlockTerms = 32;

// The instructions that an equation may add to a block. They take LLVM about as long as its loops
// would. While a block is being built it may hold so many times more, since most will be dead.
int64_t AllowanceOf(OpCode op, size_t operands);
inline constexpr int64_t kNodesPerInstruction = 8;

// Folding zeros under a guard must repay compiling the exact code too, which may be so many times
// longer than a block otherwise may.
constexpr bool IsWorthGuarding(double guarded, double exact) { return 1.15 * guarded + 12 < exact; }
inline constexpr int64_t kFallbackAllowance = 4;

// A little arithmetic does as well in the loops around it. Vectors across rows must gather their
// lanes one by one, which takes much more arithmetic to repay.
inline constexpr int64_t kMinBlockWeight = 6;
inline constexpr int64_t kMinRowBlockWeight = 32;
// A block waits for all its operands, and so may part two large loops that would have fused.
inline constexpr int64_t kMinBlockWeightBesideLargeWork = 128;
inline constexpr int64_t kLargeElements = 1 << 15, kLargeFactorElements = 1 << 18;
inline constexpr int64_t kMinInstructionsPerGather = 4, kMinWeightPerResult = 16;
// Loops can vectorise along a last axis this long, and need gather nothing.
inline constexpr int64_t kMinVectorAxis = 16;
struct ClusterSummary {
  // Takes an equation's result, and its axis of rows if that is not negative.
  void Add(OpCode op, const Ints& dims, int64_t row_axis);
  bool IsWorthTrying(int64_t results) const;
  bool IsWorthKeeping(const Block& block) const;

  int64_t rows = 1;
  bool is_beside_large_work = false;
  // Whether the rows are the program's batch. Any other last axis already suits the loops.
  bool is_batch = true;
  int64_t weight = 0;  // About the number of equations that do arithmetic.
  bool has_factorization = false;
  bool has_rows_last = true;
  // The elements of its results that have more than rows, by whether the last of their other axes
  // fills a vector.
  int64_t in_short_axes = 0, in_long_axes = 0;
};

// Chunks of a batch.

// With more rows last, the elements of one row lie too far apart for the cache.
inline constexpr int64_t kMinChunkRows = 8, kMaxChunkRows = 256;
inline constexpr int64_t kAssumedSteps = 16;  // Of a loop that is not counted.
// Loops across a chunk's rows beat LAPACK on each of its matrices up to this size.
constexpr bool IsChunkedFactorization(OpCode op, int64_t rows, int64_t columns) {
  return rows * columns <= (op == OpCode::kEigh || op == OpCode::kSvd ? 64 : 1024);
}
struct BatchWork {
  // Takes an equation that does arithmetic, its result's axis of rows if that is not negative,
  // whether all the rows share an operand, and how often it runs.
  void Add(const Txpr& txpr, const Equation& equation, int64_t row_axis, bool shares, double times);
  bool GainsWithRowsLast() const;
  // The rows of a chunk, or all of them if chunks would not pay.
  int64_t ChunkRows(const Target& target) const;

  ClusterSummary axes;
  double elements = 0, runs = 0;  // What it computes of the rows, and in so many runs of equations.
  // The time of that, of the part in products with shared weights, and of what has no rows.
  double time = 0, with_weights = 0, shared = 0;
  double moved = 0;    // The elements with rows that go in and out, and would be transposed.
  int64_t widest = 4;  // The bytes of an element.
};
// The last chunk ends at the last row. Any rows that it repeats must be those of its own task.
constexpr int64_t TasksForChunks(int64_t rows, int64_t chunk, const Target& target) {
  return std::clamp<int64_t>(rows % chunk == 0 ? rows / chunk : (rows / chunk + 1) / 2, 1,
                             target.threads);
}

// Vectors are tried along the axes of at least each of these lengths, and along the longest alone.
inline constexpr int64_t kVectorAxisLengths[] = {3, 4, 5};
// How many scalars and vectors these lanes of a pack come from, apart from constants.
int64_t NumSources(const Code& code, std::span<const Node> scalars);
double OfCode(const Code& code);
// Of all its rows, before it is scheduled.
double OfBlock(const Block& block);
// Whether vectors across its rows are so short, or so dear to gather, that another way might win.
bool MayGainByExample(const Block& block);
int64_t LatencyOf(const Instruction& instruction);
// From this many lanes, a function is quicker on a vector than on each scalar.
constexpr int64_t MinCostlyLanes(OpCode op) { return op == OpCode::kSin ? 2 : 3; }
// A longer chain of multiply-adds would wait on itself, and round too often.
inline constexpr int64_t kMaxChainedTerms = 16;
// The size of a piece. A store counts several times, since LLVM orders it against every other.
inline constexpr int64_t kMaxPieceInstructions = 1000;
inline constexpr int64_t kInstructionsPerStore = 6;
// Longer code runs at the speed of fetching it, so LLVM spends as little on it as it can.
inline constexpr int64_t kMaxOptimizedInstructions = 100'000;
// A block this short goes into the entry function, where a loop's carry can stay in registers.
inline constexpr int64_t kMaxInlinedInstructions = 500;
int64_t TasksFor(const Block& block, const Target& target);

// Products. The estimates are in product_costs.cc.

// The columns of a panel: as many vectors as a tile of about six rows leaves registers for.
int64_t PanelColumns(DType dtype, const Target& target);
// What lowering knows of one side of a product, and the ways to multiply two such.
struct ProductSide {
  int64_t size;  // Its rows or columns.
  bool is_constant;
  bool is_load;                            // Rather than a formula.
  bool runs_along_terms, runs_along_size;  // Whether whole vectors can be loaded that way.
  bool is_last_in_result;
  bool runs_along_batch;
};
double OfProductAcross(const ProductSide& rows, const ProductSide& columns, int64_t terms,
                       int64_t lanes);
double OfProductAlong(const ProductSide& rows, const ProductSide& matrix, int64_t terms,
                      int64_t lanes);
// Whether vectors across a batch, which is last in an operand or in the result, beat the best of
// those ways. That takes `time` for each matrix.
bool MultipliesAcrossBatch(const ProductSide& left, const ProductSide& right, int64_t terms,
                           int64_t batch, bool is_last_in_result, double time, int64_t lanes);
// With so few rows a factor is read where it lies, and widened in registers if it is narrow.
inline constexpr int64_t kMaxUnpackedRows = 8;
// With vectors along its terms, few rows share the work of scaling a quantised weight.
constexpr int64_t MaxUnpackedRows(const ProductSide& weights) {
  return weights.is_load || weights.runs_along_size ? kMaxUnpackedRows : kMaxUnpackedRows / 2;
}
inline constexpr int64_t kMaxWideningRows = 32;   // The same for one that is packed and narrow.
inline constexpr int64_t kMinAlwaysPacked = 128;  // The columns of constant weights.
inline constexpr int64_t kMaxWideningCost = 6;
// So is one whose elements lie within so many bytes, which the first-level cache holds.
inline constexpr int64_t kMaxUnpackedBytes = 16 << 10;
// A matrix times a vector is a plain reduction unless it has this many rows and terms. Longer rows
// need no tile, and keep the precision of a sum.
constexpr bool TilesMatrixVector(int64_t rows, int64_t terms) {
  return rows >= 8 && terms >= 32 && terms <= 8192;
}
// Whether threads divide a product's panels rather than its rows. Each then packs its own.
bool DividesPanels(int64_t rows, int64_t panels, const Target& target);
// Whether they divide its terms, as in the gradient of a convolution's weights.
constexpr bool DividesTerms(int64_t results, int64_t side, int64_t terms) {
  return results <= (1 << 16) && terms >= 8 * side && terms >= 1024;
}
// A panel should be used by this many rows before the next is read, and better by the second.
inline constexpr int64_t kMinSharingRows = 32;
inline constexpr int64_t kGoodSharingRows = 96;
// Whether threads get equal shares of the rows, and whether each row also fits the cache.
bool AreBalanced(int64_t rows, const Target& target);
bool AreEnoughRows(int64_t rows, int64_t row_bytes, const Target& target);
int64_t TileForProducts(const Plan& plan, const Kernel& kernel);

// Whether a transposed convolution is one product, of whose results so many overlap. Phases are
// more code, but need no such additions.
constexpr bool AddsOverlaps(int64_t overlaps, bool has_phases, int64_t inputs) {
  return overlaps > 0 && overlaps <= 64 && (!has_phases || (inputs > 1 && overlaps == 1));
}

// The side of Winograd's tiles, 2 or 4, or 0 if the plain sum is quicker. `result` is [batch,
// features, height, width].
int64_t WinogradTile(const Ints& result, int64_t input_features, bool has_constant_weights);

// A tile of accumulators, and how many values of each factor one term needs for it.
struct Tile {
  int64_t sums = 1, streamed = 1, shared = 1;
};
// A narrow product needs so many terms, results on its wider side, and multiplications.
inline constexpr int64_t kMinNarrowTerms = 16, kMinNarrowSide = 16, kMinNarrowWork = 1 << 13;
// Precision narrows one with so many multiplications, if each operand that it must round on every
// call is used for kMinNarrowSide results.
inline constexpr int64_t kMinRoundedTerms = 32, kMinRoundedWork = 1 << 17;

// With more rows, a product of weights in groups has them across its vectors.
constexpr int64_t MaxRowsAlongGroups(int64_t lanes) { return lanes / 2; }

inline constexpr int64_t kMaxTileVectors = 4;
inline constexpr int64_t kMaxTileRows = 12;
// Attention's sizes change with each length, and each shape of tile is a function to compile.
inline constexpr int64_t kMaxBatchedTileRows = 6;
inline constexpr double kEdgeTilePenalty = 1.01;  // A smaller tile at an edge is more code.
// `widening` is the cost of computing a streamed vector from what is loaded.
bool Fits(const Tile& tile, int64_t widening, const Target& target);
double OfTileTerm(const Tile& tile, int64_t widening);
// An accumulator takes about this many terms before it is added to the result. That bounds the
// rounding error, as well as the part of a panel that must stay in the cache.
inline constexpr int64_t kMaxBlockTerms = 384;
int64_t TermsInBlock(int64_t term_bytes, const Target& target);
bool IsPrefetched(const Buffer& buffer, const Target& target);
inline constexpr int64_t kMinPrefetchDistance = 4096;

// Loop order and unrolling.

// A reduced axis may be divided among threads if each one's accumulators are few, or get many
// terms.
constexpr bool AreCheapAccumulators(int64_t count, int64_t terms) {
  return count <= (1 << 14) || terms >= 128;
}
// Last axes up to this length are unrolled if they would idle the lanes, within this much code.
inline constexpr int64_t kMaxUnrolledAxis = 3;
inline constexpr int64_t kMaxUnrolledExprs = 512;

// Merging and grouping.

// A kernel moves up past at most this many steps, which keeps these passes linear.
inline constexpr size_t kMaxCodeMotion = 48;
// LLVM's time grows faster than the length of a block, and registers and prefetchers run out.
inline constexpr int64_t kMaxScalarExprs = 600;
inline constexpr int64_t kMaxLoopExprs = 200;
inline constexpr size_t kMaxLoopOperands = 24;
inline constexpr size_t kMaxKernelNests = 32;
// A nest of up to this many iterations goes as early as it can, out of the way of large ones.
inline constexpr int64_t kSmallNest = 4096;

// Tiles and threads.

// The work from which they pay.
inline constexpr double kLargeWork = 1 << 18;
constexpr int64_t TasksWorth(double work) {
  return static_cast<int64_t>(std::clamp<double>(2 * work / kLargeWork, 1, INT32_MAX));
}
int64_t TasksFor(const Kernel& kernel, const Target& target);
// With fewer rows a nest does better to divide another axis too, if that has at least the second.
inline constexpr int64_t kMinRows = 8;
inline constexpr int64_t kMinSecondAxis = 64;
// What one tile touches should stay well inside the second-level cache.
int64_t TileBytes(const Target& target);
bool WantsFinerRows(const Plan& plan, const Kernel& kernel);
// The rows of a tile.
int64_t TileFor(const Plan& plan, const Kernel& kernel);
// With narrower blocks of a scatter, each core's prefetcher takes the lines that the next writes.
inline constexpr int64_t kMinScatterBlockBytes = 2048;
// A strided operand is first copied into order if this many rows read it, and it is this wide.
inline constexpr int64_t kMinRepackReuse = 16;
inline constexpr int64_t kMinRepackColumns = 8;
// Rows this long are added to a column sum one at a time. That reads memory in order, and gives the
// sum the same loops as its neighbours.
inline constexpr int64_t kMinLongRow = 256;
// From this stride, each lane of a vector touches a cache line of its own.
inline constexpr int64_t kLineElements = 16;

// Vectors.

// Up to this stride, whole vectors are loaded or stored, and shuffled.
inline constexpr int64_t kMaxInterleavedStride = 4;
// The time of one element in scalar code, and with `lanes` along an axis. The axes have `extents`
// within a tile.
double OfScalarElement(const Nest& nest);
double OfVectorElement(const Nest& nest, const Ints& extents, int64_t axis, int64_t lanes);
// The lanes to use in the end. Several registers at once hide the latency of a long formula.
int64_t WidenedLanes(const Nest& nest, int64_t extent, const Target& target);
// Whether the iterations that no padding reaches deserve code of their own.
bool IsWorthPeeling(const Nest& nest);

// A nest with more costly functions than this calls one copy of each, which compiles much sooner.
inline constexpr int64_t kMaxInlinedFunctions = 8;
// So does any nest, for an expansion that costs more than this.
inline constexpr int64_t kMaxInlinedCost = 96;

// Sorts.

// Each key is inserted among the best so far if the row is this short, or if few of its keys are
// wanted.
inline constexpr int64_t kMaxInsertedLength = 6;
constexpr bool AreFewKeys(int64_t wanted, int64_t length) {
  return wanted <= 64 && 8 * wanted <= length;
}
// For such a share of a row, a pass that finds a bound on the wanted keys pays for itself.
constexpr bool IsSmallShare(int64_t wanted, int64_t length) { return 16 * wanted <= length; }
// A row of up to so many vectors is sorted by comparing all its pairs.
inline constexpr int64_t kMaxRankedVectors = 8;
// The counts of a digit with this many bits stay in the first-level cache.
inline constexpr int64_t kMaxDigitBits = 11;
// So many more leading bits than it takes to count the keys tell nearly all of them apart.
// Insertion settles the rest, unless it takes more moves for each key than the second.
inline constexpr int64_t kExtraSortedBits = 9, kMaxMovesPerKey = 4;
int32_t TasksFor(const SortRows& sort, const Target& target);

// Memory.

// From this size, a loop alternates between two buffers rather than copy one to the other.
inline constexpr int64_t kMinSwappedBytes = 1024;
// How many donated inputs of its type a result tries to take the place of.
inline constexpr size_t kMaxDonationTries = 8;
// LLVM compiles the entry function quickly up to this size. Another step counts as the second.
inline constexpr int64_t kMaxInlinedExprs = 4000;
inline constexpr int64_t kExprsPerStep = 4;
// A larger one is divided into functions of so many steps, or pieces of a block.
inline constexpr size_t kMaxFunctionSteps = 32;
inline constexpr size_t kMaxFunctionAddresses = 512;  // That it passes to those pieces.
// General code costs some nanoseconds more for each step. So it needs this much work in all, and in
// a loop for each step.
inline constexpr double kMinGeneralWork = 4096;
constexpr bool IsGeneralLoop(double work, int64_t steps) {
  return steps > 0 && work >= 4 * kMinGeneralWork * static_cast<double>(steps);
}
// Even in general code, sizes up to this are constants. They are coordinates or neighbours.
inline constexpr int64_t kMaxConstantSize = 4;
inline constexpr int64_t kMaxGeneralOffsets = 12;  // In one nest. Each takes a register.
// Compiling this many of LLVM's instructions repays a thread, which must first emit the module.
inline constexpr int64_t kMinInstructionsForThread = 1500;
// The elements of each task's part of a buffer, such that the parts lie well apart.
int64_t TaskStride(int64_t size, DType dtype, int64_t tasks);
// The bytes of the arena that a buffer takes.
int64_t Footprint(const Buffer& buffer);
// Whether a result would only evict the inputs, in a kernel that touches `traffic` bytes.
constexpr bool BypassesCache(int64_t result_bytes, int64_t traffic, const Target& target) {
  return traffic >= target.last_cache_bytes && result_bytes >= target.last_cache_bytes / 4;
}

}  // namespace tenzr::backend::cpu::cost
