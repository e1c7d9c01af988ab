// SPDX-License-Identifier: Apache-2.0
// A dot_general or a convolution as sums of terms, and the same on packed words.

#pragma once

#include "backend/cpu/ir/tile_table.h"
#include "txpr/expansions/value.h"

namespace tenzr::backend::cpu {

class Contraction {
 public:
  using Value = expansions::Value;

  struct Side {
    Ints terms;            // The axes that a result sums over.
    Ints kept, in_result;  // The others, and which of the result's they are.
    bool is_constant;
  };

  Contraction(const Primitive& primitive, const Types& operands, Ints result_dims,
              std::array<bool, 2> is_constant);

  bool is_convolution() const { return primitive_.op == OpCode::kConvolution; }
  const Side& side(int i) const { return sides_[i]; }
  int64_t terms() const { return terms_; }
  int64_t results() const;
  // How many results each element of that side goes into, at least.
  int64_t UsesOf(int side) const { return uses_[side]; }
  // Whether its terms can be put so many to a word.
  bool Divides(int64_t terms_in_word) const;

  // The left operand with a convolution's padding, which is `fill` or else zero.
  Value Padded(const Value& left, const std::optional<Value>& fill = std::nullopt) const;
  // Of narrow operands, of which the left one is padded.
  Value OfWords(Packing packing, const Value& left, const Value& right) const;
  // A depthwise convolution has no neighbouring terms to put in one word. Its operands are int32
  // that fit int16, so it can take the instruction for shorts with one term in each word.
  bool IsDepthwise() const;
  Value OfSingleTerms(Packing packing, const Value& left, const Value& right) const;
  // Something that is the same along a side's terms, spread over the result.
  Value InResult(int side, const Value& x) const;

 private:
  Primitive primitive_;
  Ints result_dims_;
  std::array<Side, 2> sides_;
  int64_t terms_;
  std::array<int64_t, 2> uses_;
  int64_t features_ = 0;  // Those of a convolution's input in one group.
};

}  // namespace tenzr::backend::cpu
