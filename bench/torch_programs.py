# SPDX-License-Identifier: Apache-2.0
# Ten of the programs in PyTorch, with its own fused layers. Loops and Hessians are left to JAX.

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

Loss = Callable[..., Tensor]
Program = Callable[..., list[Tensor]]


def value_and_grad(loss: Loss, count: int) -> Program:
    def run(*args: Tensor) -> list[Tensor]:
        grads, value = torch.func.grad_and_value(loss, tuple(range(count)))(*args)
        return [value, *grads]

    return run


def sgd_step(loss: Loss, count: int) -> Program:
    def step(*args: Tensor) -> list[Tensor]:
        grads, value = torch.func.grad_and_value(loss)(list(args[:count]), *args[count:])
        return [value] + [p - 0.01 * g for p, g in zip(args, grads, strict=False)]

    return step


def layer_norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def mlp_loss(p: Sequence[Tensor], x: Tensor, y: Tensor) -> Tensor:
    for w, b in zip(p[:-2:2], p[1:-2:2], strict=True):
        x = F.relu(torch.addmm(b, x, w))
    return F.cross_entropy(torch.addmm(p[-1], x, p[-2]), y.long())


def cnn_loss(p: Sequence[Tensor], x: Tensor, y: Tensor) -> Tensor:
    x = x.permute(0, 3, 1, 2)
    for kernel in p[:2]:
        x = F.max_pool2d(F.relu(F.conv2d(x, kernel.permute(3, 2, 0, 1), padding=1)), 2)
    return F.cross_entropy(x.permute(0, 2, 3, 1).flatten(1) @ p[2], y.long())


def transformer_loss(p: Sequence[Tensor], tokens: Tensor, targets: Tensor) -> Tensor:
    x = F.embedding(tokens, p[0])
    for qkv, out, up, down in zip(p[1::4], p[2::4], p[3::4], p[4::4], strict=True):
        parts = (layer_norm(x) @ qkv).chunk(3, -1)
        q, k, v = (t.unflatten(-1, (4, -1)).transpose(1, 2) for t in parts)
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + mixed.transpose(1, 2).flatten(2) @ out
        x = x + F.gelu(layer_norm(x) @ up, approximate="tanh") @ down
    return F.cross_entropy((layer_norm(x) @ p[0].T).flatten(0, 1), targets.flatten().long())


def asian_price(spot: Tensor, vol: Tensor, rate: Tensor, shocks: Tensor) -> Tensor:
    dt = 1 / shocks.shape[1]
    paths = spot * torch.exp(torch.cumsum((rate - vol**2 / 2) * dt + vol * dt**0.5 * shocks, 1))
    return torch.exp(-rate) * F.relu(paths.mean(1) - 100).mean()


def nbody_energy(x: Tensor) -> Tensor:
    return -0.5 * torch.rsqrt(((x[:, None] - x[None]) ** 2).sum(-1) + 0.01).sum()


PROGRAMS: dict[str, Program] = {
    "gelu_chain": lambda x, y: [F.gelu(x * 1.5 + y, approximate="tanh") * torch.sigmoid(y)],
    "norm_softmax_grad": value_and_grad(lambda x, t: (F.softmax(layer_norm(x), -1) * t).sum(), 1),
    "nbody_forces": value_and_grad(nbody_energy, 1),
    "asian_option_greeks": value_and_grad(asian_price, 3),
    "embedding_grad": value_and_grad(
        lambda table, ids: F.embedding(ids, table).mean(1).tanh().sum(), 1
    ),
    "argsort_rows": lambda x: [torch.argsort(x, dim=-1, stable=True)],
    "matmul_1024": lambda a, b: [a @ b],
    "mlp_step": sgd_step(mlp_loss, 6),
    "cnn_step": sgd_step(cnn_loss, 3),
    "transformer_step": sgd_step(transformer_loss, 17),
}
