// SPDX-License-Identifier: Apache-2.0
// The interpreter: control flow here, everything else in the kernels.

#include "backend/interpreter/interpreter.h"

#include <cstring>
#include <iostream>

#include "backend/interpreter/checks.h"
#include "backend/interpreter/nan_tracker.h"
#include "common/format.h"
#include "common/lists.h"
#include "common/print.h"
#include "kernels/linalg/linalg.h"
#include "passes/passes.h"
#include "tenzr/common/scalar.h"
#include "txpr/cannot_run.h"
#include "txpr/collectives.h"
#include "txpr/expansion.h"
#include "txpr/program.h"
#include "txpr/range_check.h"

namespace tenzr::backend::interpreter {
namespace {

// What a run needs to know about a program beyond its equations.
struct Schedule {
  static constexpr int32_t kNever = -1;

  explicit Schedule(const Txpr& txpr) : last_use(txpr.Variables().size(), kNever) {
    int32_t use = 0;
    for (const Equation& equation : txpr.Equations()) {
      result_types.push_back(txpr.TypesOf(equation.outputs));
      for (const VarId var : equation.inputs) last_use[var] = use++;
    }
    for (const VarId var : txpr.OutBinders()) last_use[var] = use++;
  }

  std::vector<Types> result_types;
  std::vector<int32_t> last_use;  // Counting operands through the whole program.
};

void MoveAppend(Tensors& to, Tensors& from, size_t begin, size_t end) {
  for (size_t i = begin; i < end; ++i) to.push_back(std::move(from[i]));
}

// A dense copy, if it needs one, that the checks can still trace.
Tensor DenseTracked(Tensor tensor) {
  NanTracker* tracker = NanTracker::Current();
  if (tracker == nullptr) return kernels::Dense(std::move(tensor));
  Tensor dense = kernels::Dense(tensor);
  tracker->NoteCopy(tensor, dense);
  return dense;
}

Tensors RunWhile(const Primitive& loop, Tensors operands) {
  const size_t num_captured = loop.As<WhileAttrs>().num_captured;
  const Tensors captured = Part(operands, 0, num_captured);
  while (*Run(loop.programs[0], operands)[0].data<bool>()) {
    Tensors state = Run(loop.programs[1], std::move(operands));
    operands = captured;
    MoveAppend(operands, state, 0, state.size());
  }
  return Part(operands, num_captured);
}

Tensors RunScan(const Primitive& scan, Tensors operands, const Types& result_types) {
  const auto& [length, num_captured, num_carry, reverse] = scan.As<ScanAttrs>();
  const size_t first_sliced = num_captured + num_carry;
  const Types step_types = scan.programs[0]->InputTypes();
  for (size_t i = first_sliced; i < operands.size(); ++i) {
    operands[i] = DenseTracked(std::move(operands[i]));
  }
  NanTracker* tracker = NanTracker::Current();
  Tensors results;
  MoveAppend(results, operands, num_captured, first_sliced);
  for (const ArrayType& type : Part(result_types, num_carry)) {
    results.push_back(Tensor::Allocate(type));
  }
  for (int64_t step = 0; step < length; ++step) {
    const int64_t row = reverse ? length - 1 - step : step;
    Tensors arguments = Part(operands, 0, num_captured);
    MoveAppend(arguments, results, 0, num_carry);
    for (size_t i = first_sliced; i < operands.size(); ++i) {
      const int64_t bytes = step_types[i].NumBytes();
      arguments.push_back(Tensor::Allocate(step_types[i]));
      std::memcpy(arguments.back().data(), operands[i].data() + row * bytes, bytes);
      if (tracker != nullptr) tracker->NoteCopy(operands[i], arguments.back());
    }
    Tensors outputs = Run(scan.programs[0], std::move(arguments));
    std::move(outputs.begin(), outputs.begin() + num_carry, results.begin());
    for (size_t i = num_carry; i < outputs.size(); ++i) {
      const Tensor y = DenseTracked(std::move(outputs[i]));
      std::memcpy(results[i].data() + row * y.type.NumBytes(), y.data(), y.type.NumBytes());
      if (tracker != nullptr) tracker->NoteCopy(y, results[i]);
    }
  }
  return results;
}

Tensors RunCase(const Primitive& primitive, Tensors operands) {
  const size_t branch =
      std::min<size_t>(*operands[0].data<int32_t>(), primitive.programs.size() - 1);
  operands.erase(operands.begin());
  return Run(primitive.programs[branch], std::move(operands));
}

void Print(const DebugPrintAttrs& attrs, const Tensors& operands) {
  std::string line = attrs.pieces[0];
  for (size_t i = 0; i < operands.size(); ++i) line += NumpyText(operands[i]) + attrs.pieces[i + 1];
  std::cout << line + "\n" << std::flush;
}

Tensors RunRangeCheck(const RangeAttrs& range, const Tensor& operand, const Types& result_types) {
  const Tensor ids = kernels::Dense(operand);
  for (const int64_t id : std::span(ids.data<int64_t>(), ids.size())) {
    if (id < range.low || id > range.high) throw RangeError(range.before, id, range.after);
  }
  return kernels::Apply({OpCode::kBroadcast, BroadcastAttrs{ids.type.shape}},
                        {Scalar(true).ToTensor(DType::kBool)}, result_types);
}

// An expansion makes NaNs that it then discards, so the checks apply only to the whole of it.
thread_local bool is_in_expansion = false;

Tensors RunExpansion(const Primitive& primitive, Tensors operands) {
  struct Unchecked {
    bool before = std::exchange(is_in_expansion, true);
    ~Unchecked() { is_in_expansion = before; }
  } const unchecked;
  Types types;
  for (const Tensor& operand : operands) types.push_back(operand.type);
  const Program written = ProgramFor(primitive, types);
  const auto simplified = [&] { return passes::HoistInvariants(passes::Simplify(*written)); };
  Tensors results = Run(Memo<Program>(written, "simplified", simplified), std::move(operands));
  for (Tensor& result : results) result = kernels::Dense(std::move(result));
  return results;
}

Tensors ComputeChecked(const Primitive& primitive, Tensors operands, const Types& result_types) {
  NanTracker* tracker = NanTracker::Current();
  if ((tracker == nullptr && !ChecksEnabled()) || is_in_expansion)
    return Compute(primitive, std::move(operands), result_types);
  CheckIndices(primitive, operands);
  Tensors results = Compute(primitive, operands, result_types);
  tracker != nullptr ? tracker->Note(primitive, operands, results)
                     : CheckNoNewNan(primitive, operands, results);
  return results;
}

class InterpretedProgram : public Executable {
 public:
  // Folding would hide the op that makes a NaN from constants, so a checked program stays as it is.
  InterpretedProgram(const Txpr& txpr, const ExecutableOptions& options)
      : is_asked_(options.checks),
        is_checked_(is_asked_ || ChecksEnabled()),
        program_(is_checked_ ? txpr : passes::Simplify(txpr)),
        may_fail_check_(std::ranges::any_of(txpr.Equations(), passes::MayFailCheck)),
        input_names_(options.input_names) {}

  void Run(std::span<Value> inputs, std::span<Value> outputs) const override {
    Tensors tensors;
    tensors.reserve(inputs.size());
    for (Value& input : inputs) {
      // A second reference keeps a kernel from overwriting it.
      Value taken = may_fail_check_ ? input : std::move(input);
      tensors.push_back(taken.device ? ToHost(std::move(taken)) : std::move(taken.tensor));
    }
    std::optional<NanTracker> tracker;
    if (is_checked_) tracker.emplace(tensors, input_names_, !is_asked_);
    tensors = interpreter::Run(program_, std::move(tensors));
    if (tracker) tracker->CheckResults(tensors);
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = {std::move(tensors[i])};
  }

  bool WritesOut(const Value& input) const override { return input.device != nullptr; }

  // The most that intermediate values of the top level hold at once.
  int64_t TempBytes() const override {
    const Txpr& txpr = *program_;
    const Schedule schedule(txpr);
    std::vector<int64_t> bytes;
    for (const ArrayType& type : txpr.Variables()) bytes.push_back(type.NumBytes());
    for (const VarId var : Join(txpr.InBinders(), txpr.OutBinders())) bytes[var] = 0;
    int64_t live = 0;
    int64_t peak = 0;
    int32_t use = 0;
    for (const Equation& equation : txpr.Equations()) {
      if (equation.op == OpCode::kBroadcast || equation.op == OpCode::kConstant) {
        bytes[equation.outputs[0]] = 0;
      }
      for (const VarId var : equation.outputs) live += bytes[var];
      peak = std::max(peak, live);
      for (const VarId var : equation.inputs)
        live -= schedule.last_use[var] == use++ ? bytes[var] : 0;
    }
    return peak;
  }

 private:
  bool is_asked_, is_checked_;  // By the function's options; by those or the environment.
  Program program_;
  bool may_fail_check_;
  std::vector<std::string> input_names_;
};

class Interpreter : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Txpr& txpr, const ExecutableOptions& options) override {
    return std::make_unique<InterpretedProgram>(txpr, options);
  }
};

}  // namespace

Tensors Compute(const Primitive& primitive, Tensors operands, const Types& result_types) {
  if (kernels::HasKernel(primitive))
    return kernels::Apply(primitive, std::move(operands), result_types);
  if (HasTrait(primitive.op, kFactorization)) {
    if (auto results = kernels::Factorize(primitive, operands, result_types))
      return *std::move(results);
  }
  return RunExpansion(primitive, std::move(operands));
}

Tensors Apply(const Primitive& primitive, Tensors operands, const Types& result_types) {
  switch (primitive.op) {
    case OpCode::kCall:
    case OpCode::kSubroutine:
    case OpCode::kCodeBlock:
    case OpCode::kCheckpoint:
    case OpCode::kCustomDerivative:
      return Run(primitive.programs[0], std::move(operands));
    case OpCode::kWhile:
      return RunWhile(primitive, std::move(operands));
    case OpCode::kCase:
      return RunCase(primitive, std::move(operands));
    case OpCode::kScan:
      return RunScan(primitive, std::move(operands), result_types);
    case OpCode::kBarrier:
    case OpCode::kStopGradient:
      return operands;
    case OpCode::kConstant:
      if (NanTracker* tracker = NanTracker::Current())
        tracker->NoteConstant(primitive.As<ConstantAttrs>().value);
      return {primitive.As<ConstantAttrs>().value};
    case OpCode::kCheckRange:
      return RunRangeCheck(primitive.As<RangeAttrs>(), operands[0], result_types);
    case OpCode::kDebugPrint:
      Print(primitive.As<DebugPrintAttrs>(), operands);
      return {};
    case OpCode::kCustomLinear:
      return Run(ForwardOf(primitive), std::move(operands));
    case OpCode::kBatchTest:
      return {operands[0], Scalar(true).ToTensor(DType::kBool)};
    case OpCode::kCaptured:
      FailToRun(primitive);
    default:
      if (IsCollective(primitive.op)) FailOnUnboundAxis(primitive);
      return ComputeChecked(primitive, std::move(operands), result_types);
  }
}

Tensors Run(const Program& program, Tensors inputs) {
  const Txpr& txpr = *program;
  const auto& schedule = Memo<Schedule>(program, "schedule", [&] { return Schedule(txpr); });
  Tensors values(txpr.Variables().size());
  const auto write = [&](const VarIds& vars, Tensors tensors) {
    for (size_t i = 0; i < vars.size(); ++i) {
      if (schedule.last_use[vars[i]] != Schedule::kNever) values[vars[i]] = std::move(tensors[i]);
    }
  };
  int32_t use = 0;
  const auto read = [&](const VarIds& vars) {
    Tensors tensors;
    tensors.reserve(vars.size());
    for (const VarId var : vars) {
      if (schedule.last_use[var] == use++) {
        tensors.push_back(std::move(values[var]));
      } else {
        tensors.push_back(values[var]);
      }
    }
    return tensors;
  };
  write(txpr.InBinders(), std::move(inputs));
  const bool is_checked = NanTracker::Current() != nullptr || ChecksEnabled();
  for (size_t i = 0; i < txpr.Equations().size(); ++i) {
    const Equation& equation = txpr.Equations()[i];
    std::optional<Scope> scope;
    if (is_checked) scope.emplace(equation.scope);
    write(equation.outputs, Apply(equation, read(equation.inputs), schedule.result_types[i]));
  }
  return read(txpr.OutBinders());
}

Backend& GetBackend() {
  static Interpreter interpreter;
  return interpreter;
}

}  // namespace tenzr::backend::interpreter
