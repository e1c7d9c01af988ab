// SPDX-License-Identifier: Apache-2.0
// NumPy's indexing, read and written through slices, gather and scatter.

#include "common/format.h"
#include "common/lists.h"
#include "frontend/bind.h"
#include "frontend/tracer.h"
#include "ops/axes.h"
#include "ops/promotion.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

using detail::Index;
using Kind = Index::Kind;

bool IsMask(const Index& index) {
  return index.kind == Kind::kArray && index.array.dtype() == DType::kBool;
}

// In a type wide enough for the arithmetic, with negative ones wrapped once.
Array Wrapped(const char* op, const Array& indices, int64_t size) {
  const DType given = indices.dtype();
  if (!IsInteger(given))
    Fail("{}: indices must be integers or booleans, got {}", op, indices.type());
  const DType dtype =
      SizeOf(given) == 8 || given == DType::kUInt32 ? DType::kInt64 : IndexDType(size);
  const Array wide = Astype(given == DType::kUInt64 ? Minimum(indices, INT64_MAX) : indices, dtype);
  return IsUnsignedInteger(given) ? wide : Where(wide < 0, wide + size, wide);
}

// The coordinates of a mask's true elements, a vector for each of its axes.
Arrays Coordinates(const Array& mask) {
  if (KnownValue(mask).IsSymbolic()) {
    Fail("Index: the traced mask {} would give a shape that depends on its values; use Where",
         mask.type());
  }
  const Ints& dims = mask.shape().Dims();
  const Ints strides = DenseStrides(dims);
  const std::span<const bool> flags = mask.View<bool>();
  Arrays coordinates;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    Ints along;
    for (int64_t i = 0; i < std::ssize(flags); ++i) {
      if (flags[i]) along.push_back(i / strides[axis] % dims[axis]);
    }
    coordinates.push_back(Array::From(along));
  }
  return coordinates;
}

// What an index takes from one axis: `count` elements from `start` by `step`, or those at
// `indices`.
struct AxisChoice {
  int64_t start = 0;
  int64_t count = 1;
  int64_t step = 1;
  bool keeps_axis = false;
  Array indices;
};

AxisChoice ChoiceOf(const Slice& slice, int64_t size) {
  if (slice.step == 0) Fail("Index: the step of a Slice must not be 0");
  const int64_t step = std::clamp<int64_t>(slice.step, -size - 1, size + 1);
  const int64_t first = step > 0 ? 0 : -1;
  const auto place = [&](std::optional<int64_t> bound, bool at_front) {
    if (!bound) return at_front ? first : size + first;
    return std::clamp(*bound < 0 ? *bound + size : *bound, first, size + first);
  };
  const int64_t start = place(slice.start, step > 0);
  const int64_t span = place(slice.stop, step < 0) - start;
  const int64_t count = std::max<int64_t>((span + step - (step > 0 ? 1 : -1)) / step, 0);
  return {count == 0 ? 0 : start, count, count <= 1 ? 1 : step, true};
}

// A list of indices, resolved against an array.
class Selection {
 public:
  Selection(const Array& x, const std::vector<Index>& indices) : x_(x) {
    const bool has_arrays =
        std::ranges::any_of(indices, [](const Index& i) { return i.kind == Kind::kArray; });
    const int64_t skipped = CountSkipped(indices);
    bool in_run = false;
    int runs = 0;
    for (const Index& index : indices) {
      // Beside arrays, NumPy counts integers as arrays of rank 0.
      const bool is_advanced =
          index.kind == Kind::kArray || (has_arrays && index.kind == Kind::kInteger);
      if (is_advanced && !in_run && runs++ == 0)
        points_at_ = {std::ssize(sizes_), std::ssize(result_)};
      in_run = is_advanced;
      Add(index, skipped);
    }
    while (choices_.size() < x.shape().Rank()) AddSlice({});
    // Arrays that are not next to each other put their axes first.
    if (runs > 1) points_at_ = {0, 0};
    sizes_.insert(sizes_.begin() + points_at_.first, points_.Dims().begin(), points_.Dims().end());
    result_.insert(result_.begin() + points_at_.second, points_.Dims().begin(),
                   points_.Dims().end());
  }

  Array Read() const {
    if (Shape(result_).NumElements() == 0) return Array::Zeros(result_, x_.dtype());
    if (x_.shape().NumElements() == 0) Fail("Index: there is nothing to read in {}", x_.type());
    return plax::Reshape(points_.NumElements() == 1 ? ReadOneBlock() : Gather(), result_);
  }

  Array Write(const char* op, Combiner combiner, const Operand& operand) const {
    Array values = ToArray(operand, x_.dtype());
    while (values.shape().Rank() > std::ssize(result_) && values.shape().Dim(0) == 1)
      values = Squeeze(values, 0);
    if (CommonShape(op, values.type(), {result_, x_.dtype()}) != Shape(result_)) {
      Fail("{}: cannot broadcast {} to the indexed shape {}", op, values.type(), Shape(result_));
    }
    if (Shape(result_).NumElements() == 0 || x_.shape().NumElements() == 0) return x_;
    values = Expand(values, result_);
    const bool is_block = std::ranges::all_of(
        choices_, [](const AxisChoice& c) { return IsNull(c.indices) && c.step == 1; });
    if (is_block) return WriteBlock(combiner, values);
    const auto [indices, attrs] = Addresses();
    return plax::Scatter(x_, indices, plax::Reshape(values, sizes_),
                         {attrs.dims, combiner, points_.NumElements() == 1});
  }

 private:
  // How many axes an ellipsis stands for.
  int64_t CountSkipped(const std::vector<Index>& indices) const {
    int64_t used = 0;
    int ellipses = 0;
    for (const Index& index : indices) {
      ellipses += index.kind == Kind::kEllipsis ? 1 : 0;
      used += IsMask(index) ? index.array.shape().Rank() : index.kind <= Kind::kArray ? 1 : 0;
    }
    if (ellipses > 1) Fail("Index: at most one kEllipsis is allowed");
    if (used > x_.shape().Rank()) Fail("Index: {} indices are too many for {}", used, x_.type());
    return x_.shape().Rank() - used;
  }

  int64_t NextSize() const { return x_.shape().Dim(std::ssize(choices_)); }

  void Add(const Index& index, int64_t skipped) {
    switch (index.kind) {
      case Kind::kInteger:
        if (index.integer < -NextSize() || index.integer >= NextSize()) {
          Fail("Index: {} is out of range for axis {} of {}", index.integer, choices_.size(),
               x_.type());
        }
        choices_.push_back(
            {.start = index.integer < 0 ? index.integer + NextSize() : index.integer});
        return;
      case Kind::kSlice:
        return AddSlice(index.slice);
      case Kind::kArray:
        return IsMask(index) ? AddMask(index.array)
                             : AddArray(Wrapped("Index", index.array, NextSize()));
      case Kind::kNewAxis:
        return result_.push_back(1);
      case Kind::kEllipsis:
        for (int64_t i = 0; i < skipped; ++i) AddSlice({});
    }
  }

  void AddSlice(const Slice& slice) {
    choices_.push_back(ChoiceOf(slice, NextSize()));
    sizes_.push_back(choices_.back().count);
    result_.push_back(choices_.back().count);
  }

  void AddArray(const Array& indices) {
    points_ = CommonShape("Index", {points_, indices.dtype()}, indices.type());
    choices_.push_back({.indices = indices});
  }

  void AddMask(const Array& mask) {
    const size_t first = choices_.size();
    if (mask.shape().Rank() == 0 ||
        mask.shape().Dims() != Part(x_.shape().Dims(), first, first + mask.shape().Rank())) {
      Fail("Index: the mask {} does not match {} from axis {}", mask.type(), x_.type(), first);
    }
    for (const Array& coordinates : Coordinates(mask)) AddArray(coordinates);
  }

  DType CommonIndexType() const {
    DType dtype = DType::kInt32;
    for (size_t axis = 0; axis < choices_.size(); ++axis) {
      const Array& indices = choices_[axis].indices;
      dtype = PromoteTypes(dtype,
                           IsNull(indices) ? IndexDType(x_.shape().Dims()[axis]) : indices.dtype());
    }
    return dtype;
  }

  // With no more than one point there is no need to gather. Every axis is kept.
  Array ReadOneBlock() const {
    const DType dtype = CommonIndexType();
    Arrays starts;
    Ints extents, firsts, strides, reversed;
    for (const auto& [start, count, step, keeps_axis, indices] : choices_) {
      if (step < 0) reversed.push_back(std::ssize(firsts));
      firsts.push_back(step < 0 ? start + (count - 1) * step : start);
      extents.push_back((count - 1) * std::abs(step) + 1);
      strides.push_back(std::abs(step));
      starts.push_back(IsNull(indices) ? Array() : Astype(plax::Reshape(indices, {}), dtype));
    }
    Array block = x_;
    if (!std::ranges::all_of(starts, IsNull)) {
      for (size_t i = 0; i < starts.size(); ++i) {
        if (IsNull(starts[i])) starts[i] = ToArray(std::exchange(firsts[i], 0), dtype);
      }
      block = plax::DynamicSlice(x_, starts, extents);
    }
    for (size_t i = 0; i < extents.size(); ++i) extents[i] += firsts[i];
    return plax::Reverse(plax::Slice(block, firsts, extents, strides), reversed);
  }

  Array WriteBlock(Combiner combiner, const Array& values) const {
    Arrays starts;
    Ints counts;
    for (const AxisChoice& choice : choices_) {
      starts.push_back(ToArray(choice.start, CommonIndexType()));
      counts.push_back(choice.count);
    }
    Array block = plax::Reshape(values, counts);
    if (combiner != Combiner::kSet) block = BindOne(OpOf(combiner), {ReadOneBlock(), block});
    return plax::DynamicUpdateSlice(x_, block, starts);
  }

  Array Gather() const {
    const auto [indices, attrs] = Addresses();
    return plax::Gather(x_, indices, attrs);
  }

  // A slice with step 1 is a window axis. Any other step makes one more axis of points.
  std::pair<Array, GatherAttrs> Addresses() const {
    GatherAttrs attrs;
    Ints positions;  // In `sizes_`, of each slice.
    for (const AxisChoice& choice : choices_) {
      const int64_t position = std::ssize(positions);
      if (!choice.keeps_axis) continue;
      positions.push_back(position + (position >= points_at_.first ? points_.Rank() : 0));
      if (choice.step == 1) attrs.dims.window_dims.push_back(positions.back());
    }
    const Ints grid_axes = OtherAxes(std::ssize(sizes_), attrs.dims.window_dims);
    const Shape grid = Join(Pick(sizes_, grid_axes), Ints{1});
    const int64_t points_end = IndexOf(grid_axes, points_at_.first) + points_.Rank();
    const DType dtype = CommonIndexType();
    Arrays components;
    for (size_t axis = 0, slice = 0; axis < choices_.size(); ++axis) {
      const auto& [start, count, step, keeps_axis, indices] = choices_[axis];
      const int64_t position = keeps_axis ? positions[slice++] : -1;
      const bool is_window = keeps_axis && step == 1;
      attrs.slice_sizes.push_back(is_window ? count : 1);
      if (!is_window) attrs.dims.collapsed_dims.push_back(axis);
      if (is_window && start == 0) continue;
      attrs.dims.index_map.push_back(axis);
      if (!IsNull(indices)) {
        const Ints axes = Range(points_end - indices.shape().Rank(), points_end);
        components.push_back(plax::Broadcast(Astype(indices, dtype), grid, axes));
      } else if (step != 1) {
        components.push_back(plax::Iota(grid, IndexOf(grid_axes, position), dtype) * step + start);
      } else {
        components.push_back(plax::Full({grid, dtype}, start));
      }
    }
    return {Concatenate(components, -1), std::move(attrs)};
  }

  const Array& x_;
  std::vector<AxisChoice> choices_;
  Shape points_;                           // What the arrays among the indices broadcast to.
  Ints sizes_;                             // The result's shape without new axes.
  Ints result_;                            // And with them.
  std::pair<int64_t, int64_t> points_at_;  // Where the points' axes begin in each.
};

Array Update(const char* op, Combiner combiner, const Array& x, const std::vector<Index>& indices,
             const Operand& values) {
  // Integers times 0.5 are not integers times 0: combine first, and convert back afterwards.
  const bool widens =
      combiner != Combiner::kSet && IsInteger(x.dtype()) && IsFloating(ResultDType(x, values));
  if (!widens) return Selection(x, indices).Write(op, combiner, values);
  const Array before = Astype(x, DType::kFloat64);
  const Array after = Selection(before, indices).Write(op, combiner, values);
  return Where(after == before, x, Astype(after, x.dtype()));
}

}  // namespace

Array Array::Get(const std::vector<Index>& indices) const {
  return Selection(*this, indices).Read();
}

Array Updater::Set(const Operand& values) const {
  return Update("Set", Combiner::kSet, array_, indices_, values);
}
Array Updater::Add(const Operand& values) const {
  return Update("Add", Combiner::kAdd, array_, indices_, values);
}
Array Updater::Mul(const Operand& values) const {
  return Update("Mul", Combiner::kMul, array_, indices_, values);
}
Array Updater::Min(const Operand& values) const {
  return Update("Min", Combiner::kMin, array_, indices_, values);
}
Array Updater::Max(const Operand& values) const {
  return Update("Max", Combiner::kMax, array_, indices_, values);
}

Array Take(const Array& x, const Array& indices, const Axes& axis) {
  if (!IsInteger(indices.dtype())) Fail("Take: indices must be integers, got {}", indices.type());
  const auto [values, along] = AlongOneAxis("Take", x, axis);
  std::vector<Index> list(along, Index(kAll));
  list.emplace_back(indices);
  return Selection(values, list).Read();
}

Array TakeAlongAxis(const Array& x, const Array& indices, Axis axis) {
  const int64_t along = ResolveAxis("TakeAlongAxis", axis, x);
  const int64_t rank = x.shape().Rank();
  if (indices.shape().Rank() != rank)
    Fail("TakeAlongAxis: ranks differ: {} and {}", x.type(), indices.type());
  const int64_t size = x.shape().Dim(along);
  const Shape shape = CommonShape(
      "TakeAlongAxis", {Replaced(x.shape().Dims(), along, 1), x.dtype()}, indices.type());
  const Array wrapped = Wrapped("TakeAlongAxis", indices, size);
  if (shape.NumElements() == 0) return Array::Zeros(shape, x.dtype());
  if (size == 0) Fail("TakeAlongAxis: there is nothing to read in {}", x.type());
  const Ints others = OtherAxes(rank, {along});
  return plax::Gather(Expand(x, Replaced(shape.Dims(), along, size)),
                      ExpandDims(Expand(wrapped, shape), -1),
                      {{{}, {along}, {along}, others, others}, Ints(rank, 1)});
}

}  // namespace tenzr
