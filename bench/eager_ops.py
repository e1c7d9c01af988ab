# SPDX-License-Identifier: Apache-2.0
# The operations of eager_ops.cc in NumPy and PyTorch.

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch


class Operands(NamedTuple):
    x: Any
    y: Any
    row: Any
    ids: Any


def numpy_softmax(a: Operands) -> Any:
    weights = np.exp(a.x - a.x.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def corner(x: Any) -> Any:
    part = x[:1000, :1000]
    return part.double() if torch.is_tensor(part) else part.astype(np.float64)


Op = Callable[[Operands], Any]

# NumPy's form, then PyTorch's.
OPS: dict[str, tuple[Op, Op]] = {
    "add": (lambda a: a.x + a.y,) * 2,
    "add_row": (lambda a: a.x + a.row,) * 2,
    "scale": (lambda a: a.x * 1.5,) * 2,
    "where": (lambda a: np.where(a.x > 0, a.x, a.y), lambda a: torch.where(a.x > 0, a.x, a.y)),
    "to_int": (lambda a: a.x.astype(np.int32), lambda a: a.x.int()),
    "exp": (lambda a: np.exp(a.x), lambda a: a.x.exp()),
    "log": (lambda a: np.log(a.y), lambda a: a.y.log()),
    "sin": (lambda a: np.sin(a.x), lambda a: a.x.sin()),
    "tanh": (lambda a: np.tanh(a.x), lambda a: a.x.tanh()),
    "sigmoid": (lambda a: 1 / (1 + np.exp(-a.x)), lambda a: a.x.sigmoid()),
    "sum": (lambda a: a.y.sum(),) * 2,
    "sum_rows": (lambda a: a.x.sum(1),) * 2,
    "sum_columns": (lambda a: a.x.sum(0),) * 2,
    "max_rows": (lambda a: a.x.max(1), lambda a: a.x.amax(1)),
    "argmax_rows": (lambda a: a.x.argmax(1),) * 2,
    "cumsum_rows": (lambda a: a.x.cumsum(1),) * 2,
    "softmax": (numpy_softmax, lambda a: a.x.softmax(1)),
    "transpose": (lambda a: a.x.T.copy(), lambda a: a.x.T.contiguous()),
    "concatenate": (lambda a: np.concatenate([a.x, a.y], 1), lambda a: torch.cat([a.x, a.y], 1)),
    "take_rows": (lambda a: a.x[a.ids], lambda a: a.x.index_select(0, a.ids)),
    "sort_rows": (lambda a: np.sort(a.x), lambda a: a.x.sort().values),
    "matvec": (lambda a: a.x @ a.row,) * 2,
    "matmul": (lambda a: a.x @ a.y[:1024],) * 2,
    "solve": (
        lambda a: np.linalg.solve(corner(a.x), corner(a.y)),
        lambda a: torch.linalg.solve(corner(a.x), corner(a.y)),
    ),
    "qr": (lambda a: np.linalg.qr(corner(a.x))[0], lambda a: torch.linalg.qr(corner(a.x))[0]),
    "eigh": (lambda a: np.linalg.eigh(corner(a.x))[0], lambda a: torch.linalg.eigh(corner(a.x))[0]),
    "svd": (lambda a: np.linalg.svd(corner(a.x))[1], lambda a: torch.linalg.svd(corner(a.x))[1]),
}
