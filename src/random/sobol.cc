// SPDX-License-Identifier: Apache-2.0
// Sobol's sequence, with a random linear scramble and a digital shift.

// Coordinate d of point i is the exclusive or of the direction numbers of d at the set bits of i.
// The scramble (J. Matoušek, 1998) is linear in those bits too, so it is applied to the direction
// numbers.

#if TENZR_HAS_BOOST
#include <boost/random/detail/sobol_table.hpp>
#endif

#include <bit>

#include "common/format.h"
#include "common/precision.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"
#include "tenzr/random/samplers.h"

namespace tenzr::random {
namespace {

constexpr int64_t kMaxLevels = 32;

// [level, dimension], as fractions of 2^64. The table is S. Joe's and F. Kuo's.
Array DirectionNumbers(int64_t levels, int64_t dimensions) {
  std::vector<uint64_t> numbers(levels * dimensions);
#if TENZR_HAS_BOOST
  using Table = boost::random::detail::qrng_tables::sobol;
  if (dimensions > Table::max_dimension)
    Fail("Sobol: there are at most {} dimensions, got {}", int64_t{Table::max_dimension},
         dimensions);
  for (int64_t d = 0; d < dimensions; ++d) {
    const auto at = [&](int64_t level) -> uint64_t& { return numbers[level * dimensions + d]; };
    const uint32_t polynomial = d == 0 ? 1 : Table::polynomial(d - 1);
    const int64_t degree = d == 0 ? levels : static_cast<int64_t>(std::bit_width(polynomial)) - 1;
    for (int64_t level = 0; level < levels; ++level) {
      if (level < degree) {
        at(level) = uint64_t{d == 0 ? 1U : Table::minit(d - 1, level)} << (63 - level);
        continue;
      }
      at(level) = at(level - degree) >> degree;
      for (int64_t back = 1; back <= degree; ++back)
        at(level) ^= (polynomial >> (degree - back) & 1) * at(level - back);
    }
  }
#else
  Fail(
      "Sobol: this build has no direction numbers; install Boost's headers, and build Tenzr again");
#endif
  return Array::From(numbers, {levels, dimensions});
}

// The exclusive or of each subset of the rows, in the order of the subsets' numbers.
Array Combinations(const Array& rows, const Array& start) {
  Array all = start[kNewAxis];
  for (const Array& row : Unstack(rows)) all = Concatenate({all, all ^ row});
  return all;
}

}  // namespace

Array Sobol(const Key& key, Int count, Int dimensions, DType dtype) {
  if (!IsFloating(dtype)) Fail("Sobol: expected a floating type, got {}", dtype);
  if (count < 0 || count > int64_t{1} << kMaxLevels || dimensions < 0)
    Fail(
        "Sobol: expected from 0 to 2^32 points, and dimensions that are not negative; got {} and "
        "{}",
        count, dimensions);
  const auto levels =
      static_cast<int64_t>(std::bit_width<uint64_t>(std::max<int64_t>(count, 2) - 1));
  const Array directions = DirectionNumbers(levels, dimensions);
  const Array noise = Transpose(Bits(key, {dimensions, kMaxLevels + 1}, DType::kUInt64));
  // Each digit flips a random set of the digits after it.
  Array scrambled = directions;
  for (int64_t digit = 0; digit < levels; ++digit) {
    const Array is_set = (ShiftRight(directions, 63 - digit) & 1) != 0;
    scrambled ^= Where(is_set, ShiftRight(noise[digit], digit + 1), 0);
  }
  // The last digit is a 1, so that no point is 0 or 1.
  const int digits = MantissaBits(dtype) + 1;
  const DType word = digits > 31 ? DType::kInt64 : DType::kInt32;
  const auto leading = [&](const Array& x) { return Astype(ShiftRight(x, 64 - digits), word); };
  const Array rows = leading(scrambled) & ~1, shift = leading(noise[-1]) | 1;
  const Array low = Combinations(rows[Slice{0, levels / 2}], shift);
  const int64_t run = low.shape().Dim(0), runs = (count + run - 1) / run;
  const Array high = Combinations(rows[Slice{levels / 2}], ZerosLike(shift))[Slice{0, runs}];
  const Array points =
      Reshape(high(kAll, kNewAxis) ^ low, {runs * run, dimensions})[Slice{0, count}];
  return Astype(Astype(points, Widened(dtype)) * std::ldexp(1, -digits), dtype);
}

}  // namespace tenzr::random
