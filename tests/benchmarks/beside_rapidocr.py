# SPDX-License-Identifier: LGPL-2.1-or-later
"""The CPU time around PP-OCR's two models: two nninfer and nnjson, beside RapidOCR. Each gets the
same decoded pictures on one core, once to warm up and then twice more, and the time inside the
models is taken off. Neither looks for lines that are upside down.

beside_rapidocr.py PICTURES_FOLDER RAPIDOCR_PYTHON, with the models' folder in PPOCR and
tests/conformance on PYTHONPATH. It runs itself in that Python, with the folder alone.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2

N_PASSES = 2
SETS = {"scenetext": "The six photographs", "drawn+": "Seven drawn pages"}

Reader = Callable[[Any], int]


class ModelClock:
    """Adds up the CPU time between each start and the next stop. Each model has one, in the thread
    that runs it."""

    def __init__(self) -> None:
        self.total = 0.0
        self.started: float | None = None

    def start(self) -> None:
        self.started = time.thread_time()

    def stop(self) -> None:
        if self.started is not None:
            self.total += time.thread_time() - self.started
        self.started = None


def their_reader(clocks: list[ModelClock]) -> Reader:
    from by_rapidocr import reader
    from onnxruntime import InferenceSession

    run = InferenceSession.run

    def timed_run(*arguments: Any) -> Any:
        clocks[0].start()
        outputs = run(*arguments)
        clocks[0].stop()
        return outputs

    InferenceSession.run = timed_run
    cv2.setNumThreads(1)
    read = reader(**{"EngineConfig.onnxruntime.intra_op_num_threads": 1})
    return lambda picture: len(read(picture).txts)


def our_reader(clocks: list[ModelClock]) -> Reader:
    import gi

    gi.require_version("Gst", "1.0")
    from gi.repository import Gst

    def probe(_pad: Any, _info: Any, action: Callable[[], None]) -> Any:
        action()
        return Gst.PadProbeReturn.OK

    Gst.init(None)
    pipeline = Gst.parse_launch(
        "appsrc name=source ! nninfer name=det ! nninfer name=rec convert::upside-down=false "
        "! nnjson ! appsink name=sink sync=false async=false"
    )
    for name in ("det", "rec"):
        pipeline.get_by_name(name).props.model = f"{os.environ['PPOCR']}/{name}.onnx"
        Gst.ChildProxy.set_property(pipeline.get_by_name(name), "model::n-threads", 1)
    pipeline.set_state(Gst.State.PLAYING)
    for name, clock in zip(("det", "rec"), clocks, strict=True):
        model = pipeline.get_by_name(name).get_by_name("model")
        model.sinkpads[0].add_probe(Gst.PadProbeType.BUFFER, probe, clock.start)
        model.srcpads[0].add_probe(Gst.PadProbeType.DATA_DOWNSTREAM, probe, clock.stop)
    source, sink = pipeline.get_by_name("source"), pipeline.get_by_name("sink")
    buffers: dict[int, Any] = {}

    def read(picture: Any) -> int:
        height, width = picture.shape[:2]
        if id(picture) not in buffers:
            buffers[id(picture)] = Gst.Buffer.new_wrapped(picture.tobytes())
        source.props.caps = Gst.Caps(f"video/x-raw,format=BGR,width={width},height={height}")
        source.emit("push-buffer", buffers[id(picture)])
        line = sink.emit("try-pull-sample", 60 * Gst.SECOND).get_buffer()
        return len(json.loads(line.extract_dup(0, line.get_size()))["objects"])

    return read


def measure(make_reader: Callable[[list[ModelClock]], Reader], folder: Path) -> dict[str, Any]:
    """For each set, its count of lines, and a picture's ms around the models and inside them."""
    clocks = [ModelClock(), ModelClock()]
    read, figures = make_reader(clocks), {}
    sets = {
        name: [cv2.imread(str(p)) for p in sorted(folder.glob(f"{name}*.png"))] for name in SETS
    }
    for name, pictures in sets.items():
        n_lines = sum(map(read, pictures))
        for clock in clocks:
            clock.total = 0
        start = time.process_time()
        for picture in pictures * N_PASSES:
            read(picture)
        whole, inside = time.process_time() - start, sum(clock.total for clock in clocks)
        scale = 1e3 / len(pictures) / N_PASSES
        figures[name] = n_lines, (whole - inside) * scale, inside * scale
    return figures


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    folder = Path(sys.argv[1])
    if len(sys.argv) == 2:
        print(json.dumps(measure(their_reader, folder)))
        return
    theirs = json.loads(subprocess.check_output([sys.argv[2], __file__, folder]))
    print("\n## Reading text, in ms of CPU a picture\n")
    print(
        "| Pictures | Around the models: gst-nn | RapidOCR | Ratio | In them: gst-nn | RapidOCR |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    for name, (n_lines, around, inside) in measure(our_reader, folder).items():
        their_lines, their_around, their_inside = theirs[name]
        assert n_lines == their_lines, (name, n_lines, their_lines)
        print(
            f"| {SETS[name]} | {around:.1f} | {their_around:.1f} | {around / their_around:.2f} "
            f"| {inside:.0f} | {their_inside:.0f} |"
        )


if __name__ == "__main__":
    main()
