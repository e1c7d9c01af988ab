// SPDX-License-Identifier: Apache-2.0
// The cost model's estimates for blocks.

#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"

namespace tenzr::backend::cpu::cost {

using enum OpCode;

namespace {

// Of an element that is transposed once or twice on its way in or out.
constexpr double kOfMoving = 8;

// The loads and stores that go lane by lane, if the lanes are rows.
int64_t NumGathers(const Block& block) {
  return std::ranges::count_if(block.pieces[0].code, [&](const Instruction& access) {
    return access.buffer != kNone && access.buffer < std::ssize(block.row_bytes) &&
           block.row_bytes[access.buffer] > SizeOf(access.dtype);
  });
}

}  // namespace

bool IsSmall(const Ints& dims) {
  const auto longer = [&](int64_t limit) {
    return std::ranges::count_if(dims, [&](int64_t length) { return length > limit; });
  };
  return longer(kMaxSmallAxis) == 0 && longer(kMaxSmallAxis / 2) <= 1 &&
         Product(dims) <= kMaxSmallElements;
}

bool IsMovement(OpCode op) {
  return HasTrait(op, kRearranging) || op == kConstant || op == kIota || op == kPad ||
         op == kConcatenate;
}

bool IsUnrolledFactorization(bool is_plain_solve, const Ints& matrices, const Ints& last_operand) {
  const int64_t side = std::max(matrices.end()[-1], matrices.end()[-2]);
  // As a loop, each step of a solve for a few right sides would wait for the last.
  if (is_plain_solve && side <= kMaxUnrolledSolveSide && Product(last_operand) <= 2 * side)
    return true;
  return side <= kMaxUnrolledSide && side * Product(last_operand) <= kMaxBlockProducts;
}

int64_t AllowanceOf(OpCode op, size_t operands) {
  constexpr int64_t kOfEquation = 32, kOfOperand = 4, kOfProduct = kMaxBlockProducts / 6;
  if (HasTrait(op, kFactorization)) return 2 * kMaxBlockProducts;
  if (op == kDotGeneral) return kOfProduct;
  return std::max(kOfEquation, kOfOperand * static_cast<int64_t>(operands));
}

void ClusterSummary::Add(OpCode op, const Ints& dims, int64_t row_axis) {
  has_factorization = has_factorization || HasTrait(op, kFactorization);
  if (!IsMovement(op)) weight += op == kDotGeneral || op == kWhile ? kMinBlockWeight : 1;
  if (row_axis < 0 || Product(dims) == rows || op == kConcatenate) return;
  const bool is_last = is_batch && row_axis + 1 == std::ssize(dims);
  if (IsElementwise(op)) has_rows_last = has_rows_last && is_last;
  (dims.end()[is_last ? -2 : -1] < kMinVectorAxis ? in_short_axes : in_long_axes) += Product(dims);
}

bool ClusterSummary::IsWorthTrying(int64_t results) const {
  if (has_factorization) return true;
  if (rows == 1)
    return weight >= (is_beside_large_work ? kMinBlockWeightBesideLargeWork : kMinBlockWeight);
  // Arithmetic on one number for each row fuses into a loop, unless there is too much of it.
  if (in_short_axes + in_long_axes == 0)
    return is_batch && weight > std::max(kMaxLoopExprs, kMinWeightPerResult * results) &&
           rows > kMaxSmallAxis;
  return weight >= (is_batch && has_rows_last ? kMinBlockWeight : kMinRowBlockWeight) &&
         in_short_axes > in_long_axes;
}

bool ClusterSummary::IsWorthKeeping(const Block& block) const {
  if (block.lanes == 1 || has_factorization) return true;
  return std::ssize(block.pieces[0].code) >= kMinInstructionsPerGather * NumGathers(block);
}

void BatchWork::Add(const Txpr& txpr, const Equation& equation, int64_t row_axis, bool shares,
                    double times) {
  constexpr int64_t kPassesForColumn = 32;  // Of a factorisation.
  constexpr int64_t kMinWeights = 256;      // With fewer, a product needs no tile of many rows.
  const OpCode op = equation.op;
  const VarIds& in = equation.inputs;
  const auto& [shape, dtype] = txpr.TypeOf(equation.outputs[0]);
  // An update takes work only for its window.
  const bool is_update = op == kDynamicUpdateSlice || op == kScatter;
  const Shape& computed = is_update ? txpr.ShapeOf(in[op == kScatter ? 2 : 1]) : shape;
  const double count = times * static_cast<double>(computed.NumElements());
  const int64_t terms = HasTrait(op, kFactorization)
                            ? kPassesForColumn * txpr.ShapeOf(in[0]).Dim(-1)
                            : TermsOf(txpr, equation);
  const double own = count * static_cast<double>(terms);
  (row_axis < 0 ? shared : time) += own;
  if (row_axis < 0) return;
  if (op == kDotGeneral && shares && terms * (shape.NumElements() / axes.rows) >= kMinWeights)
    with_weights += own;
  if (!is_update) axes.Add(op, shape.Dims(), row_axis);
  elements += count;
  runs += times;
  if (IsInexact(dtype)) widest = std::max(widest, SizeOf(dtype));
}

bool BatchWork::GainsWithRowsLast() const {
  return axes.weight >= kMinRowBlockWeight && axes.in_short_axes > axes.in_long_axes &&
         time >= kOfMoving * moved;
}

int64_t BatchWork::ChunkRows(const Target& target) const {
  // An array of so many elements repays the start of its loop, and hundreds fit the first caches.
  constexpr double kGoodElements = 512;
  // Fewer passes over the batch gain nothing from the cache.
  constexpr double kMinRuns = 64;
  // Each chunk repeats the shared work, which may add this share to the time.
  constexpr double kMaxRepeated = 0.25;
  if ((runs < kMinRuns && !axes.has_factorization) ||
      time < std::max(kLargeWork / 4, kOfMoving * moved))
    return axes.rows;
  const double per_row = elements / runs / static_cast<double>(axes.rows);
  // Larger examples fill vectors and threads by themselves, and products want many rows.
  if ((axes.in_long_axes > axes.in_short_axes && per_row > kMaxSmallAxis) ||
      2 * with_weights > time)
    return axes.rows;
  const auto repeats_little = [&](int64_t rows) {
    return shared * static_cast<double>(axes.rows) <=
           kMaxRepeated * time * static_cast<double>(rows);
  };
  const int64_t least = std::max(target.vector_bytes / widest, kMinChunkRows);
  int64_t rows = kMaxChunkRows;
  while (rows > least && repeats_little(rows / 2) &&
         (static_cast<double>(rows) * per_row > kGoodElements ||
          TasksForChunks(axes.rows, rows, target) < target.threads)) {
    rows /= 2;
  }
  return repeats_little(rows) ? rows : axes.rows;
}

int64_t NumSources(const Code& code, std::span<const Node> scalars) {
  std::array<Node, kMaxBlockLanes> sources = {};
  auto end = sources.begin();
  for (const Node node : scalars) {
    const Node source = code[node].kind == Instruction::kLane ? code[node].args()[0] : node;
    if (code[node].kind != Instruction::kConstant &&
        std::find(sources.begin(), end, source) == end) {
      *end++ = source;
    }
  }
  return end - sources.begin();
}

double OfCode(const Code& code) {
  // Moving between lanes takes two or three instructions, and several times an addition's latency.
  constexpr double kShuffle = 2.5;
  constexpr int64_t kOfFunctionPerLane = 8;
  double time = 0;
  std::vector<bool> is_taken_out(code.size());
  for (const Instruction& instruction : code) {
    const Instruction::Kind kind = instruction.kind;
    if (kind == Instruction::kPack) {
      time += kShuffle * static_cast<double>(NumSources(code, instruction.args()));
      continue;
    }
    for (const Node arg : instruction.args()) {
      if (code[arg].kind != Instruction::kLane || is_taken_out[arg]) continue;
      is_taken_out[arg] = true;
      time += code[arg].value == 0 ? 0 : kShuffle;
    }
    if (kind == Instruction::kLoad) time += 0.5;
    if (kind == Instruction::kStore) time += 1;
    if (kind != Instruction::kOp) continue;
    // PackCostlyOps will give scalar functions their lanes.
    const bool is_costly = HasTrait(instruction.op, kCostly);
    time += static_cast<double>(is_costly ? kOfFunctionPerLane * int64_t{instruction.lanes}
                                          : OfOp(instruction.op, instruction.dtype));
  }
  return time;
}

double OfBlock(const Block& block) {
  const int64_t passes = (block.rows - 1) / block.lanes + 1;
  const int64_t gathering = block.lanes > 1 ? 2 * block.lanes * NumGathers(block) : 0;
  return static_cast<double>(passes) *
         (OfCode(block.pieces[0].code) + static_cast<double>(gathering));
}

bool MayGainByExample(const Block& block) {
  const double arithmetic = OfCode(block.pieces[0].code) * static_cast<double>(block.rows);
  return block.lanes > 1 && OfBlock(block) * kMinRowsLast > arithmetic;
}

int64_t LatencyOf(const Instruction& instruction) {
  if (instruction.kind != Instruction::kOp) return instruction.num_args > 0 ? 1 : 0;
  return OfOp(instruction.op, instruction.dtype);
}

int64_t TasksFor(const Block& block, const Target& target) {
  const double work =
      static_cast<double>(block.rows) * static_cast<double>(block.NumInstructions());
  // With two vectors each, only the last task has rows that it computes twice.
  return std::max<int64_t>(
      std::min({target.threads, block.rows / (2 * block.lanes), TasksWorth(work)}), 1);
}

}  // namespace tenzr::backend::cpu::cost
