# SPDX-License-Identifier: Apache-2.0
# Programs of published libraries, as their users call them. Each gives a function and its inputs.

import importlib.resources
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Case = tuple[Callable[..., Any], tuple[Any, ...]]


def noise(*shape: int, seed: int = 0) -> jax.Array:
    return jnp.asarray(np.random.default_rng(seed).standard_normal(shape))


def mjx_humanoid(batch: int) -> Case:
    import mujoco
    from mujoco import mjx

    path = importlib.resources.files("mujoco.mjx") / "test_data/humanoid/humanoid.xml"
    model = mujoco.MjModel.from_xml_path(str(path))
    placed, data = mjx.put_model(model), mjx.make_data(model)

    def step(qpos: Any, qvel: Any, ctrl: Any) -> Any:
        after = mjx.step(placed, data.replace(qpos=qpos, qvel=qvel, ctrl=ctrl))
        return after.qpos, after.qvel

    state = (data.qpos + jnp.zeros((batch, 1)), noise(batch, model.nv) / 10, noise(batch, model.nu))
    return (jax.vmap(step), state) if batch > 1 else (step, tuple(x[0] for x in state))


def lineax_solve() -> Case:
    import lineax as lx

    def solve(source: Any, damping: Any) -> Any:
        def apply(u: Any) -> Any:
            around = sum(jnp.roll(u, step, axis) for step in (-1, 1) for axis in (0, 1))
            return (4 + damping) * u - around

        operator = lx.FunctionLinearOperator(apply, source, lx.positive_semidefinite_tag)
        return lx.linear_solve(operator, source, lx.CG(1e-8, 1e-8)).value

    return solve, (noise(96, 96), noise(96, 96, seed=1) ** 2 / 10)


def equinox_poisson() -> Case:
    import equinox as eqx

    weights, rest = eqx.partition(
        eqx.nn.MLP(2, 1, 48, 3, jnp.tanh, key=jax.random.PRNGKey(0)), eqx.is_array
    )

    def loss(weights: Any, points: Any) -> Any:
        curvature = jax.hessian(lambda x: eqx.combine(weights, rest)(x)[0])
        return jnp.mean(jax.vmap(lambda x: jnp.trace(curvature(x)) - jnp.sin(x[0]))(points) ** 2)

    return jax.grad(loss), (weights, noise(256, 2))


def numpyro_gradient(kind: str) -> Case:
    import numpyro
    import numpyro.distributions as dist
    from numpyro.infer.util import initialize_model

    x, groups = noise(2000, 20), jnp.arange(2000) % 50

    def hierarchical() -> None:
        spread = numpyro.sample("spread", dist.HalfNormal(1.0))
        offsets = numpyro.sample("offsets", dist.Normal(0, spread).expand([50]))
        slopes = numpyro.sample("slopes", dist.StudentT(3.0).expand([20]))
        numpyro.sample("y", dist.Bernoulli(logits=x @ slopes + offsets[groups]), obs=x[:, 0] > 0)

    def process() -> None:
        scale, jitter = (numpyro.sample(name, dist.LogNormal()) for name in ("scale", "jitter"))
        t = x[:100, 0]
        kernel = jnp.exp(-(((t[:, None] - t) / scale) ** 2)) + jitter * jnp.eye(100)
        numpyro.sample("y", dist.MultivariateNormal(0, kernel), obs=x[:100, 1])

    model = {"hierarchical": hierarchical, "process": process}[kind]
    start, potential, *_ = initialize_model(jax.random.PRNGKey(0), model)
    return jax.value_and_grad(potential), (start.z,)


def blackjax_step(sampler: str, chains: int) -> Case:
    import blackjax

    x = noise(300, 10)

    def density(w: Any) -> Any:
        return jnp.sum(jax.nn.log_sigmoid(x @ w)) - w @ w / 2

    kernel: Any = (
        blackjax.nuts(density, 0.02, jnp.ones(10))
        if sampler == "nuts"
        else blackjax.hmc(density, 0.02, jnp.ones(10), 20)
    )
    step = jax.vmap(lambda key, w: kernel.step(key, kernel.init(w))[0].position)
    return step, (jax.random.split(jax.random.PRNGKey(0), chains), noise(chains, 10) / 10)


def diffrax_solve(kind: str) -> Case:
    import diffrax

    w = noise(2, 32, 32) / 6
    fields = {
        "neural": lambda t, y, w: jnp.tanh(y @ w[0]) @ w[1] - y,
        "stiff": lambda t, y, w: 1e3 * (jnp.roll(y, 1) - y) - w[0, 0] ** 2 * y**3,
    }

    def end(y: Any, w: Any) -> Any:
        solver = diffrax.Kvaerno5() if kind == "stiff" else diffrax.Tsit5()
        steps = diffrax.PIDController(1e-6, 1e-8)
        term = diffrax.ODETerm(fields[kind])
        return diffrax.diffeqsolve(
            term, solver, 0, 2, 0.01, y, w, stepsize_controller=steps, max_steps=512
        ).ys

    if kind == "stiff":
        return end, (noise(32), w)
    return jax.grad(lambda w, y: jnp.sum(end(y, w) ** 2)), (w, noise(16, 32))


def optimistix_solve(kind: str) -> Case:
    import optimistix as optx

    t = jnp.linspace(0, 4, 100)

    def fit(y: Any) -> Any:
        def residuals(p: Any, _: Any) -> Any:
            return p[0] * jnp.exp(-p[1] * t) + p[2] - y

        solver: Any = optx.LevenbergMarquardt(1e-8, 1e-8)
        return optx.least_squares(residuals, solver, jnp.ones(3)).value

    def minimum(shift: Any) -> Any:
        def cost(x: Any, _: Any) -> Any:
            return jnp.sum(10 * (x[1:] - x[:-1] ** 2) ** 2 + (x[:-1] - shift) ** 2)

        return optx.minimise(cost, optx.BFGS(1e-9, 1e-9), jnp.zeros(20)).value

    if kind == "fit":
        return jax.vmap(fit), (2 * jnp.exp(-t / 2) + noise(64, 100) / 100,)
    return minimum, (jnp.asarray(0.9),)


def flax_gradient(kind: str) -> Case:
    import flax.linen as nn

    def vit(x: Any) -> Any:
        x = nn.Conv(96, (16, 16), 16)(x).reshape(len(x), -1, 96)
        for _ in range(2):
            x += nn.MultiHeadDotProductAttention(3)(nn.LayerNorm()(x))
            x += nn.Dense(96)(nn.gelu(nn.Dense(384)(nn.LayerNorm()(x))))
        return x.mean(1)

    def unet(x: Any) -> Any:
        near = nn.silu(nn.GroupNorm(4)(nn.Conv(16, (3, 3))(x)))
        far = nn.silu(nn.Conv(32, (3, 3))(nn.avg_pool(near, (2, 2), (2, 2))))
        return nn.Conv(3, (3, 3))(
            jnp.concatenate([near, nn.ConvTranspose(16, (4, 4), (2, 2))(far)], -1)
        )

    def lstm(x: Any) -> Any:
        return nn.RNN(nn.OptimizedLSTMCell(64))(x.reshape(len(x), 64, -1))

    body = {"vit": vit, "unet": unet, "lstm": lstm}[kind]

    class Model(nn.Module):
        @nn.compact
        def __call__(self, x: Any) -> Any:
            return body(x)

    x = noise(4, *[128 if kind == "vit" else 64] * 2, 3)
    model: Any = Model()
    weights = model.init(jax.random.PRNGKey(0), x)
    return jax.grad(lambda w, x: jnp.mean(model.apply(w, x) ** 2), (0, 1)), (weights, x)


def optax_call(kind: str) -> Case:
    import optax

    if kind == "ctc":
        labels = 1 + jnp.arange(8 * 20).reshape(8, 20) % 29

        def loss(logits: Any) -> Any:
            return optax.ctc_loss(logits, jnp.zeros((8, 100)), labels, jnp.zeros((8, 20))).sum()

        return jax.grad(loss), (noise(8, 100, 30),)
    optimiser = optax.chain(optax.clip_by_global_norm(1), getattr(optax, kind)(1e-3))
    weights = [noise(*shape, seed=i) for i in range(6) for shape in ((256, 256), (256,))]
    return optimiser.update, (weights, optimiser.init(weights), weights)


def jax_md_forces(has_neighbours: bool) -> Case:
    from jax_md import energy, space

    side = 12 if has_neighbours else 7
    grid = jnp.indices((side,) * 3).reshape(3, -1).T
    x, (displacement, _) = 1.1 * grid + 0.5 + noise(*grid.shape) / 50, space.periodic(1.1 * side)
    if not has_neighbours:
        return jax.grad(energy.lennard_jones_pair(displacement)), (x,)
    find, total = energy.lennard_jones_neighbor_list(displacement, 1.1 * side)
    neighbours = find.allocate(x)
    return jax.grad(lambda x: total(x, neighbor=neighbours)), (x,)


def ott_sinkhorn(has_gradient: bool) -> Case:
    from ott.geometry import pointcloud
    from ott.solvers import linear

    def cost(x: Any, y: Any) -> Any:
        return linear.solve(pointcloud.PointCloud(x, y, epsilon=0.5)).reg_ot_cost

    return jax.grad(cost) if has_gradient else cost, (noise(300, 4), noise(250, 4, seed=1))


# Each is made in float32, or in float64 if its name ends so.
CASES: dict[str, Callable[[], Case]] = {
    "mjx_step": partial(mjx_humanoid, 1),
    "mjx_batch": partial(mjx_humanoid, 64),
    "lineax_cg_f64": lineax_solve,
    "equinox_poisson": equinox_poisson,
    "numpyro_groups": partial(numpyro_gradient, "hierarchical"),
    "numpyro_process_f64": partial(numpyro_gradient, "process"),
    "blackjax_nuts_f64": partial(blackjax_step, "nuts", 1),
    "blackjax_hmc": partial(blackjax_step, "hmc", 32),
    "diffrax_gradient_f64": partial(diffrax_solve, "neural"),
    "diffrax_stiff_f64": partial(diffrax_solve, "stiff"),
    "optimistix_fits_f64": partial(optimistix_solve, "fit"),
    "optimistix_bfgs_f64": partial(optimistix_solve, "minimum"),
    "flax_vit": partial(flax_gradient, "vit"),
    "flax_unet": partial(flax_gradient, "unet"),
    "flax_lstm": partial(flax_gradient, "lstm"),
    "optax_adafactor": partial(optax_call, "adafactor"),
    "optax_lamb": partial(optax_call, "lamb"),
    "optax_ctc": partial(optax_call, "ctc"),
    "jax_md_pairs": partial(jax_md_forces, False),
    "jax_md_neighbours_f64": partial(jax_md_forces, True),
    "ott_cost": partial(ott_sinkhorn, False),
    "ott_gradient_f64": partial(ott_sinkhorn, True),
}
