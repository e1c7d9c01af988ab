// SPDX-License-Identifier: Apache-2.0
// Computes supports lazily, and while tracing where that is possible.

#include "transforms/autodiff/support.h"

#include <cstring>

#include "tenzr/frontend/untraced.h"

namespace tenzr {
namespace {

// A longer chain of supports is computed, which bounds the recursion and frees their arrays.
constexpr int kMaxPendingDepth = 100;
// While tracing, a larger support is left to the program.
constexpr int64_t kMaxKnownElements = 1 << 26;
// A larger one is computed again by the program, where it fuses, instead of being a constant.
constexpr int64_t kMaxConstantElements = 1 << 11;

// A broadcast that has not been written out counts as not whole, since its source was not.
bool IsAllTrue(const Array& known) {
  const detail::Tensor& mask = ContentsOf(known).tensor;
  if (ContentsOf(known).device || !mask.IsDense()) return false;
  return std::memchr(mask.data(), 0, mask.size()) == nullptr;
}

}  // namespace

struct Support::Node {
  Formula formula;  // Null once it has been computed.
  std::vector<Support> parts;
  Arrays arrays;
  bool is_union = false;
  int depth = 0;
  // The value if it is not traced, and the same as the program computes it. Neither if it is whole.
  Array known, traced;
};

Support Support::Empty(const Shape& shape) {
  return Of(shape,
            [shape](const Arrays&, const Arrays&) { return Array::Zeros(shape, DType::kBool); },
            {});
}

Support Support::Given(const Array& mask, Guard guard) {
  return Of(
      mask.shape(), [](const Arrays&, const Arrays& given) { return given[0]; }, {}, {mask}, guard);
}

Support Support::Of(const Shape& shape, Formula formula, std::vector<Support> parts,
                    const Arrays& arrays, Guard guard) {
  if (!parts.empty() && std::ranges::all_of(parts, &Support::IsWhole)) return Whole(shape);
  int depth = 0;
  for (const Support& part : parts) {
    if (part.IsWhole()) continue;
    if (part.node_->depth == kMaxPendingDepth) part.Compute();
    guard = std::max(guard, part.guard_);
    depth = std::max(depth, part.node_->depth + 1);
  }
  return {shape, guard,
          std::make_shared<Node>(Node{std::move(formula), std::move(parts), arrays, false, depth})};
}

Support Support::Union(const Support& a, const Support& b) {
  if (a.IsWhole() || b.IsWhole()) return Whole(a.shape_);
  if (a.node_ == b.node_) return a;
  const auto either = [](const Arrays& masks, const Arrays&) { return masks[0] | masks[1]; };
  Support both = Of(a.shape_, either, {a, b});
  both.node_->is_union = true;
  for (const int64_t axis : a.uniform_axes_) {
    if (b.IsUniformAlong(axis)) both.uniform_axes_.push_back(axis);
  }
  return both;
}

Support Support::Broadcast(const Shape& shape, const Ints& axes) const {
  const auto spread = [shape, axes](const Arrays& masks, const Arrays&) {
    return plax::Broadcast(masks[0], shape, axes);
  };
  Support result = Of(shape, spread, {*this});
  for (int64_t axis = 0; axis < shape.Rank(); ++axis) {
    const int64_t own = IndexOf(axes, axis);
    if (own == shape_.Rank() || shape_.Dim(own) == 1 || IsUniformAlong(own))
      result.uniform_axes_.push_back(axis);
  }
  return result;
}

Support Support::Projected(const Ints& own_axes, const Shape& shape, const Ints& axes) const {
  if (IsWhole()) return Whole(shape);
  const Ints ascending = SortOrder(axes), kept = Pick(own_axes, ascending);
  const Ints others = OtherAxes(shape_.Rank(), kept);
  Ints limits = shape_.Dims();
  for (const int64_t axis : others) {
    if (IsUniformAlong(axis)) limits[axis] = std::min<int64_t>(limits[axis], 1);
  }
  const auto any = [kept, others, limits](const Arrays& masks, const Arrays&) {
    const Array reduced = Any(plax::Slice(masks[0], Ints(limits.size()), limits), others);
    return plax::Transpose(reduced, InversePermutation(SortOrder(kept)));
  };
  return Of(Pick(shape_.Dims(), kept), any, {*this}).Broadcast(shape, Pick(axes, ascending));
}

bool Support::IsWhole() const {
  return !node_ || (!node_->formula && IsNull(node_->known) && IsNull(node_->traced));
}

Array Support::Mask() const {
  Compute();
  if (IsWhole()) return {};
  if (IsNull(node_->traced) && IsStaging()) {
    node_->traced = BindOne(OpCode::kConstant, {}, ConstantAttrs{ReadTensor("Grad", node_->known)});
  }
  return IsNull(node_->traced) ? node_->known : node_->traced;
}

void Support::Compute() const {
  if (!node_ || !node_->formula) return;
  const Node job = std::exchange(*node_, {});
  for (const Support& part : job.parts) {
    part.Compute();
    if (job.is_union && part.IsWhole()) return;
  }
  if (!job.parts.empty() && std::ranges::all_of(job.parts, &Support::IsWhole)) return;
  const auto evaluate = [&](const auto& mask_of) {
    Arrays masks;
    for (const Support& part : job.parts)
      masks.push_back(part.IsWhole() ? Array::Ones(part.shape_, DType::kBool) : mask_of(part));
    return job.formula(masks, job.arrays);
  };
  const int64_t size = shape_.NumElements();
  const auto is_known = [](const Support& part) {
    return part.IsWhole() || !IsNull(part.node_->known);
  };
  if (std::ranges::all_of(job.parts, is_known) &&
      std::ranges::none_of(job.arrays, &Array::IsSymbolic) &&
      (size <= kMaxKnownElements || !IsStaging())) {
    const Array known = detail::Untraced(
        [&] { return Arrays{evaluate([](const Support& part) { return part.node_->known; })}; })[0];
    if (IsAllTrue(known)) return;
    node_->known = known;
    if (size <= kMaxConstantElements || !IsStaging()) return;
  }
  node_->traced = evaluate([](const Support& part) { return part.Mask(); });
}

}  // namespace tenzr
