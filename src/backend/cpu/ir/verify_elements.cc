// SPDX-License-Identifier: Apache-2.0
// Runs a plan in the abstract: all that it knows of a buffer is which elements have been written.

#include "backend/cpu/ir/verify_elements.h"

#include <map>

#include "backend/cpu/ir/element_set.h"
#include "backend/cpu/ir/verify_block.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

class ElementVerifier {
 public:
  explicit ElementVerifier(const Plan& plan) : plan_(plan), written_(plan.buffers.size()) {
    for (BufferId id = 0; id < std::ssize(plan.buffers); ++id) {
      if (id < plan.num_inputs || plan.buffers[id].constant.buffer) written_[id] = Whole(id);
    }
  }

  void Check(const Region& region) {
    for (const Step& step : region.steps) Check(step);
    for (const BufferId id : region.results) Read(id, Whole(id));
    for (const BufferId id : region.targets) written_[id] = Whole(id);
  }

 private:
  ElementSet Whole(BufferId id) const { return {0, plan_.buffers[id].size}; }

  static void Read(BufferId id, const ElementSet& written, const ElementSet& elements) {
    const std::optional<int64_t> lacking = written.FirstLacking(elements);
    Require(!lacking, "element {} of b{} is read before it is written", lacking.value_or(0), id);
  }
  void Read(BufferId id, const ElementSet& elements) const { Read(id, written_[id], elements); }

  void Write(BufferId id, const ElementSet& elements) {
    if (!plan_.reuses_buffers) {
      const std::optional<int64_t> shared = written_[id].FirstShared(elements);
      Require(!shared, "a step writes outside its own part: element {} of b{} is written twice",
              shared.value_or(0), id);
    }
    written_[id].Add(elements);
  }

  void Check(const Step& step) {
    if (const auto* kernel = step.If<Kernel>()) return Check(*kernel);
    if (const auto* block = step.If<Block>()) return Check(*block);
    if (step.If<While>() != nullptr) return CheckLoop(step);
    if (const auto* choice = step.If<Case>()) return CheckBranches(step, choice->index);
    if (const auto* swap = step.If<Swap>()) return Read(swap->next, Whole(swap->next));
    if (step.If<Barrier>() != nullptr) return;
    for (const BufferId id : step.reads) Read(id, Whole(id));
    for (const BufferId id : step.writes) Write(id, Whole(id));
  }

  // The first step of a loop finds the least written, and the body may never run.
  void CheckLoop(const Step& loop) {
    for (const BufferId id : loop.writes) {
      if (plan_.buffers[id].starts_undefined) written_[id] = Whole(id);
    }
    Check(loop.regions()[0]);
    const std::vector<ElementSet> before = WrittenOf(loop.writes);
    Check(loop.regions()[1]);
    Restore(loop.writes, before);
  }

  // Afterwards an element is written if every branch has written it.
  void CheckBranches(const Step& choice, BufferId index) {
    Read(index, Whole(index));
    const std::vector<ElementSet> before = WrittenOf(choice.writes);
    std::vector<ElementSet> after;
    for (const BufferId id : choice.writes) after.push_back(Whole(id));
    for (const Region& branch : choice.regions()) {
      Restore(choice.writes, before);
      Check(branch);
      for (size_t i = 0; i < after.size(); ++i)
        after[i] = after[i].Intersection(written_[choice.writes[i]]);
    }
    Restore(choice.writes, after);
  }

  std::vector<ElementSet> WrittenOf(const BufferIds& buffers) const {
    std::vector<ElementSet> sets;
    for (const BufferId id : buffers) sets.push_back(written_[id]);
    return sets;
  }

  void Restore(const BufferIds& buffers, const std::vector<ElementSet>& sets) {
    for (size_t i = 0; i < buffers.size(); ++i) written_[buffers[i]] = sets[i];
  }

  // Once its tiles are known to be independent, a kernel is as if each nest ran whole.
  void Check(const Kernel& kernel) {
    VerifyIndependence(plan_, kernel);
    ForEachNest(kernel, [&](const Nest& nest) { Check(kernel, nest); });
    for (const TaskBuffer& part : kernel.task_buffers) {
      if (part.row_size > 0) written_[part.buffer] = {};  // Each tile has replaced the one before.
    }
  }

  void Check(const Kernel& kernel, const Nest& nest) {
    // The distance between the tasks' accumulators in a buffer, or 0 if it holds none.
    const auto task_stride = [&](BufferId id) {
      const auto part = std::ranges::find(kernel.task_buffers, id, &TaskBuffer::buffer);
      return part != kernel.task_buffers.end() && part->row_size == 0 ? part->task_stride : 0;
    };
    // What lies outside of `size` is padding. Data may take an index anywhere within its bounds.
    const auto read = [&](BufferId id, ExprId offset, int64_t size) {
      const auto for_all_tasks = [&](const ElementSet& elements) {
        return elements.Intersection({0, size}).Repeated(kernel.tasks, task_stride(id));
      };
      const Expr& index = nest.exprs[offset];
      const bool is_bounded = index.high < INT64_MAX;
      const ElementSet bounds = for_all_tasks({index.low, is_bounded ? index.high + 1 : size});
      if (!written_[id].FirstLacking(bounds)) return;
      Read(id, DependsOnData(nest.exprs, offset) ? bounds : for_all_tasks(ValuesOf(nest, offset)));
    };
    for (const Expr& expr : nest.exprs) {
      if (expr.kind != Expr::kLoad) continue;
      read(static_cast<BufferId>(expr.value), expr.args[0], expr.factors[0]);
    }
    for (const Store& store : nest.stores) {
      if (store.Combines()) {
        read(store.buffer, store.offset, INT64_MAX);
      } else if (!store.overwrites && task_stride(store.buffer) == 0) {
        Require(store.guard == kNone && !DependsOnData(nest.exprs, store.offset),
                "which part of b{} a store makes depends on data", store.buffer);
        Write(store.buffer, ValuesOf(nest, store.offset));
      }
    }
  }

  // A block reads its operands whole. With rows, its code is that of the first row.
  void Check(const Block& block) {
    if (!block.fallback.empty()) CheckPieces(block, block.fallback);
    CheckPieces(block, block.pieces);
    for (size_t i = block.num_operands; i < block.row_bytes.size(); ++i)
      Write(block.buffers[i], Whole(block.buffers[i]));
  }

  void CheckPieces(const Block& block, const std::vector<Piece>& pieces) {
    const size_t scratch = block.row_bytes.size();
    std::map<size_t, std::vector<ElementSet::Run>> stored;  // Bytes, by position in its list.
    ElementSet saved;  // The bytes of the scratch memory that earlier pieces have written.
    for (const Piece& piece : pieces) {
      saved.Add(ElementSet(std::exchange(stored[scratch], {})));
      for (const Instruction& access : piece.code) {
        if (access.buffer == kNone) continue;
        const size_t position = piece.buffers[access.buffer];
        const bool lanes_are_rows =
            block.lanes > 1 && position < scratch && block.row_bytes[position] > 0;
        for (int64_t lane = 0; lane < (lanes_are_rows ? 1 : access.lanes); ++lane) {
          const int64_t begin = access.value + lane * access.stride;
          const int64_t end = begin + SizeOf(access.dtype);
          if (access.kind == Instruction::kStore) {
            stored[position].push_back({begin, end});
          } else if (position == scratch) {
            Read(block.buffers[scratch], saved, {begin, end});
          }
        }
      }
    }
    for (size_t position = 0; position < scratch; ++position) {
      const BufferId id = block.buffers[position];
      if (position < block.num_operands) {
        Read(id, Whole(id));
        continue;
      }
      const ElementSet first_row(std::move(stored[position]));
      const ElementSet bytes = first_row.Repeated(block.rows, block.row_bytes[position]);
      Require(!bytes.FirstLacking({0, plan_.buffers[id].bytes()}),
              "a block leaves a part of b{} unwritten", id);
    }
  }

  const Plan& plan_;
  // By buffer. One that has shrunk to a tile is indexed as the whole array was.
  std::vector<ElementSet> written_;
};

}  // namespace

void VerifyElements(const Plan& plan) { ElementVerifier(plan).Check(plan.main); }

}  // namespace tenzr::backend::cpu
