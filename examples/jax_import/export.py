# SPDX-License-Identifier: Apache-2.0
# Writes a JAX simulation as StableHLO text: `python export.py throw.mlir`.

import sys
from pathlib import Path

import jax
import jax.numpy as jnp

State = tuple[jax.Array, jax.Array]


def throw(angle: jax.Array, drag: jax.Array) -> jax.Array:
    """How many metres a ball thrown at 30 m/s flies, with air resistance."""

    def step(state: State, _: None) -> tuple[State, jax.Array]:
        position, velocity = state
        force = jnp.array([0, -9.81]) - drag * jnp.linalg.norm(velocity) * velocity
        position += 0.005 * velocity
        return (position, velocity + 0.005 * force), position

    start = jnp.zeros(2), 30 * jnp.stack([jnp.cos(angle), jnp.sin(angle)])
    _, path = jax.lax.scan(step, start, length=1300)
    landed = jnp.argmax(path[:, 1] < 0)
    above, below = path[landed - 1], path[landed]
    return above[0] + (below[0] - above[0]) * above[1] / (above[1] - below[1])


if __name__ == "__main__":
    number = jax.ShapeDtypeStruct((), jnp.float32)
    Path(sys.argv[1]).write_text(jax.jit(throw).lower(number, number).as_text())
