// SPDX-License-Identifier: Apache-2.0
// Packs the terms of a product's operands into words.

#include "backend/cpu/narrow/words.h"

#include "common/lists.h"
#include "txpr/expansions/expansions.h"
#include "txpr/indexing.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
using expansions::Apply, expansions::Value;

// With the axis a multiple of `count` long, and then split in two.
Value Grouped(const Value& x, int64_t axis, int64_t count) {
  const int64_t length = x.dims()[axis], extra = -length & (count - 1);
  const Ints none(x.rank());
  const Value padded =
      extra == 0 ? x : Pad(x, x.Constant(0, x.dtype()), {none, Replaced(none, axis, extra), none});
  return padded.Reshaped(
      Inserted(Replaced(x.dims(), axis, (length + extra) / count), axis + 1, count));
}

// Each word holds neighbours along the axis. Along any but the last, that is arithmetic on whole
// vectors, which fuses into the packing of a panel.
Value Words(const Value& x, int64_t axis, Packing packing) {
  const DType word = packing == Packing::kBFloat16 ? DType::kFloat32 : DType::kInt32;
  const int64_t count = TermsInWord(packing);
  const Value groups = Grouped(x, axis, count);
  if (axis + 1 == x.rank()) return groups.Reinterpreted(word);
  const Value bits = groups.Reinterpreted(count == 4 ? DType::kUInt8 : DType::kUInt16);
  Value all = Slice(bits, axis + 1, 0, 1).As(DType::kUInt32);
  for (int64_t i = 1; i < count; ++i)
    all = all | Slice(bits, axis + 1, i, 1).As(DType::kUInt32)
                    << static_cast<double>(32 / count * i);
  return all.Reshaped(Erased(groups.dims(), axis + 1)).Reinterpreted(word);
}

// With these axes as one, the last.
Value WithTermsLast(const Value& x, const Ints& kept, const Ints& terms) {
  return x.Transposed(Join(kept, terms))
      .Reshaped(Join(Pick(x.dims(), kept), Ints{Product(Pick(x.dims(), terms))}));
}

}  // namespace

Contraction::Contraction(const Primitive& primitive, const Types& operands, Ints result_dims,
                         std::array<bool, 2> is_constant)
    : primitive_(primitive), result_dims_(std::move(result_dims)) {
  if (is_convolution()) {
    const auto& attrs = primitive.As<ConvolutionAttrs>();
    const auto side = [&](const Ints& layout, int i) {
      return Side{Part(layout, 1), {layout[0]}, {attrs.out_layout[i]}, is_constant[i]};
    };
    sides_ = {side(attrs.lhs_layout, 0), side(attrs.rhs_layout, 1)};
    const int64_t outputs = result_dims_[attrs.out_layout[1]];
    uses_ = {outputs / attrs.feature_groups, results() / outputs};
    features_ = operands[1].shape.Dim(attrs.rhs_layout[1]);
  } else {
    const auto& attrs = primitive.As<DotAttrs>();
    int64_t next = std::ssize(attrs.lhs_batch);
    for (const int i : {0, 1}) {
      const Ints& batch = i == 0 ? attrs.lhs_batch : attrs.rhs_batch;
      const Ints& terms = i == 0 ? attrs.lhs_contracting : attrs.rhs_contracting;
      const Ints own = OtherAxes(operands[i].shape.Rank(), Join(batch, terms));
      const int64_t first = std::exchange(next, next + std::ssize(own));
      sides_[i] = {terms, Join(batch, own), Join(Range(std::ssize(batch)), Range(first, next)),
                   is_constant[i]};
      uses_[1 - i] = Product(Pick(operands[i].shape.Dims(), own));
    }
  }
  terms_ = Product(Pick(operands[1].shape.Dims(), sides_[1].terms));
}

int64_t Contraction::results() const { return Product(result_dims_); }

bool Contraction::Divides(int64_t terms_in_word) const {
  if (!is_convolution()) return true;
  const auto& attrs = primitive_.As<ConvolutionAttrs>();
  return attrs.batch_groups == 1 && Product(attrs.lhs_dilation) == 1 && features_ > 1 &&
         (attrs.feature_groups == 1 || features_ % terms_in_word == 0);
}

Value Contraction::Padded(const Value& left, const std::optional<Value>& fill) const {
  if (!is_convolution()) return left;
  const PadAttrs padding = InputPadding(primitive_.As<ConvolutionAttrs>());
  if (Join<int64_t>(padding.low, padding.high) == Ints(2 * left.rank())) return left;
  // Words of few features get more padding, in the same nest.
  if (features_ % 4 == 0 || IsDepthwise()) return expansions::Framed(left, padding, fill);
  return Pad(left, fill ? *fill : left.Constant(0, left.dtype()), padding);
}

bool Contraction::IsDepthwise() const {
  if (!is_convolution()) return false;
  const auto& attrs = primitive_.As<ConvolutionAttrs>();
  return features_ == 1 && uses_[0] == 1 && attrs.batch_groups * Product(attrs.lhs_dilation) == 1;
}

Value Contraction::OfSingleTerms(Packing packing, const Value& left, const Value& right) const {
  ConvolutionAttrs attrs = primitive_.As<ConvolutionAttrs>();
  attrs.pad_low = attrs.pad_high = Ints(attrs.strides.size());
  attrs.packing = packing;
  return Apply(kConvolution, {left, packing == Packing::kShorts ? right & 0xffff : right}, attrs);
}

Value Contraction::OfWords(Packing packing, const Value& left, const Value& right) const {
  if (is_convolution()) {
    ConvolutionAttrs attrs = primitive_.As<ConvolutionAttrs>();
    attrs.pad_low = attrs.pad_high = Ints(attrs.strides.size());
    attrs.packing = packing;
    // Both get their features last.
    const auto words = [&](const Value& x, IntList& layout) {
      const Ints order = Join(Erased(Ints(layout), 1), Ints{layout[1]});
      layout = Inserted(Range(x.rank() - 1), 1, x.rank() - 1);
      return Words(x.Transposed(order), x.rank() - 1, packing);
    };
    const Value x = words(left, attrs.lhs_layout), weights = words(right, attrs.rhs_layout);
    return Apply(kConvolution, {x, weights}, attrs);
  }
  DotAttrs attrs = primitive_.As<DotAttrs>();
  attrs.packing = packing;
  const auto words = [&](const Value& x, const Side& side, IntList& batch, IntList& terms) {
    // A constant is packed once, and shifts would stay in the program as if they unpacked it.
    if (terms.size() == 1 && !side.is_constant) return Words(x, terms[0], packing);
    batch = Range(std::ssize(batch));
    terms = {std::ssize(side.kept)};
    return Words(WithTermsLast(x, side.kept, side.terms), terms[0], packing);
  };
  const Value a = words(left, sides_[0], attrs.lhs_batch, attrs.lhs_contracting);
  const Value b = words(right, sides_[1], attrs.rhs_batch, attrs.rhs_contracting);
  return Apply(kDotGeneral, {a, b}, attrs);
}

Value Contraction::InResult(int i, const Value& x) const {
  if (x.rank() == 0) return x.BroadcastTo(result_dims_, Ints());
  const Side& side = sides_[i];
  return x.Transposed(Join(side.kept, side.terms))
      .Reshaped(Pick(x.dims(), side.kept))
      .BroadcastTo(result_dims_, side.in_result);
}

}  // namespace tenzr::backend::cpu
