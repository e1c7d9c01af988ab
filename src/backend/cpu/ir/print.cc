// SPDX-License-Identifier: Apache-2.0
// A plan as text.

#include "backend/cpu/ir/print.h"

#include "common/format.h"
#include "common/lists.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

std::string BufferList(const BufferIds& buffers) {
  std::string text;
  for (const BufferId buffer : buffers) text += Format("{}b{}", text.empty() ? "" : ", ", buffer);
  return text;
}

// Constants, counters and sums of them are written where they are used.
std::string Operand(const Exprs& exprs, ExprId id) {
  const Expr& expr = exprs[id];
  if (expr.kind == Expr::kAxis) return Format("i{}", expr.value);
  if (expr.kind == Expr::kConstant) {
    const Scalar value = Scalar::Load(expr.dtype, &expr.value);
    if (expr.dtype == DType::kInt64) return value.ToString();
    const bool is_nan = value.AsComplex() != value.AsComplex();
    return is_nan ? Format("{:#x}:{}", static_cast<uint64_t>(expr.value), expr.dtype)
                  : Format("{}:{}", value, expr.dtype);
  }
  if (expr.kind != Expr::kSum) return Format("v{}", id);
  std::string text;
  for (size_t i = 0; i < expr.args.size(); ++i) {
    text += (i > 0 ? " + " : "") + (expr.factors[i] == 1 ? "" : Format("{} ", expr.factors[i]));
    text += Operand(exprs, expr.args[i]);
  }
  return expr.value == 0 ? text : Format("{} + {}", text, expr.value);
}

std::string Definition(const Exprs& exprs, const Expr& expr) {
  std::string args;
  for (const ExprId arg : expr.args) args += (args.empty() ? "" : ", ") + Operand(exprs, arg);
  // clang-format off
  switch (expr.kind) {
    case Expr::kQuotient: return Format("({}) / {}", args, expr.value);
    case Expr::kModulo: return Format("({}) % {}", args, expr.value);
    case Expr::kClamped: return Format("clamp(0, {}, {})", args, expr.value);
    case Expr::kWordDot: return Format("dot_of_words({})", args);
    case Expr::kMulAdd: return Format("mul_add({})", args);
    case Expr::kBelow: return Format("0 <= {} < {}", args, expr.value);
    case Expr::kLoad: return Format("b{}[{} of {}]", expr.value, args, expr.factors[0]);
    default: break;
  }
  // clang-format on
  return Format("{}({})", expr.function ? expr.function->name : InfoOf(expr.op).name, args);
}

std::string Indented(const std::string& lines) {
  std::string text;
  for (size_t at = 0; at < lines.size();) {
    const size_t end = lines.find('\n', at) + 1;
    text.append("  ").append(lines, at, end - at);
    at = end;
  }
  return text;
}

std::string TilingText(const RegisterTiling& tiling) {
  const auto list = [](const std::vector<Loop>& loops) {
    std::string text;
    for (const auto& [axis, step] : loops) text += Format(" i{}+={}", axis, step);
    return text;
  };
  const auto& [load, depth, part_bytes, step_bytes] = tiling.prefetch;
  return Format("  tiled{}, in registers{}{}\n", list(tiling.outer), list(tiling.inner),
                load == kNone ? "" : Format(", prefetching v{} {} bytes ahead", load, part_bytes));
}

std::string RoutineText(const Routine& routine) {
  const char* symbol = SymbolOf(routine);
  if (const auto* sort = std::get_if<SortRows>(&routine)) {
    return Format("{} first={} of {} tasks={}", symbol, sort->count, sort->length, sort->tasks);
  }
  if (const auto* callee = std::get_if<Subroutine>(&routine)) {
    if (callee->rows == 0) return Format("{} {}", symbol, callee->index);
    return Format("{} {} rows={} chunk={} tasks={}", symbol, callee->index, callee->rows,
                  callee->chunk, callee->tasks);
  }
  const auto* factorize = std::get_if<Factorize>(&routine);
  return factorize != nullptr ? Format("{} {}", symbol, InfoOf(factorize->op).name) : symbol;
}

std::string InstructionText(const Instruction& instruction, BufferId buffer) {
  std::string args;
  for (const Node arg : instruction.args()) args += Format("{}v{}", args.empty() ? "" : ", ", arg);
  const std::string place = Format("b{}[{}]", buffer, instruction.value);
  const auto sign = [&](int64_t bit) { return (instruction.value & bit) != 0 ? "-" : "+"; };
  // clang-format off
  switch (instruction.kind) {
    case Instruction::kConstant: return Scalar::Load(instruction.dtype, &instruction.value).ToString();
    case Instruction::kLoad: return place;
    case Instruction::kStore: return Format("store {} to {}", args, place);
    case Instruction::kOp: return Format("{}({})", InfoOf(instruction.op).name, args);
    case Instruction::kLane: return Format("{}.{}", args, instruction.value);
    case Instruction::kPack: return Format("<{}>", args);
    case Instruction::kMulAdd: break;
  }
  // clang-format on
  return Format("mul_add{}{}({})", sign(Instruction::kNegatesProduct),
                sign(Instruction::kNegatesAddend), args);
}

std::string BlockText(const Block& block) {
  std::string text;
  size_t count = 0;
  for (const auto& [code, buffers, scopes] : Join(block.pieces, block.fallback)) {
    text += count++ < block.pieces.size() ? "piece\n" : "fallback\n";
    for (size_t node = 0; node < code.size(); ++node) {
      const Instruction& instruction = code[node];
      const BufferId buffer =
          instruction.buffer != kNone && buffers[instruction.buffer] < std::ssize(block.buffers)
              ? block.buffers[buffers[instruction.buffer]]
              : kNone;
      text += Format("  v{}:{}{} = {}\n", node, instruction.dtype,
                     instruction.lanes > 1 ? Format("x{}", int{instruction.lanes}) : "",
                     InstructionText(instruction, buffer));
    }
  }
  return text;
}

std::string RegionText(const Region& region);

std::string StepText(const Step& step) {
  const std::string reads = BufferList(step.reads);
  const std::string writes = BufferList(step.writes);
  if (step.If<Copy>() != nullptr) return Format("{} = copy({})\n", writes, reads);
  if (step.If<Swap>() != nullptr) return Format("swap({})\n", writes);
  if (step.If<Barrier>() != nullptr) return Format("barrier({})\n", writes);
  if (const auto* call = step.If<LibraryCall>()) {
    return Format("{} = call {}({}){}\n", BufferList(call->results), RoutineText(call->routine),
                  reads, call->scratch == kNone ? "" : Format(" scratch=b{}", call->scratch));
  }
  if (const auto* block = step.If<Block>()) {
    const std::string rows = block->rows > 1 ? Format(" rows={} lanes={} tasks={}", block->rows,
                                                      block->lanes, block->tasks)
                                             : "";
    return Format("{} = block({}){}\n{}", writes, reads, rows, Indented(BlockText(*block)));
  }
  std::string body;
  if (const auto* kernel = step.If<Kernel>()) {
    for (const Nest& nest : kernel->nests) body += ToString(nest);
    for (const Nest& nest : kernel->flushes) body += "flush " + ToString(nest);
    const std::string tiles =
        kernel->tile > 0 ? Format(" tile={} tasks={}", kernel->tile, kernel->tasks) : "";
    return Format("{} = kernel({}){}\n{}", writes, reads, tiles, Indented(body));
  }
  for (const Region& region : step.regions()) body += "region\n" + Indented(RegionText(region));
  return Format("{} = {}({})\n{}", writes, step.If<While>() != nullptr ? "while" : "case", reads,
                Indented(body));
}

std::string RegionText(const Region& region) {
  std::string text;
  for (const Step& step : region.steps) text += StepText(step);
  return text + Format("return {}\n", BufferList(region.results));
}

}  // namespace

std::string ToString(const Nest& nest) {
  std::string text = nest.rank() == 0 ? "scalars" : nest.is_ordered ? "in order for" : "for";
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    text += Format("{} i{} < {}{}{}", axis > 0 ? "," : "", axis, nest.extents[axis],
                   nest.IsInner(axis) ? " inner" : "",
                   axis == nest.vector_axis ? Format(" lanes={}", nest.lanes) : "");
  }
  text += nest.peels_interior ? ", interior peeled\n" : "\n";
  if (nest.tiling) text += TilingText(*nest.tiling);
  for (ExprId id = 0; id < nest.exprs.size(); ++id) {
    const Expr& expr = nest.exprs[id];
    if (expr.kind == Expr::kConstant || expr.kind == Expr::kAxis || expr.kind == Expr::kSum)
      continue;
    text += Format("  v{}:{} = {}\n", id, expr.dtype, Definition(nest.exprs, expr));
  }
  for (const Store& store : nest.stores) {
    constexpr const char* kModes[] = {"", "update ", "term ", "reduce ", "partial ", "scan "};
    text +=
        Format("  b{}[{}] = {}{}{}{}\n", store.buffer, Operand(nest.exprs, store.offset),
               store.is_non_temporal ? "non_temporal " : kModes[store.mode],
               store.mode == Store::kPlain ? "" : Format("{} ", InfoOf(OpOf(store.combiner)).name),
               Operand(nest.exprs, store.value),
               store.guard == kNone ? "" : " if " + Operand(nest.exprs, store.guard));
  }
  return text;
}

std::string ToString(const Plan& plan) {
  std::string text = Format("arena of {} bytes\n", plan.arena_bytes);
  for (BufferId id = 0; id < std::ssize(plan.buffers); ++id) {
    const Buffer& buffer = plan.buffers[id];
    if (buffer.place == Buffer::kUnassigned) continue;
    const std::string place = buffer.place == Buffer::kArena   ? Format("arena + {}", buffer.offset)
                              : buffer.place == Buffer::kStack ? "stack"
                              : buffer.constant.buffer         ? "constant"
                              : id < plan.num_inputs           ? "input"
                                                               : "result";
    text += Format("b{}: {}[{}] {}\n", id, buffer.dtype, buffer.size, place);
  }
  text += "\n" + RegionText(plan.main);
  for (size_t i = 0; i < plan.subroutines.size(); ++i) {
    text += Format("\nsubroutine {}\n{}", i, Indented(ToString(plan.subroutines[i])));
  }
  return text;
}

}  // namespace tenzr::backend::cpu
