#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Counts the people who cross a line, in each direction, in a photo, a video or a device.

./count.py --model yolo11n.onnx --line 0.5,0,0.5,1 /dev/video0

With no model, it follows faces, with MediaPipe's detector.
"""

import argparse
import contextlib
import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

# For a line that runs down the picture, these are the picture's own left and right.
SIDES = {"in": "left", "out": "right"}


def fetch(name: str) -> Path:
    return Path(
        subprocess.check_output([Path(__file__).with_name("fetch.sh"), name], text=True)[:-1]
    )


def build(source: Path, model: Path, classes: str | None, line: str) -> Gst.Pipeline:
    is_device = source.is_char_device()
    pipeline = Gst.parse_launch(
        ("v4l2src name=source" if is_device else "filesrc name=source ! decodebin")
        + " ! nninfer name=infer ! nntrack ! nnzones name=zones anchor=center"
        + " ! nnjson events-only=true ! appsink name=json sync=false"
    )
    # As properties, the user's words can't be taken for launch text.
    pipeline.get_by_name("source").set_property("device" if is_device else "location", str(source))
    pipeline.get_by_name("infer").set_property("model", str(model))
    pipeline.get_by_name("infer").set_property("classes", classes)
    pipeline.get_by_name("zones").set_property("lines", "--line=" + line.replace(";", r"\;"))
    return pipeline


def events(pipeline: Gst.Pipeline) -> Iterator[Any]:
    sink, ends = pipeline.get_by_name("json"), Gst.MessageType.ERROR | Gst.MessageType.EOS
    while True:
        # A short wait lets Python see Ctrl-C.
        if sample := sink.emit("try-pull-sample", 100 * Gst.MSECOND):
            buffer = sample.get_buffer()
            yield json.loads(buffer.extract_dup(0, buffer.get_size()))
        elif end := pipeline.get_bus().pop_filtered(ends):
            if end.type == Gst.MessageType.ERROR:
                raise end.parse_error().gerror
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path, help="a photo, a video or a device")
    parser.add_argument("--model", type=Path, help="a detector that nninfer can describe")
    parser.add_argument("--classes", default="person", help="that model's classes to count")
    parser.add_argument("--line", default="0.5,0,0.5,1", help="x1,y1,x2,y2, as fractions")
    arguments = parser.parse_args()
    model, classes = arguments.model, arguments.classes
    if not model:
        fetch("litert")
        model, classes = fetch("mediapipe") / "face_detection_full_range_sparse.tflite", None
    Gst.init(None)
    pipeline = build(arguments.source, model, classes, arguments.line)
    totals: Counter[str] = Counter()
    pipeline.set_state(Gst.State.PLAYING)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            for event in events(pipeline):
                if event["type"] == "cross":
                    side = SIDES[event["direction"]]
                    totals[side] += 1
                    who = f"{event['label']} {event['track']}"
                    print(f"{event.get('time', 0):.1f} s: {who} crosses to the {side}", flush=True)
    finally:
        pipeline.set_state(Gst.State.NULL)
    print(f"{totals['left']} to the left, {totals['right']} to the right")


if __name__ == "__main__":
    try:
        main()
    except GLib.Error as error:
        sys.exit(error.message)
