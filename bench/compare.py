# SPDX-License-Identifier: Apache-2.0
# Times Tenzr's benchmarks and their peers in turn, and prints the best round of each.

import json
import subprocess
import sys
import timeit
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

ROUNDS = 5


def numpy_add() -> timeit.Timer:
    return timeit.Timer("a + b", globals={name: np.ones(16, np.float32) for name in "ab"})


def jax_mlp_step() -> timeit.Timer:
    def loss(params: list[jax.Array], x: jax.Array, labels: jax.Array) -> jax.Array:
        for w, b in zip(params[:-2:2], params[1:-2:2], strict=True):
            x = jnp.maximum(x @ w + b, 0)
        logits = x @ params[-2] + params[-1]
        return -jnp.mean(jnp.sum(jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, 10), -1))

    @jax.jit
    def step(params: list[jax.Array], x: jax.Array, labels: jax.Array) -> list[jax.Array]:
        value, grads = jax.value_and_grad(loss)(params, x, labels)
        return [value] + [p - 0.01 * g for p, g in zip(params, grads, strict=True)]

    key = jax.random.key(0)
    params = []
    for fan_in, fan_out in [(784, 512), (512, 512), (512, 10)]:
        params.append(jax.random.normal(key, (fan_in, fan_out)) * fan_in**-0.5)
        params.append(jax.random.normal(key, (fan_out,)) * 0.1)
    data = jax.random.normal(key, (128, 784)), jax.random.randint(key, (128,), 0, 10)
    step(params, *data)
    return timeit.Timer(lambda: jax.block_until_ready(step(params, *data)))


PEERS: dict[str, tuple[str, Callable[[], timeit.Timer]]] = {
    "EagerAdd16": ("NumPy", numpy_add),
    "MlpStep/xla": ("JAX", jax_mlp_step),
    "MlpStep/cpu": ("JAX", jax_mlp_step),
}


def run_tenzr(program: str, pattern: str) -> list[dict[str, Any]]:
    command = [program, f"--benchmark_filter={pattern}", "--benchmark_format=json"]
    rows = json.loads(subprocess.check_output(command))["benchmarks"]
    for row in rows:
        if "error_message" in row:
            sys.exit(f"{row['name']}: {row['error_message']}")
    return list(rows)


def main(program: str) -> None:
    for name, (peer, make_timer) in PEERS.items():
        timer, ours, theirs = make_timer(), [], []
        count = 2 * timer.autorange()[0]
        for _ in range(ROUNDS):
            ours.append(run_tenzr(program, name)[0]["real_time"] / 1e3)
            theirs.append(1e6 * timer.timeit(count) / count)
        ratio = min(ours) / min(theirs)
        print(f"{name:32}{min(ours):12.2f} us  {ratio:.2f} of {peer}'s {min(theirs):.2f} us")
    for row in run_tenzr(program, "-" + "|".join(PEERS)):
        memory = f"  peak {row['peak_mb']:.0f} MB" if "peak_mb" in row else ""
        print(
            f"{row['name'].removesuffix('/real_time'):32}{row['real_time'] / 1e6:12.1f} ms{memory}"
        )


if __name__ == "__main__":
    main(sys.argv[1])
