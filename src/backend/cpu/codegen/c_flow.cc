// SPDX-License-Identifier: Apache-2.0
// Loops and branches from a function's jumps.

// Each block is printed within the one that dominates it. If only one jump leads to it, it stands
// in that jump's place. Otherwise it follows that block, or the outermost loop that it leaves. A
// jump is then nothing, `continue` or `break`, and only rarely `goto`.

#include <set>

#include "backend/cpu/codegen/c_terms.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

std::vector<BasicBlock> SuccessorsOf(BasicBlock block) {
  const Val end = LLVMGetBasicBlockTerminator(block);
  std::vector<BasicBlock> successors;
  for (unsigned i = 0; i < LLVMGetNumSuccessors(end); ++i)
    successors.push_back(LLVMGetSuccessor(end, i));
  return successors;
}

void Append(Lines& lines, const Lines& more, std::string_view indent = "") {
  for (const std::string& line : more)
    lines.push_back(line.empty() ? line : Format("{}{}", indent, line));
}

bool EndsInJump(const Lines& lines) {
  return !lines.empty() &&
         std::ranges::any_of(std::array{"return", "goto ", "break;", "continue;"},
                             [&](const char* word) { return lines.back().starts_with(word); });
}

// Blocks go by their positions in reverse post-order.
class Structurer {
 public:
  using Returned = std::function<std::string(const std::string&)>;

  Structurer(Val function, const CTerms& terms, const Returned& returned)
      : terms_(terms),
        returned_(returned),
        blocks_(InReversePostOrder(function)),
        facts_(blocks_.size()) {
    for (const BasicBlock block : blocks_) positions_.emplace(block, positions_.size());
    for (int64_t from = 0; from < std::ssize(blocks_); ++from) {
      for (const BasicBlock to : SuccessorsOf(blocks_[from]))
        facts_[positions_[to]].sources.push_back(from);
    }
    for (int64_t block = 1; block < std::ssize(blocks_); ++block) FindLoop(block);
    for (int64_t block = 1; block < std::ssize(blocks_); ++block) Place(block);
  }

  Lines Run() {
    Lines lines = Tree(0, {kNowhere, kNowhere, kNowhere});
    std::erase_if(lines, [&](const std::string& line) {
      return line.ends_with(":;") && !targets_.contains(std::atoll(&line[line.find('L') + 1]));
    });
    return lines;
  }

 private:
  static constexpr int64_t kNowhere = -1;
  struct Facts {
    Ints sources;
    int64_t dominator = 0;
    Ints loops;  // The heads of those that hold it, outermost first.
    bool is_inlined = false;
    Ints within, after;  // The blocks that follow it, inside and outside the loop that it heads.
  };
  // Where falling off the end, `continue` and `break` lead.
  struct Exits {
    int64_t next, head, after;
  };

  void FindLoop(int64_t head) {
    Ints waiting;
    std::ranges::copy_if(facts_[head].sources, std::back_inserter(waiting),
                         [&](int64_t from) { return from >= head; });
    if (!waiting.empty()) facts_[head].loops.push_back(head);
    while (!waiting.empty()) {
      Facts& member = facts_[waiting.back()];
      waiting.pop_back();
      if (Contains(member.loops, head)) continue;
      member.loops.push_back(head);
      waiting = Join(std::move(waiting), member.sources);
    }
  }

  void Place(int64_t block) {
    Ints earlier = facts_[block].sources;
    std::erase_if(earlier, [&](int64_t from) { return from >= block; });
    int64_t& dominator = facts_[block].dominator = earlier[0];
    for (int64_t other : earlier) {
      while (other != dominator) {
        int64_t& later = other > dominator ? other : dominator;
        later = facts_[later].dominator;
      }
    }
    if (OnlyReturns(block) && earlier.size() > 1) {
      facts_[block].is_inlined = true;
      return;
    }
    for (const int64_t head : facts_[dominator].loops) {
      if (!Contains(facts_[block].loops, head)) return facts_[head].after.push_back(block);
    }
    facts_[block].is_inlined = earlier.size() == 1;
    if (earlier.size() > 1) facts_[dominator].within.push_back(block);
  }

  bool OnlyReturns(int64_t block) const {
    return SuccessorsOf(blocks_[block]).empty() && terms_.StatementsOf(blocks_[block]).empty();
  }

  // `first(exits)`, and then the blocks that follow it.
  Lines Sequence(const std::function<Lines(Exits)>& first, const Ints& following, Exits exits) {
    const auto before = [&](size_t i) {
      return Exits{i < following.size() ? following[i] : exits.next, exits.head, exits.after};
    };
    Lines lines = first(before(0));
    for (size_t i = 0; i < following.size(); ++i) {
      lines.push_back(Format("L{}:;", following[i]));
      Append(lines, Tree(following[i], before(i + 1)));
    }
    return lines;
  }

  Lines Tree(int64_t block, Exits exits) {
    const Facts& own = facts_[block];
    const auto body = [&](Exits inner) {
      return Sequence([&](Exits e) { return Body(block, e); }, own.within, inner);
    };
    if (!Contains(own.loops, block)) return body(exits);
    const auto loop = [&](Exits outer) {
      Lines lines = {own.is_inlined ? Format("L{}:;", block) : "", "for (;;) {"};
      std::erase(lines, "");
      Append(lines, body({block, block, outer.next}), "  ");
      lines.emplace_back("}");
      return lines;
    };
    return Sequence(loop, own.after, exits);
  }

  Lines Jump(int64_t from, BasicBlock target, Exits exits) {
    const int64_t to = positions_[target];
    Lines lines = terms_.Arrival(blocks_[from], target);
    if (facts_[to].is_inlined && to > from) {
      Append(lines, Tree(to, exits));
    } else if (to != exits.next) {
      if (to != exits.head && to != exits.after) targets_.insert(to);
      lines.push_back(to == exits.head    ? "continue;"
                      : to == exits.after ? "break;"
                                          : Format("goto L{};", to));
    }
    return lines;
  }

  // A side that ends in a jump needs no `else`, which keeps a chain of checks flat.
  static Lines Choice(const std::string& test, Lines yes, Lines no) {
    const bool swaps =
        yes.empty() || (EndsInJump(no) && (!EndsInJump(yes) || no.size() < yes.size()));
    if (swaps) std::swap(yes, no);
    Lines lines = {Format(swaps ? "if (!({})) {{" : "if ({}) {{", test)};
    Append(lines, yes, "  ");
    if (EndsInJump(yes) || no.empty()) return Join(std::move(lines), Lines{"}"}, no);
    lines.emplace_back("} else {");
    Append(lines, no, "  ");
    lines.emplace_back("}");
    return lines;
  }

  Lines Body(int64_t block, Exits exits) {
    const Val end = LLVMGetBasicBlockTerminator(blocks_[block]), tested = TestedBy(end);
    const std::string test = tested != nullptr ? terms_.TextOf(tested) : "";
    const std::vector<BasicBlock> targets = SuccessorsOf(blocks_[block]);
    Lines rest = targets.empty() ? Lines{returned_(test)} : Jump(block, targets[0], exits);
    if (LLVMIsASwitchInst(end) != nullptr) {
      for (unsigned i = targets.size(); --i > 0;) {
        const uint64_t value = LLVMConstIntGetZExtValue(CaseValue(end, i));
        rest = Choice(Format("{} == {}u", test, value), Jump(block, targets[i], exits), rest);
      }
    } else if (targets.size() == 2) {
      rest = Choice(test, rest, Jump(block, targets[1], exits));
    }
    return Join(terms_.StatementsOf(blocks_[block]), rest);
  }

  const CTerms& terms_;
  const Returned& returned_;
  std::vector<BasicBlock> blocks_;
  std::vector<Facts> facts_;
  std::unordered_map<BasicBlock, int64_t> positions_;
  std::set<int64_t> targets_;  // Of a goto.
};

}  // namespace

std::vector<BasicBlock> InReversePostOrder(Val function) {
  const BasicBlock entry = LLVMGetEntryBasicBlock(function);
  std::vector<BasicBlock> order;
  std::set<BasicBlock> seen = {entry};
  for (std::vector stack = {std::pair(entry, SuccessorsOf(entry))}; !stack.empty();) {
    auto& [block, waiting] = stack.back();
    if (waiting.empty()) {
      order.push_back(block);
      stack.pop_back();
      continue;
    }
    const BasicBlock next = waiting.back();
    waiting.pop_back();
    if (seen.insert(next).second) stack.emplace_back(next, SuccessorsOf(next));
  }
  std::ranges::reverse(order);
  return order;
}

Val TestedBy(Val terminator) {
  if (LLVMGetNumOperands(terminator) == 0) return nullptr;
  const Val first = LLVMGetOperand(terminator, 0);
  return LLVMValueIsBasicBlock(first) != 0 ? nullptr : first;
}

Lines StructuredBody(Val function, const CTerms& terms,
                     const std::function<std::string(const std::string&)>& returned) {
  return Structurer(function, terms, returned).Run();
}

}  // namespace tenzr::backend::cpu
