// SPDX-License-Identifier: Apache-2.0
// Turns an ElementProgram into steps, and runs them.

#include "kernels/element_code.h"

#include <cstring>
#include <map>

#include "common/lists.h"
#include "txpr/uses.h"

namespace tenzr::kernels {

class ElementCode::Writer {
 public:
  // The position of a slot, which is free again when the last of these has gone.
  using Handle = std::shared_ptr<const size_t>;
  using Handles = std::vector<Handle>;

  explicit Writer(ElementCode& code) : slots_(code.slots_), steps_(code.steps_) {}

  Handle Lasting(Slot slot) {
    slots_.push_back(std::move(slot));
    return std::make_shared<size_t>(slots_.size() - 1);
  }

  Handles Write(const Txpr& txpr, const Handles& inputs) {
    const Uses uses(txpr);
    Handles values(txpr.Variables().size());
    std::vector<int32_t> reads(values.size());
    const auto read = [&](const VarIds& vars) {
      Handles handles;
      for (const VarId var : vars)
        handles.push_back(++reads[var] == uses.CountOf(var) ? std::move(values[var]) : values[var]);
      return handles;
    };
    for (size_t i = 0; i < inputs.size(); ++i) values[txpr.InBinders()[i]] = inputs[i];
    for (const Equation& equation : txpr.Equations()) {
      const Handles results = Write(txpr, equation, read(equation.inputs));
      for (size_t i = 0; i < results.size(); ++i) values[equation.outputs[i]] = results[i];
    }
    return read(txpr.OutBinders());
  }

 private:
  Handles Write(const Txpr& txpr, const Equation& equation, Handles in) {
    if (equation.op == OpCode::kConstant) return {Constant(equation.As<ConstantAttrs>().value)};
    if (equation.op == OpCode::kBitcastConvert) return in;
    const Types operands = txpr.TypesOf(equation.inputs), types = txpr.TypesOf(equation.outputs);
    if (equation.op == OpCode::kWhile) return Loop(equation, in, Fresh(types));
    if (equation.op == OpCode::kCase) return Branches(equation, in, Fresh(types));
    Step step = {Step::kApply, 0, {}, {{equation, operands.back().dtype, types[0].dtype}}};
    if (!step.function->HasLoop()) return Write(*ElementProgramOf(equation, operands)->program, in);
    for (size_t i = 0; i < in.size(); ++i) step.operands[i] = *in[i];
    in.clear();  // The result may take an operand's place.
    Handles results = Fresh(types);
    step.target = *results[0];
    steps_.push_back(step);
    return results;
  }

  // The body's results are selects, so none of them is in a slot of the state.
  Handles Loop(const Equation& loop, const Handles& in, Handles state) {
    const Handles captured = Part(in, 0, in.size() - state.size());
    Assign(state, Part(in, captured.size()));
    const size_t start = steps_.size();
    const size_t exit =
        Jump(Step::kJumpIfAllZero, *Write(*loop.programs[0], Join(captured, state))[0]);
    Assign(state, Write(*loop.programs[1], Join(captured, state)));
    steps_.push_back({Step::kJump, start});
    Land(exit);
    return state;
  }

  Handles Branches(const Equation& choice, const Handles& in, Handles results) {
    const size_t to_first = Jump(Step::kJumpIfAllZero, *in[0]);
    Assign(results, Write(*choice.programs[1], Part(in, 1)));
    const size_t to_end = Jump(Step::kJump);
    Land(to_first);
    Assign(results, Write(*choice.programs[0], Part(in, 1)));
    Land(to_end);
    return results;
  }

  size_t Jump(Step::Kind kind, size_t test = 0) {
    steps_.push_back({kind, 0, {test}});
    return steps_.size() - 1;
  }
  void Land(size_t jump) { steps_[jump].target = steps_.size(); }

  void Assign(const Handles& to, const Handles& from) {
    for (size_t i = 0; i < to.size(); ++i) steps_.push_back({Step::kCopy, *to[i], {*from[i]}});
  }

  Handle Constant(const Tensor& value) {
    const int64_t bytes = value.type.NumBytes();
    Handle& known = constants_[std::string(value.data<char>(), bytes)];
    if (!known) known = Lasting({bytes, Copy(Splat(value, {kBlock})).buffer});
    return known;
  }

  Handles Fresh(const Types& types) {
    Handles handles;
    for (const ArrayType& type : types) {
      std::vector<size_t>& spare = spare_[SizeOf(type.dtype)];
      if (spare.empty()) spare.push_back(*Lasting({SizeOf(type.dtype)}));
      handles.emplace_back(new size_t(spare.back()), [&spare](const size_t* slot) {
        spare.push_back(*std::unique_ptr<const size_t>(slot));
      });
      spare.pop_back();
    }
    return handles;
  }

  std::vector<Slot>& slots_;
  std::vector<Step>& steps_;
  std::map<int64_t, std::vector<size_t>> spare_;  // By the size of an element.
  std::map<std::string, Handle> constants_;
};

ElementCode::ElementCode(const Txpr& program) : num_inputs_(program.InBinders().size()) {
  Writer writer(*this);
  Writer::Handles inputs;
  for (const ArrayType& type : program.InputTypes())
    inputs.push_back(writer.Lasting({SizeOf(type.dtype)}));
  result_ = *writer.Write(program, inputs)[0];
}

ElementCode::Machine::Machine(const ElementCode& code) : code_(code) {
  int64_t bytes = 0;
  for (const Slot& slot : code.slots_) bytes += slot.constant ? 0 : kBlock * slot.element_bytes;
  memory_ = detail::Buffer::Allocate(bytes);
  addresses_.reserve(code.slots_.size());
  for (const Slot& slot : code.slots_) {
    addresses_.push_back(slot.constant ? slot.constant.data()
                                       : memory_.data() + (bytes -= kBlock * slot.element_bytes));
  }
}

void ElementCode::Machine::operator()(const void* const* in, void* out, int64_t count) {
  static constexpr std::array<int32_t, kBlock> kZeros = {};
  const auto bytes = [&](size_t slot) { return count * code_.slots_[slot].element_bytes; };
  for (size_t i = 0; i < code_.num_inputs_; ++i) std::memcpy(addresses_[i], in[i], bytes(i));
  for (size_t next = 0; next < code_.steps_.size();) {
    const Step& step = code_.steps_[next++];
    const auto [a, b, c] = step.operands;
    const void* const operands[] = {addresses_[a], addresses_[b], addresses_[c]};
    if (step.kind == Step::kApply) {
      (*step.function)(operands, addresses_[step.target], count);
    } else if (step.kind == Step::kCopy) {
      std::memcpy(addresses_[step.target], operands[0], bytes(a));
    } else if (step.kind == Step::kJump || std::memcmp(operands[0], kZeros.data(), bytes(a)) == 0) {
      next = step.target;
    }
  }
  std::memcpy(out, addresses_[code_.result_], bytes(code_.result_));
}

}  // namespace tenzr::kernels
