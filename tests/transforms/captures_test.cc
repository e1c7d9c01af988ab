// SPDX-License-Identifier: Apache-2.0
// A Jit whose function reads an array that changes afterwards.

#include "support/expect.h"

namespace tenzr::test {
namespace {

class Captures : public testing::TestWithParam<std::string> {
 protected:
  template <class F>
  auto Jitted(F f) {
    const auto counted = [this, f](const Array& x) {
      ++traces;
      return f(x);
    };
    return Jit(counted, {.backend = GetParam()});
  }

  const Array one{1.0F};
  int traces = 0;
};
INSTANTIATE_TEST_SUITE_P(, Captures, testing::ValuesIn(Backends()),
                         [](const auto& backend) { return backend.param; });

TEST_P(Captures, AnAssignedReferenceIsReadAgain) {
  for (const Shape& shape : {Shape(), Shape{100}}) {
    Array w = Array::Full(shape, 3.0);
    const Array backup = w;
    const auto f = Jitted([&](const Array& x) { return w * x; });
    EXPECT_SAME(f(one), backup);
    w = w - 1;
    EXPECT_SAME(f(one), backup - 1);
    w -= 1;
    EXPECT_SAME(Grad([&](const Array& x) { return Mean(f(x)); })(one), one, 1e-6);
    Array other = backup;
    std::swap(w, other);
    EXPECT_SAME(f(one), backup);
  }
}

TEST_P(Captures, SoIsOneThatIsReadAsANumberOrByAnInnerJit) {
  Array w(3.0F);
  const auto number = Jitted([&](const Array& x) { return w.Item<float>() * x; });
  const auto outer = Jitted([&](const Array& x) { return number(x) + 1; });
  number(one);
  EXPECT_SAME(outer(one), Array(4.0F));
  w = outer(w);
  EXPECT_SAME(outer(one), Array(11.0F));
}

TEST_P(Captures, AReplacedContainerIsAnError) {
  Arrays weights = {Array(3.0F)};
  const auto f = Jitted([&](const Array& x) { return weights[0] * x; });
  f(one);
  weights = Arrays{one};
  EXPECT_ERROR(f(one), "pass it as an argument");
}

TEST_P(Captures, UnlessTheFunctionItselfReplacesIt) {
  Arrays table;
  const auto f = Jitted([&](const Array& x) {
    table = Arrays{OnesLike(x)};
    return table[0] + x;
  });
  f(one);
  f(Array::Ones({2}));
  EXPECT_SAME(f(one), one + 1);
}

TEST_P(Captures, AShapeIsReadAgain) {
  Array w = Array::Ones({3});
  const auto f = Jitted([&](const Array& x) { return x * w.shape().Dim(0); });
  f(one);
  w = Array::Ones({5});
  EXPECT_SAME(f(one), Array(5.0F));
}

TEST_P(Captures, NothingElseIsTracedAgain) {
  Array w = Array::Full({100}, 3.0), state = w;
  const Array same = w;
  Array fixed = w;
  const auto f = Jitted([w, &fixed](const Array& x) {
    Array local = Jit([&](const Array& y) { return y + w; })(x);
    local = local - fixed;
    return local * w;
  });
  state = f(state);
  w = w - 1;
  fixed = same;
  EXPECT_SAME(f(state), Array::Full({100}, 27.0));
  EXPECT_EQ(traces, 1);
}

}  // namespace
}  // namespace tenzr::test
