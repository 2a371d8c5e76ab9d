# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times gst-nn run on 200 photos beside pillow_loop.py, by the clock and with their start-up:

    photos.py GST_NN

photos.sh runs it with the peer's libraries."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

FETCH = Path(__file__).parents[2] / "gst/tools/gst-nn-fetch"
SKIMAGE = Path("/usr/lib/python3/dist-packages/skimage/data")
ROUNDS = int(os.environ.get("NN_ROUNDS", "3"))
N_PHOTOS = int(os.environ.get("NN_PHOTOS", "200"))
N_CORES = len(os.sched_getaffinity(0))
SIZES = [(640, 480), (1920, 1080), (4000, 3000)]


def fetched(name: str) -> str:
    return subprocess.check_output([FETCH, name], text=True).strip()


def make_photos(folder: Path, size: tuple[int, int]) -> None:
    """Five photographs, with noise so that the files are as large as a camera's. One is turned."""
    names = ["astronaut.png", "chelsea.png", "motorcycle_left.png"]
    sources = [
        *(SKIMAGE / name for name in names),
        *map(fetched, ["cats_and_dogs.jpg", "parrot.jpg"]),
    ]
    rng = np.random.default_rng(0)
    folder.mkdir()
    for i, source in enumerate(sources):
        is_turned = i == len(sources) - 1
        pixels = ImageOps.fit(Image.open(source).convert("RGB"), size[::-1] if is_turned else size)
        noisy = np.asarray(pixels) + rng.integers(-5, 6, (pixels.height, pixels.width, 1), "i2")
        photo, exif = Image.fromarray(noisy.clip(0, 255).astype("u1")), Image.Exif()
        if is_turned:
            photo, exif[0x0112] = photo.transpose(Image.Transpose.ROTATE_90), 6
        photo.save(folder / f"{i:03}.jpg", quality=90, exif=exif)
    for i in range(len(sources), N_PHOTOS):
        os.link(folder / f"{i % len(sources):03}.jpg", folder / f"{i:03}.jpg")


def measure(command: list[Any]) -> tuple[float, list[Any]]:
    """The best time, and each photo's objects."""
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        printed = subprocess.check_output(command)
        times.append(time.perf_counter() - start)
    return min(times), [json.loads(line)["objects"] for line in printed.splitlines()]


def check_agreement(ours: list[Any], theirs: list[Any], size: tuple[int, int]) -> None:
    """Each side has the other's clear detections, within a twentieth of the photo's size."""
    n_clear = 0
    for pair in zip(ours, theirs, strict=True):
        for objects, others in (pair, pair[::-1]):
            for each in (each for each in objects if each["score"] > 0.8):
                n_clear += 1
                assert any(
                    other["class"] == each["class"]
                    and np.allclose(other["box"], each["box"], atol=max(size) / 20)
                    for other in others
                ), (each, others)
    assert n_clear >= N_PHOTOS / 2


def main(command: str) -> None:
    model = fetched("fastestdet")
    peer = [sys.executable, Path(__file__).with_name("pillow_loop.py"), f"{model}/FastestDet.onnx"]
    loops = [(1, 1), (N_CORES, 1)]
    # For each column, the best of these arrangements counts: the model's threads, and the workers.
    columns = [("whole", loops), ("draft", loops), ("draft", [(1, N_CORES)])]
    print(f"\n## FastestDet on {N_PHOTOS} photos, in seconds on {N_CORES} cores\n")
    print(
        "| Photos | `gst-nn run` | A Python loop | With `draft` | With `draft` and a thread pool |"
    )
    print("| --- | --- | --- | --- | --- |")
    for size in SIZES:
        with tempfile.TemporaryDirectory() as work:
            folder = Path(work, "photos")
            make_photos(folder, size)
            our_time, ours = measure([command, "run", "-m", model, folder])
            cells = [f"{size[0]}x{size[1]}", f"{our_time:.2f}"]
            for decoding, arrangements in columns:
                runs = [
                    measure([*peer, folder, decoding, *map(str, each)]) for each in arrangements
                ]
                seconds, theirs = min(runs, key=lambda run: run[0])
                check_agreement(ours, theirs, size)
                cells.append(f"{seconds:.2f} ({seconds / our_time:.2f} times ours)")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
