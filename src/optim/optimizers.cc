// SPDX-License-Identifier: Apache-2.0
// Each optimiser as a rule for one leaf, and the walk over the trees that they share.

#include "tenzr/optim/optimizers.h"

#include "common/format.h"
#include "ops/promotion.h"
#include "optim/rounding.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/reductions.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/plax.h"

namespace tenzr {
namespace {

using detail::Arrays;
using detail::TreeRef;

void ExpectDecay(const char* op, const char* name, double value) {
  if (!(value >= 0 && value < 1)) Fail("{}: {} must be in [0, 1), got {}", op, name, value);
}

Arrays RealLeaves(const char* op, TreeRef params) {
  Arrays leaves = detail::CheckedLeaves(op, params);
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (IsComplex(leaves[i].dtype())) {
      Fail("{}: the parameter '{}' is {}; keep its real and imaginary parts as two arrays", op,
           detail::Paths(params)[i], leaves[i].type());
    }
  }
  return leaves;
}

Arrays MomentsFor(const char* op, TreeRef params, const Arrays& leaves, TreeRef moment) {
  Arrays moments = detail::CheckedLeaves(op, moment);
  if (moments.size() != leaves.size()) {
    Fail("{}: the state is for {} arrays, not {}; make it with this optimiser's Init", op,
         moments.size(), leaves.size());
  }
  for (size_t i = 0; i < leaves.size(); ++i) {
    const ArrayType expected{leaves[i].shape(), Widened(leaves[i].dtype())};
    if (moments[i].type() != expected) {
      Fail("{}: the state for '{}' must be {}, but is {}", op, detail::Paths(params)[i], expected,
           moments[i].type());
    }
  }
  return moments;
}

// What a rule sees of one floating leaf. It is widened, since in 16 bits a small gradient's square
// and the usual epsilon are both zero.
struct Leaf {
  size_t position;
  Array value, gradient;
  Array count;     // Of updates, this one included.
  Arrays moments;  // The rule replaces these.
};

// Moves each parameter against the direction that `rule` gives, overwriting the trees' leaves.
void Descend(const char* op, const optim::Schedule& learning_rate, TreeRef params, TreeRef grads,
             Array& step, const std::vector<TreeRef>& state,
             const std::function<Array(Leaf&)>& rule) {
  Arrays values = RealLeaves(op, params);
  const Arrays gradients = detail::CheckedLeaves(op, grads);
  detail::CheckAlike(op, "the gradient", params, grads, detail::Likeness::kTypes);
  std::vector<Arrays> moments;
  for (const TreeRef tree : state) moments.push_back(MomentsFor(op, params, values, tree));

  const Array next_step = Minimum(step, INT32_MAX - 1) + 1;
  std::map<DType, Array> rates;
  for (size_t i = 0; i < values.size(); ++i) {
    const DType dtype = Widened(values[i].dtype());
    if (!IsFloating(dtype)) continue;
    if (!rates.contains(dtype)) rates[dtype] = learning_rate(Astype(step, dtype));
    Leaf leaf{i, Astype(values[i], dtype), Astype(gradients[i], dtype), Astype(next_step, dtype)};
    for (const Arrays& moment : moments) leaf.moments.push_back(moment[i]);
    const Array moved = leaf.value - rates[dtype] * rule(leaf);
    const DType stored = values[i].dtype();
    values[i] = stored == dtype ? moved : RoundStochastically(moved, stored, step, i);
    for (size_t k = 0; k < moments.size(); ++k) moments[k][i] = leaf.moments[k];
  }
  step = next_step;
  detail::Fill(params, values);
  for (size_t k = 0; k < state.size(); ++k) detail::Fill(state[k], moments[k]);
}

const Array& Blend(Array& mean, const Array& sample, double decay) {
  return mean = decay * mean + (1 - decay) * sample;
}

// 1 / (1 - decay^count), without the cancellation that a decay of 0.999 would cause in float32.
Array BiasCorrection(double decay, const Array& count) {
  return -1 / Expm1(count * std::log(decay));
}

// Sqrt, but with a derivative of 0 at 0, where its own would put NaN into every gradient.
Array Root(const Array& x) {
  const Array is_zero = x == 0;
  return Where(is_zero, 0, Sqrt(Where(is_zero, 1, x)));
}

// A mean square that has overflowed stays infinite. Dividing by it would silently stop the
// parameter for good.
Array NanIfInfinite(const Array& mean_square) {
  return Where(mean_square == INFINITY, NAN, mean_square);
}

Array AdamDirection(Leaf& leaf, double b1, double b2, double epsilon) {
  const Array mean = Blend(leaf.moments[0], leaf.gradient, b1) * BiasCorrection(b1, leaf.count);
  const Array mean_square =
      Blend(leaf.moments[1], Square(leaf.gradient), b2) * BiasCorrection(b2, leaf.count);
  return mean / (Root(NanIfInfinite(mean_square)) + epsilon);
}

// A factor that brings the largest element to where sums of squares stay in the type's range.
// It is 1 for ordinary sizes.
Array ScaleFor(const Arrays& leaves) {
  Array largest(0.0F);
  for (const Array& leaf : leaves) {
    if (!IsInexact(leaf.dtype())) continue;
    const Array sizes = Abs(Widened(plax::StopGradient(leaf)));
    largest = Maximum(largest, leaf.shape().NumElements() > 0 ? Max(sizes) : Sum(sizes));
  }
  const double bound = std::cbrt(LargestFinite(largest.dtype()));
  return Where((largest > bound) | (largest < 1 / bound),
               Clip(1 / largest, 1 / (bound * bound), bound * bound), 1);
}

// Of the leaves times `scale`.
Array SquaredNorm(const Arrays& leaves, const Array& scale) {
  Array sum = Array::Zeros({}, scale.dtype());
  for (const Array& leaf : leaves) {
    if (!IsInexact(leaf.dtype())) continue;
    const Array scaled = leaf * scale;
    sum += Sum(Real(scaled * Conj(scaled)));
  }
  return sum;
}

}  // namespace

void optim::Sgd::Advance(TreeRef params, TreeRef grads, Array& step, TreeRef velocity) const {
  ExpectDecay("Sgd", "momentum", momentum);
  if (momentum == 0) {
    Descend("Sgd", learning_rate, params, grads, step, {},
            [](Leaf& leaf) { return leaf.gradient; });
    return;
  }
  Descend("Sgd", learning_rate, params, grads, step, {velocity}, [&](Leaf& leaf) {
    const Array& speed = leaf.moments[0] = momentum * leaf.moments[0] + leaf.gradient;
    return nesterov ? leaf.gradient + momentum * speed : speed;
  });
}

void optim::RmsProp::Advance(TreeRef params, TreeRef grads, Array& step,
                             TreeRef mean_square) const {
  ExpectDecay("RmsProp", "decay", decay);
  Descend("RmsProp", learning_rate, params, grads, step, {mean_square}, [&](Leaf& leaf) {
    const Array& mean = Blend(leaf.moments[0], Square(leaf.gradient), decay);
    return leaf.gradient * Rsqrt(NanIfInfinite(mean) + epsilon);
  });
}

void optim::Adam::Advance(TreeRef params, TreeRef grads, Array& step, TreeRef mean,
                          TreeRef mean_square) const {
  ExpectDecay("Adam", "b1", b1);
  ExpectDecay("Adam", "b2", b2);
  Descend("Adam", learning_rate, params, grads, step, {mean, mean_square},
          [&](Leaf& leaf) { return AdamDirection(leaf, b1, b2, epsilon); });
}

void optim::AdamW::Advance(TreeRef params, TreeRef grads, Array& step, TreeRef mean,
                           TreeRef mean_square) const {
  ExpectDecay("AdamW", "b1", b1);
  ExpectDecay("AdamW", "b2", b2);
  const std::vector<std::string> paths = detail::Paths(params);
  Descend("AdamW", learning_rate, params, grads, step, {mean, mean_square}, [&](Leaf& leaf) {
    const Array direction = AdamDirection(leaf, b1, b2, epsilon);
    const bool is_exempt = decays && !decays(paths[leaf.position], leaf.value);
    return is_exempt ? direction : direction + weight_decay * leaf.value;
  });
}

Arrays detail::ZeroMoments(const char* op, TreeRef params) {
  Arrays zeros;
  for (const Array& leaf : RealLeaves(op, params)) {
    zeros.push_back(Array::Zeros(leaf.shape(), Widened(leaf.dtype())));
  }
  return zeros;
}

Arrays detail::WithFrozen(TreeRef tree, const PathTest& is_frozen, const TreeRef* frozen) {
  if (!is_frozen) Fail("Freeze: the predicate is empty");
  Arrays leaves = CheckedLeaves("Freeze", tree);
  const Arrays kept = frozen != nullptr ? Leaves(*frozen) : Arrays();
  const std::vector<std::string> paths = Paths(tree);
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (is_frozen(paths[i])) leaves[i] = frozen != nullptr ? kept[i] : ZerosLike(leaves[i]);
  }
  return leaves;
}

Array detail::GlobalNorm(TreeRef tree) {
  const Arrays leaves = CheckedLeaves("GlobalNorm", tree);
  const Array scale = ScaleFor(leaves);
  return Root(SquaredNorm(leaves, scale)) / scale;
}

Arrays detail::ClipByGlobalNorm(TreeRef tree, const Operand& max_norm) {
  Arrays leaves = CheckedLeaves("ClipByGlobalNorm", tree);
  const Array scale = ScaleFor(leaves);
  const Array squared = SquaredNorm(leaves, scale);
  const Array given = BareNumber(max_norm) ? Array::Full({}, max_norm, squared.dtype())
                                           : Astype(HeldArray(max_norm), squared.dtype());
  if (given.shape().Rank() != 0 ||
      (BareNumber(max_norm) && !(BareNumber(max_norm)->AsDouble() >= 0))) {
    Fail("ClipByGlobalNorm: max_norm must be one number that is not negative");
  }
  const Array limit = Where(given < 0, 0, given);
  // Squares are not compared: XLA squares a constant limit by itself, which may leave the range.
  const Array fits = Sqrt(plax::StopGradient(squared)) <= limit * scale;
  // The root is kept away from zero, where its derivative would make that of the result NaN.
  const Array factor = Where(fits, 1, limit * Rsqrt(Where(fits, 1, squared)));
  // The product of the two may be too small for the type, so they multiply one at a time.
  const Array first = Where(fits, 1, scale);
  for (Array& leaf : leaves) {
    if (IsInexact(leaf.dtype())) leaf = Astype(leaf * first * factor, leaf.dtype());
  }
  return leaves;
}

}  // namespace tenzr
