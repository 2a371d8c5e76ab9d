# SPDX-License-Identifier: LGPL-2.1-or-later
"""The peer of gst-nn run: FastestDet on a folder of photos, with Pillow and ONNX Runtime.

    pillow_loop.py MODEL FOLDER whole|draft MODEL_THREADS WORKERS

With `draft`, Pillow decodes a large JPEG at a half, a quarter or an eighth of its size."""

import importlib
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

onnxruntime: Any = importlib.import_module("onnxruntime")

SIDE, CELLS, THRESHOLD, IOU = 352, 22, 0.65, 0.45
TURNS = {
    3: Image.Transpose.ROTATE_180,
    6: Image.Transpose.ROTATE_270,
    8: Image.Transpose.ROTATE_90,
}


def read(path: Path, drafts: bool) -> tuple[Any, tuple[int, int]]:
    """The model's input, and the upright photo's size. It is turned when it is small."""
    photo = Image.open(path)
    size, orientation = photo.size, photo.getexif().get(0x0112)
    if drafts:
        photo.draft("RGB", (SIDE, SIDE))
    small = photo.resize((SIDE, SIDE), Image.Resampling.BOX)
    if orientation in TURNS:
        small = small.transpose(TURNS[orientation])
    planes = np.asarray(small).transpose(2, 0, 1)[None, ::-1]
    tensor = np.multiply(planes, np.float32(1 / 255), dtype="f4", order="C")
    return tensor, (size[::-1] if orientation in (6, 8) else size)


def decode(output: Any, size: tuple[int, int]) -> list[dict[str, Any]]:
    scores = output[0] ** 0.6 * output[5:].max(0) ** 0.4
    rows, columns = np.nonzero(scores > THRESHOLD)
    cells, scores = output[:, rows, columns], scores[rows, columns]
    centres = (np.array([columns, rows]) + np.tanh(cells[1:3])).T / CELLS
    sides = (1 / (1 + np.exp(-cells[3:5]))).T
    low, high, classes = centres - sides / 2, centres + sides / 2, cells[5:].argmax(0)
    shared = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(2)
    areas = sides.prod(1)
    clashes = (shared > IOU * (areas[:, None] + areas - shared)) & (classes[:, None] == classes)
    kept: list[int] = []
    for i in np.argsort(-scores):
        if not clashes[i, kept].any():
            kept.append(i)
    low, high = low.clip(0, 1) * size, high.clip(0, 1) * size
    return [
        {"class": int(classes[i]), "score": float(scores[i]), "box": [*low[i], *high[i] - low[i]]}
        for i in kept
    ]


def detect(session: Any, drafts: bool, path: Path) -> str:
    tensor, size = read(path, drafts)
    (output,) = session.run(None, {session.get_inputs()[0].name: tensor})
    return json.dumps({"file": str(path), "objects": decode(output[0], size)})


def main(model: str, folder: str, decoding: str, n_threads: str, n_workers: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(n_threads)
    work = partial(detect, onnxruntime.InferenceSession(model, options), decoding == "draft")
    paths = sorted(Path(folder).iterdir())
    with ThreadPoolExecutor(int(n_workers)) as workers:
        for line in workers.map(work, paths) if int(n_workers) > 1 else map(work, paths):
            print(line)


if __name__ == "__main__":
    main(*sys.argv[1:])
