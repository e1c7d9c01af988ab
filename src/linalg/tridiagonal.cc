// SPDX-License-Identifier: Apache-2.0
// Tridiagonal systems: Gaussian elimination down the rows, and substitution back up.
//
// Each step takes as its pivot row either what is left of the current row or the next one. After an
// exchange the pivot row has three entries, so U has two diagonals above the main one.

#include "common/format.h"
#include "common/lists.h"
#include "linalg/operands.h"
#include "ops/promotion.h"
#include "tenzr/transforms/control_flow.h"

namespace tenzr::linalg {
namespace {

// The entries from the diagonal on, and the right-hand sides.
using Row = std::array<Array, 4>;

std::pair<Row, Row> Eliminate(const Row& current, const Row& next) {
  const Array exchanges = Abs(next[0]) > Abs(current[0]);
  Row pivot, other;
  for (size_t i = 0; i < pivot.size(); ++i) {
    pivot[i] = Where(exchanges, next[i], current[i]);
    other[i] = Where(exchanges, current[i], next[i]);
  }
  const Array factor = other[0] / pivot[0];
  const auto reduced = [&](int i) { return other[i] - factor * pivot[i]; };
  return {{reduced(1), reduced(2), current[2], reduced(3)}, pivot};
}

}  // namespace

Array SolveTridiagonal(const Array& lower, const Array& diagonal, const Array& upper,
                       const Array& b) {
  const Shape& shape = diagonal.shape();
  if (shape.Rank() == 0 || lower.shape() != shape || upper.shape() != shape) {
    Fail(
        "SolveTridiagonal: the diagonals must be vectors of one shape, got {}, {} and {}; pad the "
        "lower one in front, and the upper one behind",
        lower.type(), diagonal.type(), upper.type());
  }
  const std::vector<Array> all = Promote("SolveTridiagonal", {lower, diagonal, upper});
  const System system("SolveTridiagonal", AsColumn(all[1]), b);
  const int64_t n = shape.Dim(-1);
  if (n == 0) return system.LikeB(system.b);
  const Ints column = Join(BatchOf(system.b), Ints{n, 1});
  const auto by_rows = [&](const Array& vectors) {
    return MoveAxis(Expand(AsColumn(Astype(vectors, system.b.dtype())), column), -2, 0);
  };
  const Array last_is_zero = PadAlong(SliceAlong(by_rows(upper), 0, 0, n - 1), 0, 0, 0, 1);
  const Row rows = {by_rows(lower), by_rows(diagonal), last_is_zero, MoveAxis(system.b, -2, 0)};
  const Row first = {rows[1][0], rows[2][0], ZerosLike(rows[2][0]), rows[3][0]};
  const auto [last, pivots] =
      Scan(Eliminate, first, TreeMap([&](const Array& x) { return SliceAlong(x, 0, 1, n); }, rows));
  const auto substitute = [](const std::pair<Array, Array>& below, const Row& row) {
    const Array x = (row[3] - row[1] * below.first - row[2] * below.second) / row[0];
    return std::pair{std::pair{x, below.first}, x};
  };
  const Array bottom = last[3] / last[0];
  const Array above =
      Scan(substitute, std::pair{bottom, ZerosLike(bottom)}, pivots, {.reverse = true}).second;
  return system.LikeB(MoveAxis(Concatenate({above, ExpandDims(bottom, 0)}), 0, -2));
}

}  // namespace tenzr::linalg
