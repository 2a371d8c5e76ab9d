# SPDX-License-Identifier: LGPL-2.1-or-later
"""The README's detector on real files. tests/packages.sh runs this with the packages' programs on
the PATH and only their plugins on GST_PLUGIN_PATH."""

import gzip
import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

README = (Path(__file__).parents[2] / "README.md").read_text().replace("\\\n", "")


def shell(command):
    return subprocess.check_output(command, shell=True, cwd="/", text=True, timeout=600)


@pytest.fixture(autouse=True)
def runtime():
    shell("gst-nn-fetch litert")


def detect(name):
    """Each frame's objects, from the README's command on that file, at the default threshold."""
    (command,) = re.findall(r'^gst-nn run -m ".*?ssd-mobilenet\)', README, re.MULTILINE)
    output = shell(f'{command}" "$(gst-nn-fetch {name})"')
    return [json.loads(line)["objects"] for line in output.splitlines()]


def iou(a, b):
    """Of two boxes, each as x, y, width and height."""
    sides = [max(0, min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i])) for i in (0, 1)]
    return np.prod(sides) / (a[2] * a[3] + b[2] * b[3] - np.prod(sides))


def true_people():
    """For each frame of vtest.avi, the box of each person. Labelled by Anton Milan."""
    for frame in ElementTree.parse(shell("gst-nn-fetch PETS2009-S2L1.xml").strip()).iter("frame"):
        people = {}
        for person in frame.iter("object"):
            x, y, w, h = (float(person.find("box").get(key)) for key in ("xc", "yc", "w", "h"))
            people[person.get("id")] = [x - w / 2, y - h / 2, w, h]
        yield people


def test_the_animals_are_labelled_by_name():
    (objects,) = detect("cats_and_dogs.jpg")
    # What TensorFlow's Task Library finds with this model, which takes one dog for a cat.
    for label, box in [
        ("cat", [54, 396, 393, 196]),
        ("cat", [602, 157, 394, 447]),
        ("cat", [261, 394, 179, 209]),
        ("dog", [389, 197, 276, 409]),
    ]:
        assert any(each["label"] == label and iou(each["box"], box) > 0.85 for each in objects)
    assert {each["label"] for each in objects} == {"cat", "dog"}


def test_the_command_describes_the_model():
    description = shell('gst-nn describe "$(gst-nn-fetch ssd-mobilenet)"').splitlines()
    assert "task=detect" in description and "format=ssd" in description


def test_the_command_has_its_man_page():
    page = Path(shutil.which("gst-nn")).parents[1] / "share/man/man1/gst-nn.1.gz"
    assert b"gst\\-nn run" in gzip.decompress(page.read_bytes())


def test_the_people_are_tracked():
    n_true = n_found = n_kept = 0
    last_track = {}
    for objects, people in zip(detect("vtest.avi"), true_people(), strict=True):
        tracked = [each for each in objects if each["label"] == "person" and "track" in each]
        overlaps = np.reshape(
            [iou(box, each["box"]) for box in people.values() for each in tracked],
            (len(people), len(tracked)),
        )
        n_true += len(people)
        for row, column in zip(*linear_sum_assignment(overlaps, maximize=True), strict=True):
            if overlaps[row, column] >= 0.5:
                person, track = list(people)[row], tracked[column]["track"]
                n_found += 1
                n_kept += last_track.get(person) == track
                last_track[person] = track
    print(f"{n_found} of {n_true} boxes found; {n_kept} kept the track that the person last had")
    assert len(last_track) == 19 and n_found > 0.6 * n_true and n_kept > 0.85 * n_found
