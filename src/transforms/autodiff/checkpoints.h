// SPDX-License-Identifier: Apache-2.0
// Going back through the steps of a loop, with memory for only a few of its states.
#pragma once

// Going forward, the number of steps is not known. So a state is saved every `stride` steps, and
// whenever half of the slots are full, every other one is given up and the stride doubles.
//
// Going back, the saved states are a stack. The steps after the top one are divided into "leaves",
// short enough that all their residuals can be kept. While there is more than one leaf, the loop is
// run on from the top state, and another is pushed. How far it runs follows Griewank's binomial
// rule, which repeats each step as few times as the free slots allow.
//
// All of this is written as ordinary loops, so it runs on every back end and can be differentiated
// again. Under Vmap the examples share one schedule, that of the longest, so that every slot is
// written in place. An example sits out the steps beyond its own.

#include "transforms/derived.h"

namespace tenzr {

// What the forward pass leaves.
struct Tape {
  Arrays slots;  // For each saved array, a stack of its values.
  Array order;   // The slots, from the bottom of the stack.
  Array count;   // Of those in use.
  Array stride;
  Array own_steps, steps;  // Of this example, and of the longest.
  TENZR_FIELDS(slots, order, count, stride, own_steps, steps);
};

struct Checkpointing {
  // Runs a loop. Gives its last state, and a tape of the `saved` part of its states.
  std::pair<Arrays, Tape> Forward(const FlatFn& test, const FlatFn& body, const Arrays& state,
                                  const Mask& saved) const;

  struct Steps {
    FlatFn advance;  // From the saved part of a state to the next.
    FlatFn record;   // The same, and then the step's residuals.
    Types residuals;
    // From the residuals and a carry to the carry one step earlier.
    std::function<Arrays(const Arrays&, const Arrays&)> retreat;
  };
  // Takes the carry back through every step.
  Arrays Backward(const Tape& tape, const Steps& steps, const Arrays& carry) const;

  int64_t slots;
  int64_t leaf_steps;
};

// `checkpoints` is as in LoopOptions.
Checkpointing ChooseCheckpointing(int64_t checkpoints, const Types& saved, const Types& residuals);

}  // namespace tenzr
