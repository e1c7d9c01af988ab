// SPDX-License-Identifier: Apache-2.0
// A plan as text.

#include "backend/cpu/nest.h"
#include "backend/cpu/stages.h"
#include "common/format.h"
#include "common/lists.h"
#include "txpr/op_table.h"

namespace tenzr::backend::cpu {
namespace {

std::string BufferName(int64_t buffer, const BufferIds& names) {
  return Format("b{}", names.empty() ? buffer : std::ranges::find(names, buffer) - names.begin());
}

std::string BufferList(const BufferIds& buffers) {
  std::string text;
  for (const BufferId buffer : buffers) text += (text.empty() ? "" : ", ") + BufferName(buffer, {});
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

std::string Definition(const Exprs& exprs, const Expr& expr, const BufferIds& names) {
  std::string args;
  for (const ExprId arg : expr.args) args += (args.empty() ? "" : ", ") + Operand(exprs, arg);
  // clang-format off
  switch (expr.kind) {
    case Expr::kQuotient: return Format("({}) / {}", args, expr.value);
    case Expr::kModulo: return Format("({}) % {}", args, expr.value);
    case Expr::kClamped: return Format("clamp(0, {}, {})", args, expr.value);
    case Expr::kMulAdd: return Format("mul_add({})", args);
    case Expr::kBelow: return Format("0 <= {} < {}", args, expr.value);
    case Expr::kLoad:
      return Format("{}[{} of {}]", BufferName(expr.value, names), args, expr.factors[0]);
    default: break;
  }
  // clang-format on
  return Format("{}({}){}", InfoOf(expr.op).name, args,
                expr.factors.empty() ? "" : ListText(expr.factors));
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

std::string RegionText(const Plan& plan, const Region& region);

std::string StepText(const Plan& plan, const Step& step) {
  const std::string reads = BufferList(step.reads);
  const std::string writes = BufferList(step.writes);
  if (step.kind == Step::kCopy) return Format("{} = copy({})\n", writes, reads);
  if (step.kind == Step::kSwap) return Format("swap({})\n", writes);
  if (step.kind == Step::kCall) {
    return Format("{} = call {}({})\n", writes, plan.calls[step.call].name, reads);
  }
  std::string body;
  for (const Nest& nest : step.nests) body += ToString(nest);
  for (const Region& region : step.regions) body += "region\n" + Indented(RegionText(plan, region));
  const char* name = step.kind == Step::kKernel  ? "kernel"
                     : step.kind == Step::kWhile ? "while"
                                                 : "case";
  const std::string tiles = step.tile > 0 ? Format(" tile={} tasks={}", step.tile, step.tasks) : "";
  return Format("{} = {}({}){}\n{}", writes, name, reads, tiles, Indented(body));
}

std::string RegionText(const Plan& plan, const Region& region) {
  std::string text;
  for (const Step& step : region.steps) text += StepText(plan, step);
  return text + Format("return {}\n", BufferList(region.results));
}

}  // namespace

std::string ToString(const Nest& nest, const BufferIds& buffers) {
  std::string text = nest.rank() == 0 ? "scalars" : nest.is_ordered ? "in order for" : "for";
  for (int64_t axis = 0; axis < nest.rank(); ++axis) {
    text += Format("{} i{} < {}{}{}", axis > 0 ? "," : "", axis, nest.extents[axis],
                   nest.IsInner(axis) ? " inner" : "",
                   axis == nest.vector_axis ? Format(" lanes={}", nest.lanes) : "");
  }
  text += nest.period > 0 ? Format(" every {} rows\n", nest.period) : "\n";
  for (ExprId id = 0; id < nest.exprs.size(); ++id) {
    const Expr& expr = nest.exprs[id];
    if (expr.kind <= Expr::kSum) continue;
    text += Format("  v{}:{} = {}\n", id, expr.dtype, Definition(nest.exprs, expr, buffers));
  }
  for (const Store& store : nest.stores) {
    constexpr const char* kModes[] = {"", "update ", "term ", "reduce ", "partial ", "scan "};
    text +=
        Format("  {}[{}] = {}{}{}{}\n", BufferName(store.buffer, buffers),
               Operand(nest.exprs, store.offset), store.streams ? "stream " : kModes[store.mode],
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
    if (buffer.place == Buffer::kUnused) continue;
    const std::string place = buffer.place == Buffer::kArena   ? Format("arena + {}", buffer.offset)
                              : buffer.place == Buffer::kStack ? "stack"
                              : buffer.constant.buffer         ? "constant"
                              : id < std::ssize(plan.inputs)   ? "input"
                                                               : "result";
    text += Format("b{}: {}[{}] {}\n", id, buffer.dtype, buffer.size, place);
  }
  return text + "\n" + RegionText(plan, plan.main);
}

}  // namespace tenzr::backend::cpu
