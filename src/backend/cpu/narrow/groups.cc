// SPDX-License-Identifier: Apache-2.0
// Writes such a product as one sum, over the groups and the words of a group.
//
// The weights are most of a model's memory, so they are read where they lie, and never packed. For
// a few rows the vectors run along their words. For more, the rows lie across the vectors, and each
// word of the weights is broadcast. Only the small operand is laid out to suit.

#include "backend/cpu/narrow/groups.h"

#include "backend/cpu/cost/cost_model.h"
#include "common/lists.h"
#include "kernels/parallel.h"

namespace tenzr::backend::cpu {
namespace {

using enum OpCode;
using expansions::Apply;

// A word that has this byte four times.
double InEachByte(int64_t byte) { return static_cast<int32_t>((byte & 0xff) * 0x01010101u); }

// The words of an array of bytes, as `spread` gives them. Shifts and masks that unpack those bytes
// are done to whole words instead, after the spreading, so that they stay in the product.
Value WordsOfBytes(passes::Rewriter& rewriter, const Value& bytes,
                   const std::function<Value(const Value&)>& spread) {
  const Equation* found = rewriter.DefinitionOf(bytes.var());
  const OpCode op = found != nullptr ? found->op : kConstant;
  const VarIds in = found != nullptr ? found->inputs : VarIds();
  const auto inner = [&] { return WordsOfBytes(rewriter, {bytes.txpr(), in[0]}, spread); };
  if (op == kBitcastConvert && bytes.txpr().ShapeOf(in[0]).Dims() == bytes.dims()) return inner();
  if (const auto splat =
          IsElementwise(op) && in.size() == 2 ? rewriter.SplatOf(in[1]) : std::nullopt) {
    const double number = Scalar::Load(splat->type.dtype, splat->data()).AsDouble();
    const auto n = static_cast<int64_t>(number);
    if (op == kAnd) return inner() & InEachByte(n);
    if (op == kXor) return inner() ^ InEachByte(n);
    if (op == kShiftLeft && n >= 0 && n < 8) return (inner() << number) & InEachByte(0xff << n);
    if (op == kShiftRightLogical && n >= 0 && n < 8)
      return (inner() >> number) & InEachByte(0xff >> n);
  }
  const Ints dims = bytes.dims();
  return spread(bytes.Reshaped({dims[0], dims[1], dims[2] / 4, 4}).Reinterpreted(DType::kInt32));
}

// The sum's axes are [column, row, group, word, 1], or else [panel, column, group, word, row of the
// panel].
class GroupedSum {
 public:
  GroupedSum(int64_t rows, const Ints& weights, const Target& target) : rows_(rows) {
    const int64_t lanes = target.vector_bytes / 4, vectors = kernels::CeilDiv(rows, lanes);
    dims_ = {weights[0], rows, weights[1], weights[2] / 4, 1};
    if (rows <= cost::MaxRowsAlongGroups(lanes)) return;
    const int64_t panels =
        kernels::CeilDiv(vectors, cost::PanelColumns(DType::kInt32, target) / lanes);
    dims_ = {panels, weights[0], dims_[2], dims_[3], kernels::CeilDiv(vectors, panels) * lanes};
    std::swap(column_, panel_);
  }

  // Both take [columns or rows, groups, words], of which any may be 1. The barriers have the
  // arrays stored just so.
  Value OfWeights(const Value& x) const {
    return Apply(kBarrier, {x}).BroadcastTo(dims_, x.rank() == 0 ? Ints() : Ints{column_, 2, 3});
  }
  Value OfRows(const Value& x) const {
    const Ints none(3), extra = {dims_[panel_] * dims_[4] - rows_, 0, 0};
    const Value panels = Pad(x, x.Constant(0, x.dtype()), {none, extra, none})
                             .Reshaped(Join(Ints{dims_[panel_], dims_[4]}, Part(x.dims(), 1)))
                             .Transposed({0, 2, 3, 1});
    return Apply(kBarrier, {panels}).BroadcastTo(dims_, Ints{panel_, 2, 3, 4});
  }

  Value Total(const Value& terms) const {
    const Value sums = Apply(kReduce, {terms}, ReduceAttrs{Combiner::kAdd, {2, 3}})
                           .Transposed({panel_, 2, column_})
                           .Reshaped({dims_[panel_] * dims_[4], dims_[column_]});
    return Slice(sums, 0, 0, rows_);
  }

 private:
  int64_t rows_, column_ = 0, panel_ = 1;
  Ints dims_;
};

// Of the words of the weights and `bytes`, which are [rows, groups, terms]. Each use of the words
// makes them anew, since an array with two users might be stored.
Value DotsOf(Packing packing, const GroupedSum& sum, const std::function<Value()>& words,
             const Value& bytes) {
  const Ints by_word = Replaced(bytes.dims(), 2, bytes.dims()[2] / 4);
  const auto dot = [&](const Value& left, const Value& terms) {
    const Value right = terms.Reshaped(Join(by_word, Ints{TermsInWord(packing)}));
    const Ints all = Range(left.rank());
    return Apply(kDotGeneral, {left, sum.OfRows(right.Reinterpreted(DType::kInt32))},
                 DotAttrs{{}, {}, all, all, packing});
  };
  if (packing != Packing::kShorts) return dot(words(), bytes);
  // The even bytes of a word, and then the odd ones.
  const Value shorts = bytes.As(DType::kInt16).Reshaped(Join(by_word, Ints{2, 2}));
  return dot(words() & 0x00ff00ff, Slice(shorts, 4, 0, 1)) +
         dot((words() >> 8) & 0x00ff00ff, Slice(shorts, 4, 1, 1));
}

}  // namespace

bool Plane::SharesGroupsWith(const Plane& other) const {
  const Quantized &a = weights, &b = other.weights;
  return x.type() == other.x.type() && a.bytes.type() == b.bytes.type() && a.offset == b.offset &&
         a.scale->var() == b.scale->var() && !a.zero && !b.zero;
}

Value GroupedProduct(passes::Rewriter& rewriter, Packing packing, const std::vector<Plane>& planes,
                     const Target& target) {
  const DType dtype = packing == Packing::kSignedBytes ? DType::kInt8 : DType::kUInt8;
  const Quantized w = planes[0].weights.As(dtype);
  const int64_t length = w.bytes.dims()[2];
  const GroupedSum sum(planes[0].x.dims()[0], w.bytes.dims(), target);
  std::optional<Value> sizes, dots, total;
  for (const Plane& plane : planes) sizes = sizes ? Max(*sizes, Abs(plane.x)) : Abs(plane.x);
  const Value step = Reduce(Combiner::kMax, *sizes, {2}) / INT8_MAX;
  for (const Plane& plane : planes) {
    const Value bytes = Apply(kRoundNearestEven, {plane.x / step}).As(DType::kInt8);
    const auto words = [&] {
      return WordsOfBytes(rewriter, plane.weights.As(dtype).bytes,
                          [&](const Value& each) { return sum.OfWeights(each); });
    };
    const Value part = DotsOf(packing, sum, words, bytes);
    dots = dots ? *dots + part : part;
    total = total ? *total + bytes.As(DType::kFloat32) : bytes.As(DType::kFloat32);
  }
  Value terms = dots->As(DType::kFloat32);
  // Each word of a group takes an equal share of what the zero point adds.
  if (!w.IsCentred()) {
    const Value share = Reduce(Combiner::kAdd, *total, {2}) / (0.25 * length);
    const Value zero = w.ZeroPoint().As(DType::kFloat32);
    terms = terms - (w.zero ? sum.OfRows(share) * sum.OfWeights(zero) : sum.OfRows(share * zero));
  }
  // The scales of the weights, like their bytes, are widened in the product.
  const Value scale = sum.OfWeights(FindBFloat16(rewriter, w.scale->var()).value_or(*w.scale));
  return sum.Total(terms * (sum.OfRows(step) * scale.As(DType::kFloat32)));
}

}  // namespace tenzr::backend::cpu
