// SPDX-License-Identifier: Apache-2.0
// Recurrent cells, with PyTorch's formulas and order of gates.
#pragma once

#include "tenzr/nn/layers.h"

#pragma GCC visibility push(default)

// A cell takes a state and x[..., inputs] to pair{state, output[..., features]}, so that
// Scan(cell, cell.InitialState({batch}), xs) runs it over xs[time, batch, inputs].
namespace tenzr::nn {

struct GruCell {
  Linear input, hidden;  // Each to 3 * features: the reset, update and candidate parts.
  TENZR_FIELDS(input, hidden);

  static GruCell Init(const random::Key& key, Int inputs, Int features,
                      const InitOptions& options = {});
  // Zeros[batch..., features].
  Array InitialState(const Shape& batch = {}) const;
  std::pair<Array, Array> operator()(const Array& state, const Array& x) const;
};

struct LstmCell {
  struct State {
    Array hidden, cell;  // [..., features]
    TENZR_FIELDS(hidden, cell);
  };

  // Each to 4 * features: the input, forget, candidate and output parts. Init gives only `input` a
  // bias, since the two would be added.
  Linear input, hidden;
  TENZR_FIELDS(input, hidden);

  static LstmCell Init(const random::Key& key, Int inputs, Int features,
                       const InitOptions& options = {});
  State InitialState(const Shape& batch = {}) const;
  std::pair<State, Array> operator()(const State& state, const Array& x) const;
};

}  // namespace tenzr::nn

#pragma GCC visibility pop
