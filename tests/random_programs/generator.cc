// SPDX-License-Identifier: Apache-2.0
// Seeded random programs. Every choice follows from the seed and the shapes, so a function replays.

#include "random_programs/generator.h"

#include "common/lists.h"
#include "random_programs/sizes.h"
#include "tenzr/nn/functions.h"

namespace tenzr::test {
namespace {

constexpr DType kReal = DType::kFloat64;

struct Settings {
  bool large;
  bool allows_while;
  bool allows_custom_vjp;

  int64_t MaxElements() const { return large ? 300'000 : 150; }
};

// Values stay near 1, away from poles, and with no two equal by construction where a comparison
// would turn a rounding difference into another branch.
class Writer {
 public:
  Writer(uint64_t seed, Settings settings, Arrays pool, int depth)
      : engine_(seed), settings_(settings), pool_(std::move(pool)), depth_(depth) {}

  void Write(int64_t steps) {
    for (; steps > 0; --steps) {
      const Array value = Step();
      if (value.shape().NumElements() <= settings_.MaxElements() && value.shape().Rank() <= 4)
        pool_.push_back(value);
    }
  }

  // A value of this shape that depends on the latest ones.
  Array Result(const Shape& shape) {
    const Array latest = Fit(AsReal(pool_.back()), shape);
    return Sin(latest + 0.7 * Real(shape));
  }
  const Array& Latest() const { return pool_.back(); }

  int64_t Below(int64_t count) { return static_cast<int64_t>(engine_() % count); }
  int64_t Between(int64_t low, int64_t high) { return low + Below(high - low + 1); }
  bool Coin() { return Below(2) == 0; }

  Shape RandomShape() {
    const Ints small = {0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5};
    if (settings_.large)
      return BoundaryDims(engine_, Below(4), Between(1, settings_.MaxElements() / 2));
    Ints dims;
    for (int64_t rank = Below(4); rank > 0; --rank) {
      const int64_t size = small[Below(std::ssize(small))];
      if (Product(dims) * size <= settings_.MaxElements() / 2) dims.push_back(size);
    }
    return dims;
  }

 private:
  static Array AsReal(const Array& x) { return Astype(x, kReal); }

  Array Any() {
    return pool_[Coin() ? Below(std::ssize(pool_))
                        : std::max<int64_t>(std::ssize(pool_) - 1 - Below(2), 0)];
  }
  Array Real() { return AsReal(Any()); }
  Array Real(const Shape& shape) { return Fit(Real(), shape); }
  Array Constant(const Shape& shape) { return RandomArray(shape, kReal, -1, 1); }
  Array RandomArray(const Shape& shape, DType dtype, double low, double high) {
    std::vector<double> values(shape.NumElements());
    for (double& value : values) value = std::uniform_real_distribution<double>(low, high)(engine_);
    return Astype(Array::From(values, shape), dtype);
  }
  // Different in each element, so that nothing ties.
  Array Distinct(const Array& x) { return x + Constant(x.shape()); }
  Array WithAxis() {
    const Array x = Real();
    return x.shape().Rank() == 0 ? ExpandDims(x, 0) : x;
  }
  Array NotEmpty() {
    const Array x = WithAxis();
    return x.shape().NumElements() == 0 ? Fit(x, {2, 3}) : x;
  }
  int64_t AxisOf(const Array& x) { return Below(x.shape().Rank()); }
  Array Truth(const Shape& shape) { return Distinct(Real(shape)) > 0; }
  // Some are negative, and some out of range.
  Array Indices(const Shape& shape, int64_t size) {
    const DType dtype =
        std::array{DType::kInt32, DType::kInt32, DType::kInt64, DType::kInt8}[Below(4)];
    const double reach = static_cast<double>(size) + 1.5;
    if (Coin()) return RandomArray(shape, dtype, -reach, reach);
    return Astype(Sin(Distinct(Real(shape))) * std::min(reach, 50.0), dtype);
  }

  static Array Fit(const Array& x, const Shape& shape) {
    if (x.shape() == shape) return x;
    const int64_t have = x.shape().NumElements();
    const int64_t want = shape.NumElements();
    if (have == 0) return BroadcastTo(Sum(x) + 0.3, shape);
    if (want == 1 || have == 1) return BroadcastTo(Mean(x), shape);
    return Reshape(Tile(Flatten(x), {(want + have - 1) / have})[Slice{.stop = want}], shape);
  }

  // Something that broadcasts with x.
  Array Partner(const Array& x) {
    Ints dims = Part(x.shape().Dims(), Coin() ? 0 : Below(x.shape().Rank() + 1));
    for (int64_t& dim : dims) dim = Below(4) == 0 ? 1 : dim;
    return Real(dims);
  }

  Array Step() {
    switch (Below(depth_ < 2 ? 12 : 10)) {
      case 0:
        return Unary(Real());
      case 1:
      case 2:
        return Binary(Real());
      case 3:
        return OtherTypes(Real());
      case 4:
        return Rearranged(WithAxis());
      case 5:
        return Reduced(WithAxis());
      case 6:
        return Read(NotEmpty());
      case 7:
        return Written(NotEmpty());
      case 8:
        return Contracted(WithAxis());
      case 9:
        return Ordered(NotEmpty());
      default:
        return ControlFlow();
    }
  }

  Array Unary(const Array& x) {
    switch (Below(10)) {
      case 0:
        return Sin(x);
      case 1:
        return Tanh(x);
      case 2:
        return Exp(Cos(x));
      case 3:
        return Log1p(x * x);
      case 4:
        return Rsqrt(x * x + 1);
      case 5:
        return Abs(Distinct(x));
      case 6:
        return Relu(Distinct(x));
      case 7:
        return Sigmoid(-x);
      case 8:
        return Erf(x) + Atan(x);
      default:
        return Clip(Distinct(x), -0.5, 0.6);
    }
  }

  Array Binary(const Array& x) {
    const Array y = Partner(x);
    switch (Below(8)) {
      case 0:
        return x + y;
      case 1:
        return x - y;
      case 2:
        return x * Sin(y);
      case 3:
        return x / (y * y + 1);
      case 4:
        return Maximum(Distinct(x), y);
      case 5:
        return Pow(Sigmoid(x) + 0.5, Sin(y));
      case 6:
        return Atan2(x, y * y + 1);
      default:
        return Where(Truth(y.shape()), x, y);
    }
  }

  // Narrow floats hold small integers only, on which every back end must agree exactly.
  Array OtherTypes(const Array& x) {
    const Array n = Indices(x.shape(), 5);
    switch (Below(7)) {
      case 0:
        return Truth(x.shape());
      case 1:
        return FloorDivide(n * 7, Indices({}, 3)) + n % 3;
      case 2:
        return Astype(ShiftRight(n ^ 5, Indices(x.shape(), 2)), DType::kUInt8) & 7;
      case 3:
        return x * (Astype(n, DType::kFloat32) * 0.125 + Astype(n, DType::kFloat16) * 0.125);
      case 4:
        return x + Maximum(Astype(n, DType::kBFloat16), -1) * 0.25;
      case 5:
        return Imag(plax::Complex(Sin(x), Sin(Real(x.shape()))) * std::complex<double>(0.5, 1) + 1);
      default:
        return Sum(Astype(n, DType::kInt16), x.shape().Rank() > 0 ? Axes(-1) : Axes(kAll)) % 5;
    }
  }

  Array Rearranged(const Array& x) {
    const int64_t axis = AxisOf(x);
    switch (Below(9)) {
      case 0:
        return MoveAxis(x, axis, AxisOf(x));
      case 1:
        return Flip(x, axis);
      case 2:
        return Concatenate({x, Real(Replaced(x.shape().Dims(), axis, Below(3)))}, axis);
      case 3:
        return Roll(x, Between(-3, 3), axis);
      case 4:
        return Fit(x, RandomShape());
      case 5:
        return Stack({x, Real(x.shape())}, Below(x.shape().Rank() + 1));
      case 6:
        return x(kEllipsis, Slice{Between(-3, 2), std::nullopt, Ints{-2, -1, 1, 2}[Below(4)]});
      case 7:
        return BroadcastTo(ExpandDims(x, axis), Inserted(x.shape().Dims(), axis, Below(3)));
      default: {
        const Ints zeros(x.shape().Rank());
        const int64_t low = Between(x.shape().Dim(axis) > 0 ? -1 : 0, 2);
        return plax::Pad(x, Real(Shape{}), Replaced(zeros, axis, low),
                         Replaced(zeros, axis, Below(2)), Replaced(zeros, axis, Below(2)));
      }
    }
  }

  Array Reduced(const Array& x) {
    Ints axes;
    for (int64_t axis = 0; axis < x.shape().Rank(); ++axis) {
      if (Coin()) axes.push_back(axis);
    }
    const int64_t count = Product(Pick(x.shape().Dims(), axes));
    const int64_t axis = AxisOf(x);
    const double length = static_cast<double>(x.shape().Dim(axis) + 1);
    const ReduceOptions options{Coin()};
    switch (Below(count == 0 ? 4 : 7)) {
      case 0:
        return Sum(x, axes, options) / (count + 1);
      case 1:
        return Prod(1 + Sin(x) / (count + 1), axes, options);
      case 2:
        return CumSum(x, axis, {Coin()}) / length;
      case 3:
        return CumProd(1 + Sin(x) / length, axis, {Coin()});
      case 4:
        return Max(Distinct(x), axes, options);
      case 5:
        return nn::Softmax(x, axes);
      default:
        return x - LogSumExp(x, axes, {true}) / 4;
    }
  }

  Array Read(const Array& x) {
    const int64_t axis = AxisOf(x);
    const int64_t size = x.shape().Dim(axis);
    switch (Below(x.shape().Rank() > 1 ? 5 : 4)) {
      case 0:
        return Take(x, Indices({Below(4)}, size), axis);
      case 1:
        return x[Indices({}, x.shape().Dim(0))];
      case 2:
        return TakeAlongAxis(x, Indices(Replaced(x.shape().Dims(), axis, 2), size), axis);
      case 3:
        return plax::DynamicSlice(x, Starts(x), SmallerDims(x));
      default:
        return x(Indices({2, 1}, x.shape().Dim(0)), kEllipsis, Indices({3}, x.shape().Dim(-1)));
    }
  }

  Arrays Starts(const Array& x) {
    Arrays starts;
    for (const int64_t size : x.shape().Dims())
      starts.push_back(Astype(Indices({}, size), DType::kInt32));
    return starts;
  }

  Ints SmallerDims(const Array& x) {
    Ints dims = x.shape().Dims();
    for (int64_t& dim : dims) dim = Between(1, dim);
    return dims;
  }

  Array Written(const Array& x) {
    if (Below(5) == 0) {
      const Array update = Real(SmallerDims(x));
      return plax::DynamicUpdateSlice(x, update, Starts(x));
    }
    const Array indices = Indices(Coin() ? Shape{} : Shape{Below(5)}, x.shape().Dim(0));
    const Slice slice{Below(2), std::nullopt, Ints{1, 1, 2, -1}[Below(4)]};
    const bool sliced = x.shape().Rank() > 1 && Coin();
    const Array target = Distinct(x);
    const Updater part = sliced ? target.At(indices, slice) : target.At(indices);
    const Array values = Sin(Distinct(Real((sliced ? x(indices, slice) : x[indices]).shape())));
    constexpr std::array kWrites = {&Updater::Set, &Updater::Add, &Updater::Mul, &Updater::Min,
                                    &Updater::Max};
    return (part.*kWrites[Below(kWrites.size())])(values);
  }

  Array Contracted(const Array& x) {
    const int64_t inner = x.shape().Dim(-1);
    const Shape weights{inner, settings_.large && inner < 300 && x.shape().NumElements() < 10'000
                                   ? ColumnCount(engine_, 65)
                                   : Below(4)};
    switch (Below(x.shape().NumElements() > 0 ? 4 : 2)) {
      case 0:
        return Matmul(x, Sin(Real(weights))) / (inner + 1);
      case 1:
        return Einsum("...i,...i->...", x, Sin(Real(x.shape()))) / (inner + 1);
      case 2: {
        const int64_t groups = Between(1, 2);
        const Array image = Fit(x, {2, 2 * groups, std::min<int64_t>(inner, 200) + 2});
        ConvolutionAttrs attrs{.strides = {Between(1, 2)},
                               .pad_low = {Between(-1, 2)},
                               .pad_high = {Below(3)},
                               .lhs_dilation = {Between(1, 2)},
                               .rhs_dilation = {Between(1, 2)},
                               .feature_groups = groups};
        return plax::Convolution(image, Sin(Real({2, 2, 2})), attrs) / 4;
      }
      default: {
        const Ints ones(x.shape().Rank(), 1);
        const int64_t axis = AxisOf(x);
        const WindowAttrs window{
            Coin() ? Combiner::kAdd : Combiner::kMax, Replaced(ones, axis, Between(2, 3)),
            Replaced(ones, axis, Between(1, 2)), Replaced(Ints(ones.size()), axis, Below(2))};
        return plax::ReduceWindow(Distinct(x), window) / 2;
      }
    }
  }

  Array Ordered(const Array& x) {
    const Array keys = Distinct(x);
    const int64_t axis = AxisOf(x);
    switch (Below(5)) {
      case 0:
        return Sort(keys, axis, {Coin()});
      case 1:
        return ArgSort(keys, axis) % 3;
      case 2:
        return ArgMin(keys, axis) % 3;
      case 3:
        return CumMax(keys, axis, {Coin()});
      default:
        return TopK(keys, 1, axis).first;
    }
  }

  // A nested function, which may capture the pool, with results of these shapes.
  Function Nested(std::vector<Shape> shapes, bool captures = true) {
    return [seed = engine_(), shapes = std::move(shapes), captured = captures ? pool_ : Arrays{},
            settings = settings_, depth = depth_](const Arrays& arguments) {
      Writer inner(seed, settings, Join(captured, arguments), depth + 1);
      inner.Write(inner.Between(1, 3));
      Arrays results;
      for (size_t i = 0; i < shapes.size(); ++i) {
        const int64_t kind = Writer(seed + i, settings, {}, 0).Below(8);
        const bool passes_on =
            kind == 0 && i < arguments.size() && arguments[i].type() == ArrayType{shapes[i], kReal};
        results.push_back(passes_on   ? arguments[i]
                          : kind == 1 ? inner.Constant(shapes[i])
                                      : inner.Result(shapes[i]));
      }
      return results;
    };
  }

  Arrays Loop(const Arrays& state, const std::vector<Shape>& shapes) {
    const Function body = Nested(shapes);
    const auto step = [&](const Array& i, const Arrays& now) { return body(Join(now, Arrays{i})); };
    if (!settings_.allows_while) return For(0, Below(4), step, state);
    return For(0, Astype(Indices({}, 2), DType::kInt32), step, state);
  }

  Arrays Scanned(const Arrays& state, const std::vector<Shape>& shapes) {
    const Function body = Nested(Join(shapes, std::vector<Shape>{Shape{Below(3)}}));
    const auto step = [&](const Arrays& carry, const Array& x) {
      const Arrays results = body(Join(carry, Arrays{x}));
      return std::pair{Part(results, 0, 2), results[2]};
    };
    const Array xs = Real({Below(4), 2});
    const auto [last, ys] = Scan(step, state, xs, {.reverse = Coin()});
    return {last[Below(2)], ys};
  }

  // The rule is the true derivative, so that every property still holds.
  Arrays WithCustomRule(const Arrays& state, const std::vector<Shape>& shapes) {
    const Function f = Nested(shapes, false);
    if (!settings_.allows_custom_vjp) {
      return CustomJvp("jvp", f, [f](const auto& x, const auto& dx) {
        return Jvp(f, std::get<0>(x), std::get<0>(dx));
      })(state);
    }
    return CustomVjp(
        "vjp", f, [f](const Arrays& x) { return std::pair{f(x), x}; },
        [f](const Arrays& x, const Arrays& g) { return Vjp(f, x).second(g); })(state);
  }

  // For some shapes it is written in C++.
  static Arrays Branch(const Array& test, const Function& on_true, const Function& on_false,
                       const Arrays& state) {
    if (state[0].shape().Rank() % 2 == 0) return Cond(test, on_true, on_false, state);
    return Joined([&] { return test ? on_true(state) : on_false(state); })();
  }

  Array ControlFlow() {
    const Arrays state = {Real(), Real()};
    const std::vector<Shape> shapes = {state[0].shape(), state[1].shape()};
    const Arrays results = [&] {
      switch (Below(8)) {
        case 0:
          return Loop(state, shapes);
        case 1:
        case 2:
          return Scanned(state, shapes);
        case 3:
          return Branch(Truth({}), Nested(shapes), Nested(shapes), state);
        case 4:
          return Switch(Indices({}, 2), std::vector{Nested(shapes), Nested(shapes), Nested(shapes)},
                        state);
        case 5:
          return Checkpoint(Nested(shapes))(state);
        case 6:
          return Jit(Nested(shapes), {.backend = "interpreter"})(state);
        default:
          return WithCustomRule(state, shapes);
      }
    }();
    pool_.push_back(results[0]);
    return results[1];
  }

  std::mt19937_64 engine_;
  Settings settings_;
  Arrays pool_;
  int depth_;
};

}  // namespace

RandomProgram GenerateProgram(uint64_t seed, bool large) {
  std::mt19937_64 engine(seed);
  const uint64_t flavour = engine() % 5;
  const Settings settings{large, flavour == 0, flavour == 1};
  Writer chooser(engine(), settings, {}, 0);
  RandomProgram program{.has_custom_vjp = settings.allows_custom_vjp};
  for (const DType dtype : {DType::kInt32, kReal, kReal, kReal}) {
    if (program.inputs.size() > 1 && chooser.Coin()) continue;
    const double reach = dtype == kReal ? 1 : 3;
    program.inputs.push_back(RandomArray(engine, chooser.RandomShape(), dtype, -reach, reach));
  }
  program.f = [settings, body_seed = engine()](const Arrays& inputs) {
    Writer writer(body_seed, settings, inputs, 0);
    writer.Write(writer.Between(2, 7));
    return Arrays{writer.Latest(), writer.Result(writer.RandomShape())};
  };
  return program;
}

}  // namespace tenzr::test
