// SPDX-License-Identifier: Apache-2.0
// Evaluating a graph. The nodes of shape subgraphs run outside the trace, and all the others in it.

#include "onnx/graph.h"

#include "frontend/shape_from_data.h"
#include "onnx/halves.h"
#include "onnx/rules.h"
#include "tenzr/frontend/untraced.h"
#include "tenzr/plax/plax.h"
#include "tenzr/txpr/scope.h"

namespace tenzr::onnx {
namespace {

void CheckInputs(const Graph& graph, const Arrays& inputs) {
  if (inputs.size() != graph.inputs.size()) {
    Fail("it takes {} inputs ({}), got {}", graph.inputs.size(),
         CommaSeparated(graph.NamesOf(graph.inputs)), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& port = graph.inputs[i];
    if (!port.Admits(inputs[i].type())) {
      Fail("input {}, '{}', must be {}, got {}", i, graph.values[port.value].name, port,
           inputs[i].type());
    }
  }
}

// Exporters often declare the sizes of the example that they traced, so only the type counts.
Array CheckedOutput(const Graph& graph, const Port& port, const Datum& datum) {
  const Array* array = std::get_if<Array>(&datum);
  if (array == nullptr || array->dtype() != port.dtype) {
    Fail("the output '{}' is declared as {}, but its nodes give {}", graph.values[port.value].name,
         port, array == nullptr ? "a sequence" : array->type().ToString());
  }
  return *array;
}

[[noreturn]] void FailAgain(const Error& error, const std::string& where, bool needs_data = false) {
  const std::string text = Format("{}: {}", where, error.what());
  if (needs_data || dynamic_cast<const ShapeFromData*>(&error) != nullptr)
    throw ShapeFromData(text);
  throw Error(text);
}

Data Apply(const Graph& graph, const Node& node, const Data& values, Unrounded& unrounded) {
  const Scope scope(node.name);
  const auto apply = [&] { return unrounded.Apply(graph, node, values); };
  try {
    return DecidesShape(graph, node) && ReadsOnlyKnown(node, values) ? OutsideTrace(apply)
                                                                     : apply();
  } catch (const Error& error) {
    // With known operands, branches may differ in shape, and a loop may stack any number of steps.
    FailAgain(error, Format("{} node '{}'", node.rule->op, node.name),
              HasSubgraphs(node) && !ReadsOnlyKnown(node, values));
  }
}

}  // namespace

Data Sources(const Graph& graph, const Weights& weights) {
  Data arrays;
  size_t num_weights = 0;
  for (const Value& value : graph.values) {
    arrays.push_back(value.initializer ? Datum(*value.initializer) : Datum());
    if (!value.weight_type) continue;
    const auto found = weights.find(value.name);
    if (found == weights.end()) Fail("the weight '{}' is missing", value.name);
    if (found->second.type() != *value.weight_type) {
      Fail("the weight '{}' must be {}, got {}", value.name, *value.weight_type,
           found->second.type());
    }
    arrays.back() = found->second;
    ++num_weights;
  }
  if (weights.size() != num_weights) {
    Fail("it has {} weights, got {}; check the names that were added", num_weights, weights.size());
  }
  return arrays;
}

bool HasSubgraphs(const Node& node) {
  return std::ranges::any_of(node.attributes, [](const auto& attribute) {
    return std::holds_alternative<Subgraph>(attribute.second);
  });
}

bool IsKnown(const Datum& datum) {
  if (const auto* array = std::get_if<Array>(&datum)) return !array->IsSymbolic();
  const auto* sequence = std::get_if<Arrays>(&datum);
  return sequence == nullptr || std::ranges::none_of(*sequence, &Array::IsSymbolic);
}

bool ReadsOnlyKnown(const Node& node, const Data& values) {
  return std::ranges::all_of(Join(node.inputs, node.captured), [&](int64_t value) {
    return value == kAbsent || IsKnown(values[value]);
  });
}

Data OutsideTrace(const std::function<Data()>& f) {
  Data results;
  detail::Untraced([&] {
    results = f();
    return Arrays();
  });
  return results;
}

Data EvaluateBody(const Graph& graph, const Body& body, Data values, const Data& inputs) {
  if (inputs.size() != body.inputs.size()) {
    Fail("its subgraph has {} inputs, but is given {}", body.inputs.size(), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) values[body.inputs[i]] = inputs[i];
  size_t next = 0;
  EvaluateNodes(graph, body, values, next);
  return Pick(values, body.outputs);
}

void EvaluateNodes(const Graph& graph, const Body& body, Data& values, size_t& next,
                   const std::function<bool(size_t)>& goes_on) {
  Ints uses_left(values.size());
  for (const Node& node : std::span(body.nodes).subspan(next)) {
    for (const Ints* list : {&node.inputs, &node.captured}) {
      for (const int64_t value : *list) {
        if (value != kAbsent) ++uses_left[value];
      }
    }
  }
  for (const int64_t value : body.outputs) ++uses_left[value];

  Unrounded unrounded;
  for (const size_t first = next; next < body.nodes.size(); ++next) {
    if (next > first && goes_on && !goes_on(next)) return;
    const Node& node = body.nodes[next];
    const Data results = Apply(graph, node, values, unrounded);
    for (const int64_t value : Join(node.inputs, node.captured)) {
      if (value == kAbsent || --uses_left[value] > 0) continue;
      values[value] = {};
      unrounded.Forget(value);
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i] == kAbsent) continue;
      if (i >= results.size()) {
        Fail("{} node '{}': it has {} outputs, but gives {}", node.rule->op, node.name,
             node.outputs.size(), results.size());
      }
      values[node.outputs[i]] = results[i];
    }
  }
}

std::string Port::ToString() const {
  if (!dimensions) return Format("{}[...]", dtype);
  std::string sizes;
  for (const auto& [size, symbol] : *dimensions) {
    sizes += sizes.empty() ? "" : ",";
    sizes += size ? std::to_string(*size) : symbol.empty() ? "?" : symbol;
  }
  return Format("{}[{}]", dtype, sizes);
}

bool Port::Admits(const ArrayType& type) const {
  const auto fits = [](const Dimension& dimension, int64_t size) {
    return dimension.size.value_or(size) == size;
  };
  return type.dtype == dtype &&
         (!dimensions || std::ranges::equal(*dimensions, type.shape.Dims(), fits));
}

std::vector<std::string> Graph::NamesOf(const std::vector<Port>& ports) const {
  std::vector<std::string> names;
  for (const Port& port : ports) names.push_back(values[port.value].name);
  return names;
}

Weights TakeWeights(Graph& graph) {
  Weights weights;
  for (Value& value : graph.values) {
    // Subgraphs may use a name again.
    if (!value.initializer || value.decides_shape || weights.contains(value.name)) continue;
    const ArrayType type = value.initializer->type();
    if (!IsFloating(type.dtype) || type.shape.Rank() == 0) continue;
    value.weight_type = type;
    weights.emplace(value.name, *std::exchange(value.initializer, std::nullopt));
  }
  return weights;
}

Arrays Evaluate(const Graph& graph, const Weights& weights, const random::Key& key,
                const Arrays& inputs) {
  return EvaluateWith(graph, weights, key, inputs, [&](Data values) {
    return EvaluateBody(graph, graph.main, std::move(values), {inputs.begin(), inputs.end()});
  });
}

Arrays EvaluateWith(const Graph& graph, const Weights& weights, const random::Key& key,
                    const Arrays& inputs, const std::function<Data(Data)>& evaluate) {
  try {
    Data values = Sources(graph, weights);
    CheckInputs(graph, inputs);
    // The op makes it traced, so that no shape comes from a key that Jit does not watch.
    if (graph.key != kAbsent) values[graph.key] = plax::StopGradient(key.data());
    const Data results = evaluate(std::move(values));
    Arrays outputs;
    for (const Port& port : graph.outputs) {
      outputs.push_back(CheckedOutput(graph, port, results[outputs.size()]));
    }
    return outputs;
  } catch (const Error& error) {
    FailAgain(error, graph.path);
  }
}

}  // namespace tenzr::onnx
