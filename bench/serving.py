# SPDX-License-Identifier: Apache-2.0
# A cold run of 100 MiniLM requests of changing lengths, served in each way and by ONNX Runtime.

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import inference
import numpy as np
import onnxruntime
import published_models as models
from tables import check, print_row

LENGTHS = np.random.default_rng(1).integers(8, 129, 100)
WAYS = ["jit", "eager", "compile_after", "buckets", "cached buckets"]


def with_onnx_runtime() -> tuple[float, float]:
    """The seconds from loading to the last answer, and the sum of the answers' squares."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = inference.torch.get_num_threads()
    path, start, total = models.minilm_file(), time.perf_counter(), 0.0
    session = onnxruntime.InferenceSession(path, options)
    for length in LENGTHS:
        ids = 1000 + np.arange(length)[None]
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        total += np.square(session.run(None, feed)[0]).sum()
    return time.perf_counter() - start, total


def compare(programs: Path, rounds: int) -> None:
    print_row(f"{len(set(LENGTHS))} shapes, s", "cold", "ORT", "of ORT", "again", "MB", "MB again")
    for way in WAYS:
        words = [programs / "serving", models.minilm_file(), way.split()[-1], *LENGTHS]
        command = [*map(str, words)]
        rows, theirs = [], []
        with tempfile.TemporaryDirectory() as cache:
            env = os.environ | {"TENZR_CACHE_DIR": cache if "cached" in way else ""}
            for _ in range(1 if way == "jit" else rounds + ("cached" in way)):
                rows.append(
                    json.loads(subprocess.check_output(command, env=env, stderr=subprocess.DEVNULL))
                )
                theirs.append(with_onnx_runtime())
                time.sleep(0.2)
        best, (peer, total) = min(rows, key=lambda row: row["seconds"][0]), min(theirs)
        check(way, [np.array(best["total"])], "ONNX Runtime", [total])
        cold, again = best["seconds"][0], best["seconds"][-1]
        print_row(way, cold, peer, cold / peer, again, best["megabytes"][0], best["megabytes"][-1])
    print()
