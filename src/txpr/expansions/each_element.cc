// SPDX-License-Identifier: Apache-2.0
// Applies a program of scalars to each element of arrays.
//
// The elements may disagree on a branch, or on when a loop ends. So a side runs if any element
// takes it, a loop goes on while any element does, and selects keep each element's own results. An
// element's result therefore does not depend on its neighbours. A mask of the elements that are
// *active* goes down into each side, so that the others cannot keep a loop there from ending.

#include "common/format.h"
#include "common/lists.h"
#include "common/precision.h"
#include "tenzr/txpr/op_def.h"
#include "txpr/expansion.h"
#include "txpr/expansions/expansions.h"
#include "txpr/expansions/regions.h"

namespace tenzr::expansions {
namespace {

using enum OpCode;
using Active = std::optional<Value>;

bool LeavesScalar(OpCode op) { return HasTrait(op, kRearranging) || op == kBarrier; }

// The first equation that has no meaning for each element apart, or null.
const Equation* ObstacleIn(const Txpr& txpr) {
  for (const Equation& equation : txpr.Equations()) {
    const OpCode op = equation.op;
    const auto is_scalar = [&](VarId var) { return txpr.ShapeOf(var).Rank() == 0; };
    const bool is_control = op == kWhile || op == kCase;
    const bool is_plain =
        IsElementwise(op) || LeavesScalar(op) || op == kConstant || op == kBitcastConvert;
    if (!(is_control || is_plain) || !std::ranges::all_of(equation.outputs, is_scalar))
      return &equation;
    for (const Program& inner : equation.programs) {
      if (const Equation* obstacle = ObstacleIn(*inner)) return obstacle;
    }
  }
  return nullptr;
}

// The expansion in the op's row, for scalars.
Values OneElement(const Primitive& primitive, const Values& in, const Types& results) {
  Values wide = in;
  for (Value& x : wide) x = HasTrait(primitive.op, kOnBits) ? x : x.As(Widened(x.dtype()));
  return InfoOf(primitive.op).expansion(primitive, wide, results);
}

Txpr ScalarProgram(const Primitive& primitive, Types operands) {
  for (ArrayType& type : operands) type.shape = {};
  Txpr txpr = Expanded(OneElement, primitive, operands);
  if (const Equation* obstacle = ObstacleIn(txpr)) {
    Fail(
        "{}: an elementwise op's Expand step may only compute, branch and loop on scalars, but it "
        "has {} of {}; "
        "give the op an Infer step in place of its Category",
        NameOf(primitive), NameOf(*obstacle), txpr.TypesOf(obstacle->outputs));
  }
  return txpr;
}

class Mapper {
 public:
  explicit Mapper(const Value& like) : like_(like) {}

  Values Run(const Txpr& txpr, const Values& inputs, const Active& active) const {
    Values values(txpr.Variables().size(), like_);
    const auto read = [&](const VarIds& vars) {
      return Pick(values, Ints(vars.begin(), vars.end()));
    };
    for (size_t i = 0; i < inputs.size(); ++i) values[txpr.InBinders()[i]] = inputs[i];
    for (const Equation& equation : txpr.Equations()) {
      const Values results = Step(equation, read(equation.inputs), active);
      for (size_t i = 0; i < results.size(); ++i) values[equation.outputs[i]] = results[i];
    }
    return read(txpr.OutBinders());
  }

 private:
  static Value Any(const Value& mask) {
    return mask.rank() == 0
               ? mask
               : Apply(kReduce, {mask}, ReduceAttrs{Combiner::kMax, Range(mask.rank())});
  }
  static Value Within(const Active& active, const Value& mask) {
    return active ? *active & mask : mask;
  }
  static Values Mixed(const Value& mask, Values taken, const Values& others) {
    for (size_t i = 0; i < taken.size(); ++i) taken[i] = Where(mask, taken[i], others[i]);
    return taken;
  }

  Values Step(const Equation& equation, const Values& in, const Active& active) const {
    if (equation.op == kWhile) return Loop(equation, in, active);
    if (equation.op == kCase) return Branches(equation, in, active);
    if (equation.op == kMap) return Run(ScalarProgram(equation, TypesOf(in)), in, active);
    if (equation.op != kConstant) return LeavesScalar(equation.op) ? in : Apply(equation, in);
    return {like_.Constant(equation.As<ConstantAttrs>().value).BroadcastTo(like_.dims())};
  }

  // The mask of the elements that go on follows the state.
  Values Loop(const Equation& loop, const Values& in, const Active& active) const {
    const Values captured = Part(in, 0, loop.As<WhileAttrs>().num_captured);
    const size_t count = in.size() - captured.size();
    const auto tested = [&](const Values& state, const Active& before) {
      const Value test = Run(*loop.programs[0], Join(captured, state), before)[0];
      return Join(state, Values{Within(before, test)});
    };
    const auto step = [&](const Values& now) {
      const Values next = Run(*loop.programs[1], Join(captured, Part(now, 0, count)), now.back());
      return tested(Mixed(now.back(), next, now), now.back());
    };
    const auto goes_on = [](const Values& now) { return Any(now.back()); };
    return Part(While(goes_on, step, tested(Part(in, captured.size()), active)), 0, count);
  }

  Values Branches(const Equation& choice, const Values& in, const Active& active) const {
    Values results;
    for (const ArrayType& type : choice.programs[0]->OutputTypes())
      results.push_back(like_.Constant(0, type.dtype).BroadcastTo(like_.dims()));
    const auto last = static_cast<double>(choice.programs.size() - 1);
    for (size_t i = 0; i <= last; ++i) {
      const Txpr& side = *choice.programs[i];
      const Value takes = Within(active, i < last ? Equal(in[0], static_cast<double>(i))
                                                  : in[0].As(DType::kUInt32) >= last);
      const auto run = [&] {
        const Values own = Run(side, Part(in, 1), takes);
        return i == 0 ? own : Mixed(takes, own, results);
      };
      // A test would cost more than a short side does.
      constexpr size_t kMaxUntested = 2;
      results = side.Equations().size() <= kMaxUntested
                    ? run()
                    : Cond(Any(takes), run, [&] { return results; });
    }
    return results;
  }

  Value like_;
};

}  // namespace

Values ByElement(const Primitive& primitive, const Values& in, const Types&) {
  return Mapper(in[0]).Run(ScalarProgram(primitive, TypesOf(in)), in, std::nullopt);
}

Values AsDefined(const Primitive& primitive, const Values& in, const Types& results) {
  const OpDef& def = *primitive.As<UserOpAttrs>().def;
  if (!def.expansion)
    Fail("{}: the op has no host kernel; give it a Compute or an Expand step", def.name);
  const Txpr txpr = def.expansion(TypesOf(in));
  const ArrayType made = txpr.OutputTypes().at(0);
  if (made.shape != results[0].shape || Widened(made.dtype) != Widened(results[0].dtype))
    Fail("{}: the Expand step must return {}, got {}", def.name, results[0], made);
  return Inline(txpr, in);
}

// What is not elementwise is applied to one element after another.
Values MapRegion(const Txpr& region, const Values& arrays) {
  const Ints dims = arrays[0].dims();
  if (dims.empty()) return Inline(region, arrays);
  if (ObstacleIn(region) == nullptr) return Mapper(arrays[0]).Run(region, arrays, std::nullopt);
  Values results;
  for (const ArrayType& type : region.OutputTypes())
    results.push_back(arrays[0].Constant(0, type.dtype).BroadcastTo({arrays[0].size()}));
  const auto step = [&](const Value& i, Values now) {
    const Values elements =
        Inline(region, Each(arrays, [&](const Value& x) { return At(x.Flat(), i); }));
    for (size_t j = 0; j < now.size(); ++j) now[j] = WithElement(now[j], i, elements[j]);
    return now;
  };
  return Each(For(arrays[0].size(), step, results),
              [&](const Value& x) { return x.Reshaped(dims); });
}

}  // namespace tenzr::expansions
