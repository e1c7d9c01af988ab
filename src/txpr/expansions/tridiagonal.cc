// SPDX-License-Identifier: Apache-2.0
// Gaussian elimination with partial pivoting on tridiagonal systems, as two scans over the rows.

#include "common/lists.h"
#include "txpr/expansions/matrices.h"

namespace tenzr::expansions {
namespace {

// A row of the system is its entries in three consecutive columns, and then its right-hand side.
// Of the row left over from the step before and the next row, the one with the larger first entry
// becomes a row of U, and eliminates that entry from the other.
Values EliminateRow(const Values& left_over, const Values& next) {
  const Value swap = Abs(next[0]) > Abs(left_over[0]);
  Values pivot;
  Values other;
  for (size_t i = 0; i < next.size(); ++i) {
    pivot.push_back(Where(swap, next[i], left_over[i]));
    other.push_back(Where(swap, left_over[i], next[i]));
  }
  const Value factor = other[0] / pivot[0];
  const auto reduced = [&](size_t i) { return other[i] - factor * pivot[i]; };
  return Join(Values{reduced(1), reduced(2), left_over[2], reduced(3)}, pivot);
}

// From the two unknowns after this row's, to this row's.
Values SubstituteRow(const Values& after, const Values& row) {
  const Value x = (row[3] - row[1] * after[0] - row[2] * after[1]) / row[0];
  return {x, after[0], x};
}

}  // namespace

Values SolveTridiagonal(const Value& lower, const Value& diagonal, const Value& upper,
                        const Value& b) {
  const int64_t n = b.rows();
  const Value zero = b.Constant(0, b.dtype());
  const Value clipped = Where(Positions(upper, kAcross) < static_cast<double>(n - 1), upper, 0);
  Values first;
  Values rest;  // A last row of zeros flushes the one left over.
  for (const Value& x : {Transpose(lower), Transpose(diagonal), Transpose(clipped), b}) {
    const Value by_rows = x.Transposed({1, 0, 2});
    first.push_back(Slice(by_rows, 0, 0, 1).Reshaped(Part(by_rows.dims(), 1)));
    rest.push_back(Pad(Slice(by_rows, 0, 1, n - 1), zero, {{0, 0, 0}, {1, 0, 0}, {0, 0, 0}}));
  }
  const Values start = {first[1], first[2], zero.BroadcastTo(first[0].dims()), first[3]};
  const Values u = Part(Scan(EliminateRow, start, rest, false), start.size());
  const Value x = Scan(SubstituteRow, Values(2, zero.BroadcastTo(first[3].dims())), u, true)[2];
  return {x.Transposed({1, 0, 2}), Reduce(Combiner::kMax, Equal(u[0], 0), {0})};
}

}  // namespace tenzr::expansions
