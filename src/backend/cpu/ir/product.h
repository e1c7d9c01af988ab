// SPDX-License-Identifier: Apache-2.0
// The parts that the axes of a nest play, when the nest is a product.
//
// A product adds up `streamed * shared` over its inner axes, the terms. Its vectors run in one of
// two ways. Usually they lie across the columns of the result: each term loads a few vectors of the
// streamed factor and multiplies them by one number from each of several rows of the shared one. If
// one side has too few columns for that, they lie along the terms, and each element of the result
// is the sum of a vector's lanes. Convolutions differ only in their index arithmetic. If a term has
// more than a dot product of words, the factors are those words.
#pragma once

#include <optional>

#include "backend/cpu/ir/nest.h"

namespace tenzr::backend::cpu {

struct ProductAxes {
  // Nothing unless the nest is a product, and all its loads can be whole vectors along some axis.
  static std::optional<ProductAxes> Of(const Nest& nest);

  int64_t lanes;  // The vector axis.
  ExprId streamed, shared;
  // The outer axes, apart from `lanes`, by which factors move along them.
  Ints batch;    // Both.
  Ints columns;  // The streamed one alone.
  Ints rows;     // Not the streamed one.
  Ints terms;    // The inner axes.
};

// With weights in groups, a term is like (float(dots of words) - zero) * scale, where only the dots
// change within a group, along `axis`. Gives that conversion, so that they can be summed first.
std::optional<ExprId> IntegerPartOf(const Nest& nest, int64_t axis);

// Whether every access of the nest has a fixed stride along the axis. A tile spans only such axes.
bool HasStrides(const Nest& nest, int64_t axis);
// Whether the expression is made of loads and constants, reads only inside its arrays, and along
// this axis either consecutive elements or one element.
bool LoadsWholeVectors(const Nest& nest, ExprId value, int64_t axis);
// The loads that go into an expression, that of the largest array first.
ExprIds LoadsIn(const Exprs& exprs, ExprId value);
// The expressions that go into one, with it.
std::vector<bool> PartsOf(const Exprs& exprs, ExprId value);

bool HasProduct(const std::vector<Nest>& nests);

}  // namespace tenzr::backend::cpu
