// SPDX-License-Identifier: Apache-2.0
// From layers' options and channels-last arrays to the window primitives.

#include "tenzr/nn/convolution.h"

#include "common/lists.h"
#include "nn/support.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr::nn {
namespace {

template <class T>
std::vector<T> ForEachAxis(const char* op, const char* name, const std::vector<T>& list,
                           size_t axes) {
  if (list.size() == 1) return std::vector<T>(axes, list[0]);
  if (list.size() != axes) {
    Fail("{}: {} must have one entry, or one for each of {} spatial axes, but has {}", op, name,
         axes, list.size());
  }
  return list;
}

Ints Sizes(const char* op, const char* name, const Ints& list, size_t axes) {
  for (const int64_t size : list) {
    if (size <= 0 || size > INT32_MAX) Fail("{}: {} must be in [1, 2^31), got {}", op, name, list);
  }
  return ForEachAxis(op, name, list, axes);
}

// How a window moves over x, with an entry for each spatial axis.
struct Sweep {
  Sweep(const char* op, const Array& x, const Ints& window, const ConvOptions& options)
      : op(op),
        axes(std::ssize(window)),
        strides(Sizes(op, "strides", options.strides, axes)),
        dilation(Sizes(op, "dilation", options.dilation, axes)),
        extents(Sizes(op, "the window", window, axes)),
        low(axes),
        high(axes) {
    const int64_t batch_axes = x.shape().Rank() - axes - 1;
    if (axes == 0) Fail("{}: the window must have an axis", op);
    if (batch_axes < 0)
      Fail("{}: expected {} spatial axes and features, got {}", op, axes, x.type());
    batch = Part(x.shape().Dims(), 0, batch_axes);
    sizes = Part(x.shape().Dims(), batch_axes, batch_axes + axes);
    for (int64_t i = 0; i < axes; ++i) extents[i] = (window[i] - 1) * dilation[i] + 1;
    if (options.padding.widths.empty()) return;
    const Padding::Widths widths = ForEachAxis(op, "padding", options.padding.widths, axes);
    for (int64_t i = 0; i < axes; ++i) {
      std::tie(low[i], high[i]) = widths[i];
      if (std::min(low[i], high[i]) < -INT32_MAX || std::max(low[i], high[i]) > INT32_MAX) {
        Fail("{}: padding must be below 2^31, got {} and {}", op, low[i], high[i]);
      }
    }
  }

  // Settles the padding of a convolution or pooling.
  void Fit(const Padding& padding) {
    for (int64_t i = 0; i < axes; ++i) {
      if (padding.is_same) {
        const int64_t last_start = (sizes[i] - 1) / strides[i] * strides[i];
        const int64_t total = std::max<int64_t>(last_start + extents[i] - sizes[i], 0);
        low[i] = total / 2;
        high[i] = total - low[i];
      }
      if (extents[i] > sizes[i] + low[i] + high[i]) {
        Fail("{}: a window that spans {} does not fit in spatial sizes {}; features go last", op,
             extents, sizes);
      }
    }
  }

  // Turns what a transposed convolution cuts into the padding of the convolution that computes it.
  void FitTransposed(const Padding& padding) {
    for (int64_t i = 0; i < axes; ++i) {
      if (padding.is_same) {
        low[i] = std::max<int64_t>(extents[i] - strides[i], 0) / 2;
        high[i] = extents[i] - strides[i] - low[i];
      }
      if ((sizes[i] - 1) * strides[i] + extents[i] <= low[i] + high[i]) {
        Fail("{}: the padding leaves nothing of spatial sizes {}", op, sizes);
      }
      low[i] = extents[i] - 1 - low[i];
      high[i] = extents[i] - 1 - high[i];
    }
  }

  const char* op;
  int64_t axes;
  Ints strides, dilation, extents, low, high, batch, sizes;
};

// The primitive takes one batch axis, and operands of one type.
Array Convolve(const Array& x, const Array& weight, const Sweep& sweep, int64_t groups,
               bool transposed) {
  const int64_t axes = sweep.axes;
  const Ints layout = Join(Ints{0, axes + 1}, Range(1, axes + 1));
  const DType dtype = PromoteTypes(x.dtype(), weight.dtype());
  const Ints flat = Join(Ints{Product(sweep.batch)}, sweep.sizes, Ints{x.shape().Dim(-1)});
  const Array y = plax::Convolution(Reshape(Astype(x, dtype), flat), Astype(weight, dtype),
                                    {.lhs_layout = layout,
                                     .rhs_layout = Join(Ints{axes + 1, axes}, Range(axes)),
                                     .out_layout = layout,
                                     .strides = transposed ? Ints{} : sweep.strides,
                                     .pad_low = sweep.low,
                                     .pad_high = sweep.high,
                                     .lhs_dilation = transposed ? sweep.strides : Ints{},
                                     .rhs_dilation = sweep.dilation,
                                     .feature_groups = groups});
  return Reshape(y, Join(sweep.batch, Part(y.shape().Dims(), 1)));
}

Ints WindowOf(const char* op, const Array& weight, int64_t groups) {
  ExpectPositive(op, "groups", groups);
  if (weight.shape().Rank() < 3 || weight.shape().Dim(-1) % groups != 0) {
    Fail(
        "{}: the weight must have a window and two axes of features, the last in {} groups; got {}",
        op, groups, weight.type());
  }
  return Part(weight.shape().Dims(), 0, weight.shape().Rank() - 2);
}

// From [window..., a / groups, b] to [window..., b / groups, a].
Array SwapFeatures(const Array& weight, const Ints& window, int64_t groups) {
  const int64_t a = weight.shape().Dim(-2);
  const int64_t b = weight.shape().Dim(-1) / groups;
  const Array grouped = Reshape(weight, Join(window, Ints{a, groups, b}));
  return Reshape(SwapAxes(grouped, -1, -3), Join(window, Ints{b, groups * a}));
}

Array NewKernel(const char* op, const random::Key& key, int64_t inputs, int64_t outputs,
                const Ints& window, int64_t groups, const InitOptions& init) {
  ExpectPositive(op, "inputs", inputs);
  ExpectPositive(op, "outputs", outputs);
  ExpectPositive(op, "groups", groups);
  if (window.empty()) Fail("{}: the window must have an axis", op);
  if (inputs % groups != 0 || outputs % groups != 0) {
    Fail("{}: {} groups do not divide {} inputs and {} outputs", op, groups, inputs, outputs);
  }
  const Ints sizes = Sizes(op, "the window", window, window.size());
  return NewWeight(op, key, Join(sizes, Ints{inputs / groups, outputs}), init);
}

Array Pool(const char* op, Combiner combiner, const Array& x, const Ints& window,
           const PoolOptions& options) {
  Sweep sweep(op, x, window,
              {options.strides.empty() ? IntList(window) : options.strides, options.padding});
  sweep.Fit(options.padding);
  const auto on_all_axes = [&](const Ints& spatial, int64_t other) {
    return Join(Ints(sweep.batch.size(), other), spatial, Ints{other});
  };
  return plax::ReduceWindow(x, {combiner, on_all_axes(window, 1), on_all_axes(sweep.strides, 1),
                                on_all_axes(sweep.low, 0), on_all_axes(sweep.high, 0)});
}

}  // namespace

Padding Padding::Same() {
  Padding padding;
  padding.is_same = true;
  return padding;
}

Conv Conv::Init(const random::Key& key, Int inputs, Int outputs, const IntList& window,
                const ConvOptions& options, const InitOptions& init) {
  return {NewKernel("Conv", key, inputs, outputs, window, options.groups, init),
          NewBias(outputs, init), options};
}

Array Conv::operator()(const Array& x) const {
  const Scope scope = LayerScope(weight);
  Sweep sweep("Conv", x, WindowOf("Conv", weight, options.groups), options);
  ExpectFeatures("Conv", x, weight.shape().Dim(-2) * options.groups);
  sweep.Fit(options.padding);
  return AddBias("Conv", Convolve(x, weight, sweep, options.groups, false), bias);
}

ConvTranspose ConvTranspose::Init(const random::Key& key, Int inputs, Int outputs,
                                  const IntList& window, const ConvOptions& options,
                                  const InitOptions& init) {
  // Drawn in Conv's order, so that the initialiser sees this layer's own fan-in.
  const Array kernel =
      NewKernel("ConvTranspose", key, inputs, outputs, window, options.groups, init);
  return {SwapFeatures(kernel, window, options.groups), NewBias(outputs, init), options};
}

Array ConvTranspose::operator()(const Array& x) const {
  const Scope scope = LayerScope(weight);
  const Ints window = WindowOf("ConvTranspose", weight, options.groups);
  Sweep sweep("ConvTranspose", x, window, options);
  ExpectFeatures("ConvTranspose", x, weight.shape().Dim(-1));
  sweep.FitTransposed(options.padding);
  const Array kernel = Flip(SwapFeatures(weight, window, options.groups), Range(sweep.axes));
  return AddBias("ConvTranspose", Convolve(x, kernel, sweep, options.groups, true), bias);
}

Array MaxPool(const Array& x, const IntList& window, const PoolOptions& options) {
  return Pool("MaxPool", Combiner::kMax, x, window, options);
}

Array AvgPool(const Array& x, const IntList& window, const PoolOptions& options) {
  const Array sums = Pool("AvgPool", Combiner::kAdd, ToWideInexact(x), window, options);
  const Array means = sums / Shape(window).NumElements();
  return IsInexact(x.dtype()) ? Astype(means, x.dtype()) : means;
}

}  // namespace tenzr::nn
