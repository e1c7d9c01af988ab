// SPDX-License-Identifier: Apache-2.0
// The checks of a plan, from expressions up to memory.

#include "backend/cpu/ir/verify.h"

#include <bit>
#include <map>
#include <set>

#include "backend/cpu/ir/liveness.h"
#include "backend/cpu/ir/verify_block.h"
#include "backend/cpu/ir/verify_elements.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

const Buffer& CheckedBuffer(const Plan& plan, int64_t id) {
  Require(id >= 0 && id < std::ssize(plan.buffers), "there is no buffer b{}", id);
  return plan.buffers[id];
}

class NestVerifier {
 public:
  NestVerifier(const Plan& plan, const Kernel& kernel, const Nest& nest)
      : plan_(plan), kernel_(kernel), nest_(nest) {}

  void Run() const {
    try {
      CheckLoops();
      if (nest_.tiling) CheckTiling(*nest_.tiling);
      for (ExprId id = 0; id < nest_.exprs.size(); ++id) CheckExpr(id);
      for (const Store& store : nest_.stores) CheckStore(store);
    } catch (const Error& error) {
      Fail("{}, in the nest over {}", error.what(), nest_.extents);
    }
  }

 private:
  // The number of elements that the nest may index.
  int64_t IndexedSize(BufferId id) const {
    const auto part = std::ranges::find(kernel_.task_buffers, id, &TaskBuffer::buffer);
    if (part == kernel_.task_buffers.end()) return CheckedBuffer(plan_, id).size;
    return part->row_size > 0 ? part->row_size * kernel_.rows() : part->task_stride;
  }

  DType TypeBefore(ExprId arg, ExprId user) const {
    Require(arg >= 0 && arg < user, "v{} is used before it is defined", arg);
    return nest_.exprs[arg].dtype;
  }

  void CheckLoops() const {
    Require(std::ranges::all_of(nest_.extents, [](int64_t n) { return n > 0; }), "a loop is empty");
    Require(nest_.inner >> nest_.rank() == 0, "an inner axis does not exist");
    Require(nest_.vector_axis < nest_.rank(), "the vector axis does not exist");
    Require(std::has_single_bit<uint64_t>(nest_.lanes) &&
                (nest_.lanes == 1) == (nest_.vector_axis == kNone),
            "there cannot be {} lanes", nest_.lanes);
  }

  void CheckTiling(const RegisterTiling& tiling) const {
    Require(nest_.stores.size() == 1 && nest_.stores[0].Reduces() && !tiling.inner.empty() &&
                nest_.vector_axis != kNone,
            "a product is not one sum in vectors");
    AxisSet covered = 0;
    for (const auto& [axis, step] : Join(tiling.outer, tiling.inner)) {
      Require(axis >= 0 && axis < nest_.rank() && step > 0, "a product's loop does not advance");
      covered |= AxisBit(axis);
    }
    Require(covered == AxisBit(nest_.rank()) - 1, "an axis of a product has no loop");
  }

  void CheckExpr(ExprId id) const {
    const Expr& expr = nest_.exprs[id];
    std::vector<DType> args;
    for (const ExprId arg : expr.args) args.push_back(TypeBefore(arg, id));
    const auto takes = [&](size_t count, DType dtype) { return args == std::vector(count, dtype); };
    bool fits = false;
    switch (expr.kind) {
      case Expr::kConstant:
        fits = args.empty() && SizeOf(expr.dtype) <= 8;
        break;
      case Expr::kAxis:
        fits = expr.value < nest_.rank() && expr.factors == Ints{nest_.extents[expr.value]};
        break;
      case Expr::kSum:
        fits = takes(expr.factors.size(), DType::kInt64);
        break;
      case Expr::kQuotient:
      case Expr::kModulo:
        fits = takes(1, DType::kInt64) && expr.value > 0 && nest_.exprs[expr.args[0]].low >= 0;
        break;
      case Expr::kClamped:
        fits = args.size() == 1 && IsInteger(args[0]) && expr.value >= 0;
        break;
      case Expr::kBelow:
        fits = takes(1, DType::kInt64) && expr.dtype == DType::kBool;
        break;
      case Expr::kLoad:
        fits = takes(1, DType::kInt64) && expr.dtype == CheckedBuffer(plan_, expr.value).dtype &&
               expr.factors[0] > 0 && expr.factors[0] <= IndexedSize(expr.value);
        break;
      case Expr::kWordDot:
        fits = takes(2, expr.dtype) && SizeOf(expr.dtype) == 4;
        break;
      case Expr::kMulAdd:
        fits = takes(3, expr.dtype) && IsFloating(expr.dtype);
        break;
      case Expr::kOp:
        fits = OpFits(expr, args);
        break;
    }
    Require(fits, "v{} does not fit its operands", id);
  }

  static bool OpFits(const Expr& expr, const std::vector<DType>& args) {
    if (expr.op == OpCode::kConvert) return args.size() == 1;
    if (expr.op == OpCode::kBitcastConvert) {
      return args.size() == 1 && SizeOf(args[0]) == SizeOf(expr.dtype);
    }
    Types operands;
    for (const DType dtype : args) operands.push_back({{}, dtype});
    if (expr.function) {
      const Txpr& program = *expr.function->program;
      return program.InputTypes() == operands && program.OutputTypes()[0].dtype == expr.dtype;
    }
    return IsElementwise(expr.op) && InferTypes({expr.op}, operands)[0].dtype == expr.dtype;
  }

  void CheckStore(const Store& store) const {
    const ExprId end = nest_.exprs.size();
    TypeBefore(store.value, end);
    Require(TypeBefore(store.offset, end) == DType::kInt64, "an offset is not an index");
    Require(store.guard == kNone || TypeBefore(store.guard, end) == DType::kBool,
            "a guard is not a boolean");
    const Expr& offset = nest_.exprs[store.offset];
    Require(offset.low >= 0 && offset.high < IndexedSize(store.buffer),
            "a store reaches outside b{}", store.buffer);
    Require(store.mode == Store::kPlain || store.combiner <= Combiner::kMax,
            "a store to b{} has no combiner", store.buffer);
    Require(!store.Accumulates() || nest_.inner != 0, "b{} is accumulated over no loop",
            store.buffer);
    Require(!store.Reduces() || (offset.axes & nest_.inner) == 0,
            "a reduction to b{} moves with a reduced axis", store.buffer);
  }

  const Plan& plan_;
  const Kernel& kernel_;
  const Nest& nest_;
};

class Verifier {
 public:
  explicit Verifier(const Plan& plan) : plan_(plan) {}

  void Run() {
    CheckRegion(plan_.main);
    VerifyElements(plan_);
    if (plan_.is_assigned) CheckPlaces(plan_.main);
  }

 private:
  void CheckRead(BufferId id) const { CheckedBuffer(plan_, id); }

  void CheckWrite(BufferId id) const {
    Require(CheckedBuffer(plan_, id).region != kNone, "b{} is read-only, but is written", id);
  }

  void CheckRegion(const Region& region) {
    for (const Step& step : region.steps) {
      std::visit([&](const auto& action) { Check(action, step); }, step.action);
    }
    for (const BufferId id : region.results) CheckRead(id);
    for (size_t i = 0; i < region.targets.size(); ++i) {
      CheckSameType(region.results.at(i), region.targets[i]);
      CheckWrite(region.targets[i]);
    }
  }

  void CheckSameType(BufferId a, BufferId b) const {
    const Buffer &first = CheckedBuffer(plan_, a), &second = CheckedBuffer(plan_, b);
    Require(first.dtype == second.dtype && first.size == second.size, "b{} and b{} differ in type",
            a, b);
  }

  static void CheckListed(const Step& step, const Step& touched) {
    for (const BufferId id : touched.reads)
      Require(Has(step.reads, id), "a read of b{} is not listed", id);
    for (const BufferId id : touched.writes)
      Require(Has(step.writes, id), "a write of b{} is not listed", id);
  }

  void CheckAccesses(const Step& step, const Step& touched) {
    CheckListed(step, touched);
    for (const BufferId id : touched.reads) CheckRead(id);
    for (const BufferId id : touched.writes) CheckWrite(id);
  }

  void CheckTasks(int64_t tasks) const {
    Require(tasks >= 1 && tasks <= plan_.target.threads, "there are {} tasks for {} threads", tasks,
            plan_.target.threads);
  }

  void Check(const Kernel& kernel, const Step& step) {
    Require(!kernel.nests.empty(), "a kernel has no nest");
    CheckTasks(kernel.tasks);
    Require(kernel.tile > 0 ||
                (kernel.tasks == 1 && kernel.task_buffers.empty() && kernel.flushes.empty()),
            "a kernel without tiles is divided");
    for (const Nest& nest : kernel.nests) {
      if (kernel.tile == 0) break;
      Require(nest.rank() > 0 && nest.extents[0] == kernel.rows(),
              "a kernel's nests differ in rows");
      Require(nest.vector_axis != 0 || nest.tiling || kernel.tile % nest.lanes == 0,
              "a tile splits a vector");
    }
    for (const auto& [id, stride, row_size] : kernel.task_buffers) {
      Require(stride * kernel.tasks <= CheckedBuffer(plan_, id).size &&
                  row_size * kernel.tile <= stride,
              "b{} is too small for its tasks", id);
    }
    ForEachNest(kernel, [&](const Nest& nest) {
      NestVerifier(plan_, kernel, nest).Run();
      Step touched;
      NoteAccesses(nest, touched);
      CheckAccesses(step, touched);
    });
  }

  void Check(const Block& block, const Step& step) {
    CheckTasks(block.tasks);
    const auto [operands, results] = Chop(block.buffers, block.num_operands);
    CheckAccesses(step, {Barrier{}, operands, results});
    Require(!Overlap(operands, results), "a block overwrites an operand");
    VerifyBlock(plan_, block);
  }

  void Check(const LibraryCall& call, const Step& step) {
    const char* symbol = SymbolOf(call.routine);
    CheckTasks(TasksOf(call.routine));
    CheckAccesses(step, StepOf(call));
    if (const auto* routine = std::get_if<Subroutine>(&call.routine);
        routine && routine->rows > 0) {
      ForEachStep(plan_.subroutines.at(routine->index).main, [](const Step& inner) {
        const auto* nested = inner.If<LibraryCall>();
        Require(nested == nullptr || std::holds_alternative<SortRows>(nested->routine),
                "a chunk calls the library");
      });
    }
    Require(!Overlap(call.operands, call.results), "{} overwrites an operand", symbol);
    Require((call.scratch == kNone ? 0 : plan_.buffers[call.scratch].bytes()) >=
                ScratchBytesOf(call.routine),
            "{} lacks scratch memory", symbol);
  }

  void Check(const Copy& copy, const Step& step) {
    CheckAccesses(step, StepOf(copy));
    Require(
        copy.from != copy.to && plan_.buffers[copy.from].bytes() == plan_.buffers[copy.to].bytes(),
        "b{} cannot be copied to b{}", copy.from, copy.to);
  }

  void Check(const Swap& swap, const Step& step) {
    CheckAccesses(step, StepOf(swap));
    CheckSameType(swap.carry, swap.next);
    Require(!plan_.is_assigned ||
                std::min(plan_.buffers[swap.carry].slot, plan_.buffers[swap.next].slot) != kNone,
            "b{} and b{} are swapped without slots", swap.carry, swap.next);
  }

  void Check(const Barrier&, const Step&) {}

  void Check(const While& loop, const Step& step) {
    Require(loop.regions.size() == 2 && loop.regions[0].results.size() == 1 &&
                CheckedBuffer(plan_, loop.regions[0].results[0]).dtype == DType::kBool,
            "a loop needs a test that gives a boolean, and a body");
    CheckRegions(step);
  }

  void Check(const Case& choice, const Step& step) {
    CheckRead(choice.index);
    Require(!choice.regions.empty() && Has(step.reads, choice.index),
            "a case needs an index and a branch");
    CheckRegions(step);
  }

  // What a region does not own comes from outside, and so must be on the step's lists.
  void CheckRegions(const Step& step) {
    const std::set<BufferId> reads(step.reads.begin(), step.reads.end());
    const std::set<BufferId> writes(step.writes.begin(), step.writes.end());
    for (const Region& region : step.regions()) {
      CheckRegion(region);
      // A constant is there throughout, and the regions within this one have later numbers.
      const auto is_outer = [&](BufferId id) {
        return plan_.buffers[id].region < region.id && !plan_.buffers[id].constant.buffer;
      };
      for (const Step& inner : region.steps) {
        for (const BufferId id : Join(inner.reads, inner.writes)) {
          const bool only_reads = inner.If<Barrier>() != nullptr || !Has(inner.writes, id);
          Require(!is_outer(id) || writes.contains(id) || (only_reads && reads.contains(id)),
                  "a region's use of b{} is not listed", id);
        }
      }
    }
  }

  void CheckPlaces(const Region& region) {
    const std::vector<Liveness::Events> events = Liveness(region).ByPosition();
    std::set<BufferId> own;
    for (size_t i = 0; i < events.size(); ++i) {
      const auto* copy = i < region.steps.size() ? region.steps[i].If<Copy>() : nullptr;
      if (copy != nullptr && copy->is_shared) {
        const Buffer &from = plan_.buffers[copy->from], &to = plan_.buffers[copy->to];
        const bool is_handed_on = Has(events[i].deaths, copy->from) && own.erase(copy->from) > 0;
        Require(from.offset == to.offset && from.slot == to.slot &&
                    (is_handed_on || from.place == Buffer::kExternal),
                "b{} cannot have the place of b{}", copy->to, copy->from);
        if (is_handed_on) live_.erase(from.offset);
      }
      for (const BufferId id : events[i].births) {
        if (Occupy(id)) own.insert(id);
      }
      if (i < region.steps.size()) {
        for (const Region& inner : region.steps[i].regions()) CheckPlaces(inner);
      }
      for (const BufferId id : events[i].deaths) {
        if (own.contains(id)) live_.erase(plan_.buffers[id].offset);
      }
    }
  }

  // Returns whether the buffer has become live in the arena.
  bool Occupy(BufferId id) {
    const Buffer& buffer = plan_.buffers[id];
    Require(buffer.place != Buffer::kUnassigned && buffer.slot < plan_.num_slots &&
                (buffer.place != Buffer::kExternal || buffer.slot != kNone),
            "b{} has no place", id);
    if (buffer.place != Buffer::kArena) return false;
    const int64_t end = buffer.offset + buffer.bytes();
    Require(buffer.offset % detail::Buffer::kAlignment == 0 && end <= plan_.arena_bytes,
            "b{} does not lie well in the arena", id);
    const auto next = live_.lower_bound(buffer.offset);
    if (next != live_.end() && next->second == id) return false;
    const auto end_of = [&](auto entry) {
      return entry->first + plan_.buffers[entry->second].bytes();
    };
    Require((next == live_.end() || next->first >= std::max(end, buffer.offset + 1)) &&
                (next == live_.begin() || end_of(std::prev(next)) <= buffer.offset),
            "b{} overlaps a live buffer", id);
    live_.emplace(buffer.offset, id);
    return true;
  }

  const Plan& plan_;
  std::map<int64_t, BufferId> live_;  // By offset in the arena.
};

}  // namespace

void Verify(const Plan& plan, std::string_view pass) {
  try {
    Verifier(plan).Run();
  } catch (const Error& error) {
    Fail("cpu: the plan is invalid after {}: {}", pass, error.what());
  }
}

}  // namespace tenzr::backend::cpu
