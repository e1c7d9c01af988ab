// SPDX-License-Identifier: Apache-2.0
// A parallel scan by recursion on pairs (G. Blelloch, 1990), which combines about 2 n times.

#include "tenzr/transforms/associative_scan.h"

#include "ops/axes.h"
#include "transforms/derived.h"

namespace tenzr {
namespace {

class PairwiseScan {
 public:
  PairwiseScan(const FlatFn& combine, int64_t axis) : combine_(combine), axis_(axis) {}

  // The scan of the pairs' totals gives the results at the odd positions. One more step gives the
  // rest.
  Arrays Run(const Arrays& x, int64_t length) const {
    if (length < 2) return x;
    const int64_t pairs = length / 2, others = (length - 1) / 2;
    const Arrays odd = Run(Combined(Taken(x, 0, pairs, 2), Taken(x, 1, pairs, 2)), pairs);
    const Arrays first = Taken(x, 0, 1, 1),
                 even = others == 0 ? Arrays()
                                    : Combined(Taken(odd, 0, others, 1), Taken(x, 2, others, 2));
    Arrays results;
    for (size_t i = 0; i < x.size(); ++i) {
      const int64_t axis = AxisOf(x[i]);
      const Array evens = even.empty() ? first[i] : Concatenate({first[i], even[i]}, axis);
      const Array woven = Stack({SliceAlong(evens, axis, 0, pairs), odd[i]}, axis + 1);
      const Array whole = plax::Reshape(woven, Replaced(x[i].shape().Dims(), axis, 2 * pairs));
      results.push_back(
          length % 2 == 0 ? whole
                          : Concatenate({whole, SliceAlong(evens, axis, pairs, pairs + 1)}, axis));
    }
    return results;
  }

  int64_t AxisOf(const Array& leaf) const { return ResolveAxis("AssociativeScan", axis_, leaf); }

 private:
  Arrays Taken(Arrays leaves, int64_t start, int64_t count, int64_t stride) const {
    for (Array& leaf : leaves)
      leaf = SliceAlong(leaf, AxisOf(leaf), start, start + (count - 1) * stride + 1, stride);
    return leaves;
  }

  Arrays Combined(const Arrays& earlier, const Arrays& later) const {
    Arrays results = combine_(Join(earlier, later));
    if (TypesOf(results) != TypesOf(later))
      Fail("AssociativeScan: the function must return {}, like its arguments; got {}",
           TypesOf(later), TypesOf(results));
    return results;
  }

  const FlatFn& combine_;
  int64_t axis_;
};

}  // namespace

Arrays detail::AssociativeScanFlat(const FlatFn& combine, const Arrays& leaves,
                                   const AssociativeScanOptions& options) {
  if (leaves.empty()) return leaves;
  const PairwiseScan scan(combine, options.axis);
  const auto length = [&](const Array& leaf) { return leaf.shape().Dim(scan.AxisOf(leaf)); };
  for (const Array& leaf : leaves) {
    if (length(leaf) != length(leaves[0]))
      Fail("AssociativeScan: {} and {} differ in length along the axis", leaves[0].type(),
           leaf.type());
  }
  const auto oriented = [&](Arrays arrays) {
    for (Array& leaf : arrays) leaf = options.reverse ? Flip(leaf, scan.AxisOf(leaf)) : leaf;
    return arrays;
  };
  return oriented(scan.Run(oriented(leaves), length(leaves[0])));
}

}  // namespace tenzr
