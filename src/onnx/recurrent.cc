// SPDX-License-Identifier: Apache-2.0
// Rules for RNN, GRU and LSTM. Each direction is a scan over time. The inputs of all the steps are
// projected before it, in one large product.

#include "onnx/quantized.h"
#include "tenzr/nn/functions.h"
#include "tenzr/ops/elementwise.h"
#include "tenzr/ops/products.h"
#include "tenzr/ops/shape.h"
#include "tenzr/plax/control.h"

namespace tenzr::onnx {
namespace {

enum Operands : uint8_t {
  kInput,
  kInputWeights,
  kHiddenWeights,
  kBiases,
  kLengths,
  kFirstState,
  kPeepholes = 7,
  kInputScales,  // In DynamicQuantizeLSTM. The zero points follow each of these.
  kHiddenScales = 10
};

using Activation = Array (*)(const Array&);

bool IsQuantized(const Call& call) { return call.num_operands() > kInputScales; }

// The weights of one direction, as [features, gates * hidden].
class GateWeights {
 public:
  GateWeights(const Call& call, size_t operand, size_t scales, int64_t direction)
      : matrix_(call[operand][direction]) {
    if (IsQuantized(call)) {
      quantized_ = {matrix_, call[scales][direction], call[scales + 1][direction]};
    } else {
      matrix_ = Transpose(matrix_);
    }
  }

  const Array& matrix() const { return matrix_; }
  // For quantised weights, all of `x` is quantised with one scale.
  Array Apply(const Array& x) const {
    return quantized_ ? RealProduct(DynamicallyQuantized(x), *quantized_) : Matmul(x, matrix_);
  }

 private:
  Array matrix_;
  std::optional<QuantizedArray> quantized_;
};

// What the cell of one direction works with.
struct Direction {
  // Activation `i`, of an argument that is clipped first if the node asks for that.
  Array Activate(size_t i, const Array& x) const {
    const std::optional<float> limit = call.Find<float>("clip");
    return activations[i](limit ? Clip(x, -*limit, *limit) : x);
  }

  const Call& call;
  int64_t index;
  std::vector<Activation> activations;
  GateWeights weights;  // From the hidden state to the gates.
  Array bias;           // Of that product.
};

// From the projected input and the state to the next state, whose first array is the output.
using Cell = Arrays (*)(const Direction&, const Array& projected, const Arrays& state);

Arrays SimpleCell(const Direction& d, const Array& projected, const Arrays& state) {
  return {d.Activate(0, projected + d.weights.Apply(state[0]) + d.bias)};
}

// The gates are update, reset and candidate.
Arrays GruCell(const Direction& d, const Array& projected, const Arrays& state) {
  const Array& hidden = state[0];
  const Arrays x = Split(projected, 3, -1), h = Split(d.weights.Apply(hidden) + d.bias, 3, -1);
  const Array update = d.Activate(0, x[0] + h[0]), reset = d.Activate(0, x[1] + h[1]);
  const Array recalled =
      d.call.Flag("linear_before_reset")
          ? reset * h[2]
          : Matmul(reset * hidden, Split(d.weights.matrix(), 3, -1)[2]) + Split(d.bias, 3, -1)[2];
  return {(1 - update) * d.Activate(1, x[2] + recalled) + update * hidden};
}

// The gates are input, output, forget and candidate. The first three may look at the cell.
Arrays LstmCell(const Direction& d, const Array& projected, const Arrays& state) {
  const Arrays gates = Split(projected + d.weights.Apply(state[0]) + d.bias, 4, -1);
  const auto gate = [&](size_t i, const Array& cell) {
    if (!d.call.Has(kPeepholes)) return d.Activate(0, gates[i]);
    return d.Activate(0, gates[i] + Split(d.call[kPeepholes][d.index], 3)[i] * cell);
  };
  const Array input = gate(0, state[1]);
  const Array forget = d.call.Flag("input_forget") ? 1 - input : gate(2, state[1]);
  const Array cell = forget * state[1] + input * d.Activate(1, gates[3]);
  return {gate(1, cell) * d.activations[2](cell), cell};
}

std::vector<Activation> ActivationsOf(const Call& call, const Strings& defaults,
                                      int64_t direction) {
  const std::map<std::string, Activation> known = {
      {"Relu", Relu}, {"Sigmoid", Sigmoid}, {"Softplus", nn::Softplus}, {"Tanh", Tanh}};
  const Strings names = call.Find<Strings>("activations").value_or(Join(defaults, defaults));
  const size_t first = direction * defaults.size();
  if (names.size() < first + defaults.size())
    Fail("expected {} activations for each direction", defaults.size());
  std::vector<Activation> activations;
  for (const std::string& name : Part(names, first, first + defaults.size())) {
    if (!known.contains(name)) Fail("the activation '{}' is not supported", name);
    activations.push_back(known.at(name));
  }
  return activations;
}

// Gives the last state, and then every step's output. Beyond its length an example keeps its state
// and gives zeros, which also makes a reversed pass start at the example's own end.
Arrays RunDirection(const Direction& d, Cell cell, const Array& projected, const Arrays& first,
                    bool reverse) {
  const int64_t steps = projected.shape().Dim(0);
  const auto step = [&](const Arrays& inputs) {
    const Arrays state = Part(inputs, 0, first.size());
    Arrays next = cell(d, inputs[first.size()], state);
    if (!d.call.Has(kLengths)) return Join(next, Arrays{next[0]});
    const Array is_live = ExpandDims(inputs.back() < d.call[kLengths], 1);
    const Array output = Where(is_live, next[0], 0);
    for (size_t i = 0; i < next.size(); ++i) next[i] = Where(is_live, next[i], state[i]);
    return Join(next, Arrays{output});
  };
  return plax::Scan(step, first, {projected, Array::Arange(steps)}, steps, reverse);
}

Rule Recurrent(std::string_view op, Cell cell, int64_t num_gates, int64_t num_states,
               const Strings& activations, const std::vector<std::string_view>& attributes) {
  const auto apply = [=](const Call& call) {
    const std::string direction = call.Choice("direction", {"forward", "reverse", "bidirectional"});
    const bool batch_first = call.Flag("layout");
    const auto batch_second = [&](const Array& x) { return batch_first ? SwapAxes(x, 0, 1) : x; };
    const Array x = batch_second(call[kInput]);
    const int64_t count = direction == "bidirectional" ? 2 : 1,
                  hidden = call[kHiddenWeights].shape().Dim(IsQuantized(call) ? -2 : -1);
    const Shape expected = IsQuantized(call) ? Shape{count, hidden, num_gates * hidden}
                                             : Shape{count, num_gates * hidden, hidden};
    if (x.shape().Rank() != 3 || call[kHiddenWeights].shape() != expected ||
        call.Integer("hidden_size", hidden) != hidden) {
      Fail("the input {} and the recurrent weights {} do not fit its attributes", x.type(),
           call[kHiddenWeights].type());
    }
    const auto or_zeros = [&](size_t operand, const Shape& shape) {
      return call.Has(operand) ? call[operand] : Array::Zeros(shape, x.dtype());
    };
    const int64_t batch = x.shape().Dim(1);
    std::vector<Arrays> by_result(num_states + 1);
    for (int64_t i = 0; i < count; ++i) {
      const Arrays biases = Split(or_zeros(kBiases, {count, 2 * num_gates * hidden})[i], 2);
      const Direction d = {call,
                           i,
                           ActivationsOf(call, activations, i),
                           {call, kHiddenWeights, kHiddenScales, i},
                           biases[1]};
      Arrays first;
      for (const int64_t state : Range(num_states)) {
        const Shape shape = batch_first ? Shape{batch, count, hidden} : Shape{count, batch, hidden};
        first.push_back(batch_second(or_zeros(kFirstState + state, shape))[i]);
      }
      const Array projected =
          GateWeights(call, kInputWeights, kInputScales, i).Apply(x) + biases[0];
      const Arrays results =
          RunDirection(d, cell, projected, first, direction == "reverse" || i == 1);
      for (size_t j = 0; j < results.size(); ++j) by_result[j].push_back(results[j]);
    }
    const Array outputs = Stack(by_result.back(), 1);
    Arrays results = {batch_first ? MoveAxis(outputs, 2, 0) : outputs};
    for (const Arrays& states : Part(by_result, 0, num_states))
      results.push_back(batch_second(Stack(states)));
    return results;
  };
  const std::vector<std::string_view> shared = {"activations", "clip", "direction", "hidden_size",
                                                "layout"};
  return {op, {3, num_states == 2 ? 8 : 6}, apply, Join(shared, attributes), {}, 1 + num_states};
}

}  // namespace

Rules RecurrentRules() {
  const Rule lstm =
      Recurrent("LSTM", LstmCell, 4, 2, {"Sigmoid", "Tanh", "Tanh"}, {"input_forget"});
  Rule quantized = lstm;
  quantized.op = "com.microsoft.DynamicQuantizeLSTM";
  quantized.operands = {12, 12};
  return {
      Recurrent("GRU", GruCell, 3, 1, {"Sigmoid", "Tanh"}, {"linear_before_reset"}),
      lstm,
      quantized,
      Recurrent("RNN", SimpleCell, 1, 1, {"Tanh"}, {}),
  };
}

}  // namespace tenzr::onnx
