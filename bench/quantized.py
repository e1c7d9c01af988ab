# SPDX-License-Identifier: Apache-2.0
# The quantized part of compare.py: 8-bit ONNX files and large narrow products, beside their peers.

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import inference
import numpy as np
import onnx
import published_models as models
import torch
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from tables import Call, median_us, print_row

# A step of a quantised activation may round the other way, and the later layers carry that on.
LEAST_COSINE = 0.99


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self) -> None:
        self.feeds = iter([{"input": models.noise(2, 3, 224, 224)}])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def quantized(source: Callable[[], Path], form: QuantFormat) -> Path:
    """Pairs round float ops with ONNX Runtime's default types, or else its QLinear ops."""
    path = source().with_suffix(f".{form.name.lower()}.onnx")
    if not path.exists():
        quantization.quant_pre_process(source(), path, skip_symbolic_shape=True)
        activations = QuantType.QInt8 if form == QuantFormat.QDQ else QuantType.QUInt8
        quantization.quantize_static(
            path, path, Calibration(), form, per_channel=True, activation_type=activations
        )
    return path


minilm = partial(models.minilm_file, "model_quantized")
mobilenet = partial(models.other_file, "mobilenet", False)
image = models.resnet_inputs(1)
FILES: dict[str, tuple[Callable[[], Path], list[np.ndarray]]] = {
    "minilm_1x16": (minilm, models.minilm_inputs(1, 16)),
    "minilm_8x64": (minilm, models.minilm_inputs(8, 64)),
    "resnet18_qdq": (partial(quantized, models.resnet_file, QuantFormat.QDQ), image),
    "resnet18_qlinear": (partial(quantized, models.resnet_file, QuantFormat.QOperator), image),
    "mobilenet_qdq": (partial(quantized, mobilenet, QuantFormat.QDQ), image),
    "mobilenet_qlinear": (partial(quantized, mobilenet, QuantFormat.QOperator), image),
}


def cosine(a: np.ndarray, b: np.ndarray) -> float:
    a, b = a.astype(np.float64), b.astype(np.float64)
    return float(np.sum(a * b) / np.linalg.norm(a) / np.linalg.norm(b))


def product_file(op: str, weights: np.ndarray, left: np.ndarray, folder: Path) -> Path:
    describe = onnx.helper.make_tensor_value_info
    result = onnx.TensorProto.INT32 if op == "MatMulInteger" else onnx.TensorProto.FLOAT
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node(op, ["x", "w"], ["y"])],
        "product",
        [describe("x", onnx.helper.np_dtype_to_tensor_dtype(left.dtype), left.shape)],
        [describe("y", result, left.shape)],
        [onnx.numpy_helper.from_array(weights, "w")],
    )
    opsets = [onnx.helper.make_opsetid("", 17)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8), folder / "p.onnx")
    return folder / "p.onnx"


@dataclass
class Part:
    programs: Path
    rounds: int
    seconds: float
    math: str
    folder: Path

    def row(
        self, name: str, file: Path, inputs: list[np.ndarray], peers: list[Call], precision: str
    ) -> float:
        """Prints the times, the speed-up over the fastest peer, and the cosine to the first."""
        command = inference.Command(self.programs, file, inputs, self.folder)
        flags = ["--precision", precision, "--math", self.math]
        agreement = cosine(command.result(*flags), peers[0]())
        if precision == "full" and not agreement >= LEAST_COSINE:
            sys.exit(f"{name}: the cosine to the peer's result is {agreement}")
        ours, theirs = np.inf, np.inf
        for _ in range(self.rounds):
            time.sleep(0.1)
            ours = min(ours, command.timing(self.seconds, *flags)["median_us"])
            theirs = min(theirs, *(median_us(call, self.seconds) for call in peers))
        print_row(name, ours / 1e3, theirs / 1e3, theirs / ours, f"{agreement:.4f}")
        return theirs / ours

    def files(self) -> None:
        ratios = []
        for name, (make, inputs) in FILES.items():
            file = make()
            peers: list[Call] = [inference.onnx_runtime(file, inputs)]
            ratios.append(self.row(name, file, inputs, peers, "full"))
            if name.startswith("minilm"):
                self.row("  float32, as int8", models.minilm_file(), inputs, peers, "int8")
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")

    def products(self, side: int = 1024) -> None:
        rng = np.random.default_rng(0)
        left, right = rng.integers(0, 128, (2, side, side), np.int8)
        unsigned = [left.astype(np.uint8)]
        file = product_file("MatMulInteger", right, unsigned[0], self.folder)
        by_torch = partial(torch._int_mm, torch.from_numpy(left), torch.from_numpy(right))
        peers: list[Call] = [inference.onnx_runtime(file, unsigned), by_torch]
        self.row("product, int8", file, unsigned, peers, "full")
        x, weights = models.noise(2, side, side)
        a, b = (torch.from_numpy(each).bfloat16() for each in (x, weights))
        file = product_file("MatMul", weights, x, self.folder)
        peers = [lambda: x @ weights, lambda: a @ b]
        self.row("product, bfloat16", file, [x], peers, "bfloat16")


def compare(programs: Path, rounds: int, seconds: float, math: str) -> None:
    print_row("Narrow arithmetic, ms", "Tenzr", "peer", "speed-up", "cosine")
    with tempfile.TemporaryDirectory() as folder:
        part = Part(programs, rounds, seconds, math, Path(folder))
        part.files()
        part.products()
    print()
