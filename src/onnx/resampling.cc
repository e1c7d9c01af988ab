// SPDX-License-Identifier: Apache-2.0
// Rules for Resize and GridSample.
//
// Resizing is separable. Along each axis in turn, an element of the result is a weighted sum of a
// few of the operand's, its taps. The positions and weights are worked out here, while tracing, so
// the program holds only gathers and products.
//
// Sizes and positions are computed in float32, in ONNX Runtime's order of operations. A scale is
// stored as a float32, and only such rounding brings 10 times 0.7 back to 7.

#include <cmath>

#include "onnx/rules.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

// Bounds the tables of taps for one axis.
constexpr double kMaxTaps = 1 << 28;
// A position this near a half counts as one, since the division that gave it may just miss.
constexpr double kTie = 1e-6;

struct Stretch {
  int64_t axis, from, to;
  float scale;
  float start = 0, end = 1;  // The region of interest.
};

std::vector<Stretch> StretchesOf(const Call& call) {
  const Shape& shape = call[0].shape();
  const Ints axes = AxesIn(shape.Rank(), call.Find<Ints>("axes").value_or(Range(shape.Rank())));
  const std::vector<float> region = call.KnownReals(1);
  std::vector<float> scales = call.KnownReals(2);
  const Ints sizes = call.Has(3) ? call.KnownInts(3) : Ints();
  if (scales.size() + sizes.size() != axes.size() || (!scales.empty() && !sizes.empty())) {
    Fail("expected either scales or sizes, for {} axes", axes.size());
  }
  for (size_t i = 0; i < sizes.size(); ++i)
    scales.push_back(static_cast<float>(sizes[i]) / static_cast<float>(shape.Dim(axes[i])));
  const std::string policy =
      call.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (!sizes.empty() && policy != "stretch") {
    scales.assign(axes.size(),
                  policy == "not_larger" ? std::ranges::min(scales) : std::ranges::max(scales));
  }
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t from = shape.Dim(axes[i]);
    if (from == 0) continue;
    const float product = scales[i] * static_cast<float>(from);
    if (!(scales[i] > 0 && product < kMaxTaps))
      Fail("cannot scale a size of {} by {}", from, scales[i]);
    int64_t to = sizes.empty() ? static_cast<int64_t>(product) : std::llround(product);
    if (!sizes.empty() && policy == "stretch") to = sizes[i];
    if (scales[i] == 1) to = from;  // It may have more digits than a float32.
    Stretch& stretch = stretches.emplace_back(Stretch{axes[i], from, to, scales[i]});
    if (region.size() == 2 * axes.size())
      std::tie(stretch.start, stretch.end) = std::pair{region[i], region[i + axes.size()]};
  }
  return stretches;
}

// Where element `y` of the result lies in the operand.
float SourceOf(const std::string& mode, const Stretch& s, float y) {
  const auto from = static_cast<float>(s.from), to = static_cast<float>(s.to);
  if (mode == "asymmetric") return y / s.scale;
  if (mode == "tf_half_pixel_for_nn") return (y + 0.5F) / s.scale;
  if (mode == "align_corners") return s.to == 1 ? 0 : y * (from - 1) / (to - 1);
  if (mode == "tf_crop_and_resize") {
    if (s.to == 1) return 0.5F * (s.start + s.end) * (from - 1);
    return s.start * (from - 1) + y * (s.end - s.start) * (from - 1) / (to - 1);
  }
  if (mode == "half_pixel_symmetric") {
    const double offset = from / 2 * (1 - to / (s.scale * from));
    return static_cast<float>(offset + (y + 0.5) / s.scale - 0.5);
  }
  return mode == "pytorch_half_pixel" && s.to == 1 ? 0 : (y + 0.5F) / s.scale - 0.5F;
}

std::vector<double> SourcePositions(const std::string& mode, const Stretch& s) {
  std::vector<double> sources;
  for (const int64_t i : Range(s.to)) {
    const double x = SourceOf(mode, s, static_cast<float>(i));
    if (!std::isfinite(x)) Fail("the region of interest is not finite");
    sources.push_back(std::clamp(x, -kMaxTaps, kMaxTaps));
  }
  return sources;
}

Array Nearest(const Call& call, const Array& x, const Stretch& s,
              const std::vector<double>& sources) {
  const std::string mode =
      call.Choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  Ints positions;
  bool repeats = s.to % s.from == 0;
  for (const double source : sources) {
    const double rounded = mode == "floor"               ? std::floor(source)
                           : mode == "ceil"              ? std::ceil(source)
                           : mode == "round_prefer_ceil" ? std::floor(source + 0.5 + kTie)
                                                         : std::ceil(source - 0.5 - kTie);
    const int64_t position = std::clamp<int64_t>(static_cast<int64_t>(rounded), 0, s.from - 1);
    repeats = repeats && position == std::ssize(positions) * s.from / s.to;
    positions.push_back(position);
  }
  return repeats ? Repeat(x, s.to / s.from, s.axis) : Take(x, Array::From(positions), s.axis);
}

// Keys' cubic, at a distance from 0 to 2. It takes numbers and arrays.
template <class T>
T CubicNear(const T& d, double a) {
  return ((a + 2) * d - (a + 3)) * d * d + 1;
}
template <class T>
T CubicFar(const T& d, double a) {
  return a * (((d - 5) * d + 8) * d - 4);
}

Array AlongAxis(const Array& vector, const Array& x, int64_t axis) {
  return ExpandDims(vector, Range(1, x.shape().Rank() - axis));
}

// With `antialias`, the filter widens by as much as the axis shrinks.
Array Interpolated(const Call& call, const Array& x, const Stretch& s,
                   const std::vector<double>& sources, bool is_cubic) {
  const double shrink = call.Flag("antialias") ? std::min<double>(s.scale, 1) : 1,
               a = call.Real("cubic_coeff_a", -0.75F);
  const double radius = std::ceil((is_cubic ? 2 : 1) / shrink);
  if (radius * static_cast<double>(s.to + 1) > kMaxTaps)
    Fail("a scale of {} needs too wide a filter", s.scale);
  const auto reach = static_cast<int64_t>(radius);
  const bool excludes_outside = call.Flag("exclude_outside");
  std::vector<Ints> positions(2 * reach);
  std::vector<std::vector<double>> weights(2 * reach);
  for (const double source : sources) {
    double total = 0;
    for (int64_t tap = 0; tap < 2 * reach; ++tap) {
      const int64_t at = static_cast<int64_t>(std::floor(source)) + tap + 1 - reach;
      const double d = std::abs(static_cast<double>(at) - source) * shrink;
      const double weight = !is_cubic ? std::max(1 - d, 0.0)
                            : d <= 1  ? CubicNear(d, a)
                            : d < 2   ? CubicFar(d, a)
                                      : 0;
      positions[tap].push_back(std::clamp<int64_t>(at, 0, s.from - 1));
      total +=
          weights[tap].emplace_back(excludes_outside && at != positions[tap].back() ? 0 : weight);
    }
    for (std::vector<double>& tap : weights) tap.back() /= total == 0 ? 1 : total;
  }
  Array sum;
  for (int64_t tap = 0; tap < 2 * reach; ++tap) {
    const Array weight = AlongAxis(Astype(Array::From(weights[tap]), x.dtype()), x, s.axis);
    const Array term = Take(x, Array::From(positions[tap]), s.axis) * weight;
    sum = tap == 0 ? term : sum + term;
  }
  return sum;
}

Array ResizeRule(const Call& call) {
  const std::string mode = call.Choice("mode", {"nearest", "linear", "cubic"});
  const std::string mapping =
      call.Choice("coordinate_transformation_mode",
                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                   "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  const bool crops = mapping == "tf_crop_and_resize";
  if (mode != "nearest" && !IsFloating(call[0].dtype()))
    Fail("mode '{}' is not supported for {}", mode, call[0].type());
  const std::vector<Stretch> stretches = StretchesOf(call);
  // As in ONNX Runtime and PyTorch, a scale that changes no size changes nothing.
  if (!crops && std::ranges::all_of(stretches, [](const Stretch& s) { return s.to == s.from; }))
    return call[0];
  Array x = mode == "nearest" ? call[0] : AtLeastFloat32(call[0]);
  Array is_outside(false);
  for (const Stretch& stretch : stretches) {
    if (stretch.scale == 1 && (!crops || (stretch.start == 0 && stretch.end == 1))) continue;
    const std::vector<double> sources = SourcePositions(mapping, stretch);
    x = mode == "nearest" ? Nearest(call, x, stretch, sources)
                          : Interpolated(call, x, stretch, sources, mode == "cubic");
    if (!crops) continue;
    const Array at = AlongAxis(Array::From(sources), x, stretch.axis);
    is_outside = is_outside | (at < 0) | (at > stretch.from - 1);
  }
  return Astype(crops ? Where(is_outside, call.Real("extrapolation_value", 0), x) : x,
                call[0].dtype());
}

// One element that GridSample reads along one axis, for each point of the grid.
struct Tap {
  Array position, weight;
  Array is_padding;  // Then the element counts as 0, even if the one at `position` is NaN.
};

// `coordinate` runs from -1 to 1 over an axis of `size`.
std::vector<Tap> GridTaps(const Call& call, const Array& coordinate, double size) {
  const std::string mode =
      call.Choice("mode", {"linear", "nearest", "cubic", "bilinear", "bicubic"});
  const std::string padding = call.Choice("padding_mode", {"zeros", "border", "reflection"});
  const double low = call.Flag("align_corners") ? 0 : -0.5, span = size - 1 - 2 * low;
  const auto inside = [&](const Array& at) {
    const bool reflects = padding == "reflection" && span > 0;
    return Clip(reflects ? low + span - Abs(Remainder(at - low, 2 * span) - span) : at, 0,
                size - 1);
  };
  const auto tap = [&](const Array& at, const Array& weight) {
    const Array is_padding = padding == "zeros" ? (at < 0) | (at > size - 1) : Array(false);
    return Tap{Astype(inside(at), DType::kInt64), Where(is_padding, 0, weight), is_padding};
  };
  Array at = low + (coordinate + 1) * (span / 2);
  if (padding != "zeros" && !mode.ends_with("cubic")) at = inside(at);
  if (mode == "nearest") return {tap(Round(at), Where(IsNan(at), at, 1))};
  const Array left = Floor(at), d = at - left;
  if (mode.ends_with("linear")) return {tap(left, 1 - d), tap(left + 1, d)};
  constexpr double kA = -0.75;
  return {tap(left - 1, CubicFar(d + 1, kA)), tap(left, CubicNear(d, kA)),
          tap(left + 1, CubicNear(1 - d, kA)), tap(left + 2, CubicFar(2 - d, kA))};
}

// The grid's last axis lists a point's coordinates from the last spatial axis to the first.
Array GridSampleRule(const Call& call) {
  const Array x = AtLeastFloat32(call[0]), grid = AtLeastFloat32(call[1]);
  const int64_t rank = x.shape().Rank(), axes = rank - 2;
  if (axes < 1 || axes > 3 || grid.shape().Rank() != rank || grid.shape().Dim(-1) != axes ||
      grid.shape().Dim(0) != x.shape().Dim(0)) {
    Fail("the grid {} does not fit {}", grid.type(), x.type());
  }
  const Ints batch = Part(x.shape().Dims(), 0, 2), points = Part(grid.shape().Dims(), 1, rank - 1);
  const Arrays coordinates = Unstack(Reshape(grid, {batch[0], 1, Product(points), axes}), -1);
  std::vector<Tap> corners = {{Array(int64_t{0}), Array::Ones({}, grid.dtype()), Array(false)}};
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t size = x.shape().Dim(axis + 2);
    std::vector<Tap> more;
    for (const Tap& tap : GridTaps(call, coordinates[axes - 1 - axis], static_cast<double>(size))) {
      for (const Tap& corner : corners) {
        more.push_back({corner.position * size + tap.position, corner.weight * tap.weight,
                        corner.is_padding | tap.is_padding});
      }
    }
    corners = std::move(more);
  }
  const Array flat = Reshape(x, Join(batch, Ints{Product(Part(x.shape().Dims(), 2))}));
  Array sum = Array::Zeros({}, x.dtype());
  for (const Tap& corner : corners)
    sum =
        sum + Where(corner.is_padding, 0, TakeAlongAxis(flat, corner.position, 2)) * corner.weight;
  return Astype(Reshape(sum, Join(batch, points)), call[0].dtype());
}

}  // namespace

Rules ResamplingRules() {
  return {
      With(Halves::kLikeFirst,
           {"GridSample", {2, 2}, GridSampleRule, {"align_corners", "mode", "padding_mode"}}),
      {"Resize",
       {1, 4},
       ResizeRule,
       {"antialias", "axes", "coordinate_transformation_mode", "cubic_coeff_a", "exclude_outside",
        "extrapolation_value", "keep_aspect_ratio_policy", "mode", "nearest_mode"},
       {1, 2, 3}},
  };
}

}  // namespace tenzr::onnx
