// SPDX-License-Identifier: Apache-2.0
// Which terms get variables of their own, and the text of each block's statements.

#include "backend/cpu/codegen/c_terms.h"
#include "common/lists.h"

namespace tenzr::backend::cpu {
namespace {

constexpr int64_t kMaxInlinedText = 60;

// It must not end the comment, start another, or hold a trigraph or a line's end.
std::string CommentOf(std::string text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const auto c = static_cast<unsigned char>(text[i]);
    if (c < ' ' || c > '~' || c == '\\') text[i] = '_';
    const std::string_view pair = std::string_view(text).substr(i, 2);
    if (pair == "*/" || pair == "/*" || pair == "??") text.insert(i + 1, " ");
  }
  return "/* " + text + " */";
}

}  // namespace

void CTerms::Use(Id first, BasicBlock first_block) {
  for (std::vector<std::pair<Id, BasicBlock>> waiting = {{first, first_block}}; !waiting.empty();) {
    const auto [id, block] = waiting.back();
    waiting.pop_back();
    terms_[id].crosses_blocks = terms_[id].crosses_blocks || terms_[id].block != block;
    if (terms_[id].uses++ > 0) continue;
    const Term& term = terms_[id];
    for (size_t at = 0; (at = term.pattern.find('$', at)) != std::string::npos;)
      waiting.emplace_back(term.operands[std::atoi(&term.pattern[++at])], term.block);
    if (term.kind != Term::kPhi) continue;
    const auto [phi, lane] = phis_.at(id);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i)
      waiting.emplace_back(LanesOf(LLVMGetIncomingValue(phi, i))[lane], nullptr);
  }
}

void CTerms::FindUses(Val function) {
  for (const BasicBlock block : InReversePostOrder(function)) {
    for (const Id id : by_block_[block]) {
      if (terms_[id].kind == Term::kEffect) Use(id, block);
    }
    const Val end = LLVMGetBasicBlockTerminator(block);
    const Val test = TestedBy(end);
    // A switch has its value in each of its tests.
    for (int i = LLVMIsASwitchInst(end) != nullptr ? 2 : 1; test != nullptr && i > 0; --i)
      Use(LanesOf(test)[0], block);
  }
  for (Term& term : terms_) {
    term.is_inlined = term.kind == Term::kAtom;
    if (term.kind != Term::kPure) continue;
    term.length = std::ssize(term.pattern);
    for (const Id operand : term.operands)
      term.length += terms_[operand].is_inlined ? terms_[operand].length : 2;
    term.is_inlined = term.uses == 1 && !term.crosses_blocks && term.length <= kMaxInlinedText;
  }
}

std::string CTerms::Expression(const Term& term) const {
  std::string text;
  const std::string& pattern = term.pattern;
  for (size_t at = 0; at < pattern.size();) {
    if (pattern[at] != '$') {
      text += pattern[at++];
      continue;
    }
    const size_t end = std::min(pattern.find_first_not_of("0123456789", at + 1), pattern.size());
    const bool opens = at == 0 || pattern[at - 1] == '(' ||
                       (at > 1 && pattern.compare(at - 2, 2, ", ") == 0) ||
                       (at > 2 && pattern.compare(at - 3, 3, " = ") == 0);
    const bool closes = end == pattern.size() || pattern[end] == ')' || pattern[end] == ',';
    text += Text(term.operands[std::atoi(&pattern[at + 1])], !(opens && closes));
    at = end;
  }
  return text;
}

std::string CTerms::Text(Id id, bool is_operand) const {
  const Term& term = terms_[id];
  if (term.kind == Term::kArray) return Format("(char*)a{}", id);
  if (!term.is_inlined) return Format("v{}", id);
  const std::string text = Expression(term);
  return is_operand && !term.operands.empty() ? "(" + text + ")" : text;
}

Lines CTerms::Declarations() const {
  Lines lines;
  for (Id id = 0; id < std::ssize(terms_); ++id) {
    const Term& term = terms_[id];
    if (term.uses == 0 || term.kind == Term::kAtom) continue;
    if (term.kind == Term::kArray) {
      lines.push_back(Format("word_ a{}[{}] = {{{{0}}}};", id, term.length));
    } else if (term.kind == Term::kPhi || term.crosses_blocks) {
      lines.push_back(Format("{} v{} = 0;", term.type, id));
    }
  }
  return lines;
}

Lines CTerms::StatementsOf(BasicBlock block) const {
  Lines lines;
  std::string_view named;
  for (const Id id : by_block_.at(block)) {
    const Term& term = terms_[id];
    if (term.uses == 0 || term.is_inlined) continue;
    if (std::exchange(named, term.scope) != term.scope)
      lines.push_back(term.scope.empty() ? "" : CommentOf(term.scope));
    const std::string target = term.kind == Term::kEffect && term.uses == 1 ? ""
                               : term.crosses_blocks                        ? Format("v{} = ", id)
                                                     : Format("{} const v{} = ", term.type, id);
    lines.push_back(target + Expression(term) + ";");
  }
  return lines;
}

Lines CTerms::Arrival(BasicBlock from, BasicBlock to) const {
  std::vector<std::pair<Id, Id>> moves;
  for (Val phi = LLVMGetFirstInstruction(to); LLVMIsAPHINode(phi) != nullptr;
       phi = LLVMGetNextInstruction(phi)) {
    unsigned edge = 0;
    while (LLVMGetIncomingBlock(phi, edge) != from) ++edge;
    const Ids& own = lanes_.at(phi);
    for (size_t lane = 0; lane < own.size(); ++lane) {
      if (terms_[own[lane]].uses == 0) continue;
      const Id source = lanes_.at(LLVMGetIncomingValue(phi, edge))[lane];
      if (source != own[lane]) moves.emplace_back(own[lane], source);
    }
  }
  // One that takes another phi's value must take the old one.
  Lines saves, lines;
  for (const auto& [phi, source] : moves) {
    const bool is_overwritten = terms_[source].kind == Term::kPhi && terms_[source].block == to;
    if (is_overwritten)
      saves.push_back(Format("{} const t{} = v{};", terms_[phi].type, phi, source));
    lines.push_back(
        Format("v{} = {};", phi, is_overwritten ? Format("t{}", phi) : Text(source, false)));
  }
  return saves.empty() ? lines : Join(Lines{"{"}, saves, lines, Lines{"}"});
}

int64_t CTerms::FrameBytes() const {
  constexpr int64_t kOfCall = 256, kOfTerm = 16;
  int64_t bytes = kOfCall;
  for (const Term& term : terms_) {
    if (term.uses > 0 && term.kind != Term::kAtom)
      bytes += term.kind == Term::kArray ? 8 * term.length + kOfTerm : kOfTerm;
  }
  return bytes;
}

}  // namespace tenzr::backend::cpu
