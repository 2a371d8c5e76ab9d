# SPDX-License-Identifier: LGPL-2.1-or-later
"""The street of vtest.avi, which is PETS 2009 S2.L1, and what a real detector and nntrack make of
it. A frame's rows are x1, y1, x2, y2, and then a detection's score or else an identity."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
from animations import read_frames
from catalogue import fetched
from elements import BUILD
from results import edges

WIDTH, HEIGHT, RATE, LENGTH = 768, 576, 10, 795
CLIPS = ["forwards", "backwards", "mirrored"]


def true_people(clip="forwards"):
    """Labelled by Anton Milan."""
    frames = []
    for frame in ElementTree.parse(fetched("PETS2009-S2L1.xml")).iter("frame"):
        rows = []
        for person in frame.iter("object"):
            x, y, w, h = (float(person.find("box").get(key)) for key in ("xc", "yc", "w", "h"))
            x = WIDTH - x if clip == "mirrored" else x
            rows.append([x - w / 2, y - h / 2, x + w / 2, y + h / 2, int(person.get("id"))])
        frames.append(np.reshape(rows, (-1, 5)))
    return frames[::-1] if clip == "backwards" else frames


def pictures(clip, count):
    """As I420. OpenCV decodes them, since GStreamer 1.22 corrupts this clip."""
    frames = (
        cv2.cvtColor(cv2.flip(each, 1) if clip == "mirrored" else each, cv2.COLOR_RGB2YUV_I420)
        for each in read_frames(fetched("vtest.avi"), range(count))
    )
    return list(frames)[::-1] if clip == "backwards" else frames


def find_people(model, clip="forwards", count=LENGTH, trackers=("nntrack",)):
    """For each tracker, each frame's objects. The model runs once for them all."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, str(i)) for i in range(len(trackers))]
        line = (
            f"fdsrc blocksize={WIDTH * HEIGHT * 3 // 2} ! rawvideoparse width={WIDTH} "
            f"height={HEIGHT} format=i420 framerate={RATE}/1 colorimetry=bt601 "
            f"! nninfer model={fetched(model)} classes=person model::n-threads=1 ! tee name=t"
        )
        for tracker, output in zip(trackers, outputs, strict=True):
            line += f" t. ! queue ! {tracker} ! nnjson ! filesink location={output}"
        environment = os.environ | {"GST_PLUGIN_PATH_1_0": f"{BUILD}/gst:{BUILD}/ext"}
        with subprocess.Popen(
            ["gst-launch-1.0", "-q", *line.split()], env=environment, stdin=subprocess.PIPE
        ) as process:
            process.stdin.writelines(each.tobytes() for each in pictures(clip, count))
        assert process.returncode == 0
        return [
            [json.loads(each)["objects"] for each in output.read_text().splitlines()]
            for output in outputs
        ]


def rows_of(frames, key):
    """Of the objects that have this key: "score" or "track"."""
    return [
        np.reshape([[*edges(each), each[key]] for each in objects if key in each], (-1, 5))
        for objects in frames
    ]
