// SPDX-License-Identifier: Apache-2.0
// Rules for the boxes of object detectors: NonMaxSuppression and RoiAlign.

#include <cmath>

#include "frontend/array_impl.h"
#include "onnx/rules.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/range_check.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/control.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

// Bounds the time that a huge region takes. It is for each axis of one bin.
constexpr int64_t kMaxSamples = 1024;

struct Box {
  // From two opposite corners, or from a centre and sizes.
  Box(const float* numbers, bool is_centred) {
    for (const int i : {0, 1}) {
      const float a = numbers[i], b = numbers[i + 2];
      low[i] = is_centred ? a - b / 2 : std::min(a, b);
      high[i] = is_centred ? a + b / 2 : std::max(a, b);
    }
  }

  float Area() const { return (high[0] - low[0]) * (high[1] - low[1]); }

  float IntersectionOverUnion(const Box& other) const {
    float shared = 1;
    for (const int i : {0, 1})
      shared *= std::max(std::min(high[i], other.high[i]) - std::max(low[i], other.low[i]), 0.0F);
    return shared > 0 ? shared / (Area() + other.Area() - shared) : 0;
  }

  float low[2], high[2];
};

// The positions of the scores above the threshold, best first. Equal ones keep their order.
Ints Candidates(std::span<const float> scores, const std::vector<float>& threshold) {
  Ints order;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (threshold.empty() && std::isnan(scores[i])) Fail("a score is NaN");
    if (threshold.empty() || scores[i] > threshold[0]) order.push_back(i);
  }
  std::ranges::stable_sort(order, [&](int64_t a, int64_t b) { return scores[a] > scores[b]; });
  return order;
}

// Gives rows of example, class and box.
Array NonMaxSuppressionRule(const Call& call) {
  const Ints& dims = call[1].shape().Dims();
  if (dims.size() != 3 || call[0].shape() != Shape{dims[0], dims[2], 4})
    Fail("the boxes {} do not fit the scores {}", call[0].type(), call[1].type());
  const std::vector<float> numbers = call.KnownReals(0), scores = call.KnownReals(1);
  const int64_t most = call.Has(2) ? call.KnownInt(2) : 0, count = dims[2];
  const float limit = call.Has(3) ? call.Known(3).Item<float>() : 0;
  if (!(limit >= 0 && limit <= 1)) Fail("iou_threshold must be from 0 to 1, got {}", limit);
  const std::vector<float> threshold = call.KnownReals(4);
  const bool is_centred = call.Flag("center_point_box");
  Ints rows;
  for (int64_t list = 0; list < dims[0] * dims[1]; ++list) {
    const int64_t example = list / dims[1];
    std::vector<Box> kept;
    for (const int64_t i : Candidates(std::span(scores).subspan(list * count, count), threshold)) {
      if (std::ssize(kept) >= most) break;
      const Box box(&numbers[4 * (example * count + i)], is_centred);
      const auto overlaps = [&](const Box& other) {
        return box.IntersectionOverUnion(other) > limit;
      };
      if (std::ranges::any_of(kept, overlaps)) continue;
      kept.push_back(box);
      rows.insert(rows.end(), {example, list % dims[1], i});
    }
  }
  return Array::From(rows, {std::ssize(rows) / 3, 3});
}

// The bins of each region along one axis of the image. Its arrays are [regions, rows, columns], or
// broadcast to that.
class Bins {
 public:
  struct Pixel {
    Array position, weight;
  };

  // `axis` is 1 for rows, and 2 for columns.
  Bins(const Call& call, int64_t axis) : size_(call[0].shape().Dim(axis + 1)) {
    const std::string usual = call.opset() >= 16 ? "half_pixel" : "output_half_pixel";
    const std::string other = call.opset() >= 16 ? "output_half_pixel" : "half_pixel";
    const bool shifts =
        call.Choice("coordinate_transformation_mode", {usual, other}) == "half_pixel";
    const auto corner = [&](int64_t column) {
      return Reshape(call[1](kAll, column), {-1, 1, 1}) * call.Real("spatial_scale", 1) -
             (shifts ? 0.5 : 0);
    };
    const int64_t count = call.Integer(axis == 1 ? "output_height" : "output_width", 1);
    const int64_t ratio = call.Integer("sampling_ratio", 0);
    if (count < 1 || ratio < 0 || ratio > kMaxSamples)
      Fail("cannot make {} bins with a sampling_ratio of {}", count, ratio);
    const Array start = corner(2 - axis), extent = corner(4 - axis) - start;
    width_ = (shifts ? extent : Maximum(extent, 1)) / count;
    starts_ = start + plax::Iota(Replaced(Ints(3, 1), axis, count), axis, start.dtype()) * width_;
    samples_ = ratio > 0 ? Array::Full({1, 1, 1}, ratio, DType::kInt64)
                         : Astype(Maximum(Ceil(width_), 0), DType::kInt64);
    if (ratio > 0) return;
    in_range_ = detail::CheckRange(samples_, {0, kMaxSamples, "RoiAlign: a bin of ",
                                              Format(" pixels is wider than {}", kMaxSamples)});
    samples_ = Minimum(samples_, kMaxSamples);
  }

  const Array& samples() const { return samples_; }

  // The two pixels around sample `i` of each bin. More than one pixel outside, they weigh nothing.
  std::array<Pixel, 2> Around(const Array& i) const {
    const DType dtype = width_.dtype();
    const Array at =
        starts_ + (Astype(i, dtype) + 0.5) * width_ / Astype(Maximum(samples_, 1), dtype);
    const Array inside = Clip(at, 0, size_ - 1), fraction = inside - Floor(inside);
    const Array low = Astype(inside, DType::kInt64), is_far = (at < -1) | (at > size_);
    return {{{low, Where(is_far, 0, 1 - fraction)},
             {Minimum(low + 1, size_ - 1), Where(is_far, 0, fraction)}}};
  }

  // 0 for each bin, or NaN if its region is not valid.
  Array Zeros() const {
    return detail::NanUnless(in_range_, ZerosLike(width_)) +
           Where(IsFinite(starts_), ZerosLike(starts_), NAN);
  }

 private:
  int64_t size_;
  Array width_, starts_, samples_, in_range_;
};

// Each step takes one sample of every bin. Without a `sampling_ratio`, the number of steps depends
// on the largest region. The mode `max` takes the largest weighted pixel, as ONNX's reference does.
Array RoiAlignRule(const Call& call) {
  const Ints& dims = call[0].shape().Dims();
  const int64_t regions = call[2].shape().NumElements();
  if (dims.size() != 4 || call[1].shape() != Shape{regions, 4} || !IsInteger(call[2].dtype())) {
    Fail("the regions {} and their examples {} do not fit {}", call[1].type(), call[2].type(),
         call[0].type());
  }
  const bool averages = call.Choice("mode", {"avg", "max"}) == "avg";
  const Bins rows(call, 1), columns(call, 2);
  const Array examples = Astype(Reshape(call[2], {regions, 1, 1}), DType::kInt64);
  const Array in_range =
      detail::CheckRange(examples, {0, dims[0] - 1, "RoiAlign: the example ", " is out of range"});
  const Array pixels = Reshape(MoveAxis(call[0], 1, -1), {dims[0] * dims[2] * dims[3], dims[1]});
  const Array counts = rows.samples() * columns.samples(), across = Maximum(columns.samples(), 1);

  const auto step = [&](const Arrays& state) {
    const Array &number = state[0], &total = state[1];
    Arrays terms;
    for (const Bins::Pixel& y : rows.Around(FloorDivide(number, across))) {
      for (const Bins::Pixel& x : columns.Around(Remainder(number, across))) {
        const Array at = (examples * dims[2] + y.position) * dims[3] + x.position;
        terms.push_back(Take(pixels, at, 0) * ExpandDims(y.weight * x.weight, 3));
      }
    }
    Array next = averages ? total : Where(number == 0, terms[0], total);
    for (const Array& term : terms) next = averages ? next + term : Maximum(next, term);
    return Arrays{number + 1, Where(ExpandDims(number < counts, 3), next, total)};
  };
  const Array zeros = ExpandDims(rows.Zeros() + columns.Zeros(), 3);
  const Arrays start = {Array(int64_t{0}),
                        Array::Zeros(Replaced(zeros.shape().Dims(), 3, dims[1]), pixels.dtype())};
  const auto goes_on = [&](const Arrays& state) { return Arrays{Any(state[0] < counts)}; };
  const int64_t ratio = call.Integer("sampling_ratio", 0);
  Array y = (ratio > 0 ? plax::Scan(step, start, Arrays(), ratio * ratio)
                       : plax::While(goes_on, step, start))[1];
  if (averages) y /= Astype(ExpandDims(Maximum(counts, 1), 3), y.dtype());
  y += zeros;
  return MoveAxis(IsNull(in_range) ? y : detail::NanUnless(Reshape(in_range, {regions}), y), 3, 1);
}

}  // namespace

Rules DetectionRules() {
  return {
      {"NonMaxSuppression", {2, 5}, NonMaxSuppressionRule, {"center_point_box"}, {0, 1, 2, 3, 4}},
      {"RoiAlign",
       {3, 3},
       RoiAlignRule,
       {"coordinate_transformation_mode", "mode", "output_height", "output_width", "sampling_ratio",
        "spatial_scale"}},
  };
}

}  // namespace tenzr::onnx
