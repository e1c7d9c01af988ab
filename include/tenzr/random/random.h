// SPDX-License-Identifier: Apache-2.0
// Random numbers as pure functions of a key, equal to JAX's default (partitionable Threefry)
// stream.
#pragma once

#include <array>

#include "tenzr/frontend/tree.h"
#include "tenzr/ops/axes.h"

#pragma GCC visibility push(default)

namespace tenzr::random {

// One key, or several along leading axes. Draw from a key once, and split it to get more.
class Key {
 public:
  Key() = default;
  // From an integer, or a rank-0 integer array.
  template <detail::Integer T>
  explicit Key(T seed) : Key(Array(static_cast<int64_t>(seed))) {}
  explicit Key(const Array& seed);
  // From u32[..., 2], as jax.random.key_data gives.
  static Key FromData(const Array& data);

  const Array& data() const { return words; }
  // One of several keys.
  template <class I>
    requires detail::Integer<I> || std::same_as<I, Array>
  Key operator[](const I& index) const {
    return FromData(words(index, kEllipsis, kAll));
  }

  TENZR_FIELDS(words);

 private:
  Array words;  // Its name is its path in errors and files.
};

// `count` new keys in one, to index, Vmap or Scan over.
Key Split(const Key& key, Int count);
// The same keys for structured bindings: auto [a, b] = Split<2>(key).
template <size_t kCount = 2>
std::array<Key, kCount> Split(const Key& key) {
  const Key all = Split(key, kCount);
  std::array<Key, kCount> keys;
  for (size_t i = 0; i < kCount; ++i) keys[i] = all[i];
  return keys;
}
// A new key for each value of a rank-0 integer, taken as 32 bits.
Key FoldIn(const Key& key, const Operand& data);

// Unsigned integers with every bit random.
Array Bits(const Key& key, const Shape& shape = {}, DType dtype = DType::kUInt32);

struct UniformOptions {
  DType dtype = detail::FloatByDefault();
  Operand minval = 0;
  Operand maxval = 1;
};
// In [minval, maxval).
Array Uniform(const Key& key, const Shape& shape = {}, const UniformOptions& options = {});
Array Uniform(const Key& key, const Shape& shape, DType dtype);

Array Normal(const Key& key, const Shape& shape = {}, DType dtype = detail::FloatByDefault());

// In [minval, maxval); minval if that is empty.
Array RandInt(const Key& key, const Shape& shape, const Operand& minval, const Operand& maxval,
              DType dtype = DType::kInt32);

// True with probability p. The shape defaults to that of p.
Array Bernoulli(const Key& key, const Operand& p = 0.5);
Array Bernoulli(const Key& key, const Operand& p, const Shape& shape);

struct CategoricalOptions {
  Axis axis = -1;  // Of the classes.
  // Of the result; it ends in the other axes of the logits, which are the default.
  std::optional<Shape> shape = std::nullopt;
};
// int32 classes drawn with probabilities softmax(logits).
Array Categorical(const Key& key, const Array& logits, const CategoricalOptions& options = {});

// 0, ..., count - 1 in a random order.
Array Permutation(const Key& key, Int count);
// x shuffled along an axis.
Array Permutation(const Key& key, const Array& x, Axis axis = 0);

}  // namespace tenzr::random

#pragma GCC visibility pop
