# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints how many heads nnblur leaves showing in vtest.avi, and how much of the picture it hides,
with each detector of gst-nn-fetch that is named."""

import sys

import gi
import numpy as np
from catalogue import fetched
from street import HEIGHT, LENGTH, RATE, WIDTH, pictures, true_people

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

BLACK = 16
# Every mode hides the same pixels, and black shows which.
BLUR = "nnblur region-type=person mode=fill"
WAYS = {
    "With `margin=0 hold=0`": f"{BLUR} margin=0 hold=0",
    "Default settings": BLUR,
    "After `nntrack`": f"nntrack ! {BLUR}",
}


def head_of(person: np.ndarray) -> tuple[slice, ...]:
    """A square of a seventh of the person's height, at the middle of the box's top."""
    left, top, right, bottom = person[:4]
    side = (bottom - top) / 7
    corner = top, (left + right - side) / 2
    return tuple(slice(max(round(at), 0), max(round(at + side), 0)) for at in corner)


def to_buffer(planes: np.ndarray, index: int) -> Gst.Buffer:
    buffer = Gst.Buffer.new_wrapped(np.maximum(planes, BLACK + 1).tobytes())
    buffer.pts, buffer.duration = index * Gst.SECOND // RATE, Gst.SECOND // RATE
    return buffer


def measure(model: str) -> list[tuple[float, float]]:
    """For each way, the share of heads with over a tenth in the clear, and of pixels hidden."""
    branches = " ".join(
        f"t. ! queue ! {line} ! appsink name=out{i} sync=false async=false"
        for i, line in enumerate(WAYS.values())
    )
    pipeline = Gst.parse_launch(
        f"appsrc name=in format=time ! video/x-raw,format=I420,width={WIDTH},height={HEIGHT},"
        f"framerate={RATE}/1,colorimetry=bt601 ! nninfer name=model model::n-threads=1 "
        f"! tee name=t {branches}"
    )
    pipeline.get_by_name("model").set_property("model", str(fetched(model)))
    pipeline.set_state(Gst.State.PLAYING)
    showing: list[list[bool]] = [[] for _ in WAYS]
    areas: list[list[float]] = [[] for _ in WAYS]
    frames = zip(pictures("forwards", LENGTH), true_people(), strict=True)
    for index, (planes, people) in enumerate(frames):
        pipeline.get_by_name("in").emit("push-buffer", to_buffer(planes, index))
        for i in range(len(WAYS)):
            sample = pipeline.get_by_name(f"out{i}").emit("try-pull-sample", 120 * Gst.SECOND)
            if not sample:
                sys.exit(f"no frame {index} came from {model}")
            luma = sample.get_buffer().extract_dup(0, WIDTH * HEIGHT)
            hidden = np.frombuffer(luma, "u1").reshape(HEIGHT, WIDTH) == BLACK
            heads = [hidden[head_of(person)] for person in people]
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
