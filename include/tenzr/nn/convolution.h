// SPDX-License-Identifier: Apache-2.0
// Convolution, its transpose, and pooling, over any number of spatial axes.
#pragma once

#include "tenzr/nn/layers.h"

#pragma GCC visibility push(default)

// All take x[batch..., spatial..., features], with as many spatial axes as the window has. A list
// in the options has an entry for each of them, or one for all.
namespace tenzr::nn {

// What is added around the spatial axes: nothing; `1` on every side; `{{2, 0}}` as {before, after}
// pairs; or `Padding::Same()`.
struct Padding {
  using Widths = std::vector<std::pair<int64_t, int64_t>>;

  Padding() = default;
  template <detail::Integer T>
  Padding(T width) : widths(1, {Int(width), Int(width)}) {}
  Padding(std::initializer_list<std::pair<Int, Int>> pairs) : widths(IntPairs(pairs)) {}
  template <detail::PairRange R>
  Padding(const R& pairs) : widths(IntPairs(pairs)) {}
  // As much as gives ceil(size / stride) windows, with any odd element after.
  static Padding Same();

  Widths widths;
  bool is_same = false;
  TENZR_FIELDS(widths, is_same);
};

struct ConvOptions {
  IntList strides = {1};
  Padding padding = {};
  IntList dilation = {1};  // The distance between a window's elements.
  Int groups = 1;          // Of features, each convolved by itself.
  TENZR_FIELDS(strides, padding, dilation, groups);
};

// Cross-correlation, as in every neural network library.
struct Conv {
  Array weight;                              // [window..., inputs / groups, outputs]
  std::optional<Array> bias = std::nullopt;  // [outputs]
  ConvOptions options = {};
  TENZR_FIELDS(weight, bias, options);

  static Conv Init(const random::Key& key, Int inputs, Int outputs, const IntList& window,
                   const ConvOptions& options = {}, const InitOptions& init = {});
  Array operator()(const Array& x) const;
};

// The transpose of the Conv with the same weight and options. So strides enlarge and padding cuts:
// a size n becomes (n - 1) * stride + the window's extent - padding, or n * stride with Same().
struct ConvTranspose {
  Array weight;                              // [window..., outputs / groups, inputs]
  std::optional<Array> bias = std::nullopt;  // [outputs]
  ConvOptions options = {};
  TENZR_FIELDS(weight, bias, options);

  static ConvTranspose Init(const random::Key& key, Int inputs, Int outputs, const IntList& window,
                            const ConvOptions& options = {}, const InitOptions& init = {});
  Array operator()(const Array& x) const;
};

struct PoolOptions {
  IntList strides = {};  // Empty means the window's own sizes.
  Padding padding = {};
};

// Padding is never chosen. At a tie, the first element gets the gradient.
Array MaxPool(const Array& x, const IntList& window, const PoolOptions& options = {});
// Padding counts as zeros.
Array AvgPool(const Array& x, const IntList& window, const PoolOptions& options = {});

}  // namespace tenzr::nn

#pragma GCC visibility pop
