# SPDX-License-Identifier: Apache-2.0
# The programs of kernels.cc in JAX. Each takes the inputs that are made for it there.

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array, lax


def power(spectrum: Array) -> Array:
    return spectrum.real**2 + spectrum.imag**2


def spectral_solver(start: Array) -> Any:
    side, dtype = len(start), start.dtype
    squares = jnp.fft.fftfreq(side, dtype=dtype)[:, None] ** 2
    damping = 1 / (1 + 4 * (squares + jnp.fft.rfftfreq(side, dtype=dtype) ** 2))

    def step(_: Array, u: Array) -> Array:
        return jnp.fft.irfft2(jnp.fft.rfft2(u + 0.1 * (u - u**3)) * damping)

    return lax.fori_loop(0, 20, step, start)


def power_iteration(matrix: Array, start: Array) -> Any:
    def step(_: Array, x: Array) -> Array:
        y = matrix @ x
        return y / jnp.sqrt(jnp.sum(y * y))

    return lax.fori_loop(0, 100, step, start)


PROGRAMS: dict[str, Callable[..., Any]] = {
    "conv_transposed": lambda x, w: lax.conv_transpose(x, w, [4], "SAME", transpose_kernel=True),
    "conv_depthwise": lambda x, w: lax.conv_general_dilated(
        x, w, [1, 1], "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"), feature_group_count=96
    ),
    "matvec_loop": power_iteration,
    "fft_long": lambda x: power(jnp.fft.fft(x)),
    "fft_batch": lambda x: power(jnp.fft.fft(x)),
    "fft_prime": lambda x: power(jnp.fft.fft(x)),
    "fft_plane": lambda x: power(jnp.fft.fft2(x)),
    "rfft_frames": lambda x: power(jnp.fft.rfft(x)),
    "spectral_solver": spectral_solver,
}
