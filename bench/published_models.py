# SPDX-License-Identifier: Apache-2.0
# Published models, each as a PyTorch module and as an ONNX file, and inputs for them.

import functools
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import transformers
from huggingface_hub import hf_hub_download, snapshot_download

EXPORTS = Path(__file__).parents[1] / "build/models"


@functools.cache
def minilm() -> torch.nn.Module:
    files = ["config.json", "model.safetensors"]
    folder = snapshot_download("sentence-transformers/all-MiniLM-L6-v2", allow_patterns=files)
    # The ONNX file has no pooler either, so the warning that its weights go unused is silenced.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = transformers.AutoModel.from_pretrained(
        folder, add_pooling_layer=False, return_dict=False
    )
    return model.eval()


def minilm_file(name: str = "model") -> Path:
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}.onnx"))


def minilm_inputs(batch: int, length: int) -> list[np.ndarray]:
    """Token ids, a mask that hides more padding in each row, and token types."""
    ids = np.random.default_rng(0).integers(1000, 30000, (batch, length))
    mask = np.arange(length) < length - np.arange(batch)[:, None] * length // (2 * batch)
    return [ids * mask, mask.astype(np.int64), np.zeros_like(ids)]


@functools.cache
def resnet() -> torch.nn.Module:
    return timm.create_model("resnet18.a1_in1k", pretrained=True).eval()


def exported(
    name: str, make: Callable[[], torch.nn.Module], example: np.ndarray, dynamo: bool
) -> Path:
    """With any batch size, from torch.export's exporter or TorchScript's. It is kept for reuse."""
    path = EXPORTS / f"{name}{'_dynamo' if dynamo else ''}.onnx"
    if not path.exists():
        EXPORTS.mkdir(parents=True, exist_ok=True)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                make().eval(),
                (torch.from_numpy(np.concatenate([example[:1]] * 2)),),
                path,
                input_names=["input"],
                output_names=["output"],
                dynamo=dynamo,
                dynamic_shapes=({0: "batch"},) if dynamo else None,
                dynamic_axes=None if dynamo else {"input": {0: "batch"}, "output": {0: "batch"}},
                verbose=False,
            )
    return path


def resnet_file(dynamo: bool = False) -> Path:
    return exported("resnet18", resnet, noise(1, 3, 224, 224), dynamo)


def exported_with_sizes(
    name: str,
    make: Callable[[], torch.nn.Module],
    examples: list[np.ndarray],
    axes: list[list[int]],
) -> Path:
    """Each input may have any size along its axes."""
    path, names = EXPORTS / f"{name}.onnx", [f"input{i}" for i in range(len(examples))]
    if not path.exists():
        EXPORTS.mkdir(parents=True, exist_ok=True)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                make().eval(),
                tuple(map(torch.from_numpy, examples)),
                path,
                input_names=names,
                dynamo=False,
                dynamic_axes=dict(zip(names, axes, strict=True)),
            )
    return path


def resnet_of_any_size_file() -> Path:
    return exported_with_sizes("resnet18_any_size", resnet, resnet_inputs(1), [[2, 3]])


def resnet_inputs(batch: int) -> list[np.ndarray]:
    return [noise(batch, 3, 224, 224)]


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


class FirstResult(torch.nn.Module):
    """A module with one input and one output."""

    def __init__(self, inner: torch.nn.Module, **options: bool) -> None:
        super().__init__()
        self.inner, self.options = inner, options

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.inner(x, **self.options)[0]


def vit() -> torch.nn.Module:
    return FirstResult(
        transformers.AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")
    )


def distilgpt2() -> torch.nn.Module:
    return FirstResult(
        transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2"), use_cache=False
    )


class DecoderStep(torch.nn.Module):
    """Takes a token and each layer's keys and values. Gives the logits, and those one longer."""

    def __init__(self) -> None:
        super().__init__()
        self.inner = transformers.AutoModelForCausalLM.from_pretrained(
            "distilbert/distilgpt2", attn_implementation="eager"
        )

    def forward(self, token: torch.Tensor, *past: torch.Tensor) -> tuple[torch.Tensor, ...]:
        cache: Any = transformers.DynamicCache(list(zip(past[::2], past[1::2], strict=True)))
        logits = self.inner(token, past_key_values=cache).logits
        return logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))


def decoder_file() -> Path:
    examples = [np.array([[7]]), *[noise(1, 12, 3, 64) for _ in range(12)]]
    return exported_with_sizes("distilgpt2_step", DecoderStep, examples, [[], *[[2]] * 12])


def whisper_encoder() -> torch.nn.Module:
    return FirstResult(transformers.AutoModel.from_pretrained("openai/whisper-tiny").encoder)


def lstm() -> torch.nn.Module:
    torch.manual_seed(0)
    return FirstResult(torch.nn.LSTM(128, 256, num_layers=2, batch_first=True, bidirectional=True))


def mobilenet() -> torch.nn.Module:
    """With random weights, and the batch norms' statistics taken from noise."""
    torch.manual_seed(0)
    model = timm.create_model("mobilenetv3_large_100", bn_momentum=1.0).train()
    with torch.no_grad():
        model(torch.randn(8, 3, 224, 224))
    return model


# The module and one input of each model that is exported here, apart from ResNet-18.
OTHERS: dict[str, tuple[Callable[[], torch.nn.Module], np.ndarray]] = {
    "vit": (vit, noise(1, 3, 224, 224)),
    "distilgpt2": (distilgpt2, np.random.default_rng(0).integers(0, 50000, (1, 64))),
    "whisper_encoder": (whisper_encoder, noise(1, 80, 3000)),
    "lstm": (lstm, noise(4, 100, 128)),
    "mobilenet": (mobilenet, noise(1, 3, 224, 224)),
}


def other_file(name: str, dynamo: bool = True) -> Path:
    return exported(name, *OTHERS[name], dynamo)
