# SPDX-License-Identifier: Apache-2.0
# Two published models, each as a PyTorch module and as an ONNX file, and inputs for them.

import functools
import warnings
from pathlib import Path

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


def minilm_file() -> Path:
    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


def minilm_inputs(batch: int, length: int) -> list[np.ndarray]:
    """Token ids, a mask that hides more padding in each row, and token types."""
    ids = np.random.default_rng(0).integers(1000, 30000, (batch, length))
    mask = np.arange(length) < length - np.arange(batch)[:, None] * length // (2 * batch)
    return [ids * mask, mask.astype(np.int64), np.zeros_like(ids)]


@functools.cache
def resnet() -> torch.nn.Module:
    return timm.create_model("resnet18.a1_in1k", pretrained=True).eval()


def resnet_file(dynamo: bool = False) -> Path:
    """With any batch size, from torch.export's exporter or TorchScript's. It is kept for reuse."""
    path = EXPORTS / ("resnet18_dynamo.onnx" if dynamo else "resnet18.onnx")
    if not path.exists():
        EXPORTS.mkdir(parents=True, exist_ok=True)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                resnet(),
                (torch.zeros(2, 3, 224, 224),),
                path,
                input_names=["images"],
                output_names=["logits"],
                dynamo=dynamo,
                dynamic_shapes=({0: "batch"},) if dynamo else None,
                dynamic_axes=None if dynamo else {"images": {0: "batch"}, "logits": {0: "batch"}},
                verbose=False,
            )
    return path


def resnet_inputs(batch: int) -> list[np.ndarray]:
    return [np.random.default_rng(0).standard_normal((batch, 3, 224, 224), np.float32)]
