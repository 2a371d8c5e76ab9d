# SPDX-License-Identifier: LGPL-2.1-or-later
"""Events from real video: to a real broker, and against the true paths of vtest.avi."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import street
from animations import read_frames
from catalogue import fetched
from elements import ROOT
from launching import ENVIRONMENT, execute, launch
from PIL import Image

pytestmark = pytest.mark.full


@contextlib.contextmanager
def running(*command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["timeout", "300", *map(str, command)], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def read_until(process, pattern):
    for line in process.stdout:
        if re.search(pattern, line):
            return line.strip()
    raise AssertionError(f"{process.args} has ended without printing {pattern}")


def save_departure(folder):
    """Someone stands at a table, and then goes out to the right, across the middle of this crop.
    It is slowed down, so that a live model on a busy machine still sees the walk."""
    pictures = read_frames(fetched("one-by-one-person-detection.mp4"), range(170, 215))
    for i, picture in enumerate(pictures):
        Image.fromarray(picture[:, 352:]).save(folder / f"{i}.jpg", quality=95)
    launch(
        f"multifilesrc location={folder}/%d.jpg caps=image/jpeg,framerate=4/1 ! jpegdec ! jpegenc "
        f"! avimux ! filesink location={folder}/clip.avi"
    )
    return folder / "clip.avi"


def test_the_manual_s_line_reaches_a_broker(tmp_path):
    line = re.search(r"```sh\n(.*?)```", (ROOT / "docs/events.md").read_text(), re.DOTALL)[1]
    (tmp_path / "yolo11n.onnx").symlink_to(fetched("FastestDet.onnx"))
    (tmp_path / "yolo11n.onnx.ini").write_text("[model]\nfamily=fastestdet\nlabels=coco\n")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    (tmp_path / "broker.conf").write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\n"
        "log_type information\nlog_type subscribe\n"
    )
    # The client reads its defaults here, so the line needs no change to find this broker.
    (tmp_path / "mosquitto_pub").write_text(f"-h 127.0.0.1\n-p {port}\n")
    address = ["-h", "127.0.0.1", "-p", str(port), "-t", "shop/door"]
    server = [sys.executable, Path(__file__).with_name("rtsp_clip.py"), save_departure(tmp_path)]
    with contextlib.ExitStack() as stack:
        broker = stack.enter_context(running("/usr/sbin/mosquitto", "-c", tmp_path / "broker.conf"))
        read_until(broker, "running")
        subscriber = stack.enter_context(running("mosquitto_sub", *address))
        read_until(broker, "shop/door")
        url = read_until(stack.enter_context(running(*server)), "^rtsp://")
        started = datetime.now(UTC)
        environment = ENVIRONMENT | {"URL": url, "XDG_CONFIG_HOME": str(tmp_path)}
        execute(["bash", "-o", "pipefail", "-c", line], cwd=tmp_path, env=environment, timeout=200)
        execute(["mosquitto_pub", *address, "-m", "over"])
        events = [json.loads(each) for each in iter(subscriber.stdout.readline, "over\n")]
    (crossing,) = (event for event in events if event["type"] == "cross")
    assert (crossing["name"], crossing["direction"], crossing["label"]) == ("door", "in", "person")
    own = [event["type"] for event in events if event["track"] == crossing["track"]]
    assert own == ["start", "cross", "end"]
    for event in events:
        assert event["source"] == "shop"
        assert started - timedelta(seconds=1) < datetime.fromisoformat(event["utc"])
        assert datetime.fromisoformat(event["utc"]) < datetime.now(UTC)


def true_paths():
    """Where each person's feet are on each of their frames, as fractions."""
    paths = defaultdict(list)
    for left, _, right, bottom, person in np.concatenate(street.true_people()):
        paths[person].append([(left + right) / 2 / street.WIDTH, bottom / street.HEIGHT])
    return [np.array(path) for path in paths.values()]


def count_people(model, lines, folder):
    """In and out for each line, and how many are in the whole picture on each frame."""
    command = (
        "gst-launch-1.0 -q fdsrc blocksize=663552 ! rawvideoparse width=768 height=576 format=i420 "
        f"framerate=10/1 colorimetry=bt601 ! nninfer model={fetched(model)} classes=person "
        "model::n-threads=1 "
        f"! nntrack ! nnzones lines='{';'.join(f'{name}={ends}' for name, ends in lines.items())}' "
        "zones=all=0,0,1,0,1,1,0,1 ! tee name=t "
        f"! queue ! nnjson events-only=true ! filesink location={folder}/events "
        f"t. ! queue ! nnjson ! filesink location={folder}/frames"
    )
    video = street.pictures("forwards", street.LENGTH)
    with subprocess.Popen(command, shell=True, env=ENVIRONMENT, stdin=subprocess.PIPE) as process:
        process.stdin.writelines(picture.tobytes() for picture in video)
    assert process.returncode == 0
    events, frames = (
        map(json.loads, (folder / name).read_text().splitlines()) for name in ("events", "frames")
    )
    counts = Counter((event.get("name"), event.get("direction")) for event in events)
    return (
        {name: [counts[name, "in"], counts[name, "out"]] for name in lines},
        np.array([frame["counts"]["all"]["inside"] for frame in frames]),
    )


def test_crossings_are_within_5_percent_of_the_truth(tmp_path):
    """With -s it prints the table of docs/events.md, and NN_DETECTOR names another detector."""
    paths = true_paths()
    groups = {"vertical": (0, np.arange(1, 10) / 10), "horizontal": (1, np.arange(7, 17) / 20)}
    lines = {f"vertical {x}": f"{x},1,{x},0" for x in groups["vertical"][1]}
    lines |= {f"horizontal {y}": f"0,{y},1,{y}" for y in groups["horizontal"][1]}
    counts, inside = count_people(os.environ.get("NN_DETECTOR", "yolox-nano"), lines, tmp_path)
    inside_error = abs(inside - [len(people) for people in street.true_people()]).mean()
    print(f"inside is off by {inside_error:.1f}")
    errors = []
    for group, (axis, places) in groups.items():
        steps = [
            np.concatenate([np.diff((path[:, axis] > place).astype(int)) for path in paths])
            for place in places
        ]
        truth = np.array([[(each > 0).sum(), (each < 0).sum()] for each in steps])
        found = np.array([counts[f"{group} {place}"] for place in places])
        misses = abs(found - truth)
        print(f"{group}: {found.sum(0)} of {truth.sum(0)}, each off by {misses.mean():.1f}", end="")
        print(f" and at most {misses.max()}; {(misses <= 0.05 * truth).mean():.0%} are within 5%")
        errors += list(found.sum(0) / truth.sum(0) - 1)
    assert max(np.abs(errors)) <= 0.05
    assert inside_error < 0.5
