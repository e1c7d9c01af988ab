// SPDX-License-Identifier: Apache-2.0
// Finding the nodes that must be computed while tracing.
//
// In ONNX a shape is a tensor like any other: an exporter writes x.reshape(x.shape[0], -1) as the
// nodes Shape, Gather, Concat and Reshape. Tenzr's shapes are static, so Reshape needs the elements
// of its second operand at once, even under Jit. Each rule therefore names the operands that it
// must read. A backward pass marks all that those depend on, stopping at Shape and Size, which need
// only a type.
//
// The condition of an If and the count of a Loop can be traced, but are better known: the branches
// may then differ in shape. They are marked unless they depend on the elements of an input, which a
// forward pass finds out first.

#include <ranges>

#include "onnx/rules.h"

namespace tenzr::onnx {
namespace {

class Marker {
 public:
  explicit Marker(Graph& graph) : graph_(graph), varies_(graph.values.size()) {}

  // A loop carries marks from its body's inputs to its outputs, so one pass may not be enough.
  void Run() {
    if (graph_.key != kAbsent) varies_[graph_.key] = true;
    do {
      has_changed_ = false;
      FindVarying(graph_.main);
      MarkBody(graph_.main);
    } while (has_changed_);
  }

 private:
  static std::vector<const Body*> BodiesOf(const Node& node) {
    std::vector<const Body*> bodies;
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* body = std::get_if<Subgraph>(&attribute)) bodies.push_back(body->get());
    }
    return bodies;
  }

  // The operands whose elements affect the results.
  static Ints ReadOperands(const Node& node) {
    return Pick(node.inputs, OtherAxes(std::ssize(node.inputs), node.rule->type_operands));
  }

  void FindVarying(const Body& body) {
    for (const int64_t value : body.inputs) varies_[value] = !IsMarked(value);
    for (const Node& node : body.nodes) {
      Ints sources = ReadOperands(node);
      if (node.rule->is_random) sources.push_back(graph_.key);
      for (const Body* inner : BodiesOf(node)) {
        FindVarying(*inner);
        sources = Join(sources, inner->outputs);
      }
      const bool varies = std::ranges::any_of(
          sources, [&](int64_t value) { return value != kAbsent && varies_[value]; });
      for (const int64_t value : node.outputs) {
        if (value != kAbsent) varies_[value] = varies;
      }
    }
  }

  // Entry `i` of a list of values, which may be too short.
  static int64_t At(const Ints& values, int64_t i) {
    return i >= 0 && i < std::ssize(values) ? values[i] : kAbsent;
  }

  bool IsMarked(int64_t value) const {
    return value != kAbsent && graph_.values[value].decides_shape;
  }

  void Mark(int64_t value) {
    if (value == kAbsent || IsMarked(value)) return;
    graph_.values[value].decides_shape = has_changed_ = true;
  }

  // A Loop's body gives its condition first, and takes the step's number first.
  void MarkSubgraph(const Node& node, const Body& body) {
    const int64_t shift = node.rule->op == "Loop" ? 1 : 0;
    for (int64_t i = 0; i < std::ssize(node.outputs); ++i) {
      if (IsMarked(node.outputs[i])) Mark(At(body.outputs, i + shift));
    }
    if (shift == 1 && !body.outputs.empty()) {
      // The number of steps is the length of any stacked results.
      const bool stacks = body.outputs.size() + 1 > body.inputs.size();
      if (stacks || !varies_[body.outputs[0]])
        Mark(body.keeps_condition ? kAbsent : body.outputs[0]);
      for (const int64_t i : {0, 1}) Mark(stacks ? At(node.inputs, i) : kAbsent);
    }
    MarkBody(body);
    for (int64_t i = 0; i < std::ssize(body.inputs); ++i) {
      if (!IsMarked(body.inputs[i])) continue;
      Mark(At(node.inputs, i));
      Mark(At(body.outputs, i - shift));
    }
  }

  void MarkBody(const Body& body) {
    for (const Node& node : std::views::reverse(body.nodes)) {
      for (const Body* inner : BodiesOf(node)) MarkSubgraph(node, *inner);
      if (DecidesShape(graph_, node)) {
        for (const int64_t value : ReadOperands(node)) Mark(value);
      }
      for (const int64_t i : node.rule->known_operands) Mark(At(node.inputs, i));
      for (const int64_t i : node.rule->preferably_known) {
        const int64_t value = At(node.inputs, i);
        if (value != kAbsent && !varies_[value]) Mark(value);
      }
    }
  }

  Graph& graph_;
  std::vector<bool> varies_;  // By value: whether it depends on an input that may be traced.
  bool has_changed_ = false;
};

}  // namespace

bool DecidesShape(const Graph& graph, const Node& node) {
  return std::ranges::any_of(node.outputs, [&](int64_t value) {
    return value != kAbsent && graph.values[value].decides_shape;
  });
}

void MarkShapeSubgraphs(Graph& graph) { Marker(graph).Run(); }

}  // namespace tenzr::onnx
