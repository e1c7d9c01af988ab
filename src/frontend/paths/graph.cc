// SPDX-License-Identifier: Apache-2.0
// Finds equal equations by keys that spell out their primitives, sub-programs included.

#include "frontend/paths/graph.h"

#include "common/format.h"
#include "txpr/program.h"

namespace tenzr::paths {
namespace {

void AppendNumbers(std::span<const int32_t> numbers, std::string& key) {
  key.append(std::to_string(numbers.size())).append(":");
  key.append(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
}

}  // namespace

int32_t Graph::NumberOf(const std::string& key) {
  return numbers_.try_emplace(key, numbers_.size()).first->second;
}

// A rule is a C++ object that each trace makes anew. But a shortcut follows from its function.
void Graph::AppendKey(const Primitive& primitive, bool tells_rules_apart, std::string& key) {
  key += static_cast<char>(primitive.op);
  const bool has_rule = primitive.op == OpCode::kCustomDerivative;
  if (has_rule && primitive.As<CustomDerivativeAttrs>().is_shortcut) tells_rules_apart = false;
  if (has_rule && !tells_rules_apart) {
    key += primitive.attributes.ToString();
  } else {
    detail::AppendKey(primitive.attributes, key);
  }
  for (const tenzr::Program& program : primitive.programs) {
    std::string inner = Format("{}", program->InputTypes());
    AppendNumbers(program->InBinders(), inner);
    for (const Equation& equation : program->Equations()) {
      AppendKey(equation, tells_rules_apart, inner);
      AppendNumbers(equation.inputs, inner);
      AppendNumbers(equation.outputs, inner);
    }
    AppendNumbers(program->OutBinders(), inner);
    AppendNumbers(std::array{NumberOf(inner)}, key);
  }
}

VarId Graph::Outside(const Array& array) {
  const detail::ArrayImpl* impl = detail::ArrayImpl::Of(array);
  const detail::Tensor& tensor = impl->value.tensor;
  const bool is_readable = !array.IsSymbolic() && !impl->value.device && tensor.IsDense();
  const void* address = is_readable ? static_cast<const void*>(tensor.data()) : impl;
  const auto [entry, is_new] =
      by_address_.try_emplace(Format("{} {}", reinterpret_cast<intptr_t>(address), tensor.type));
  if (!is_new) return entry->second;
  held_.push_back(array);
  entry->second = static_cast<VarId>(pool_.Variables().size());
  if (is_readable) {
    const std::string_view bytes(tensor.data<char>(), tensor.type.NumBytes());
    const auto [twin, is_first] =
        by_elements_[NumberOf(tensor.type.ToString())].try_emplace(bytes, entry->second);
    if (!is_first) return entry->second = twin->second;
  }
  outside_arrays_.push_back(array);
  return outside_vars_.emplace_back(AddInput(tensor.type));
}

Node Graph::Add(const Primitive& primitive, const VarIds& inputs, const ScopePath& scope) {
  std::string key;
  AppendKey(primitive, true, key);
  const size_t of_primitive = key.size();
  AppendNumbers(inputs, key);
  const auto node = static_cast<Node>(kinds_.size());
  if (!HasEffects(primitive)) {
    if (const auto [entry, is_new] = known_.try_emplace(key, node); !is_new) return entry->second;
  }
  key.resize(of_primitive);
  for (const VarId var : inputs) {
    key += static_cast<char>(TypeOf(var).dtype);
    for (const int64_t dim : TypeOf(var).shape.Dims()) key.append(std::to_string(dim)).append(",");
    key += ';';
  }
  kinds_.push_back(NumberOf(key));
  nodes_.resize(pool_.Variables().size(), kNoNode);
  pool_.set_scope(scope);
  pool_.Append(primitive, inputs);
  nodes_.resize(pool_.Variables().size(), node);
  return node;
}

VarId Graph::Append(Nodes& list, const Primitive& primitive, const VarIds& inputs) {
  const Node node = list.emplace_back(Add(primitive, inputs));
  return (*this)[node].outputs[0];
}

VarId Graph::Full(const ArrayType& type, Scalar value) {
  Nodes free;
  const VarId number =
      Append(free, {OpCode::kConstant, ConstantAttrs{value.ToTensor(type.dtype)}}, {});
  if (type.shape.Rank() == 0) return number;
  return Append(free, {OpCode::kBroadcast, BroadcastAttrs{type.shape}}, {number});
}

VarId Graph::Select(Nodes& list, VarId test, VarId if_true, VarId if_false) {
  if (if_true == if_false) return if_true;
  const Shape shape = TypeOf(if_true).shape;
  if (shape.Rank() > 0) test = Append(list, {OpCode::kBroadcast, BroadcastAttrs{shape}}, {test});
  return Append(list, {OpCode::kSelect}, {test, if_true, if_false});
}

bool Graph::IsFree(Node node) const {
  while (node != kNoNode && (*this)[node].op == OpCode::kBroadcast)
    node = NodeOf((*this)[node].inputs[0]);
  return node != kNoNode && (*this)[node].op == OpCode::kConstant;
}

Txpr Graph::Program(const Nodes& list, const VarIds& inputs, const VarIds& outputs) const {
  Txpr program;
  std::unordered_map<VarId, VarId> renamed;
  for (const VarId var : inputs) renamed[var] = program.AddInput(TypeOf(var));
  const std::function<void(Node)> write = [&](Node node) {
    const Equation& equation = (*this)[node];
    if (!equation.outputs.empty() && renamed.contains(equation.outputs[0]) &&
        renamed.contains(equation.outputs.back()))
      return;
    VarIds operands;
    for (const VarId var : equation.inputs) {
      if (!renamed.contains(var)) write(NodeOf(var));
      operands.push_back(renamed.at(var));
    }
    program.set_scope(equation.scope);
    const VarIds results = program.Append(equation, operands);
    for (size_t i = 0; i < results.size(); ++i) renamed[equation.outputs[i]] = results[i];
  };
  for (const Node node : list) write(node);
  for (const VarId var : outputs) {
    if (!renamed.contains(var)) write(NodeOf(var));
    program.MarkOutput(renamed.at(var));
  }
  return program;
}

}  // namespace tenzr::paths
