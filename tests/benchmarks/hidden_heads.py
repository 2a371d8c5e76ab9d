# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints how many heads nnblur leaves showing in vtest.avi, and how much of the picture it hides,
with each detector of gst-nn-fetch that is named. Anton Milan labelled the people."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import cv2
import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

WIDTH, HEIGHT, FPS, BLACK = 768, 576, 10, 16
# Every mode hides the same pixels, and black shows which.
BLUR = "nnblur region-type=person mode=fill"
WAYS = {
    "With `margin=0 hold=0`": f"{BLUR} margin=0 hold=0",
    "Default settings": BLUR,
    "After `nntrack`": f"nntrack ! {BLUR}",
}


def fetch(name: str) -> str:
    program = Path(__file__).parents[2] / "gst/tools/gst-nn-fetch"
    return subprocess.check_output([program, name], text=True).strip()


def heads_in(frame: ElementTree.Element) -> list[tuple[slice, slice]]:
    """A head is a square of a seventh of the person's height, at the middle of the box's top."""
    heads = []
    for box in frame.iter("box"):
        x, y, height = (float(box.attrib[key]) for key in ("xc", "yc", "h"))
        top, left, side = y - height / 2, x - height / 14, height / 7
        rows, columns = (slice(max(round(at), 0), max(round(at + side), 0)) for at in (top, left))
        heads.append((rows, columns))
    return heads


def to_buffer(picture: np.ndarray, index: int) -> Gst.Buffer:
    planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
    buffer = Gst.Buffer.new_wrapped(np.maximum(planes, BLACK + 1).tobytes())
    buffer.pts, buffer.duration = index * Gst.SECOND // FPS, Gst.SECOND // FPS
    return buffer


def measure(model: str) -> list[tuple[float, float]]:
    """For each way, the share of heads with over a tenth in the clear, and of pixels hidden."""
    branches = " ".join(
        f"t. ! queue ! {line} ! appsink name=out{i} sync=false async=false"
        for i, line in enumerate(WAYS.values())
    )
    pipeline = Gst.parse_launch(
        f"appsrc name=in format=time ! video/x-raw,format=I420,width={WIDTH},height={HEIGHT},"
        f"framerate={FPS}/1,colorimetry=bt601 ! nninfer name=model model::n-threads=1 "
        f"! tee name=t {branches}"
    )
    pipeline.get_by_name("model").set_property("model", fetch(model))
    pipeline.set_state(Gst.State.PLAYING)
    # GStreamer 1.22's own decoder corrupts this clip at random.
    video = cv2.VideoCapture(fetch("vtest.avi"))
    showing: list[list[bool]] = [[] for _ in WAYS]
    areas: list[list[float]] = [[] for _ in WAYS]
    for index, truth in enumerate(ElementTree.parse(fetch("PETS2009-S2L1.xml")).iter("frame")):
        pipeline.get_by_name("in").emit("push-buffer", to_buffer(video.read()[1], index))
        for i in range(len(WAYS)):
            sample = pipeline.get_by_name(f"out{i}").emit("try-pull-sample", 120 * Gst.SECOND)
            if not sample:
                sys.exit(f"no frame {index} came from {model}")
            luma = sample.get_buffer().extract_dup(0, WIDTH * HEIGHT)
            hidden = np.frombuffer(luma, "u1").reshape(HEIGHT, WIDTH) == BLACK
            heads = [hidden[head] for head in heads_in(truth)]
            showing[i] += [head.mean() < 0.9 for head in heads if head.size]
            areas[i].append(np.count_nonzero(hidden) / hidden.size)
    pipeline.set_state(Gst.State.NULL)
    return [(float(np.mean(a)), float(np.mean(b))) for a, b in zip(showing, areas, strict=True)]


def main() -> None:
    Gst.init(None)
    print("\n## Heads that show in vtest.avi, and the share of the picture that is hidden\n")
    print("| Detector |", " | ".join(WAYS), "|\n|" + " --- |" * (len(WAYS) + 1))
    for model in sys.argv[1:]:
        cells = (f"{heads:.1%}, {area:.1%}" for heads, area in measure(model))
        print(f"| {model} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
