// SPDX-License-Identifier: Apache-2.0
// Reductions, sorts, windows and copies against naive loops.

#include "naive.h"
#include "tenzr/nn/functions.h"

namespace tenzr::test {
namespace {

const std::vector<Shape> kShapes = {
    {1, 1, 1}, {3, 33, 7}, {2, 9, 1031}, {1, 22001, 3}, {33, 31, 65}};

TEST(Reduce, AlongEachSetOfAxes) {
  for (const Shape& shape : kShapes) {
    const Array x = Whole(shape, DType::kFloat32, 50);
    Naive in(x);
    for (const Ints& axes : {Ints{0}, {1}, {2}, {0, 2}, {0, 1, 2}}) {
      const Ints kept = OtherAxes(3, axes);
      Naive sum(Pick(in.dims, kept)), max(sum.dims);
      std::ranges::fill(max.values, -kInf);
      ForEachIndex(in.dims, [&](const Ints& i) {
        const Ints to = Pick(i, kept);
        sum[to] += in[i];
        max[to] = std::max(max[to], in[i]);
      });
      EXPECT_SAME(plax::Reduce(x, Combiner::kAdd, axes), sum.As(x.dtype())) << shape;
      EXPECT_SAME(plax::Reduce(x, Combiner::kMax, axes), max.As(x.dtype())) << shape;
    }
  }
}

// Lengths on both sides of a group of vectors, and of a row that is halved.
constexpr int64_t kRowLengths[] = {1, 15, 16, 17, 100, 16384 + 37};

template <class T>
void ExpectRightExtremesOfRows() {
  constexpr T kInfinity = std::numeric_limits<T>::infinity(), kNotANumber = NAN;
  // Each row is one of these throughout, but for another at one position.
  const std::vector<T> values = {-kInfinity, -2, -1,        -0.0,        0.0,
                                 1,          2,  kInfinity, kNotANumber, -kNotANumber};
  const int64_t count = std::ssize(values);
  for (const int64_t length : kRowLengths) {
    std::vector<T> rows, maxima, minima;
    for (int64_t row = 0; row < count * count + 1; ++row) {
      const int64_t usual = row % count, odd = length == 1 ? usual : row / count % count;
      rows.resize(rows.size() + length, values[usual]);
      rows[row * length + (length - 1 + row * 997) % length] = values[odd];
      maxima.push_back(values[std::max(usual, odd)]);
      minima.push_back(std::isnan(maxima.back()) ? kNotANumber : values[std::min(usual, odd)]);
    }
    const Array x = Array::From(rows, {count * count + 1, length});
    for (const auto& [got, expected] :
         {std::pair{Max(x, 1), Array::From(maxima)}, std::pair{Min(x, 1), Array::From(minima)}}) {
      EXPECT_SAME(got, expected) << length;
      EXPECT_SAME(1 / got, 1 / expected) << length;  // For the signs of zeros.
    }
  }
}

TEST(Reduce, ExtremesOfRowsOrderZerosAndKeepNan) {
  ExpectRightExtremesOfRows<float>();
  ExpectRightExtremesOfRows<double>();
}

TEST(Reduce, SumsOfRowsAccumulateInDouble) {
  for (const int64_t length : kRowLengths) {
    const Array counts = Array::Arange(3 * (length + 2)) % 7;
    const Array whole =
        Reshape(counts, {3, length + 2}).At(kAll, 0).Set(1 << 30).At(kAll, -1).Set(-(1 << 30));
    for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
      EXPECT_SAME(Sum(Astype(whole, dtype), 1), Astype(Sum(whole, 1), dtype)) << length;
    }
  }
}

TEST(Softmax, OfRowsEqualsItsDefinition) {
  std::mt19937_64 engine(1);
  for (const int64_t length : kRowLengths) {
    for (const auto& [dtype, tolerance] :
         {std::pair{DType::kFloat32, 2e-6}, {DType::kFloat64, 1e-14}}) {
      const Array x = (RandomArray(engine, {2, 35, length}, dtype) + 200)
                          .At(0, 1, 0)
                          .Set(-kInf)
                          .At(0, 2, 0)
                          .Set(kInf)
                          .At(0, 3, -1)
                          .Set(kNan)
                          .At(0, 4)
                          .Set(-kInf);
      const Array weights = Exp(Astype(x, DType::kFloat64) - 200);
      Array expected = weights / Sum(weights, -1, {.keepdims = true});
      expected = expected.At(0, 2).Set(kNan);
      EXPECT_SAME(nn::Softmax(x) * length, Astype(expected * length, dtype), tolerance) << length;
      // Under a transformation it is made of primitives.
      EXPECT_SAME(nn::Softmax(x), Vmap([](const Array& y) { return nn::Softmax(y); })(x)) << length;
    }
  }
  EXPECT_SAME(nn::Softmax(Array::Ones({3, 4})), Array::Full({3, 4}, 0.25F));
}

TEST(Reduce, RunningSumsAndFirstMaxima) {
  for (const Shape& shape : kShapes) {
    const Array x = Whole(shape, DType::kInt32);
    for (const int axis : {1, 2}) {
      Naive in(x), running(x), best(Erased(in.dims, axis));
      ForEachIndex(in.dims, [&](const Ints& i) {
        if (i[axis] > 0) running[i] += running[Replaced(i, axis, i[axis] - 1)];
        double& position = best[Erased(i, axis)];
        if (in[i] > in[Replaced(i, axis, position)]) position = i[axis];
      });
      EXPECT_SAME(plax::Cumulative(x, {Combiner::kAdd, axis}), running.As(x.dtype()));
      EXPECT_SAME(plax::ArgMax(x, axis), best.As(DType::kInt32));
    }
  }
}

TEST(Copy, TranspositionsOfEachElementSize) {
  for (const DType dtype : {DType::kInt8, DType::kFloat32, DType::kInt64}) {
    const Array x = Whole({33, 31, 65}, dtype, 100);
    for (const Ints& order : {Ints{2, 1, 0}, {1, 0, 2}}) {
      Naive in(x), out(Pick(in.dims, order));
      ForEachIndex(in.dims, [&](const Ints& i) { out[Pick(i, order)] = in[i]; });
      EXPECT_SAME(plax::Transpose(x, order), out.As(dtype));
    }
  }
}

TEST(Sort, IsStableForEachKeyTypeAndLength) {
  for (const int n : {1, 6, 7, 32, 33, 64, 65, 3000}) {
    for (const DType dtype :
         {DType::kInt8, DType::kFloat16, DType::kFloat32, DType::kInt64, DType::kFloat64}) {
      for (const bool descending : {false, true}) {
        const Arrays in = {Whole({n}, dtype, 100), Whole({n}, dtype),
                           plax::Iota({n}, 0, DType::kInt64)};
        const Naive major(in[1]), minor(in[0]);
        Ints order = Range(n);
        const int sign = descending ? -1 : 1;
        std::ranges::sort(order, {}, [&](int64_t i) {
          return std::tuple(sign * major.values[i], sign * minor.values[i], i);
        });
        EXPECT_EQ(plax::Sort({in[1], in[0], in[2]}, {0, 2, descending})[2].ToVector<int64_t>(),
                  order);
      }
    }
  }
}

TEST(Sort, TellsApartKeysThatShareTheirLeadingBits) {
  std::mt19937_64 engine(3);
  for (const int n : {70, 700, 9000}) {
    // Clusters within clusters, so that ties are sorted at several depths.
    Ints keys(n);
    for (int64_t& key : keys) {
      for (const int shift : {62, 40, 17, 0}) key ^= static_cast<int64_t>(engine() % 3 << shift);
    }
    Ints order = Range(n);
    std::ranges::sort(order, {}, [&](int64_t i) { return std::pair(keys[i], i); });
    EXPECT_EQ(ArgSort(Array::From(keys, {n})).ToVector<int64_t>(), order);
    const Array reals = RandomArray(engine, {n}, DType::kFloat32, -1, 1);
    std::vector<float> sorted = reals.ToVector<float>();
    std::ranges::sort(sorted);
    EXPECT_EQ(Sort(reals).ToVector<float>(), sorted);
  }
}

TEST(Window, SumsAndSelectionsWithPadding) {
  const WindowAttrs window = {Combiner::kMax, {3, 2, 1}, {2, 1, 1}, {1, 0, 0}, {1, 1, 0}};
  const Array x = Whole({9, 6, 5});
  const Array source = Whole({5, 6, 5});
  Naive in(x), given(source), sum(given.dims), scattered(in.dims);
  ForEachIndex(given.dims, [&](const Ints& i) {
    Ints choice;
    ForEachIndex(window.sizes, [&](const Ints& w) {
      const Ints at = {2 * i[0] + w[0] - 1, i[1] + w[1], i[2]};
      if (at[0] < 0 || at[0] >= 9 || at[1] >= 6) return;
      sum[i] += in[at];
      if (choice.empty() || in[at] > in[choice]) choice = at;
    });
    scattered[choice] += given[i];
  });
  WindowAttrs adding = window;
  adding.combiner = Combiner::kAdd;
  EXPECT_SAME(plax::ReduceWindow(x, adding), sum.As(x.dtype()));
  EXPECT_SAME(plax::SelectAndScatter(x, source, window), scattered.As(x.dtype()));
}

}  // namespace
}  // namespace tenzr::test
