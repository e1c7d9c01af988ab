// SPDX-License-Identifier: Apache-2.0
// Choosing the probes, and carrying them through a function.

#include "solve/probes.h"

#include "transforms/autodiff/transpose.h"
#include "transforms/batching/batch.h"

namespace tenzr::solve {
namespace {

constexpr int64_t kMostProbes = 8, kMostProbedNumbers = 1024;
// Beyond so many varied numbers, a few more probes would not tell them apart.
constexpr int64_t kMostToTellApart = 64;

bool LacksForwardMode(const Txpr& txpr) {
  return std::ranges::any_of(txpr.Equations(), [](const Equation& equation) {
    return IsOnlyTransposable(equation) || std::ranges::any_of(equation.programs, [](auto& inner) {
             return LacksForwardMode(*inner);
           });
  });
}

// An op such as Sqrt has an infinite slope at a point of its domain. There a tangent of 0 would
// turn into NaN, and spoil probes that have nothing to do with the op. Under this tracer it stays
// 0.
class ZeroKeepingTracer : public Tracer {
 public:
  Arrays Process(const Primitive& primitive, Arrays operands) override {
    using enum OpCode;
    const OpCode op = primitive.op;
    if (op != kSqrt && op != kCbrt && op != kPow) return Bind(primitive, std::move(operands));
    const auto apply = [op](const Arrays& x) { return Bind({op}, x); };
    const auto rule = [apply](const Arrays& x, const Arrays& dx) {
      Array change;
      for (size_t i = 0; i < x.size(); ++i) {
        if (IsNull(dx[i])) continue;
        Arrays alone(x.size());
        alone[i] = dx[i];
        const Array part = RunJvp(apply, x, alone).tangents[0];
        change = Plus(change, Where((dx[i] == 0) & IsNan(part), 0, part));
      }
      return std::pair{apply(x), Arrays{change}};
    };
    return CallWithLazyRule("probe", apply, rule, operands);
  }
};

Duals JvpKeepingZeros(const FlatFn& f, const Arrays& x, const Arrays& dx) {
  return RunJvp([&](const Arrays& at) { return ZeroKeepingTracer().Call(f, at); }, x, dx);
}

// Forward mode as the transpose of reverse mode, for a function with a CustomVjp.
Duals JvpByTransposing(const FlatFn& f, const Arrays& x, const Arrays& dx) {
  const Mask varied = NonNull(dx);
  const auto of_varied = [&](const Arrays& some) {
    return f(Merge(varied, some, Keep(x, Inverted(varied))));
  };
  const auto linearized = detail::LinearMap::Of(of_varied, Keep(x, varied));
  const Arrays& y = linearized.first;
  const auto pullback = [&](const Arrays& cotangents) {
    return linearized.second.ApplyTransposed(cotangents);
  };
  const Arrays zeros = Instantiated(Arrays(y.size()), TypesOf(y));
  return {y, detail::LinearMap::Of(pullback, zeros).second.ApplyTransposed(Keep(dx, varied))};
}

}  // namespace

// The varied numbers are dealt to the probes in turn. Each is moved by about its own size, or by 1
// if that is more, so that `atol` means for a derivative what it does for a value.
Probes::Probes(const Closure& f, const Arrays& operands, const Mask& varied, int64_t width)
    : seeds_(operands.size()) {
  int64_t numbers = 0;
  for (const Array& operand : Keep(operands, varied)) numbers += operand.shape().NumElements();
  if (numbers == 0) return;
  const int64_t room = std::clamp<int64_t>(kMostProbedNumbers / width, 1, kMostProbes);
  count_ = numbers > kMostToTellApart ? 1 : std::min(numbers, room);

  Mask inputs = Part(varied, 0, f.captured.size());
  const Types types = f.program->InputTypes();
  inputs.resize(types.size() - 1);
  inputs.push_back(true);
  const auto carry_through_f = [&](const Arrays& x) {
    Arrays tangents(x.size());
    for (size_t i = 0; i < x.size(); ++i) {
      if (inputs[i]) tangents[i] = BroadcastTo(x[i], Inserted(x[i].shape().Dims(), 0, count_));
    }
    return ThroughFlat(AsFunction(f.program), x, tangents).tangents;
  };
  try {
    is_reverse_only_ = LacksForwardMode(*StageClosed(carry_through_f, types));
    if (is_reverse_only_ && LacksForwardMode(*StageClosed(carry_through_f, types))) count_ = 0;
  } catch (const Error&) {
    count_ = 0;  // A user's op has a backward rule that cannot be transposed in turn.
  }
  if (empty()) return;

  // Replicas move their own numbers at the same time, and a complex one can move in two ways.
  const Replicas all(f.program);
  const auto is_complex = [](const Array& operand) { return IsComplex(operand.dtype()); };
  is_complete_ = count_ == numbers && !is_reverse_only_ && all.empty() &&
                 std::ranges::none_of(Keep(operands, varied), is_complex);

  const Array replica = all.Index();
  int64_t first = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!varied[i]) continue;
    const auto& [shape, dtype] = operands[i].type();
    const int64_t size = shape.NumElements();
    const DType real = Widened(detail::RealOf(dtype));
    const auto any = [&](double seed) {
      return Irregular(size, real, Astype(replica, real) + seed);
    };
    const Array weights =
        IsComplex(dtype) ? plax::Complex(any(first), any(first + 0.5)) : any(first);
    const Array sizes = Maximum(FiniteOrZero(Abs(Flatten(StopGradient(operands[i])))), 1);
    const Array is_own = Remainder(Array::Arange(first, first + size), count_) ==
                         ExpandDims(Array::Arange(count_), 1);
    seeds_[i] = plax::Reshape(Astype(Where(is_own, weights * sizes, 0), dtype),
                              Inserted(shape.Dims(), 0, count_));
    first += size;
  }
}

Array Probes::Combined(const Array& changes, const Arrays& tangents) const {
  Arrays shares;
  for (size_t i = 0; i < seeds_.size(); ++i) {
    if (IsNull(seeds_[i])) continue;
    const DType real = PromoteTypes(detail::RealOf(changes.dtype()), seeds_[i].dtype());
    shares.push_back(Flatten(Astype(tangents[i], real) / Astype(Sum(seeds_[i], 0), real)));
  }
  Ints dims(changes.shape().Rank(), 1);
  dims[0] = count_;
  return Astype(Sum(changes * plax::Reshape(Concatenate(shares), dims), 0), changes.dtype());
}

Duals Probes::ThroughFlat(const FlatFn& f, const Arrays& x, const Arrays& tangents) const {
  if (empty()) return {f(x), {}};
  const Mask varied = NonNull(tangents);
  Arrays y;
  const auto one = [&](const Arrays& dx) {
    const Duals out =
        (is_reverse_only_ ? JvpByTransposing : JvpKeepingZeros)(f, x, Merge(varied, dx));
    y = out.primals;
    return Instantiated(out.tangents, TypesOf(y));
  };
  Arrays given = Keep(tangents, varied);
  if (count_ > 1) {
    const Arrays changes = RunBatched(one, {given, Mask(given.size(), true), count_}).AllBatched();
    return {y, changes};
  }
  for (Array& tangent : given) tangent = Squeeze(tangent, 0);
  Arrays changes = one(given);
  for (Array& change : changes) change = ExpandDims(change, 0);
  return {y, changes};
}

Arrays CallKnowingVaried(const std::string& name,
                         const std::function<Arrays(const Arrays&, const Mask&)>& run,
                         const Arrays& operands) {
  const auto rule = [run](const Arrays& x, const Arrays& dx) {
    const Duals out = RunJvp([&](const Arrays& in) { return run(in, NonNull(dx)); }, x, dx);
    return std::pair{out.primals, out.tangents};
  };
  return CallWithLazyRule(
      name, [&](const Arrays& x) { return run(x, Mask(x.size())); }, rule, operands);
}

}  // namespace tenzr::solve
