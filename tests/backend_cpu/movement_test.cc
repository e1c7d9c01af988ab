// SPDX-License-Identifier: Apache-2.0
// Seeded programs of views, updates and loops on integers, where any difference is a fault.

#include "backend_cpu/helpers.h"
#include "common/lists.h"

namespace tenzr::test {
namespace {

// All values have one shape, so that any may meet any other, be carried or take a donated buffer.
class Shuffler {
 public:
  explicit Shuffler(uint64_t seed) : engine_(seed) {}

  Arrays Program(Arrays pool, int depth) {
    const size_t count = pool.size();
    for (int64_t steps = 2 + Below(8); steps > 0; --steps) {
      if (depth < 2 && Below(8) == 0) {
        pool = Join(pool, Control({Any(pool), Any(pool), Any(pool)}, depth));
      } else {
        const Array x = Any(pool);
        pool.push_back(Step(x, Any(pool)));
      }
    }
    Arrays results;
    while (results.size() < count) results.push_back(Any(pool));
    return results;
  }

 private:
  int64_t Below(int64_t count) { return static_cast<int64_t>(engine_() % count); }
  Array Any(const Arrays& pool) {
    return pool[pool.size() - 1 - Below(std::min<int64_t>(std::ssize(pool), 2 + Below(6)))];
  }

  Arrays Control(const Arrays& state, int depth) {
    const auto body = [depth](uint64_t seed) -> Function {
      return [=](const Arrays& x) { return Shuffler(seed).Program(x, depth + 1); };
    };
    const Function first = body(engine_());
    if (Below(2) == 0) return plax::Case(state[0](0, 0, 0) & 1, {first, body(engine_())}, state);
    return plax::Scan(first, state, {}, 2 + Below(2));
  }

  Array Step(const Array& x, const Array& y) {
    const Ints& dims = x.shape().Dims();
    const int64_t axis = Below(3);
    const int64_t shift = Below(3) - 1;
    const Ints zeros(3, 0);
    const auto somewhere = [&] { return Arrays{y(0, 0, 0) & 3, y(0, 0, 1) & 3, y(0, 1, 0) & 3}; };
    // clang-format off
    switch (Below(12)) {
      case 0: return x * 3 + y;
      case 1: return Flip(x, axis) - y;
      case 2: return Reshape(MoveAxis(x, axis, 2), dims);
      case 3:
        return y + plax::Pad(x, Array(5), Replaced(zeros, axis, shift),
                             Replaced(zeros, axis, -shift));
      case 4: return Roll(x, 1, axis);
      case 5: return y + Sum(x, axis, {true});
      case 6: return y ^ Max(x, {axis, (axis + 1) % 3}, {true});
      case 7: return CumSum(x, axis, {shift == 0});
      case 8: return Take(x, y(kAll, 0, 0) & 7, 0);
      case 9: return x.At(y(0, 0) & 7).Add(x[0]);
      case 10: return plax::Rem(x, y);
      default: {
        const Array part = plax::DynamicSlice(y, somewhere(), Replaced(dims, axis, 1));
        return plax::DynamicUpdateSlice(x, part + 1, somewhere());
      }
    }
    // clang-format on
  }

  std::mt19937_64 engine_;
};

TEST(Movement, SeededProgramsAgreeWithTheInterpreter) {
  const std::vector<Shape> shapes = {{2, 2, 3},    {3, 4, 2},     {8, 6, 10},    {9, 17, 3},
                                     {37, 32, 67}, {1030, 20, 2}, {3, 130, 257}, {140, 2, 260}};
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const Function f = [&](const Arrays& x) { return Shuffler(seed).Program(x, 0); };
    Arrays in;
    while (in.size() < 3)
      in.push_back(Random(shapes[seed % shapes.size()], DType::kInt32, -99, 99));
    const Arrays expected = RunIn("interpreter", f, in);
    EXPECT_SAME(Jit(f, {.backend = "cpu", .donate = {0}})(std::move(in)), expected) << seed;
  }
}

}  // namespace
}  // namespace tenzr::test
