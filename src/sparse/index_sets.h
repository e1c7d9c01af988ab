// SPDX-License-Identifier: Apache-2.0
// The sets of variables that the elements of arrays depend on.
#pragma once

#include <cstdint>
#include <vector>

#include "tenzr/common/shape.h"

namespace tenzr::sparse {

// What is known of one element. Beyond these two, it names a set that is not empty.
using SetId = int32_t;
inline constexpr SetId kZero = 0;         // It is zero for every input.
inline constexpr SetId kIndependent = 1;  // It depends on no variable.

// A set is a list of 64-bit words of a bit vector, so that neighbouring variables cost little.
// Uniting large sets only notes the two, and the work is done if the members are asked for. A
// running sum of n variables therefore takes time n, and not n^2.
class IndexSets {
 public:
  explicit IndexSets(int64_t variables);

  static SetId Only(int64_t variable) { return static_cast<SetId>(variable + 2); }

  // Of a sum, and of a product.
  SetId Union(SetId a, SetId b) {
    if (a == b || b == kZero) return a;
    if (a <= kIndependent || b == kIndependent) return std::max(a, b);
    return UnionOfSets(std::min(a, b), std::max(a, b));
  }
  SetId Product(SetId a, SetId b) { return a == kZero || b == kZero ? kZero : Union(a, b); }

  // Whether the union would be no more than `a`.
  bool Includes(SetId a, SetId b);
  // In ascending order.
  void AppendMembers(SetId set, Ints& members);

 private:
  struct Word {
    int64_t place;
    uint64_t bits;
    friend bool operator==(const Word&, const Word&) = default;
  };
  // Words of `words_`, or else two other sets.
  struct Node {
    int64_t first = 0;
    int32_t count = 0;
    SetId parts[2] = {kZero, kZero};
    int32_t visit = 0;  // The last search that came by.
  };
  struct Recent {
    SetId a = kZero, b = kZero, both = kZero;
  };

  SetId UnionOfSets(SetId a, SetId b);
  SetId Merged(SetId a, SetId b);
  SetId Add(const Node& node);
  // Gives the node words of its own.
  void Resolve(SetId set, bool resolves_shared = true);

  std::vector<Node> nodes_;
  std::vector<Word> words_;
  std::vector<Recent> recent_;
  std::vector<uint64_t> scratch_;
  int32_t visits_ = 0;
};

}  // namespace tenzr::sparse
