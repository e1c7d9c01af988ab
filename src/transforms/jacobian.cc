// SPDX-License-Identifier: Apache-2.0
// Jacobians, as one derivative mapped over a basis.

#include "tenzr/transforms/jacobian.h"

#include "ops/axes.h"
#include "transforms/accumulation/accumulation.h"
#include "transforms/autodiff/jvp.h"
#include "transforms/autodiff/support_tracer.h"
#include "transforms/batching/batch.h"

namespace tenzr::detail {
namespace {

// Where each array's elements begin among those of all, then the total.
Ints Offsets(const Arrays& arrays) {
  Ints offsets = {0};
  for (const Array& array : arrays) offsets.push_back(offsets.back() + array.shape().NumElements());
  return offsets;
}

// `linear` applied to each unit vector of the space that `like` lives in. Entry [i][j] has the axes
// of like[i], then those of result j.
std::vector<Arrays> OnBasis(const FlatFn& linear, const Arrays& like) {
  const Ints offsets = Offsets(like);
  const int64_t total = offsets.back();
  Arrays basis;
  std::vector<Support> supports;
  for (size_t i = 0; i < like.size(); ++i) {
    const Shape shape = Prepended(total, like[i].shape().Dims());
    const auto units = [=, size = like[i].shape().NumElements()](DType dtype) {
      return plax::Reshape(
          PadAlong(Array::Eye(size, dtype), 0, 0, offsets[i], total - offsets[i + 1]), shape);
    };
    basis.push_back(total == 1 ? Array::Ones(shape, like[i].dtype()) : units(like[i].dtype()));
    const auto mask = [units](const Arrays&, const Arrays&) { return units(DType::kBool); };
    supports.push_back(Support::Of(shape, mask, {}, {}, Guard::kAll));
  }
  const auto on_all = [&](const Arrays& seeds) {
    return RunBatched(linear, {seeds, Mask(seeds.size(), true), total}).AllBatched();
  };
  const Arrays images = FollowingZeros(on_all, basis, supports);
  std::vector<Arrays> blocks(like.size());
  for (size_t i = 0; i < like.size(); ++i) {
    for (const Array& image : images) {
      blocks[i].push_back(
          plax::Reshape(SliceAlong(image, 0, offsets[i], offsets[i + 1]),
                        Join(like[i].shape().Dims(), Part(image.shape().Dims(), 1))));
    }
  }
  return blocks;
}

std::pair<Arrays, Arrays> InForwardMode(const FlatFn& f, const Arrays& primals) {
  // The results do not depend on the tangents, and so are not batched.
  Arrays results;
  const auto push_forward = [&](const Arrays& tangents) {
    auto [values, changes] = RunJvp(f, primals, tangents);
    results = std::move(values);
    return Instantiated(changes, TypesOf(results));
  };
  const std::vector<Arrays> columns = OnBasis(push_forward, primals);
  Arrays blocks;
  for (size_t result = 0; !columns.empty() && result < columns[0].size(); ++result) {
    for (size_t input = 0; input < primals.size(); ++input) {
      const Array& block = columns[input][result];
      const int64_t rank = primals[input].shape().Rank();
      blocks.push_back(
          plax::Transpose(block, Join(Range(rank, block.shape().Rank()), Range(rank))));
    }
  }
  return {results, blocks};
}

std::pair<Arrays, Arrays> InReverseMode(const FlatFn& f, const Arrays& primals) {
  const auto linearized = LinearMap::Of(f, primals);
  const auto pullback = [&](const Arrays& cotangents) {
    return linearized.second.RunBackward(cotangents);
  };
  Arrays blocks;
  for (const Arrays& row : OnBasis(pullback, linearized.first))
    blocks = Join(std::move(blocks), row);
  return {linearized.first, blocks};
}

// What is being compiled anyway is traced first, to see whether another order costs less.
std::pair<Arrays, Arrays> JacobianOf(const FlatFn& f, const Arrays& primals, bool is_forward) {
  const auto mode = is_forward ? InForwardMode : InReverseMode;
  const auto is_known = [](const Array& x) { return !KnownValue(x).IsSymbolic(); };
  if (!IsStaging() || primals.empty() || std::ranges::any_of(primals, is_known))
    return mode(f, primals);
  const Staged staged = Stage(f, TypesOf(primals));
  auto accumulated = accumulation::Jacobian(*staged.program, Join(staged.captured, primals),
                                            primals.size(), is_forward);
  if (accumulated) return *std::move(accumulated);
  return mode([&](const Arrays& x) { return BindAll(*staged.program, Join(staged.captured, x)); },
              primals);
}

}  // namespace

std::pair<Arrays, Arrays> ForwardJacobian(const FlatFn& f, const Arrays& primals) {
  return JacobianOf(f, primals, true);
}

std::pair<Arrays, Arrays> ReverseJacobian(const FlatFn& f, const Arrays& primals) {
  return JacobianOf(f, primals, false);
}

Arrays TakeBlocks(Arrays& blocks, size_t& total, size_t count) {
  Arrays taken, rest;
  for (size_t i = 0; i < blocks.size(); ++i)
    (i % total < count ? taken : rest).push_back(blocks[i]);
  blocks = std::move(rest);
  total -= count;
  return taken;
}

}  // namespace tenzr::detail
