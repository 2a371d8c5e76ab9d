# SPDX-License-Identifier: LGPL-2.1-or-later
"""PP-OCR's real models, beside RapidOCR and on drawn text. With -s, it prints the docs' figures."""

import functools
import json
import subprocess

import cv2
import numpy as np
import onnx
import pytest
from catalogue import fetched
from elements import BUILD
from launching import ENVIRONMENT, execute, refusal
from pictures import Frame
from PIL import Image, ImageDraw, ImageFont
from results import lines
from test_makers import answers

pytestmark = pytest.mark.full


def reader(detector="", recognizer="", between=""):
    models = fetched("ppocr")
    return (
        f"nninfer model={models}/det.onnx {detector} ! {between} "
        f"nninfer model={models}/rec.onnx {recognizer}"
    )


def objects_in(launch, *steps):
    offline = [step | {"live": False, "pts": i / 10} for i, step in enumerate(steps)]
    return [frame["objects"] for frame in lines(launch, *offline, {"wait": len(steps)})]


def step_of(picture, format="RGB", **more):
    return Frame.of(np.asarray(picture), format).step(**more)


def overlap(found, corners):
    x, y, width, height, degrees = found["rotated"]
    ours, theirs = cv2.boxPoints(((x, y), (width, height), degrees)), np.float32(corners)
    both = cv2.intersectConvexConvex(ours, theirs)[0]
    return both / (width * height + cv2.contourArea(theirs) - both)


def edit_distance(a, b):
    row = list(range(len(b) + 1))
    for i, letter in enumerate(a):
        above, row = row, [i + 1]
        for k, other in enumerate(b):
            row.append(min(above[k] + (letter != other), above[k + 1] + 1, row[k] + 1))
    return row[-1]


@functools.cache
def ours_and_theirs():
    folder = answers("rapidocr")
    theirs = json.loads((folder / "lines.json").read_text())
    steps = [step_of(Image.open(folder / f"{name}.png")) for name in theirs]
    ours = objects_in(reader(), *steps)
    return {name: (ours[i], theirs[name]) for i, name in enumerate(theirs)}


def compare(kind):
    """Counts RapidOCR's characters and our edits to them, and gives each box's IoU. A line that
    only one of the two has counts as all wrong, and as an IoU of 0."""
    n_characters, n_edits, overlaps = 0, 0, []
    for name, (ours, theirs) in ours_and_theirs().items():
        if not name.startswith(kind):
            continue
        unmatched = list(ours)
        for text, corners in zip(theirs["texts"], theirs["corners"], strict=True):
            best = next((found for found in unmatched if overlap(found, corners) > 0.5), None)
            overlaps.append(overlap(best, corners) if best else 0)
            n_characters += len(text)
            n_edits += edit_distance(text, best["text"] if best else "")
            unmatched = [found for found in unmatched if found is not best]
        n_edits += sum(len(found["text"]) for found in unmatched)
        overlaps += [0] * len(unmatched)
    print(
        f"{kind or 'all'}: {1 - n_edits / n_characters:.1%} of {n_characters} characters; "
        f"{len(overlaps)} boxes, mean IoU {np.mean(overlaps):.3f}, least {min(overlaps):.3f}"
    )
    return 1 - n_edits / n_characters, overlaps


def test_characters_and_boxes_are_rapidocrs():
    """Two lines of the photographs are so unclear that RapidOCR's own answer changes with the
    other lines in its batch. They are why the photographs alone come to 97.8%."""
    compare("scenetext")
    assert compare("drawn")[0] >= 0.98
    share, overlaps = compare("")
    assert share >= 0.98 and min(overlaps) >= 0.9


def test_every_clear_line_of_the_photographs_is_rapidocrs():
    clear = [
        (found["text"], theirs["texts"])
        for ours, theirs in ours_and_theirs().values()
        for found in ours
        if not theirs["drawn"] and found["text_score"] > 0.95
    ]
    assert len(clear) >= 15 and all(text in texts for text, texts in clear)


def test_drawn_pages_are_read_in_order_at_any_slant():
    for ours, theirs in ours_and_theirs().values():
        if theirs["drawn"]:
            assert " ".join(found["text"] for found in ours) == " ".join(theirs["drawn"])


SMALL = "convert::width=320 convert::height=160"


def plate(left=60, size=(320, 160)):
    picture = Image.new("RGB", size, "dimgray")
    font = ImageFont.truetype("/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf", 32)
    ImageDraw.Draw(picture).rectangle([left - 12, 52, left + 186, 104], "gold")
    ImageDraw.Draw(picture).text((left, 60), "AB12 CDE", "black", font)
    return picture


def texts(objects):
    return [found.get("text") for found in objects]


def test_a_picture_with_no_text_gives_no_objects(rng):
    noise = rng.integers(0, 256, (736, 736, 3), "u1")
    pictures = [noise, np.full_like(noise, 255), Image.open(fetched("parrot.jpg"))]
    assert objects_in(reader(), *map(step_of, pictures)) == [[], [], []]


@pytest.mark.parametrize("format", ["NV12", "YUY2", "GRAY8"])
def test_a_cameras_formats(format):
    (found,) = objects_in(reader(SMALL), step_of(plate(), format))
    assert texts(found) == ["AB12 CDE"]


@pytest.mark.parametrize(
    "tag, stored",
    [
        ("rotate-90", np.rot90),
        ("rotate-180", lambda x: x[::-1, ::-1]),
        ("flip-rotate-0", np.fliplr),
    ],
)
def test_the_orientation_tag_is_followed(tag, stored):
    step = step_of(stored(np.asarray(plate())), tag=tag)
    assert texts(objects_in(reader(SMALL), step)[0]) == ["AB12 CDE"]


@pytest.mark.parametrize("degrees", [80, 90, 180, 215, 270])
def test_text_is_read_whichever_way_up_it_is(degrees):
    """Upside down, 6891 reads well as 1689, so only the other line can settle it."""
    page = Image.new("RGB", (256, 256), "white")
    font = ImageFont.truetype("/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf", 30)
    for y, text in [(95, "7XYZ905"), (160, "6891")]:
        ImageDraw.Draw(page).text((128, y), text, "black", font, anchor="mm")
    step = step_of(page.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white"))
    (found,) = objects_in(reader("convert::width=256 convert::height=256"), step)
    assert sorted(texts(found)) == ["6891", "7XYZ905"]


def test_a_picture_of_one_line_needs_no_detector():
    launch = f"nninfer model={fetched('ppocr')}/rec.onnx regions=false"
    (frame,) = lines(launch, step_of(plate().crop((48, 52, 248, 104)), live=False), {"wait": 1})
    assert frame["text"] == "AB12 CDE" and frame["text_score"] > 0.9


def test_text_is_found_inside_an_earlier_object():
    step = step_of(plate(400, (640, 320)), regions=[[360, 20, 260, 130, "car"]])
    (found,) = objects_in(reader(f"region-type=car {SMALL}"), step)
    assert texts(found) == [None, "AB12 CDE"] and found[1]["parent"] == found[0]["id"]


def test_a_plate_that_drives_through_keeps_its_text():
    lefts = range(-60, 210, 8)
    launch = reader(SMALL, "per-track=true", "nntrack !")
    frames = objects_in(launch, *(step_of(plate(left), "I420") for left in lefts))
    assert texts(frames[0]) != ["AB12 CDE"]
    assert [objects[0]["text"] for objects in frames[19:]] == ["AB12 CDE"] * 15


def test_a_live_camera_gets_the_text(tmp_path):
    """The line is the manual's. Frames come until one has the text, however slow the machine is."""
    plate(size=(320, 320)).save(tmp_path / "plate.png")
    models = fetched("ppocr")
    command = (
        f"gst-launch-1.0 -q filesrc location={tmp_path}/plate.png ! pngdec ! videoconvert "
        "! imagefreeze is-live=true num-buffers=3600 ! video/x-raw,format=YUY2,framerate=30/1 "
        f"! nninfer model={models}/det.onnx family=ppocr-det ! nntrack "
        f"! nninfer model={models}/rec.onnx per-track=true ! nnjson ! fdsink"
    )
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE, env=ENVIRONMENT) as process:
        frames = (texts(json.loads(each)["objects"]) for each in process.stdout)
        first = next(filter(any, frames), None)
        process.kill()
    assert first == ["AB12 CDE"]


def test_a_described_recognizer_reads_its_dictionary_from_beside_it(tmp_path):
    model = onnx.load(fetched("ppocr") / "rec.onnx")
    (tmp_path / "keys.txt").write_text(model.metadata_props.pop().value.replace("\n", "\r\n"))
    onnx.save(model, tmp_path / "bare.onnx")
    settings = f"{tmp_path}/bare.onnx family=ppocr-rec dictionary={tmp_path}/keys.txt threshold=0.7"
    description = execute([BUILD / "gst/tools/gst-nn", "describe", settings]).stdout
    assert "dictionary=keys.txt" in description
    (tmp_path / "bare.onnx.ini").write_text(description)
    (found,) = objects_in(reader(SMALL, f"model={tmp_path}/bare.onnx"), step_of(plate()))
    assert texts(found) == ["AB12 CDE"]


@pytest.mark.parametrize(
    "model, settings, message",
    [
        ("rec", "family=ppocr-det convert::height=48", "detect-text needs a map"),
        ("det", "family=ppocr-rec regions=false convert::height=64", "read-text needs scores"),
        ("det", f"family=ppocr-det dictionary={__file__}", "dictionary is for task read-text"),
    ],
)
def test_the_models_are_not_taken_for_each_other(tmp_path, model, settings, message):
    (tmp_path / "model.onnx").symlink_to(fetched("ppocr") / f"{model}.onnx")
    assert message in refusal(
        f"videotestsrc num-buffers=1 ! nninfer model={tmp_path}/model.onnx {settings}"
    )


def test_only_the_first_size_costs_a_run_on_zeros(tmp_path):
    for i, width in enumerate([200, 600, 900]):
        plate(size=(width, 160)).crop((0, 50, width, 106)).save(tmp_path / f"{i}.png")
    command = (
        f"gst-launch-1.0 -q multifilesrc location={tmp_path}/%d.png ! pngparse ! pngdec "
        f"! nninfer model={fetched('ppocr')}/rec.onnx regions=false ! nnjson ! fdsink"
    )
    done = execute(command, env=ENVIRONMENT | {"GST_DEBUG": "nnplan:5"})
    assert done.stdout.count('"text":') == 3 and done.stderr.count("on zeros") == 1
