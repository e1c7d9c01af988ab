// SPDX-License-Identifier: Apache-2.0
// Rules for If, Loop and Scan.
//
// A loop becomes a scan if its count is known, and a while if only its condition ends it. Both need
// values that keep their types from step to step. Any other loop is unrolled while tracing.

#include "tenzr/plax/control.h"

#include "onnx/rules.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/shape.h"

namespace tenzr::onnx {
namespace {

// Bounds the size of the program that a traced loop unrolls into.
constexpr int64_t kMaxUnrolledSteps = 10'000;

Data AsData(const Arrays& arrays) { return {arrays.begin(), arrays.end()}; }

bool IsTensor(const Datum& datum) { return std::holds_alternative<Array>(datum); }

Arrays Tensors(const Data& data) {
  Arrays arrays;
  for (const Datum& datum : data) {
    if (!IsTensor(datum))
      Fail("a sequence can pass only through control flow that is known while tracing");
    arrays.push_back(std::get<Array>(datum));
  }
  return arrays;
}

Array AsCondition(const Array& x) {
  if (x.shape().NumElements() != 1) Fail("the condition must have one element, got {}", x.type());
  return x.IsSymbolic() ? Astype(Reshape(x, {}), DType::kBool) : Array(x.Item<bool>());
}

Data IfRule(const Call& call) {
  const Subgraph branches[] = {call.Required<Subgraph>("else_branch"),
                               call.Required<Subgraph>("then_branch")};
  const Array condition = AsCondition(call[0]);
  if (!condition.IsSymbolic()) return call.Run(*branches[condition.Item<int>()], {});
  std::vector<plax::Function> functions;
  for (const Subgraph& branch : branches) {
    functions.emplace_back([&](const Arrays&) { return Tensors(call.Run(*branch, {})); });
  }
  return AsData(plax::Case(Astype(condition, DType::kInt32), functions, Arrays()));
}

// The body takes the step's number, the condition and the carried values. It gives the condition,
// the carried values, and then those that are stacked.
class Loop {
 public:
  explicit Loop(const Call& call)
      : call_(call),
        body_(*call.Required<Subgraph>("body")),
        condition_(call.Has(1) ? AsCondition(call[1]) : Array(true)) {
    for (size_t i = 2; i < call.num_operands(); ++i) carried_.push_back(call.Any(i));
    if (body_.outputs.size() <= carried_.size()) {
      Fail("its body must give the condition and {} values", carried_.size());
    }
    num_stacked_ = body_.outputs.size() - carried_.size() - 1;
  }

  Data Run() const {
    const bool has_count = call_.Has(0) && !call_[0].IsSymbolic();
    const bool is_counted = has_count && !condition_.IsSymbolic() && NeverBreaks();
    const bool needs_values =
        std::ranges::any_of(body_.inputs, [&](int64_t value) { return call_.DecidesShape(value); });
    const bool can_trace = !needs_values && std::ranges::all_of(carried_, IsTensor) &&
                           (is_counted || num_stacked_ == 0);
    if (can_trace) {
      try {
        return AsData(is_counted ? AsScan() : AsWhile());
      } catch (const TypesChange&) {
        return Unrolled();
      }
    }
    return Unrolled();
  }

 private:
  struct TypesChange {};

  bool NeverBreaks() const { return !call_.Has(1) || body_.keeps_condition; }

  // The body may declare the step's number and the condition as scalars, or with axes of size 1.
  Data RunBody(Data inputs) const {
    const Array step = std::get<Array>(inputs[0]);
    for (size_t i = 0; i < std::min<size_t>(2, body_.input_ranks.size()); ++i) {
      const Array scalar = std::get<Array>(inputs[i]);
      const auto reshape = [&] { return Data{Reshape(scalar, Ints(body_.input_ranks[i], 1))}; };
      inputs[i] = (scalar.IsSymbolic() ? reshape() : OutsideTrace(reshape))[0];
    }
    return call_.RunStep(body_, inputs, step);
  }

  // From the step's number, the condition and the carried values to the next of each, and the rest.
  Arrays Step(const Arrays& state) const {
    Arrays next = Join(Arrays{state[0] + 1}, Tensors(RunBody(AsData(state))));
    next[1] = NeverBreaks() ? state[1] : AsCondition(next[1]);
    for (size_t i = 0; i < state.size(); ++i) {
      if (next[i].type() != state[i].type()) throw TypesChange();
    }
    return next;
  }

  Arrays Start() const { return Join(Arrays{Array(int64_t{0}), condition_}, Tensors(carried_)); }

  Arrays AsScan() const {
    const int64_t count = condition_.Item<bool>() ? std::max<int64_t>(call_.KnownInt(0), 0) : 0;
    return Part(
        plax::Scan([&](const Arrays& state) { return Step(state); }, Start(), Arrays(), count), 2);
  }

  Arrays AsWhile() const {
    if (!call_.Has(0) && !call_.Has(1)) Fail("it has neither a count nor a condition");
    const auto test = [&](const Arrays& state) {
      return Arrays{call_.Has(0) ? state[1] & (state[0] < call_.Single(0)) : state[1]};
    };
    return Part(plax::While(test, [&](const Arrays& state) { return Step(state); }, Start()), 2);
  }

  Data Unrolled() const {
    if (call_.IsAllKnown()) return OutsideTrace([&] { return Steps(INT64_MAX); });
    return Steps(kMaxUnrolledSteps);
  }

  Data Steps(int64_t limit) const {
    const int64_t count = call_.Has(0) ? call_.KnownInt(0) : INT64_MAX;
    Array condition = condition_;
    Data carried = carried_;
    std::vector<Arrays> stacks(num_stacked_);
    for (int64_t step = 0; step < count; ++step) {
      if (condition.IsSymbolic()) {
        Fail(
            "the shapes of its results depend on a traced condition; call the model outside the "
            "transformation");
      }
      if (!condition.Item<bool>()) break;
      if (step == limit)
        Fail("its shapes change from step to step, and it has over {} steps to unroll", limit);
      const Data results = RunBody(Join(Data{Array(step), condition}, carried));
      if (!NeverBreaks()) condition = AsCondition(Tensors({results[0]})[0]);
      carried = Part(results, 1, 1 + carried.size());
      const Arrays rows = Tensors(Part(results, 1 + carried.size()));
      for (size_t i = 0; i < rows.size(); ++i) stacks[i].push_back(rows[i]);
    }
    if (!stacks.empty() && stacks[0].empty()) return Join(carried, EmptyStacks());
    for (const Arrays& rows : stacks) carried.emplace_back(Stack(rows));
    return carried;
  }

  // The stacked results of no steps. Tracing the body gives their shapes. But a body that never
  // runs need not fit its operands, and then its declared types must do, as they do in ONNX
  // Runtime.
  Arrays EmptyStacks() const {
    const size_t first = 1 + carried_.size();
    const auto rows = [&](const Arrays&) {
      return Tensors(Part(RunBody(Join(Data{Array(int64_t{0}), Array(true)}, carried_)), first));
    };
    try {
      return plax::Scan(rows, Arrays(), Arrays(), 0);
    } catch (const Error&) {
      Arrays stacks;
      for (const std::optional<ArrayType>& type : Part(body_.output_types, first)) {
        if (!type) throw;
        stacks.push_back(Array::Zeros(Inserted(type->shape.Dims(), 0, 0), type->dtype));
      }
      return stacks;
    }
  }

  const Call& call_;
  const Body& body_;
  Array condition_;
  Data carried_;
  size_t num_stacked_;
};

Arrays ScanRule(const Call& call) {
  const Subgraph body = call.Required<Subgraph>("body");
  const int64_t num_scanned = call.Required<int64_t>("num_scan_inputs");
  if (num_scanned < 1 || num_scanned > call.num_operands())
    Fail("num_scan_inputs cannot be {}", num_scanned);
  const size_t num_carried = call.num_operands() - num_scanned;
  const auto entry = [&](std::string_view name, size_t i) {
    const Ints list = call.Find<Ints>(name).value_or(Ints());
    return i < list.size() ? list[i] : 0;
  };
  Arrays carried, scanned;
  for (size_t i = 0; i < num_carried; ++i) carried.push_back(call[i]);
  for (size_t i = 0; i < num_scanned; ++i) {
    const Array x = MoveAxis(call[num_carried + i], entry("scan_input_axes", i), 0);
    scanned.push_back(entry("scan_input_directions", i) != 0 ? Flip(x, 0) : x);
  }
  if (call.Draws()) scanned.push_back(Array::Arange(scanned[0].shape().Dim(0)));
  const auto step = [&](const Arrays& inputs) {
    return Tensors(
        call.RunStep(*body, AsData(Part(inputs, 0, call.num_operands())), inputs.back()));
  };
  Arrays results = plax::Scan(step, carried, scanned, scanned[0].shape().Dim(0));
  for (size_t i = 0; num_carried + i < results.size(); ++i) {
    Array& y = results[num_carried + i];
    y = MoveAxis(entry("scan_output_directions", i) != 0 ? Flip(y, 0) : y, 0,
                 entry("scan_output_axes", i));
  }
  return results;
}

}  // namespace

Rules ControlRules() {
  return {
      {.op = "If",
       .operands = {1, 1},
       .apply = IfRule,
       .attributes = {"then_branch", "else_branch"},
       .max_outputs = kAnyNumber,
       .preferably_known = {0}},
      {.op = "Loop",
       .operands = {0, kAnyNumber},
       .apply = [](const Call& call) { return Loop(call).Run(); },
       .attributes = {"body"},
       .max_outputs = kAnyNumber,
       .preferably_known = {0, 1}},
      {.op = "Scan",
       .operands = {1, kAnyNumber},
       .apply = ScanRule,
       .attributes = {"body", "num_scan_inputs", "scan_input_axes", "scan_input_directions",
                      "scan_output_axes", "scan_output_directions"},
       .max_outputs = kAnyNumber},
  };
}

}  // namespace tenzr::onnx
