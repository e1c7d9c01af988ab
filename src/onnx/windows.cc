// SPDX-License-Identifier: Apache-2.0
// Rules for convolution and pooling, over x[batch, channels, spatial...].

#include "onnx/rules.h"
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

Sweep SweepOf(const Call& call, const Ints& window) {
  const Array& x = call[0];
  if (x.shape().Rank() < 3) Fail("expected [batch, channels, spatial...], got {}", x.type());
  const size_t axes = x.shape().Rank() - 2;
  const auto list = [&](std::string_view name, size_t length, int64_t least) {
    return SpatialList(name, call.Find<Ints>(name).value_or(Ints(length, least)), length, least);
  };
  Sweep sweep{SpatialList("the kernel's shape", window, axes, 1), list("strides", axes, 1),
              list("dilations", axes, 1)};
  const Ints pads = list("pads", 2 * axes, 0);
  const std::string mode = call.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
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

Array ConvRule(const Call& call) {
  const Array &x = call[0], &kernel = call[1];
  const int64_t rank = x.shape().Rank();
  if (kernel.shape().Rank() != rank || rank < 3) {
    Fail("expected an input and a kernel of one rank, at least 3, got {} and {}", x.type(),
         kernel.type());
  }
  const Ints window = Part(kernel.shape().Dims(), 2);
  if (const Ints declared = call.Find<Ints>("kernel_shape").value_or(window); declared != window) {
    Fail("kernel_shape is {}, but the kernel is {}", declared, kernel.type());
  }
  const Sweep sweep = SweepOf(call, window);
  Array y = plax::Convolution(x, kernel,
                              {.strides = sweep.strides,
                               .pad_low = sweep.low,
                               .pad_high = sweep.high,
                               .rhs_dilation = sweep.dilations,
                               .feature_groups = call.Integer("group", 1)});
  if (!call.Has(2)) return y;
  if (const ArrayType expected{{y.shape().Dim(1)}, y.dtype()}; call[2].type() != expected) {
    Fail("the bias must be {}, got {}", expected, call[2].type());
  }
  return y + ExpandDims(call[2], Range(1, rank - 1));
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

}  // namespace

Rules WindowRules() {
  const auto sweep_and = [](auto... others) {
    return std::vector<std::string_view>{"auto_pad", "dilations", "kernel_shape",
                                         "pads",     "strides",   others...};
  };
  return {
      {"AveragePool", {1, 1}, AveragePoolRule, sweep_and("ceil_mode", "count_include_pad")},
      {"Conv", {2, 3}, ConvRule, sweep_and("group")},
      // `storage_order` concerns only the output of indices, which is refused.
      {"MaxPool", {1, 1}, MaxPoolRule, sweep_and("ceil_mode", "storage_order")},
  };
}

}  // namespace tenzr::onnx
