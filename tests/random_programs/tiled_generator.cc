// SPDX-License-Identifier: Apache-2.0
// Seeded random programs that are large enough for panels, tiles and threads.
//
// A program is a chain of steps, each of which takes new operands of whatever shape suits it. Every
// value is a whole number with a known bound, and is wrapped into a small range before a sum could
// pass what float32 holds exactly. So no comparison depends on the order of a sum.

#include <map>

#include "common/lists.h"
#include "random_programs/generator.h"
#include "random_programs/sizes.h"

namespace tenzr::test {
namespace {

constexpr int64_t kMostElements = 1 << 18;
constexpr int64_t kMostMultiplications = 1 << 25;
constexpr double kMostExact = 1 << 23;
constexpr double kFreshBound = 2, kWrappedBound = 4;

// Whole numbers from -kFreshBound to kFreshBound. Drawing each anew would take most of the time.
Array SmallNumbers(uint64_t key, const Shape& shape, DType dtype) {
  static const Array kSupply = [] {
    std::mt19937_64 engine(0);
    return RandomArray(engine, {16 * kMostElements}, DType::kInt8, -kFreshBound, kFreshBound + 1);
  }();
  const int64_t count = shape.NumElements();
  const auto start = static_cast<int64_t>(key % (16 * kMostElements - count));
  return Astype(Reshape(kSupply[Slice{start, start + count}], shape), dtype);
}

// An input or a constant of a program.
struct ChainOperand {
  ArrayType type;
  bool is_input;
  int64_t positions = 0;  // If not 0, it holds indices into an axis of this size.

  // A few indices are out of range.
  Array Make(uint64_t key) const {
    if (positions == 0) return SmallNumbers(key, type.shape, type.dtype);
    std::mt19937_64 engine(key);
    return RandomArray(engine, type.shape, type.dtype, -1, static_cast<double>(positions + 1));
  }
};

// Gives the array for an operand. Its key is the same in every run of the program.
using OperandSource = std::function<Array(uint64_t key, const ChainOperand&)>;

struct Value {
  Array array;
  double bound;

  const Ints& dims() const { return array.shape().Dims(); }
  int64_t rank() const { return array.shape().Rank(); }
  int64_t size() const { return array.shape().NumElements(); }
};

class Chain {
 public:
  Chain(uint64_t seed, DType dtype, bool has_gradient, const OperandSource& operands)
      : engine_(seed), dtype_(dtype), has_gradient_(has_gradient), operands_(operands) {}

  Arrays Write() {
    if (Coin()) return {Layer().array};
    Arrays results;
    Value x = Start();
    for (int64_t steps = 1 + Below(has_gradient_ ? 2 : 3); steps > 0; --steps) {
      if (x.size() < kMostElements / 64 || x.size() > 2 * kMostElements) {
        results.push_back(std::exchange(x, Start()).array);
      }
      earlier_.push_back(x);
      x = Step(x);
      if (steps > 1 && Below(5) == 0) results.push_back(x.array);
    }
    return Join(results, Arrays{x.array});
  }

 private:
  int64_t Below(int64_t count) { return static_cast<int64_t>(engine_() % count); }
  bool Coin() { return Below(2) == 0; }
  int64_t Size(int64_t most) { return BoundarySize(engine_, most); }

  Value Start() {
    const int64_t rank = Ints{1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4}[Below(12)];
    return Input(BoundaryDims(engine_, rank, kMostElements >> (Below(4) == 0 ? 3 : Below(2))),
                 dtype_);
  }

  // One product or convolution, of many rows of a few features. Its plans have the most forms.
  Value Layer() {
    const int64_t features = Size(257);
    const Ints rows =
        BoundaryDims(engine_, 1 + Below(3) / 2 + Below(4) / 3, kMostElements / features);
    const Value x =
        Input(Inserted(rows, Coin() ? std::ssize(rows) / 2 : std::ssize(rows), features), dtype_);
    return Below(4) == 0 ? Multiplied(x) : Convolved(x);
  }

  Value Input(const Ints& dims, DType dtype) {
    return {operands_(engine_(), {{dims, dtype}, true}), kFreshBound};
  }

  // An input or a constant, which may be stored in a narrow type. A gradient would be rounded to
  // it.
  Value Weights(const Ints& dims) {
    const int64_t kind = Below(10);
    const DType stored = kind == 0                     ? DType::kInt8
                         : kind == 1 && !has_gradient_ ? DType::kBFloat16
                                                       : dtype_;
    const bool is_input = Below(has_gradient_ ? 6 : 2) != 0;
    return {Astype(operands_(engine_(), {{dims, stored}, is_input}), dtype_), kFreshBound};
  }

  Array Positions(const Ints& dims, int64_t size) {
    return operands_(engine_(), {{dims, DType::kInt32}, true, size});
  }

  // The values of `exact`, with the derivative of x.
  Array Through(const Array& x, const Array& exact) const {
    return has_gradient_ ? plax::StopGradient(exact) + (x - plax::StopGradient(x)) : exact;
  }

  Value Wrapped(const Value& x) const {
    const Array low_bits = Astype(x.array, DType::kInt32) & 7;
    return {Through(x.array, Astype(low_bits - 4, dtype_)), kWrappedBound};
  }

  // x, or else what is small enough to be multiplied by `growth` exactly. The bound is that of the
  // product.
  Value Grown(const Value& x, double growth) const {
    const Value small = x.bound * growth > kMostExact ? Wrapped(x) : x;
    return {small.array, small.bound * growth};
  }

  Value Step(const Value& x) {
    // clang-format off
    switch (Below(16)) {
      case 0: case 1: case 2: return Multiplied(x);
      case 3: case 4: return x.rank() > 1 ? Convolved(x) : Moved(x);
      case 5: case 6: return Reduced(x);
      case 7: case 8: return Concatenated(x);
      case 9: return Moved(x);
      case 10: return Selected(x);
      case 11: return Controlled(x);
      default: return KeepingShape(x);
    }
    // clang-format on
  }

  Value KeepingShape(const Value& x) {
    const int64_t axis = Below(x.rank()), length = x.dims()[axis];
    switch (Below(9)) {
      case 0: {
        const auto [y, bound] = Grown(x, 2 * static_cast<double>(length));
        return {y - (Coin() ? Sum(y, axis, {true}) : plax::StopGradient(Max(y, axis, {true}))),
                bound};
      }
      case 1: {
        const auto [y, bound] = Grown(x, static_cast<double>(length));
        return {CumSum(y, axis, {Coin()}), bound};
      }
      case 2:
        return {Coin() ? Flip(x.array, axis) : Roll(x.array, Below(5) - 2, axis), x.bound};
      case 3:
        return Scattered(x);
      case 4:
        return Updated(x);
      case 5:
        if (length * x.size() > kMostMultiplications || length * length > kMostElements) break;
        return MultipliedAlong(x, axis, length);
      default:
        break;
    }
    return Elementwise(x);
  }

  Value Elementwise(const Value& given) {
    Ints dims = given.dims();
    for (int64_t& dim : dims) dim = Below(3) == 0 ? 1 : dim;
    const auto alike = std::ranges::find(earlier_, given.dims(), &Value::dims);
    const Value y = alike != earlier_.end() && Coin() ? Wrapped(*alike) : Weights(dims);
    const auto [x, bound] = Grown(given, y.bound + 1);
    // clang-format off
    switch (Below(4)) {
      case 0: return {x + y.array, bound};
      case 1: return {x * y.array + 1, bound};
      case 2: return {Maximum(x - y.array, 0), bound};
      default: return {Where(x > y.array, x, -y.array), bound};
    }
    // clang-format on
  }

  // Replaces one axis by `columns`, with a matrix on either side that lies either way.
  Value MultipliedAlong(const Value& given, int64_t axis, int64_t columns) {
    const int64_t terms = given.dims()[axis];
    const auto [x, bound] = Grown(given, kFreshBound * static_cast<double>(terms));
    const int64_t side = Below(2);
    const Array w = Weights(side == 0 ? Ints{terms, columns} : Ints{columns, terms}).array;
    if (Below(3) == 0) return {MoveAxis(plax::DotGeneral(w, x, {{side}, {axis}}), 0, axis), bound};
    return {MoveAxis(plax::DotGeneral(x, w, {{axis}, {side}}), -1, axis), bound};
  }

  int64_t ColumnsFor(const Value& x, int64_t terms, int64_t batch = 1) {
    return ColumnCount(
        engine_, std::min({kMostMultiplications / x.size(), 2 * kMostElements * terms / x.size(),
                           kMostElements / (terms * batch)}));
  }

  Value Multiplied(const Value& given) {
    const int64_t axis = Below(given.rank());
    const int64_t terms = given.dims()[axis];
    if (axis == 0 || given.rank() < 3 || Coin()) {
      return MultipliedAlong(given, axis, ColumnsFor(given, terms));
    }
    const int64_t batch = given.dims()[0], columns = ColumnsFor(given, terms, batch);
    const auto [x, bound] = Grown(given, kFreshBound * static_cast<double>(terms));
    const int64_t side = 1 + Below(2);
    const Array w = Weights(Inserted({batch, columns}, side, terms)).array;
    return {plax::DotGeneral(x, w, {{axis}, {side}, {0}, {0}}), bound};
  }

  Value Convolved(const Value& given) {
    // The batch is one example or the shortest axis. The features are the shorter of the axes at
    // the ends of what follows.
    const Array small = given.bound > kWrappedBound ? Wrapped(given).array : given.array;
    const bool is_one = given.rank() == 2 || (given.rank() == 3 && Below(3) == 0);
    const Array x = is_one ? ExpandDims(small, 0) : MoveAxis(small, SortOrder(given.dims())[0], 0);
    const int64_t rank = x.shape().Rank();
    const int64_t feature_axis = x.shape().Dim(1) < x.shape().Dim(-1) ? 1 : rank - 1;
    const int64_t features = x.shape().Dim(feature_axis);
    const Ints spatial = OtherAxes(rank, {0, feature_axis});
    const bool is_plain = Coin();
    const int64_t side = Ints{1, 1, 2, 3, 3}[Below(5)];
    Ints taps, strides, low, high, holes, dilation;
    for (const int64_t axis : spatial) {
      dilation.push_back(is_plain ? 1 : 1 + Below(2));
      const int64_t fits = (x.shape().Dim(axis) - 1) / dilation.back() + 1;
      taps.push_back(std::min(is_plain || Coin() ? side : 1 + Below(3), fits));
      strides.push_back(is_plain ? 1 : 1 + Below(2));
      holes.push_back(strides.back() == 2 && Below(3) == 0 ? 2 : 1);
      low.push_back(Below(taps.back()));
      high.push_back(Coin() ? low.back() : 0);
    }
    const int64_t wanted = Below(4) == 0 ? Ints{2, 3, features}[Below(3)] : 1;
    const int64_t groups = features % wanted == 0 ? wanted : 1;
    const int64_t terms = features / groups * Product(taps);
    const int64_t outputs =
        groups *
        ColumnCount(engine_, std::min({kMostMultiplications / (given.size() * Product(taps)),
                                       2 * kMostElements * features / groups / given.size(),
                                       kMostElements / (terms * groups)}));
    const Ints layout = Join(Ints{0, feature_axis}, spatial);
    const Ints order = Coin() ? Range(rank) : Join(Ints{rank - 1, rank - 2}, Range(rank - 2));
    const Value w =
        Weights(Pick(Join(Ints{outputs, features / groups}, taps), InversePermutation(order)));
    const Array y = plax::Convolution(
        x, w.array, {layout, order, layout, strides, low, high, holes, dilation, groups});
    // Winograd's method is not exact.
    const bool rounds = taps == Ints{3, 3} && IsFloating(dtype_);
    return {rounds ? Through(y, Round(y)) : y,
            kWrappedBound * kFreshBound * static_cast<double>(terms)};
  }

  Value Reduced(const Value& given) {
    Ints axes = {Coin() ? 0 : Below(given.rank())};
    for (const int64_t axis : OtherAxes(given.rank(), axes)) {
      if (Below(4) == 0) axes.push_back(axis);
    }
    std::ranges::sort(axes);
    const auto count = static_cast<double>(Product(Pick(given.dims(), axes)));
    const auto [x, bound] = Grown(given, (1 + kFreshBound) * count);
    if (!has_gradient_ && Below(4) == 0) return {Max(x, axes), bound};
    if (Coin()) return {Sum(x, axes), bound};
    return {Sum(x, axes) + Sum(x * Input(given.dims(), dtype_).array, axes), bound};
  }

  // Products and elementwise results are written straight into their parts of the result.
  Value Concatenated(const Value& x) {
    const int64_t axis = Coin() ? x.rank() - 1 : Below(x.rank()), length = x.dims()[axis];
    const bool stacks = x.rank() < 4 && Below(4) == 0;
    Arrays parts;
    double bound = 0;
    for (int64_t count = 2 + Below(2); count > 0; --count) {
      const Value part = stacks || Below(4) == 0 ? KeepingShape(x)
                         : Below(3) == 0 ? Input(Replaced(x.dims(), axis, Size(length)), dtype_)
                                         : MultipliedAlong(x, axis, ColumnsFor(x, length));
      parts.push_back(part.array);
      bound = std::max(bound, part.bound);
    }
    return {stacks ? Stack(parts, Below(x.rank() + 1)) : Concatenate(parts, axis), bound};
  }

  Value Moved(const Value& x) {
    const int64_t axis = Below(x.rank());
    const Ints zeros(x.rank()), ones(x.rank(), 1);
    switch (Below(4)) {
      case 0:
        return {MoveAxis(x.array, axis, Below(x.rank())), x.bound};
      case 1: {
        const int64_t next = axis + 1 < x.rank() ? axis + 1 : 0;
        const Ints joined = Replaced(x.dims(), axis, x.dims()[axis] * x.dims()[next]);
        return {Reshape(x.array, next == axis ? x.dims() : Erased(joined, next)), x.bound};
      }
      case 2:
        return {plax::Slice(x.array, Replaced(zeros, axis, Below(2) % x.dims()[axis]), x.dims(),
                            Replaced(ones, axis, 1 + Below(3))),
                x.bound};
      default: {
        const Ints low = Replaced(zeros, axis, Below(3)), high = Replaced(zeros, axis, Below(2));
        return {
            plax::Pad(x.array, Array::Ones({}, dtype_), low, high, Replaced(zeros, axis, Below(2))),
            x.bound};
      }
    }
  }

  Value Selected(const Value& given) {
    const int64_t axis = Below(given.rank()), length = given.dims()[axis];
    const auto [x, bound] = Grown(given, 3);
    const Ints ones(given.rank(), 1);
    switch (Below(has_gradient_ ? 3 : 5)) {
      case 0:
        return {Take(x, Positions({Size(length)}, length), axis), bound};
      case 1:
      case 2: {
        const Ints window = Replaced(ones, axis, std::min(2 + Below(2), length));
        const Ints strides = Replaced(ones, axis, 1 + Below(2));
        return {plax::ReduceWindow(x, {Coin() ? Combiner::kAdd : Combiner::kMax, window, strides}),
                bound};
      }
      case 3:
        return {Astype(ArgMax(x, axis), dtype_), static_cast<double>(length)};
      default:
        return {CumMax(x, axis, {Coin()}), bound};
    }
  }

  Value Scattered(const Value& given) {
    const int64_t rows = given.dims()[0], count = Size(2 * rows);
    const auto [x, bound] = Grown(given, 1 + kFreshBound * static_cast<double>(count));
    const Updater part = x.At(Positions({count}, rows));
    const Array updates = Input(Replaced(given.dims(), 0, count), dtype_).array;
    return {Coin() ? part.Add(updates) : part.Set(updates), bound};
  }

  // The update is new, or is made from another part of the same array.
  Value Updated(const Value& x) {
    const int64_t axis = Below(x.rank()), length = x.dims()[axis];
    const Ints window = Replaced(x.dims(), axis, length - Size(length) + 1);
    const auto starts = [&] {
      Arrays list(x.rank(), Array(0));
      list[axis] = Positions({}, length - window[axis] + 1);
      return list;
    };
    const Array update =
        Coin() ? Input(window, dtype_).array : -plax::DynamicSlice(x.array, starts(), window);
    return {plax::DynamicUpdateSlice(x.array, update, starts()), x.bound};
  }

  // Every call of a nested function makes the same choices.
  auto Nested() {
    return [this, seed = engine_()](const Array& x) {
      Chain inner(seed, dtype_, has_gradient_, operands_);
      return Wrapped(inner.KeepingShape({x, kWrappedBound})).array;
    };
  }

  Value Controlled(const Value& given) {
    const Array x = Wrapped(given).array;
    const auto f = Nested(), g = Nested();
    switch (Below(3)) {
      case 0:
        return {For(0, 3, [&](const Array&, const Array& y) { return f(y); }, x), kWrappedBound};
      case 1:
        return {Cond(Positions({}, 1) > 0, f, g, x), kWrappedBound};
      default: {
        const auto step = [&](const Array& y, std::tuple<>) { return std::pair{f(y), y}; };
        const auto [last, all] = Scan(step, x, std::tuple{}, {2, Coin()});
        return {last + all[0] - all[1], 3 * kWrappedBound};
      }
    }
  }

  std::mt19937_64 engine_;
  DType dtype_;
  bool has_gradient_;
  const OperandSource& operands_;
  std::vector<Value> earlier_;
};

// The gradients for one or two of the floating inputs, with cotangents as further inputs.
RandomProgram GradientOf(const RandomProgram& forward, const std::vector<ArrayType>& results,
                         std::mt19937_64& engine) {
  const size_t count = forward.inputs.size();
  Ints floating = Range(std::ssize(forward.inputs));
  std::erase_if(floating, [&](int64_t i) { return !IsFloating(forward.inputs[i].dtype()); });
  while (floating.size() > 2) floating = Erased(floating, engine() % floating.size());
  Arrays inputs = forward.inputs;
  for (const auto& [shape, dtype] : results) inputs.push_back(SmallNumbers(engine(), shape, dtype));
  const auto f = [f = forward.f, count, floating](const Arrays& all) {
    return Pick(Vjp(f, Part(all, 0, count)).second(Part(all, count)), floating);
  };
  return {f, inputs};
}

}  // namespace

RandomProgram GenerateTiledProgram(uint64_t seed) {
  std::mt19937_64 engine(seed);
  const DType dtype = std::array{DType::kInt32, DType::kFloat64, DType::kFloat64,
                                 DType::kFloat32}[std::min<uint64_t>(engine() % 8, 3)];
  const bool has_gradient = engine() % 5 < 2 && IsFloating(dtype);
  const uint64_t chain_seed = engine();
  const auto run = [=](const OperandSource& source) {
    return Chain(chain_seed, dtype, has_gradient, source).Write();
  };
  // A first trace finds out which operands the chain wants.
  std::map<uint64_t, ChainOperand> operands;
  const OperandSource note = [&](uint64_t key, const ChainOperand& operand) {
    operands.emplace(key, operand);
    return Array::Zeros(operand.type.shape, operand.type.dtype);
  };
  const std::vector<ArrayType> results =
      Trace([&](const Array&) { return run(note); }, Array(0)).OutputTypes();
  RandomProgram forward;
  std::map<uint64_t, Array> constants;
  std::map<uint64_t, size_t> positions;
  for (const auto& [key, operand] : operands) {
    if (operand.is_input) {
      positions[key] = forward.inputs.size();
      forward.inputs.push_back(operand.Make(key));
    } else {
      constants[key] = operand.Make(key);
    }
  }
  forward.f = [=](const Arrays& inputs) {
    return run([&](uint64_t key, const ChainOperand& operand) {
      return operand.is_input ? inputs[positions.at(key)] : constants.at(key);
    });
  };
  return has_gradient ? GradientOf(forward, results, engine) : forward;
}

}  // namespace tenzr::test
