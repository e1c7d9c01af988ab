// SPDX-License-Identifier: Apache-2.0
// Rules for convolution and pooling, over x[batch, channels, spatial...].

#include "onnx/rules.h"
#include "tenzr/linalg/linalg.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::onnx {
namespace {

// How a window moves over the spatial axes. Each list has an entry for each of them.
struct Sweep {
  Ints window, strides, dilations, low, high;
  Ints overhang;  // How far the last window of `ceil_mode` passes the padding.
};

// The upper limit keeps a window's extent from overflowing.
Ints SpatialList(std::string_view name, const Ints& list, size_t length, int64_t least) {
  const auto is_valid = [&](int64_t entry) { return entry >= least && entry <= INT32_MAX; };
  if (list.size() != length || !std::ranges::all_of(list, is_valid)) {
    Fail("{} must be {} numbers from {} to {}, got {}", name, length, least, INT32_MAX, list);
  }
  return list;
}

// An attribute with `length` numbers, which are `least` by default.
Ints SpatialList(const Call& call, std::string_view name, size_t length, int64_t least) {
  return SpatialList(name, call.Find<Ints>(name).value_or(Ints(length, least)), length, least);
}

std::string PaddingMode(const Call& call) {
  return call.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

Sweep SweepOf(const Call& call, const Ints& window) {
  const Array& x = call[0];
  if (x.shape().Rank() < 3) Fail("expected [batch, channels, spatial...], got {}", x.type());
  const size_t axes = x.shape().Rank() - 2;
  Sweep sweep{SpatialList("the kernel's shape", window, axes, 1),
              SpatialList(call, "strides", axes, 1), SpatialList(call, "dilations", axes, 1)};
  const Ints pads = SpatialList(call, "pads", 2 * axes, 0);
  const std::string mode = PaddingMode(call);
  for (size_t i = 0; i < axes; ++i) {
    const int64_t size = x.shape().Dim(i + 2), stride = sweep.strides[i];
    const int64_t extent = (window[i] - 1) * sweep.dilations[i] + 1;
    // The padding on both sides together that so many windows need.
    const auto needed = [&](int64_t count) {
      return std::max<int64_t>((count - 1) * stride + extent - size, 0);
    };
    int64_t low = 0, high = 0, overhang = 0;
    if (mode.starts_with("SAME")) {
      const int64_t total = needed((size + stride - 1) / stride);
      low = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
      high = total - low;
    } else if (mode == "NOTSET") {
      low = pads[i];
      high = pads[i + axes];
      if (call.Flag("ceil_mode")) {
        // A window that would start in the padding after the elements is left out.
        int64_t count = (size + low + high - extent + stride - 1) / stride + 1;
        if ((count - 1) * stride >= size + low) --count;
        overhang = needed(count) - low - high;
      }
    }
    if (size + low + high + overhang < extent) {
      Fail("a window of {} does not fit axis {} of {}", extent, i + 2, x.type());
    }
    // A negative overhang takes padding away, and leaves the elements.
    sweep.low.push_back(low);
    sweep.high.push_back(std::clamp<int64_t>(high + overhang, 0, high));
    sweep.overhang.push_back(std::max<int64_t>(overhang, 0));
  }
  return sweep;
}

Ints WindowOf(const Call& call, const Array& x, const Array& kernel) {
  const int64_t rank = x.shape().Rank();
  if (kernel.shape().Rank() != rank || rank < 3) {
    Fail("expected an input and a kernel of one rank, at least 3, got {} and {}", x.type(),
         kernel.type());
  }
  const Ints window = Part(kernel.shape().Dims(), 2);
  if (const Ints declared = call.Find<Ints>("kernel_shape").value_or(window); declared != window) {
    Fail("kernel_shape is {}, but the kernel is {}", declared, kernel.type());
  }
  return window;
}

Array WithBias(const Call& call, const Array& y) {
  if (!call.Has(2)) return y;
  if (call[2].dtype() != y.dtype())
    Fail("the bias must be of {}, got {}", y.dtype(), call[2].type());
  return y + ByChannel(call[2], y);
}

Array ConvRule(const Call& call) { return WithBias(call, Convolved(call, call[0], call[1])); }

// It is a convolution of the input, spread out by the strides, with the kernel reversed. The kernel
// is [in, out / groups, spatial...], and `pads` are cut from the full result.
Array ConvTransposeRule(const Call& call) {
  const Array &x = call[0], &kernel = call[1];
  const Ints window =
      SpatialList("the kernel's shape", WindowOf(call, x, kernel), x.shape().Rank() - 2, 1);
  const size_t axes = window.size();
  const int64_t groups = call.Integer("group", 1), in = kernel.shape().Dim(0),
                out = kernel.shape().Dim(1);
  if (groups < 1 || in % groups != 0) Fail("{} channels do not make {} groups", in, groups);
  const Ints strides = SpatialList(call, "strides", axes, 1),
             dilations = SpatialList(call, "dilations", axes, 1);
  const Ints pads = SpatialList(call, "pads", 2 * axes, 0),
             extra = SpatialList(call, "output_padding", axes, 0);
  const std::optional<Ints> wanted = call.Find<Ints>("output_shape");
  const std::string mode = PaddingMode(call);
  Ints low, high;
  for (size_t i = 0; i < axes; ++i) {
    const int64_t size = x.shape().Dim(i + 2), reach = (window[i] - 1) * dilations[i];
    int64_t before = mode == "NOTSET" ? pads[i] : 0, after = mode == "NOTSET" ? pads[i + axes] : 0;
    if (wanted || mode.starts_with("SAME")) {
      const int64_t length =
          wanted ? SpatialList("output_shape", *wanted, axes, 0)[i] : size * strides[i];
      const int64_t total = (size - 1) * strides[i] + reach + 1 + extra[i] - length;
      before = total < 0 ? 0 : mode == "SAME_UPPER" ? total / 2 : total - total / 2;
      after = total - before;
    }
    low.push_back(reach - before);
    high.push_back(reach - after + extra[i]);
  }
  const Array by_group = Reshape(Flip(kernel, Range(2, 2 + std::ssize(window))),
                                 Join(Ints{groups, in / groups, out}, window));
  const Array forward =
      Reshape(SwapAxes(by_group, 1, 2), Join(Ints{groups * out, in / groups}, window));
  return WithBias(call, plax::Convolution(x, forward,
                                          {.pad_low = low,
                                           .pad_high = high,
                                           .lhs_dilation = strides,
                                           .rhs_dilation = dilations,
                                           .feature_groups = groups}));
}

Array Pool(const Array& x, Combiner combiner, const Sweep& sweep) {
  Ints high = sweep.high;
  for (size_t i = 0; i < high.size(); ++i) high[i] += sweep.overhang[i];
  return plax::ReduceWindow(x, {.combiner = combiner,
                                .sizes = Join(Ints{1, 1}, sweep.window),
                                .strides = Join(Ints{1, 1}, sweep.strides),
                                .pad_low = Join(Ints{0, 0}, sweep.low),
                                .pad_high = Join(Ints{0, 0}, high),
                                .window_dilation = Join(Ints{1, 1}, sweep.dilations)});
}

Array MaxPoolRule(const Call& call) {
  return Pool(call[0], Combiner::kMax, SweepOf(call, call.Required<Ints>("kernel_shape")));
}

// The divisor is found by pooling ones. The overhang never counts, even if the padding does.
Array AveragePoolRule(const Call& call) {
  const Array x = AtLeastFloat32(call[0]);
  Sweep sweep = SweepOf(call, call.Required<Ints>("kernel_shape"));
  const Array sums = Pool(x, Combiner::kAdd, sweep);
  Ints counted = Part(x.shape().Dims(), 2);
  if (call.Flag("count_include_pad")) {
    // ONNX's reference counts the overhang, and ONNX Runtime does not. PyTorch, whose exports have
    // such pools, sides with the latter, but has no dilated ones to settle what they mean.
    if (std::ranges::max(sweep.overhang) > 0 && std::ranges::max(sweep.dilations) > 1) {
      Fail("count_include_pad with ceil_mode and dilations is not supported");
    }
    for (size_t i = 0; i < counted.size(); ++i) {
      counted[i] += std::exchange(sweep.low[i], 0) + std::exchange(sweep.high[i], 0);
    }
  }
  const Array ones = Array::Ones(Join(Ints{1, 1}, counted), x.dtype());
  return Astype(sums / Pool(ones, Combiner::kAdd, sweep), call[0].dtype());
}

// The norm of a window is that of the norms of its rows, so the axes are taken one at a time. Norm
// scales each row, whose powers might otherwise leave the type's range.
Array LpPoolRule(const Call& call) {
  const int64_t p = call.Integer("p", 2);
  if (p < 1) Fail("p must be positive, got {}", p);
  const Sweep sweep = SweepOf(call, call.Required<Ints>("kernel_shape"));
  Array x = AtLeastFloat32(call[0]);
  const Ints none(x.shape().Rank());
  for (int64_t i = 0; i < std::ssize(sweep.window); ++i) {
    const int64_t axis = i + 2, reach = (sweep.window[i] - 1) * sweep.dilations[i];
    x = plax::Pad(x, Array::Zeros({}, x.dtype()), Replaced(none, axis, sweep.low[i]),
                  Replaced(none, axis, sweep.high[i] + sweep.overhang[i]));
    const Shape taps = {(x.shape().Dim(axis) - reach - 1) / sweep.strides[i] + 1, sweep.window[i]};
    const Array positions = plax::Iota(taps, 0, DType::kInt64) * sweep.strides[i] +
                            plax::Iota(taps, 1, DType::kInt64) * sweep.dilations[i];
    x = linalg::Norm(Take(x, positions, axis), axis + 1, {.ord = static_cast<double>(p)});
  }
  return Astype(x, call[0].dtype());
}

// The operand is [batch, channels * taps of a window, windows]. Each element is added where its tap
// falls in the padded image.
Array Col2ImRule(const Call& call) {
  const size_t axes = call.KnownInts(1).size();
  const Ints image = SpatialList("image_shape", call.KnownInts(1), axes, 1),
             window = SpatialList("block_shape", call.KnownInts(2), axes, 1);
  const Ints strides = SpatialList(call, "strides", axes, 1),
             dilations = SpatialList(call, "dilations", axes, 1),
             pads = SpatialList(call, "pads", 2 * axes, 0);
  Ints padded, counts, limits;
  for (size_t i = 0; i < axes; ++i) {
    padded.push_back(image[i] + pads[i] + pads[i + axes]);
    limits.push_back(image[i] + pads[i]);
    const int64_t room = padded[i] - (window[i] - 1) * dilations[i] - 1;
    if (room < 0) Fail("blocks of {} do not fit an image of {}", window, image);
    counts.push_back(room / strides[i] + 1);
  }
  const Shape taps = Join(window, counts);
  const Ints& dims = call[0].shape().Dims();
  if (axes == 0 || dims.size() != 3 || dims[1] % Product(window) != 0 || dims[2] != Product(counts))
    Fail("{} does not hold {} blocks of {}", call[0].type(), counts, window);
  const Ints leading = {dims[0], dims[1] / Product(window)};
  const auto rank = static_cast<int64_t>(axes);
  Arrays coordinates;
  for (const int64_t i : Range(rank)) {
    coordinates.push_back(plax::Iota(taps, i, DType::kInt64) * dilations[i] +
                          plax::Iota(taps, rank + i, DType::kInt64) * strides[i]);
  }
  const Ints spatial = Range(2, 2 + rank);
  const Array sums = plax::Scatter(
      Array::Zeros(Join(leading, padded), call[0].dtype()), Stack(coordinates, -1),
      Reshape(call[0], Join(leading, taps.Dims())),
      {{.window_dims = Range(2), .collapsed_dims = spatial, .index_map = spatial}, Combiner::kAdd});
  return plax::Slice(sums, Join(Ints(2), Part(pads, 0, axes)), Join(leading, limits));
}

}  // namespace

Array Convolved(const Call& call, const Array& x, const Array& kernel) {
  const Sweep sweep = SweepOf(call, WindowOf(call, x, kernel));
  return plax::Convolution(x, kernel,
                           {.strides = sweep.strides,
                            .pad_low = sweep.low,
                            .pad_high = sweep.high,
                            .rhs_dilation = sweep.dilations,
                            .feature_groups = call.Integer("group", 1)});
}

Rules WindowRules() {
  const auto sweep_and = [](auto... others) {
    return std::vector<std::string_view>{"auto_pad", "dilations", "kernel_shape",
                                         "pads",     "strides",   others...};
  };
  return {
      {"AveragePool", {1, 1}, AveragePoolRule, sweep_and("ceil_mode", "count_include_pad")},
      {"Col2Im", {3, 3}, Col2ImRule, {"dilations", "pads", "strides"}, {1, 2}},
      {"Conv", {2, 3}, ConvRule, sweep_and("group")},
      {"ConvTranspose",
       {2, 3},
       ConvTransposeRule,
       sweep_and("group", "output_padding", "output_shape")},
      {"LpPool", {1, 1}, LpPoolRule, sweep_and("ceil_mode", "p")},
      // `storage_order` concerns only the output of indices, which is refused.
      {"MaxPool", {1, 1}, MaxPoolRule, sweep_and("ceil_mode", "storage_order")},
  };
}

}  // namespace tenzr::onnx
