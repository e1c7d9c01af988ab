// SPDX-License-Identifier: Apache-2.0
// NumPy's functions that rearrange, join, cut and pick elements.
#pragma once

#include <utility>
#include <vector>

#include "tenzr/ops/axes.h"

#pragma GCC visibility push(default)

namespace tenzr {

Array ZerosLike(const Array& x);
Array OnesLike(const Array& x);
inline Array EmptyLike(const Array& x) { return ZerosLike(x); }
Array FullLike(const Array& x, const Operand& value);

// One size may be -1, which stands for whatever is left.
Array Reshape(const Array& x, const IntList& shape);
Array Flatten(const Array& x);
// kAll reverses the axes.
Array Transpose(const Array& x, const Axes& permutation = kAll);
Array SwapAxes(const Array& x, Axis a, Axis b);
inline Array MatrixTranspose(const Array& x) { return SwapAxes(x, -1, -2); }
Array MoveAxis(const Array& x, Axis from, Axis to);
Array BroadcastTo(const Array& x, const Shape& shape);
// kAll removes every axis of size 1.
Array Squeeze(const Array& x, const Axes& axes = kAll);
// The axes are positions in the result.
Array ExpandDims(const Array& x, const Axes& axes);
Array Flip(const Array& x, const Axes& axes = kAll);
// kAll rolls the flattened array.
Array Roll(const Array& x, Int shift, const Axes& axes = kAll);
Array Tile(const Array& x, const IntList& repeats);
// Each element `count` times along one axis; kAll flattens first.
Array Repeat(const Array& x, Int count, const Axes& axis = kAll);

// Of the last two axes. Diagonal `k` lies above the main one if positive.
Array Tril(const Array& x, Int k = 0);
Array Triu(const Array& x, Int k = 0);
// A matrix with a vector on diagonal `k`, or that diagonal of a matrix.
Array Diag(const Array& x, Int k = 0);
// The two axes give way to a last one that runs along their diagonal.
Array Diagonal(const Array& x, Int k = 0, Axis rows = 0, Axis columns = 1);

// These promote their arrays to one type.
Array Concatenate(const ArrayList& arrays, Axis axis = 0);
Array Stack(const ArrayList& arrays, Axis axis = 0);
std::vector<Array> Unstack(const Array& x, Axis axis = 0);
// Into `count` equal parts.
template <detail::Integer T>
std::vector<Array> Split(const Array& x, T count, Axis axis = 0);
// Before each of `positions`.
std::vector<Array> Split(const Array& x, const IntList& positions, Axis axis = 0);
// The differences of neighbours, `order` times over.
Array Diff(const Array& x, Int order = 1, Axis axis = -1);

struct MeshgridOptions {
  bool matrix_indexing = false;  // NumPy's "ij". The default, "xy", swaps the first two axes.
};
std::vector<Array> Meshgrid(const ArrayList& vectors, const MeshgridOptions& options = {});

enum class PadMode : uint8_t { kConstant, kEdge, kReflect, kWrap };
struct PadOptions {
  PadMode mode = PadMode::kConstant;
  Operand value = 0;  // For kConstant; rank 0.
};
// `widths` has a {before, after} pair for each axis, or one pair for all.
Array Pad(const Array& x, const IntPairs& widths, const PadOptions& options = {});
Array Pad(const Array& x, Int width, const PadOptions& options = {});

// x indexed by `indices` along one axis; kAll flattens first. Out of range, a read clamps.
Array Take(const Array& x, const Array& indices, const Axes& axis = kAll);
// `indices` has the rank of x, and broadcasts with it along the other axes.
Array TakeAlongAxis(const Array& x, const Array& indices, Axis axis = -1);

namespace detail {
std::vector<Array> SplitEvenly(const Array& x, int64_t count, int64_t axis);
}  // namespace detail

template <detail::Integer T>
std::vector<Array> Split(const Array& x, T count, Axis axis) {
  return detail::SplitEvenly(x, Int(count), axis);
}

}  // namespace tenzr

#pragma GCC visibility pop
