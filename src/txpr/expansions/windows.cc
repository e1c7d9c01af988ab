// SPDX-License-Identifier: Apache-2.0
// Reductions and selections over sliding windows, one position of the window at a time.

// The elements that all the windows hold at one position are a strided slice of the padded operand,
// so each step is elementwise work on arrays with an element for each window.
//
// A selection first finds the element that each window chooses. Pooling's gradient must then add
// each window's source to that element. Turned round, that is a gather: an element lies in only a
// few windows, and sums the sources of those that chose it. Windows that do not overlap give one
// term.

#include "common/lists.h"
#include "common/precision.h"
#include "txpr/expansions/expansions.h"
#include "txpr/expansions/regions.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;

Value PaddedForWindows(const Value& x, const Value& fill, const WindowAttrs& window) {
  PadAttrs pad = {window.pad_low, window.pad_high, window.base_dilation};
  for (int64_t& gap : pad.interior) --gap;
  return Pad(x, fill, pad);
}

// A stride between no two windows, or a dilation between no two positions, may be of any size.
WindowAttrs WithoutIdleSteps(WindowAttrs window, const Ints& counts) {
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 1) window.strides[i] = window.sizes[i];
    if (window.sizes[i] == 1) window.window_dilation[i] = 1;
  }
  return window;
}

// What each of the windows holds at a position, which counts through them in row-major order.
Value AtPosition(const Value& padded, const WindowAttrs& window, const Ints& counts,
                 const Value& position) {
  const Ints steps = DenseStrides(window.sizes);
  Values operands = {padded};
  Ints reach;
  for (size_t i = 0; i < counts.size(); ++i) {
    operands.push_back(position.As(DType::kInt64) / steps[i] % window.sizes[i] *
                       window.window_dilation[i]);
    reach.push_back((counts[i] - 1) * window.strides[i] + 1);
  }
  return Apply(kSlice, {Apply(kDynamicSlice, operands, DynamicSliceAttrs{reach})},
               SliceAttrs{Ints(counts.size(), 0), reach, window.strides});
}

// For each window, the label of the element that it chooses, or -1 if it is all padding. `label`
// gives those of the elements at one position, from their offsets in x.
Value Choices(const Primitive& primitive, const WindowAttrs& window, const Value& x,
              const Ints& counts, bool unrolls,
              const std::function<Value(const Value& position, const Value& offsets)>& label) {
  const Value padded = PaddedForWindows(x, x.Constant(0, x.dtype()), window);
  const Value offsets = PaddedForWindows(OffsetsOf(x), x.Constant(-1, IndexType(x.size())), window);
  const bool has_padding = padded.var() != x.var();
  const auto candidates = [&](const Value& position) {
    const Value at = AtPosition(offsets, window, counts, position);
    const Value labels = label(position, at).BroadcastTo(counts);
    return Values{AtPosition(padded, window, counts, position),
                  has_padding ? Where(at < 0, -1, labels) : labels};
  };
  const auto step = [&](const Value& previous, const Values& best) {
    const Values next = candidates(previous + 1);
    Value keeps = window.combiner == Combiner::kRegion
                      ? MapRegion(*primitive.programs[0], {best[0], next[0]})[0]
                      : Binary(window.combiner == Combiner::kMax ? kGe : kLe, best[0], next[0]);
    if (has_padding) keeps = (keeps & (best[1] >= 0)) | (next[1] < 0);
    return Values{Where(keeps, best[0], next[0]), Where(keeps, best[1], next[1])};
  };
  const int64_t steps = Product(window.sizes) - 1;
  Values best = candidates(x.Constant(0, DType::kInt64));
  if (!unrolls) return For(steps, step, best)[1];
  for (int64_t i = 0; i < steps; ++i) best = step(x.Constant(i, DType::kInt64), best);
  return best[1];
}

// Cut x into blocks of the strides. Then a window starts at the block of its own index, and an
// element lies in at most `reach` windows along each axis: that of its block, and some before. The
// labels count through all of those blocks, so an element knows its label in each such window.
Value GatherSources(const Primitive& primitive, const WindowAttrs& window, const Value& x,
                    const Value& source) {
  const int64_t rank = x.rank();
  const Ints none(rank, 0);
  Ints reach, margin, span, blocks, block_axes, cut, joined;
  PadAttrs to_operand = {none, none, none};
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t stride = window.strides[i];
    margin.push_back((window.sizes[i] - 1) / stride);
    reach.push_back(margin[i] + 1);
    span.push_back(reach[i] * stride);
    blocks.push_back(source.dims()[i] + margin[i]);
    block_axes.push_back(std::ssize(cut));
    cut.push_back(blocks[i]);
    if (stride > 1) cut.push_back(stride);
    joined.push_back(blocks[i] * stride);
    to_operand.low[i] = -window.pad_low[i];
    to_operand.high[i] = x.dims()[i] + window.pad_low[i] - joined[i];
  }
  const DType label_type = IndexType(Product(span));
  const Ints radix = DenseStrides(span), positions = DenseStrides(window.sizes);
  const auto label = [&](const Value& position, const Value&) {
    Value sum = position * 0;
    for (int64_t i = 0; i < rank; ++i)
      sum = sum + position / positions[i] % window.sizes[i] * radix[i];
    return sum.As(label_type);
  };
  Value within_block = x.Constant(0, label_type);
  for (int64_t i = 0; i < rank; ++i) {
    if (window.strides[i] == 1) continue;
    within_block = within_block + x.Iota(cut, block_axes[i] + 1, label_type) * radix[i];
  }
  const Value zero = x.Constant(0, source.dtype());
  const Value choices = Pad(Choices(primitive, window, x, source.dims(), true, label),
                            x.Constant(-1, label_type), {margin, margin, none});
  const Value sources = Pad(source, zero, {margin, margin, none});
  const Ints terms = DenseStrides(reach);
  Value total = zero;
  for (int64_t term = 0; term < Product(reach); ++term) {
    Value choice = choices, value = sources;
    int64_t earlier_blocks = 0;
    for (int64_t i = 0; i < rank; ++i) {
      const int64_t shift = term / terms[i] % reach[i];
      choice = Slice(choice, i, shift, blocks[i]);
      value = Slice(value, i, shift, blocks[i]);
      earlier_blocks += (margin[i] - shift) * window.strides[i] * radix[i];
    }
    const Value is_chosen =
        Equal(choice.BroadcastTo(cut, block_axes), within_block + earlier_blocks);
    total = total + Where(is_chosen, value.BroadcastTo(cut, block_axes), 0);
  }
  return Pad(total.Reshaped(joined), zero, to_operand);
}

}  // namespace

Values WindowAfterPadding(const Primitive& primitive, const Values& in, const Types&) {
  WindowAttrs window = primitive.As<WindowAttrs>();
  const DType dtype = in[0].dtype();
  const Value padded =
      PaddedForWindows(in[0], in[0].Constant(IdentityOf(window.combiner, dtype), dtype), window);
  window.pad_low = window.pad_high = Ints(padded.rank(), 0);
  window.base_dilation = Ints(padded.rank(), 1);
  return {Apply(kReduceWindow, {padded}, window)};
}

Values WindowByRegion(const Primitive& primitive, const Values& in, const Types& results) {
  const Ints& counts = results[0].shape.Dims();
  const WindowAttrs window = WithoutIdleSteps(primitive.As<WindowAttrs>(), counts);
  Values padded, initial;
  for (size_t i = 0; i < results.size(); ++i) {
    padded.push_back(PaddedForWindows(in[i], in[results.size() + i], window));
    initial.push_back(in[results.size() + i].BroadcastTo(counts));
  }
  const auto step = [&](const Value& position, Values operands) {
    for (const Value& x : padded) operands.push_back(AtPosition(x, window, counts, position));
    return MapRegion(*primitive.programs[0], operands);
  };
  return For(Product(window.sizes), step, initial);
}

Values Selection(const Primitive& primitive, const Values& in, const Types& results) {
  const bool gathers = primitive.op == kSelectAndGather;
  const Ints counts = gathers ? results[0].shape.Dims() : in[1].dims();
  const WindowAttrs window = WithoutIdleSteps(primitive.As<WindowAttrs>(), counts);
  // A short window is written out, in a form that may split each axis in two.
  constexpr int64_t kMaxUnrolled = 27;
  const bool unrolls = Product(window.sizes) <= kMaxUnrolled && 2 * in[0].rank() <= Shape::kMaxRank;
  const bool has_regions = window.combiner == Combiner::kRegion;
  const Value source = has_regions ? in[1] : in[1].As(Widened(in[1].dtype()));
  if (unrolls && !has_regions && !gathers) return {GatherSources(primitive, window, in[0], source)};
  const Value choices = Choices(primitive, window, in[0], counts, unrolls,
                                [](const Value&, const Value& offsets) { return offsets; });
  if (gathers) return {Where(choices < 0, 0, ElementsAt(in[1], choices))};
  const IndexingDims elements = {.collapsed_dims = {0}, .index_map = {0}};
  Primitive scatter = {kScatter,
                       ScatterAttrs{elements, has_regions ? Combiner::kRegion : Combiner::kAdd}};
  if (has_regions) scatter.programs = {primitive.programs[1]};
  const Value initial = has_regions ? in[2] : source.Constant(0, source.dtype());
  return Apply(scatter, {initial.BroadcastTo({in[0].size()}), choices.Reshaped({choices.size(), 1}),
                         source.Flat()});
}

}  // namespace tenzr::expansions
