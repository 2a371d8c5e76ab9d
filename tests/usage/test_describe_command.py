# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-nn describe, and the catalogue's real models."""

import configparser
import json
import shlex
import shutil

import numpy as np
import pytest
from catalogue import fetched
from elements import BUILD
from launching import execute, frames_of
from models import litert_library
from onnx_models import save_graph
from pictures import IMAGEIO
from results import edges
from test_infer import ULTRALYTICS, hub_folder, infer, model_in
from test_makers import answers

COMMAND = BUILD / "gst/tools/gst-nn"
full = pytest.mark.full


def describe(*arguments, **more):
    return execute([COMMAND, "describe", *arguments], **more)


def groups(text):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


@pytest.mark.parametrize(
    "arguments,words",
    [
        ([], "Usage: gst-nn COMMAND"),
        (["descibe"], 'no command "descibe"'),
        (["describe"], "name a model"),
        (["describe", "--nosuch"], "--nosuch"),
        (["describe", "m.onnx famly=yolo"], "famly=yolo: nninfer has no such setting"),
        (["describe", "m.onnx decode::iou=much"], "must be a number"),
        (["describe", "m.onnx family=yolo9"], "one of auto, yolo,"),
        (["describe", "my m.onnx family=yolo"], "in quotes of its own"),
        (["describe", "m.onnx labels='a"], "can't be split"),
    ],
)
def test_wrong_usage(arguments, words):
    done = execute([COMMAND, *arguments], succeeds=False)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr


def test_help():
    assert "describe" in execute([COMMAND, "--help"]).stdout
    assert "MODEL [SETTING...]" in describe("--help").stdout


@full
def test_each_value_has_its_source(tmp_path):
    model = model_in(tmp_path / "it's my model ! 1=2", **ULTRALYTICS)
    text = describe(model).stdout
    assert '# Input "x": float32 1x3x8x8\n# Output "y": float32 1x3\n' in text
    assert "# From trial runs\nactivation=none\n" in text
    assert groups(text)["model"]["family"] == "yolo-classify"
    text = describe(f"{shlex.quote(str(model))} attach::top-k=2", "convert::mean=0.1").stdout
    assert "[attach]\n# From the user\ntop-k=2\n" in text and "mean=0.1\n" in text


@full
def test_a_refused_model_shows_what_is_known_and_what_is_missing(tmp_path):
    done = describe(f"{model_in(tmp_path)} task=classify", succeeds=False)
    assert done.returncode == 1 and "nothing says what preprocessing" in done.stderr
    assert '# Output "y": float32 1x3' in done.stdout and "# Refused: nothing says" in done.stdout
    assert groups(done.stdout) == {"model": {"version": "1", "task": "classify"}}


@full
def test_a_model_that_fails_when_it_runs_is_refused(tmp_path):
    graph = """(float[1,3,8,8] x) => (float[1,1] y) <float[1,2] t = {1, 2}, float[1] k = {99}> {
        m = ReduceMean<keepdims=0>(x) s = Mul(m, k) i = Cast<to=7>(s) y = Gather<axis=1>(t, i) }"""
    model = save_graph(tmp_path / "m.onnx", graph)
    done = describe(f"{model} task=embed convert::recipe=none", succeeds=False)
    assert "Gather" in done.stderr and "# Refused" in done.stdout


@full
@pytest.mark.parametrize("labels", ["l.txt", ' a #1\\b".txt', "../outside.txt", "modèl\n[x].txt"])
def test_what_it_prints_still_works_after_the_folder_has_moved(tmp_path, labels):
    folder = hub_folder(tmp_path / "first", id2label={"0": "r", "1": "g", "2": "b"})
    model = model_in(folder / "onnx")
    (model.parent / labels).write_text("x\ny, z\nw\n")
    (folder / "onnx/l.json").write_text('["x", "y, z", "w"]')
    settings = [f"labels=first/onnx/{labels}", "classes=y\\, z", "convert::mean=0.25"]
    text = describe("first", *settings, cwd=tmp_path).stdout
    expected = frames_of(infer(model, f"labels={folder}/onnx/l.json classes=1 convert::mean=0.25"))
    model.with_name("m.onnx.ini").write_text(text)
    assert frames_of(infer(folder.rename(tmp_path / "second"))) == expected
    assert expected[0]["classes"][0]["label"] == "y, z"


def labels_of(frame):
    return {
        each["label"] for key in ("objects", "classes", "segments") for each in frame.get(key, [])
    }


PETS, PARROT, ASTRONAUT = "cats_and_dogs.jpg", "parrot.jpg", f"{IMAGEIO}/astronaut.png"


def picture(name):
    path = name if name == ASTRONAUT else fetched(name)
    decoder = "pngdec" if name == ASTRONAUT else "jpegdec"
    return f"filesrc location={path} ! {decoder}"


@full
@pytest.mark.parametrize(
    "name,photo,expected",
    [
        ("ssd-mobilenet", PETS, {"cat", "dog"}),
        ("ssd-mobilenet-calibrated", PETS, {"cat", "dog"}),
        ("fastestdet", ASTRONAUT, {"person"}),
        ("yolox-nano", PETS, {"cat"}),
        ("yunet", ASTRONAUT, {"face"}),
        ("movenet", ASTRONAUT, {"person"}),
        ("deeplab", PARROT, {"bird"}),
        ("mobilenet", PARROT, {"macaw"}),
        ("cityscapes", ASTRONAUT, {"person"}),
    ],
)
def test_a_catalogue_folder_needs_no_setting_and_its_description_can_be_saved(
    tmp_path, name, photo, expected
):
    litert_library()
    folder = shutil.copytree(fetched(name), tmp_path / name)
    frames = frames_of(f"{picture(photo)} ! nninfer model={folder}")
    assert labels_of(frames[0]) >= expected
    (model,) = (each for each in folder.iterdir() if each.suffix in (".onnx", ".tflite"))
    text = describe(folder).stdout
    model.with_name(f"{model.name}.ini").write_text(text)
    assert frames_of(f"{picture(photo)} ! nninfer model={folder}") == frames
    assert groups(describe(folder).stdout) == groups(text)


@full
def test_the_yunet_family_agrees_with_opencv():
    """The model's output names show its family."""
    folder = answers("opencv")
    for stem, theirs in json.loads((folder / "faces.json").read_text()).items():
        source = f"filesrc location={folder}/{stem}.png ! pngdec"
        if stem == "wide":  # It is over 640 wide, and OpenCV doesn't shrink it.
            source += " ! nninfer convert::width=768"
        else:
            source += " ! nninfer"
        ours = frames_of(f"{source} model={fetched('yunet_n_dynamic.onnx')}")[0]["objects"]
        boxes = np.array([[x, y, x + w, y + h] for x, y, w, h, *_ in theirs["default"]])
        np.testing.assert_allclose([edges(each) for each in ours], boxes.clip(0), atol=0.1)


@full
def test_corals_pascal_labels_end_in_a_note():
    litert_library()
    labels = fetched("pascal_voc_segmentation_labels.txt")
    line = f"{picture(PARROT)} ! nninfer model={fetched('deeplabv3.tflite')} labels={labels}"
    assert "bird" in labels_of(frames_of(line)[0])


@full
def test_an_undeclared_shape_is_not_given_as_one_value():
    litert_library()
    text = describe(fetched("ssd-mobilenet")).stdout
    assert '# Output "TFLite_Detection_PostProcess": float32 1 or undeclared\n' in text
