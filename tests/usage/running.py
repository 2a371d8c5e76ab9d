# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs gst-nn run, for its tests."""

import contextlib
import json
import signal
import subprocess
import threading
import time

import cv2
import numpy as np
from elements import BUILD, WRAPPER
from launching import ENVIRONMENT

COMMAND = [*WRAPPER, BUILD / "gst/tools/gst-nn", "run"]
SIDE = 4
# A stand-in for a model, whose embedding is the picture that it was given. It needs no runtime.
THUMBNAIL = (
    "'' 'element=nnreshape shape=1,-1' task=embed convert::recipe=none convert::layout=nhwc "
    f"convert::width={SIDE} convert::height={SIDE} convert::method=area convert::color=rgb"
)
TIMEOUT = 120
SINKS = "xvimagesink ximagesink glimagesink waylandsink kmssink dfbvideosink gtkwaylandsink"
NO_SINKS = ",".join(f"{sink}:0" for sink in SINKS.split())
WITH_NO_WINDOW = ENVIRONMENT | {"GST_PLUGIN_FEATURE_RANK": NO_SINKS}
WITH_A_WINDOW = ENVIRONMENT | {"GST_PLUGIN_FEATURE_RANK": f"{NO_SINKS},fakevideosink:256"}


def run(*arguments, model=THUMBNAIL, status=0, **more):
    """The lines of JSON, and the messages."""
    options = {"env": ENVIRONMENT, "timeout": TIMEOUT, "stdin": subprocess.DEVNULL} | more
    models = ["-m", model] if model else []
    done = subprocess.run([*COMMAND, *models, *arguments], capture_output=True, **options)
    messages = done.stderr.decode()
    assert done.returncode == status, messages
    return [json.loads(line) for line in done.stdout.splitlines()], messages


def thumbnail(pixels):
    return cv2.resize(np.asarray(pixels, "f4"), (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def seen(line):
    """What THUMBNAIL saw, from 0 to 255."""
    return np.reshape(line["embedding"], (SIDE, SIDE, 3)) * 255


def patches(rng, width=96, height=64):
    """A picture with another colour in each of the thumbnail's cells."""
    colours = rng.integers(30, 226, (SIDE, SIDE, 3), "u1")
    return cv2.resize(colours, (width, height), interpolation=cv2.INTER_NEAREST)


def save_video(path, frames, codec="MJPG", rate=10):
    size = frames[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, cv2.VideoWriter_fourcc(*codec), rate, size)
    for frame in frames:
        writer.write(np.ascontiguousarray(frame[..., ::-1]))
    writer.release()
    return path


def read_video(path):
    """The frames, and how many of them the file's header promises."""
    video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
    frames = []
    while (frame := video.read()[1]) is not None:
        frames.append(frame[..., ::-1])
    return frames, video.get(cv2.CAP_PROP_FRAME_COUNT)


class Running:
    """A command whose output is read while it runs."""

    def __init__(self, process):
        self.process, self.lines, self.messages = process, [], []
        self.readers = [
            threading.Thread(target=self.read, args=(process.stdout, self.lines, json.loads)),
            threading.Thread(target=self.read, args=(process.stderr, self.messages, bytes.decode)),
        ]
        for reader in self.readers:
            reader.start()

    def read(self, stream, store, parse):
        for line in stream:
            store.append(parse(line))

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < deadline and self.process.poll() is None, self.messages
            time.sleep(0.02)

    def wait_for_frames(self, source, count=3):
        """Waits for that many more lines of this source."""
        first = len(self.lines)
        self.wait_until(
            lambda: sum(line.get("source") == source for line in self.lines[first:]) >= count
        )

    def wait_for_message(self, words):
        self.wait_until(lambda: any(words in message for message in self.messages))

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        status = self.process.wait(TIMEOUT)
        for reader in self.readers:
            reader.join()
        return status


@contextlib.contextmanager
def running(*arguments, model=THUMBNAIL, env=ENVIRONMENT):
    with subprocess.Popen(
        [*COMMAND, "-m", model, *arguments],
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        command = Running(process)
        try:
            yield command
        finally:
            command.stop(signal.SIGKILL)
