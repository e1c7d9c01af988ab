// SPDX-License-Identifier: Apache-2.0
// The control loop of the mpc example in plain C. It links libarm.a and libm, and not Tenzr.

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "arm.h"

enum { kJoints = ARM_TICK_OUT0_SIZE, kTicks = 200, kPushedAt = 100 };

static _Alignas(64) char tick_work[ARM_TICK_WORK_BYTES];
static _Alignas(64) char step_work[ARM_STEP_WORK_BYTES];

int main(void) {
  const double goal[ARM_TICK_IN2_SIZE] = {0.6, 0.5, -0.4, -0.9, 0.3, 0.7, -0.5};
  double state[ARM_TICK_IN0_SIZE] = {0}, next[ARM_STEP_OUT0_SIZE];
  double guess[ARM_TICK_IN1_SIZE] = {0}, next_guess[ARM_TICK_OUT1_SIZE];
  double torques[kJoints];
  for (int i = 0; i < kTicks; ++i) {
    if (i == kPushedAt) state[kJoints + 1] += 4;
    if (arm_tick(state, guess, goal, torques, next_guess, tick_work) != 0) return 1;
    if (arm_step(state, torques, next, step_work) != 0) return 1;
    memcpy(state, next, sizeof state);
    memcpy(guess, next_guess, sizeof guess);
  }
  double error = 0;
  for (int joint = 0; joint < kJoints; ++joint)
    error = fmax(error, fabs(state[joint] - goal[joint]));
  printf("final error: %.4f rad\n", error);
  printf("a tick needs %d bytes of work area, and at most %d of stack\n", ARM_TICK_WORK_BYTES,
         ARM_TICK_STACK_BYTES);
  return 0;
}
