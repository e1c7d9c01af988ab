// SPDX-License-Identifier: Apache-2.0
// Convolution of any type and form, as a product with a matrix of patches that is never written.

#include "common/lists.h"
#include "kernels/elementwise.h"
#include "kernels/families.h"
#include "kernels/gemm.h"
#include "kernels/lanewise.h"
#include "kernels/parallel.h"
#include "tenzr/common/scalar.h"

namespace tenzr::kernels {
namespace {

// Axes are [group, batch, feature, spatial...], and for weights [group, output, input, spatial...].
constexpr int64_t kGroupAxis = 0, kBatchAxis = 1, kFirstSpatial = 3;
// With fewer output features in a group, a product would leave most of its lanes idle.
constexpr int64_t kMinProductFeatures = 8;
// Lanes along so many contiguous elements are better than a transposition.
constexpr int64_t kLongRow = 16;
constexpr int64_t kCachedElements = 1 << 17;

// Takes a factor of `groups` out of `axis`, as a new first axis.
View Grouped(View view, int64_t axis, int64_t groups) {
  view.dims[axis] /= groups;
  view.strides = Inserted(view.strides, 0, view.strides[axis] * view.dims[axis]);
  view.dims = Inserted(view.dims, 0, groups);
  return view;
}

// The order of axes in which a copy is contiguous along `axis`, and otherwise like the view.
Ints OrderEndingIn(const View& view, int64_t axis) {
  return Join(view.InMemoryOrder(OtherAxes(std::ssize(view.dims), {axis})), Ints{axis});
}

// [group, merged axes..., feature] as matrices, if those axes lie evenly.
std::optional<Gemm::Matrices> AsGroupMatrices(const View& view) {
  const int64_t last = std::ssize(view.dims) - 1;
  const auto row = MergedStride(view.dims, view.strides, Range(1, last));
  if (!row) return std::nullopt;
  return Gemm::Matrices{{view.strides[0]}, *row, view.dims[last] == 1 ? 1 : view.strides[last]};
}

// A convolution with no padding. The input's element for a result and a weight lies at the sum of
// their positions, each times its strides.
struct Unpadded {
  // A row of the product is a position in the results, and a term is one in the weights.
  void RunAsProduct() const {
    const Ints rows = results.InMemoryOrder(Erased(Range(1, rank()), 1));
    const Ints terms = weights.InMemoryOrder(Range(2, rank()));
    View factor = weights.Transposed(Join(Ints{0}, terms, Ints{1}));
    const View ordered = results.Transposed(Join(Ints{0}, rows, Ints{2}));
    Tensor dense_weights, product;
    if (!AsGroupMatrices(factor)) factor = dense_weights = Copy(factor);
    const std::optional<Gemm::Matrices> in_place = AsGroupMatrices(ordered);
    if (!in_place || in_place->column != 1) product = Tensor::Allocate({ordered.dims, dtype()});
    const View out = product.buffer ? product : ordered;
    const Tensor row_offsets = Offsets(Pick(results.dims, rows), Pick(by_result, rows));
    const Tensor term_offsets = Offsets(Pick(weights.dims, terms), Pick(by_weight, terms));
    const Gemm gemm = {.batch = {results.dims[kGroupAxis]},
                       .batch_rank = 1,
                       .m = row_offsets.size(),
                       .n = out.dims.back(),
                       .k = term_offsets.size(),
                       .lhs = {{by_result[kGroupAxis]}, 0, 0},
                       .rhs = AsGroupMatrices(factor).value(),
                       .out = AsGroupMatrices(out).value(),
                       .dtype = dtype(),
                       .has_tables = true};
    gemm.Run(input, factor.data, out.data,
             {row_offsets.data<int64_t>(), term_offsets.data<int64_t>()});
    if (product.buffer) Copy(product, ordered);
  }

  // The input is contiguous along `lanes`, which is any axis but that of the features.
  void RunLanewise(int64_t lanes) const {
    const Ints order = OrderEndingIn(results, lanes), rows = Erased(order, rank() - 1);
    const Ints terms = weights.InMemoryOrder(Range(2, rank()));
    View factor = weights.Transposed(Join(Ints{1}, terms, Ints{0}));
    Tensor dense_weights;
    if (MergedStride(factor.dims, factor.strides, Range(rank())) != 1) {
      factor = dense_weights = Copy(factor);
    }
    const int64_t groups = results.dims[kGroupAxis], num_terms = Product(Part(weights.dims, 2));
    const Ints weight_strides = Join(Ints{1, 0, num_terms * groups}, Ints(rank() - kFirstSpatial));
    const View ordered = results.Transposed(order);
    Tensor sums;
    if (ordered.strides.back() != 1) sums = Tensor::Allocate({ordered.dims, dtype()});
    const View out = sums.buffer ? sums : ordered;
    const Ints dims = Pick(results.dims, rows);
    const Tensors tables = {Offsets(dims, Pick(by_result, rows)),
                            Offsets(dims, Pick(weight_strides, rows)),
                            Offsets(dims, Erased(out.strides, rank() - 1)),
                            Offsets(Pick(weights.dims, terms), Pick(by_weight, terms))};
    const auto table = [&](int i) { return tables[i].data<int64_t>(); };
    Lanewise{input,    factor.data,   out.data,  table(0),        table(1), table(2),
             table(3), Product(dims), num_terms, out.dims.back(), groups,   lanes != kGroupAxis}
        .Run(dtype());
    if (sums.buffer) Copy(sums, ordered);
  }

  int64_t rank() const { return std::ssize(results.dims); }
  DType dtype() const { return results.dtype; }

  const std::byte* input;
  Ints by_result, by_weight;
  View weights, results;
};

class Convolver {
 public:
  Convolver(const View& lhs, const View& rhs, const ConvolutionAttrs& attrs, const View& out)
      : attrs_(attrs),
        groups_(attrs.feature_groups * attrs.batch_groups),
        images_(Grouped(lhs.Transposed(attrs.lhs_layout), attrs.batch_groups > 1 ? 0 : 1, groups_)),
        weights_(Grouped(rhs.Transposed(attrs.rhs_layout), 0, groups_)),
        results_(Grouped(out.Transposed(attrs.out_layout), 1, groups_)),
        rank_(std::ssize(images_.dims)),
        lanes_(AxisOfLanes()) {}

  // Where it can, each thread takes a part through all the steps, so that it stays in one cache.
  void Run() {
    const int64_t work = Product(results_.dims), batch = images_.dims[kBatchAxis];
    if (groups_ >= 2 * kLongRow && images_.strides[kGroupAxis] != 1) {
      const int64_t vectors = groups_ / kLongRow, size = Product(images_.dims) + work;
      const int64_t threads = NumThreads();
      const int64_t parts = std::min(vectors, CeilDiv(size, threads * kCachedElements) * threads);
      const auto start = [&](int64_t i) {
        return i == parts ? groups_ : StartOfRun(vectors, parts, i) * kLongRow;
      };
      ParallelFor(parts, size / parts, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) RunPart(kGroupAxis, start(i), start(i + 1));
      });
    } else if (lanes_ != kBatchAxis && batch >= 4 * NumThreads() && work > Product(weights_.dims)) {
      ParallelFor(batch, work / batch,
                  [&](int64_t begin, int64_t end) { RunPart(kBatchAxis, begin, end); });
    } else {
      RunWhole();
    }
  }

 private:
  void RunPart(int64_t axis, int64_t begin, int64_t end) const {
    Convolver part = *this;
    for (View* view : {&part.images_, &part.results_})
      *view = view->Sliced(axis, begin, end - begin);
    if (axis == kGroupAxis) part.weights_ = weights_.Sliced(axis, begin, end - begin);
    part.RunWhole();
  }

  void RunWhole() {
    PadImages();
    const Ints& strides = images_.strides;
    RunPhases({images_.data, Replaced(strides, 2, 0), strides, weights_, results_}, kFirstSpatial);
  }

  // Nothing means a product, whose lanes are the output features.
  std::optional<int64_t> AxisOfLanes() const {
    const int64_t features = weights_.dims[1], last = rank_ - 1;
    if (!IsFloating(results_.dtype) || features >= kMinProductFeatures) return std::nullopt;
    if (images_.strides[kBatchAxis] == 1 && images_.dims[kBatchAxis] >= kLongRow) return kBatchAxis;
    const bool is_dense = rank_ > kFirstSpatial && attrs_.strides.back() == 1;
    const int64_t row = is_dense ? results_.dims[last] / attrs_.lhs_dilation.back() : 0;
    if (std::max(row, groups_) <= features) return std::nullopt;
    const bool lies_well = images_.strides[last] == 1 && results_.strides[last] == 1;
    return row > groups_ || (row >= kLongRow && lies_well) ? last : kGroupAxis;
  }

  // Leaves out the zeros between the elements of a dilated input.
  void PadImages() {
    Ints high(rank_);
    low_ = high;
    for (int64_t axis = kFirstSpatial, i = 0; axis < rank_; ++axis, ++i) {
      const int64_t gap = attrs_.lhs_dilation[i], low = attrs_.pad_low[i];
      const int64_t reach = (results_.dims[axis] - 1) * attrs_.strides[i] +
                            (weights_.dims[axis] - 1) * attrs_.rhs_dilation[i] - low;
      low_[axis] = std::max<int64_t>(low / gap, 0);
      high[axis] = std::max<int64_t>(reach / gap + 1 - images_.dims[axis], 0);
    }
    const Ints none(rank_);
    if (low_ == none && high == none && (!lanes_ || images_.strides[*lanes_] == 1)) return;
    const Ints order =
        lanes_ ? OrderEndingIn(images_, *lanes_) : images_.InMemoryOrder(Range(rank_));
    padded_ = Pad(images_.Transposed(order), Scalar(0).ToTensor(images_.dtype),
                  {Pick(low_, order), Pick(high, order), none});
    images_ = View(padded_).Transposed(InversePermutation(order));
  }

  // With an input dilated by 2, the even results take every other weight and the odd ones take the
  // rest. Each such phase is a convolution of its own.
  void RunPhases(const Unpadded& whole, int64_t axis) const {
    if (axis == rank_) return lanes_ ? whole.RunLanewise(*lanes_) : whole.RunAsProduct();
    const int64_t i = axis - kFirstSpatial, gap = attrs_.lhs_dilation[i];
    const int64_t stride = attrs_.strides[i], dilation = attrs_.rhs_dilation[i];
    const int64_t tap_step = gap / std::gcd(gap, dilation);
    const int64_t count = results_.dims[axis], taps = weights_.dims[axis];
    const int64_t size = images_.dims[axis], step = images_.strides[axis];
    for (int64_t phase = 0; phase < std::min(gap, count); ++phase) {
      Unpadded part = whole;
      part.results = whole.results.Sliced(axis, phase, (count - phase - 1) / gap + 1, gap);
      int64_t tap = 0, position = phase * stride - attrs_.pad_low[i];
      while (position % gap != 0 && ++tap < taps) position += dilation;
      if (tap == taps) {
        Copy(Splat(Scalar(0).ToTensor(part.dtype()), part.results.dims), part.results);
        continue;
      }
      part.weights = whole.weights.Sliced(axis, tap, (taps - tap - 1) / tap_step + 1, tap_step);
      part.input += (position / gap + low_[axis]) * step * SizeOf(part.dtype());
      // A step that leaves the input is never taken, but its offset could overflow.
      part.by_result[axis] = std::min(stride, size) * step;
      part.by_weight[axis] = std::min(dilation / std::gcd(gap, dilation), size) * step;
      RunPhases(part, axis + 1);
    }
  }

  const ConvolutionAttrs& attrs_;
  const int64_t groups_;
  View images_, weights_, results_;
  const int64_t rank_;
  const std::optional<int64_t> lanes_;
  Ints low_;  // How many zeros `images_` has before the input.
  Tensor padded_;
};

// Types that products do not take go through those that they do.
Tensor ConvolvedAsOtherType(const Tensor& lhs, const Tensor& rhs, const ConvolutionAttrs& attrs,
                            const Ints& dims) {
  const DType dtype = lhs.type.dtype;
  if (!IsComplex(dtype)) {
    const DType wide = IsHalf(dtype) ? DType::kFloat32 : DType::kInt32;
    return Converted(Convolved(Converted(lhs, wide), Converted(rhs, wide), attrs, dims), dtype);
  }
  const DType real = detail::RealOf(dtype);
  const auto apply = [](OpCode op, Tensors operands, DType result) {
    return Elementwise({op}, operands, {operands[0].type.shape, result});
  };
  const auto term = [&](OpCode left, OpCode right) {
    return Convolved(apply(left, {lhs}, real), apply(right, {rhs}, real), attrs, dims);
  };
  using enum OpCode;
  return apply(kComplex,
               {apply(kSub, {term(kReal, kReal), term(kImag, kImag)}, real),
                apply(kAdd, {term(kReal, kImag), term(kImag, kReal)}, real)},
               dtype);
}

}  // namespace

Tensor Convolved(const Tensor& lhs, const Tensor& rhs, const ConvolutionAttrs& attrs,
                 const Ints& dims) {
  const DType dtype = lhs.type.dtype;
  if (lhs.size() == 0 || rhs.size() == 0) return Copy(Splat(Scalar(0).ToTensor(dtype), dims));
  if (!Gemm::Takes(dtype)) return ConvolvedAsOtherType(lhs, rhs, attrs, dims);
  Tensor result = Tensor::Allocate({dims, dtype});
  Convolver(lhs, rhs, attrs, result).Run();
  return result;
}

}  // namespace tenzr::kernels
