// SPDX-License-Identifier: Apache-2.0
// Uniting sets, at once or when their members are needed.

#include "sparse/index_sets.h"

#include <algorithm>
#include <bit>
#include <span>

#include "common/format.h"

namespace tenzr::sparse {
namespace {

constexpr int32_t kMaxMergedWords = 16;
constexpr size_t kRecentUnions = 1 << 12;

}  // namespace

IndexSets::IndexSets(int64_t variables)
    : nodes_(2), recent_(kRecentUnions), scratch_(variables / 64 + 1) {
  for (int64_t i = 0; i < variables; ++i) {
    Add({std::ssize(words_), 1});
    words_.push_back({i / 64, uint64_t{1} << i % 64});
  }
}

SetId IndexSets::Add(const Node& node) {
  if (nodes_.size() == INT32_MAX) Fail("the function is too large to find its sparsity");
  nodes_.push_back(node);
  return static_cast<SetId>(nodes_.size() - 1);
}

SetId IndexSets::UnionOfSets(SetId a, SetId b) {
  Recent& recent = recent_[(a * 0x9E3779B1U + b * 0x85EBCA6BU) >> 20];
  if (recent.a == a && recent.b == b) return recent.both;
  const auto is_small = [&](SetId set) {
    return nodes_[set].count > 0 && nodes_[set].count <= kMaxMergedWords;
  };
  recent = {a, b, is_small(a) && is_small(b) ? Merged(a, b) : Add({.parts = {a, b}})};
  return recent.both;
}

SetId IndexSets::Merged(SetId a, SetId b) {
  const Word *x = &words_[nodes_[a].first], *x_end = x + nodes_[a].count;
  const Word *y = &words_[nodes_[b].first], *y_end = y + nodes_[b].count;
  Word merged[2 * kMaxMergedWords];
  int32_t count = 0;
  bool is_a = true, is_b = true;
  while (x != x_end || y != y_end) {
    const int64_t place = x == x_end   ? y->place
                          : y == y_end ? x->place
                                       : std::min(x->place, y->place);
    const uint64_t from_a = x != x_end && x->place == place ? x++->bits : 0;
    const uint64_t from_b = y != y_end && y->place == place ? y++->bits : 0;
    merged[count++] = {place, from_a | from_b};
    is_a = is_a && (from_b & ~from_a) == 0;
    is_b = is_b && (from_a & ~from_b) == 0;
  }
  if (is_a || is_b) return is_a ? a : b;
  words_.insert(words_.end(), merged, merged + count);
  return Add({std::ssize(words_) - count, count});
}

// A part that an earlier search passed through is shared, so it is resolved too, and only once.
void IndexSets::Resolve(SetId set, bool resolves_shared) {
  if (set <= kIndependent || nodes_[set].count > 0) return;
  const int32_t visit = ++visits_;
  std::vector<SetId> pending = {set}, found;
  while (!pending.empty()) {
    const SetId id = pending.back();
    pending.pop_back();
    const int32_t last = std::exchange(nodes_[id].visit, visit);
    if (last == visit) continue;
    if (nodes_[id].count > 0 || (resolves_shared && last > 0 && id != set)) {
      found.push_back(id);
    } else {
      pending.insert(pending.end(), nodes_[id].parts, nodes_[id].parts + 2);
    }
  }
  std::ranges::sort(found);
  for (const SetId id : found) Resolve(id, false);
  Ints places;
  for (const SetId id : found) {
    for (const Word& word : std::span(&words_[nodes_[id].first], nodes_[id].count)) {
      if (scratch_[word.place] == 0) places.push_back(word.place);
      scratch_[word.place] |= word.bits;
    }
  }
  std::ranges::sort(places);
  nodes_[set] = {std::ssize(words_), static_cast<int32_t>(places.size())};
  for (const int64_t place : places) words_.push_back({place, std::exchange(scratch_[place], 0)});
}

bool IndexSets::Includes(SetId a, SetId b) {
  const SetId both = Union(a, b);
  if (both == a || a <= kIndependent) return both == a;
  Resolve(a);
  Resolve(both);
  return std::ranges::equal(std::span(&words_[nodes_[a].first], nodes_[a].count),
                            std::span(&words_[nodes_[both].first], nodes_[both].count));
}

void IndexSets::AppendMembers(SetId set, Ints& members) {
  if (set <= kIndependent) return;
  Resolve(set);
  for (auto [place, bits] : std::span(&words_[nodes_[set].first], nodes_[set].count)) {
    for (; bits != 0; bits &= bits - 1) members.push_back(64 * place + std::countr_zero(bits));
  }
}

}  // namespace tenzr::sparse
