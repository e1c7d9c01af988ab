// SPDX-License-Identifier: Apache-2.0
// Running a graph whose shapes depend on data, as compiled parts.

// A part is a jitted function from the values that are live at one node. Its trace goes on until a
// node needs the elements of a traced value, and gives the values that are live there. That node
// then runs eagerly, and the next part begins after it. So each part is compiled for the sizes that
// it meets, as any jitted function is.
//
// Code that indexes by masks has many searches, such as NonZero, with a few light nodes between
// them. Their sizes change on most calls, and compiling takes far longer than they do. So in a
// model that searches, the light nodes that follow an eager one run eagerly too.

#include "tenzr/transforms/parts.h"

#include <ranges>

#include "frontend/shape_from_data.h"
#include "onnx/rules.h"
#include "tenzr/ops/elementwise.h"

namespace tenzr::onnx {
namespace {

// A shape that later nodes need is part of the signature, or each of them would end a part.
constexpr int64_t kMaxStaticElements = 8;
// In each operand of a node that may run eagerly.
constexpr int64_t kMaxLightElements = 16 << 10;

// The values that are live before one node, other than the sources. It is a tree, whose integers
// are static.
struct Live {
  struct Tensor {
    int64_t value;
    Array array;
    TENZR_FIELDS(value, array);
  };
  struct Sequence {
    int64_t value;
    Arrays arrays;
    TENZR_FIELDS(value, arrays);
  };
  struct Sizes {
    int64_t value;
    DType dtype;
    Shape shape;
    Ints elements;
    TENZR_FIELDS(value, dtype, shape, elements);
  };

  size_t node;
  std::vector<Tensor> tensors = {};
  std::vector<Sequence> sequences = {};
  std::vector<Sizes> sizes = {};
  TENZR_FIELDS(node, tensors, sequences, sizes);
};

bool Searches(const Node& node) {
  const std::string_view op = node.rule->op;
  return op == "NonZero" || op == "Compress" || op == "Unique" || op == "NonMaxSuppression";
}

bool IsLight(const Node& node, const Data& values) {
  return !HasSubgraphs(node) && std::ranges::all_of(node.inputs, [&](int64_t value) {
    const Array* x = value == kAbsent ? nullptr : std::get_if<Array>(&values[value]);
    return x == nullptr || x->shape().NumElements() <= kMaxLightElements;
  });
}

class PartedModel {
 public:
  PartedModel(std::shared_ptr<const Graph> graph, const Weights& weights, const JitOptions& options)
      : graph_(std::move(graph)),
        weights_(weights),
        sources_(Sources(*graph_, weights)),
        searches_(std::ranges::any_of(graph_->main.nodes, Searches)),
        part_(Jit(Function([this](const Live& live) { return TracePart(live); }), options)) {}

  bool Has(const Weights& weights) const {
    return std::ranges::equal(weights, weights_, [](const auto& a, const auto& b) {
      return detail::ArrayImpl::Of(a.second) == detail::ArrayImpl::Of(b.second);
    });
  }

  Data Run(Data values) const {
    const Body& main = graph_->main;
    for (size_t next = 0; next < main.nodes.size();) {
      const Live live = part_(LiveAt(next, values, /*fixes_sizes=*/next > 0));
      values = ValuesOf(live);
      next = live.node;
      EvaluateNodes(*graph_, main, values, next,
                    [&](size_t i) { return searches_ && IsLight(main.nodes[i], values); });
    }
    return Pick(values, main.outputs);
  }

 private:
  using Function = std::function<Live(const Live&)>;

  Live TracePart(const Live& live) const {
    Data values = ValuesOf(live);
    size_t next = live.node;
    try {
      EvaluateNodes(*graph_, graph_->main, values, next);
    } catch (const ShapeFromData&) {
      // The part ends here.
    }
    return LiveAt(next, values, false);
  }

  // By value: whether a node from `first` on needs its elements for a shape.
  std::vector<bool> NeededFrom(size_t first) const {
    std::vector<bool> is_needed(graph_->values.size());
    const auto is_marked = [&](int64_t value) { return value != kAbsent && is_needed[value]; };
    for (const Node& node : std::views::reverse(std::span(graph_->main.nodes).subspan(first))) {
      const bool needs_all = HasSubgraphs(node) || std::ranges::any_of(node.outputs, is_marked);
      const Ints operands = Join(node.inputs, node.captured);
      for (const int64_t i : Range(std::ssize(operands))) {
        if (operands[i] == kAbsent || !graph_->values[operands[i]].decides_shape) continue;
        if (Contains(node.rule->known_operands, i) || Contains(node.rule->preferably_known, i) ||
            (needs_all && !Contains(node.rule->type_operands, i))) {
          is_needed[operands[i]] = true;
        }
      }
    }
    return is_needed;
  }

  // The same, found only once for each part.
  const std::vector<bool>& KeptNeededFrom(size_t first) const {
    const std::lock_guard lock(mutex_);
    if (!needed_.contains(first)) needed_[first] = NeededFrom(first);
    return needed_[first];
  }

  Live LiveAt(size_t node, const Data& values, bool fixes_sizes) const {
    const std::vector<bool>* is_needed = fixes_sizes ? &KeptNeededFrom(node) : nullptr;
    Live live = {node};
    for (int64_t value = 0; value < std::ssize(values); ++value) {
      if (sources_[value].index() != 0) continue;
      if (const auto* arrays = std::get_if<Arrays>(&values[value]))
        live.sequences.push_back({value, *arrays});
      const auto* array = std::get_if<Array>(&values[value]);
      if (array == nullptr) continue;
      if (fixes_sizes && (*is_needed)[value] && !IsInexact(array->dtype()) &&
          array->shape().NumElements() <= kMaxStaticElements) {
        live.sizes.push_back({value, array->dtype(), array->shape(), array->ToVector<int64_t>()});
      } else {
        live.tensors.push_back({value, *array});
      }
    }
    return live;
  }

  Data ValuesOf(const Live& live) const {
    Data values = sources_;
    for (const auto& [value, array] : live.tensors) values[value] = array;
    for (const auto& [value, arrays] : live.sequences) values[value] = arrays;
    for (const Live::Sizes& sizes : live.sizes) {
      values[sizes.value] = OutsideTrace(
          [&] { return Data{Astype(Array::From(sizes.elements, sizes.shape), sizes.dtype)}; })[0];
    }
    return values;
  }

  std::shared_ptr<const Graph> graph_;
  Weights weights_;
  Data sources_;
  bool searches_;
  Jitted<Function> part_;
  mutable std::mutex mutex_;
  mutable std::map<size_t, std::vector<bool>> needed_;
};

}  // namespace

Arrays Run(const std::shared_ptr<const Graph>& graph, const Weights& weights,
           const random::Key& key, const Arrays& inputs) {
  detail::Parts* parts = detail::Parts::Current();
  if (parts == nullptr) return Evaluate(*graph, weights, key, inputs);
  return EvaluateWith(*graph, weights, key, inputs, [&](Data values) {
    std::unique_lock lock(parts->mutex);
    std::shared_ptr<const void>& kept = parts->by_model[graph.get()];
    auto model = std::static_pointer_cast<const PartedModel>(kept);
    if (!model || !model->Has(weights))
      kept = model = std::make_shared<PartedModel>(graph, weights, parts->options);
    lock.unlock();
    for (size_t i = 0; i < inputs.size(); ++i) values[graph->main.inputs[i]] = inputs[i];
    return model->Run(std::move(values));
  });
}

}  // namespace tenzr::onnx
