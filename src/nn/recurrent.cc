// SPDX-License-Identifier: Apache-2.0
// One step of a GRU and of an LSTM.

#include "tenzr/nn/recurrent.h"

#include "common/lists.h"
#include "nn/support.h"
#include "tenzr/ops/shape.h"

namespace tenzr::nn {
namespace {

// The layers from the input and from the hidden state to all the gates.
std::array<Linear, 2> NewGates(const char* op, const random::Key& key, int64_t inputs,
                               int64_t features, int64_t gates, const InitOptions& options) {
  ExpectPositive(op, "inputs", inputs);
  ExpectPositive(op, "features", features);
  const auto [first, second] = random::Split<2>(key);
  const int64_t outputs = Shape{gates, features}.NumElements();
  return {Linear::Init(first, inputs, outputs, options),
          Linear::Init(second, features, outputs, options)};
}

Array ZeroState(const Linear& hidden, const Shape& batch) {
  return Array::Zeros(Join(batch.Dims(), Ints{hidden.weight.shape().Dim(0)}),
                      hidden.weight.dtype());
}

void ExpectStep(const char* op, const Linear& input, const Linear& hidden, int64_t gates,
                const Array& state, const Array& x) {
  const int64_t features = hidden.weight.shape().Dim(0);
  if (input.weight.shape().Dim(-1) != gates * features ||
      hidden.weight.shape().Dim(-1) != gates * features) {
    Fail(
        "{}: expected weights [inputs, {} * features] and [features, {} * features], got {} and {}",
        op, gates, gates, input.weight.type(), hidden.weight.type());
  }
  ExpectFeatures(op, x, input.weight.shape().Dim(0));
  const Shape expected = Replaced(x.shape().Dims(), x.shape().Rank() - 1, features);
  if (state.shape() != expected) {
    Fail("{}: the state for {} must have shape {}, got {}", op, x.type(), expected, state.type());
  }
}

}  // namespace

GruCell GruCell::Init(const random::Key& key, Int inputs, Int features,
                      const InitOptions& options) {
  const auto [input, hidden] = NewGates("GruCell", key, inputs, features, 3, options);
  return {input, hidden};
}

Array GruCell::InitialState(const Shape& batch) const { return ZeroState(hidden, batch); }

std::pair<Array, Array> GruCell::operator()(const Array& state, const Array& x) const {
  const Scope scope = LayerScope(input);
  ExpectStep("GruCell", input, hidden, 3, state, x);
  const std::vector<Array> from_x = Split(input(x), 3, -1);
  const std::vector<Array> from_state = Split(hidden(state), 3, -1);
  const Array reset = Sigmoid(from_x[0] + from_state[0]);
  const Array update = Sigmoid(from_x[1] + from_state[1]);
  const Array candidate = Tanh(from_x[2] + reset * from_state[2]);
  const Array next = (1 - update) * candidate + update * state;
  return {next, next};
}

LstmCell LstmCell::Init(const random::Key& key, Int inputs, Int features,
                        const InitOptions& options) {
  const auto [input, hidden] = NewGates("LstmCell", key, inputs, features, 4, options);
  return {input, {hidden.weight}};
}

LstmCell::State LstmCell::InitialState(const Shape& batch) const {
  return {ZeroState(hidden, batch), ZeroState(hidden, batch)};
}

std::pair<LstmCell::State, Array> LstmCell::operator()(const State& state, const Array& x) const {
  const Scope scope = LayerScope(input);
  ExpectStep("LstmCell", input, hidden, 4, state.hidden, x);
  ExpectStep("LstmCell", input, hidden, 4, state.cell, x);
  const std::vector<Array> gates = Split(input(x) + hidden(state.hidden), 4, -1);
  const Array cell = Sigmoid(gates[1]) * state.cell + Sigmoid(gates[0]) * Tanh(gates[2]);
  const Array output = Sigmoid(gates[3]) * Tanh(cell);
  return {{output, cell}, output};
}

}  // namespace tenzr::nn
