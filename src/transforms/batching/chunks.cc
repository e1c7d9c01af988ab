// SPDX-License-Identifier: Apache-2.0
// Vmap over a few examples at a time.
//
// Every chunk has one size, so that the function is traced and compiled once. The last is filled up
// with copies of the last example, which is valid input where zeros might not be. In a program the
// chunks are the steps of a scan. Outside one they are calls, since a scan would be interpreted.

#include "tenzr/plax/control.h"
#include "transforms/batching/batch.h"

namespace tenzr {
namespace {

Array Leading(const Array& x, int64_t count) { return x[Slice{0, count}]; }

// [examples, ...] as [count, chunk, ...].
Array InChunks(const Array& x, int64_t count, int64_t chunk) {
  const Ints example = Part(x.shape().Dims(), 1);
  const int64_t missing = count * chunk - x.shape().Dim(0);
  const Array filled =
      missing == 0 ? x : Concatenate({x, BroadcastTo(x[-1], Prepended(missing, example))});
  return Reshape(filled, Join(Ints{count, chunk}, example));
}

}  // namespace

Arrays RunInChunks(const FlatFn& f, const Batch& in, int64_t chunk) {
  if (chunk < 0) Fail("Vmap: chunk must be 0 or more, got {}", chunk);
  if (!in.naming.name.empty())
    Fail("Vmap: a named axis cannot have chunks, since its collectives need the whole batch");
  const bool is_staging = IsStaging();
  if (in.size == 0 || (is_staging && in.size <= chunk)) return RunBatched(f, in).AllBatched();

  const int64_t count = (in.size - 1) / chunk + 1;
  Arrays chunked;
  for (size_t i = 0; i < in.values.size(); ++i) {
    if (in.batched[i]) chunked.push_back(InChunks(in.values[i], count, chunk));
  }
  const auto step = [&](const Arrays& parts) {
    Batch part = in;
    part.size = chunk;
    for (size_t i = 0, next = 0; i < part.values.size(); ++i) {
      if (part.batched[i]) part.values[i] = parts[next++];
    }
    return RunBatched(f, part).AllBatched();
  };
  Arrays results;
  if (is_staging) {
    for (const Array& y : plax::Scan(step, Arrays(), chunked, count)) {
      results.push_back(
          Leading(Reshape(y, Prepended(count * chunk, Part(y.shape().Dims(), 2))), in.size));
    }
    return results;
  }
  std::vector<Arrays> by_result;
  for (int64_t i = 0; i < count; ++i) {
    Arrays parts;
    for (const Array& x : chunked) parts.push_back(x[i]);
    const Arrays ys = step(parts);
    by_result.resize(ys.size());
    for (size_t j = 0; j < ys.size(); ++j) by_result[j].push_back(ys[j]);
  }
  for (const Arrays& ys : by_result) results.push_back(Leading(Concatenate(ys), in.size));
  return results;
}

}  // namespace tenzr
