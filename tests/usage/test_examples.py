# SPDX-License-Identifier: LGPL-2.1-or-later
"""The examples, as their users run them."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from drawings import hand
from elements import BUILD, ROOT
from launching import ENVIRONMENT, execute, frames_of, launch
from pictures import IMAGEIO, SKIMAGE
from PIL import Image, ImageChops

EXAMPLES = ROOT / "examples"
APPS = pytest.mark.parametrize(
    "app", [BUILD / "examples/camera", EXAMPLES / "camera.py"], ids=["C", "Python"]
)
# The scripts make and use a build of their own.
PLAIN = {name: value for name, value in os.environ.items() if not name.startswith("GST_")}


@APPS
def test_a_camera_app_finds_the_red_spot(tmp_path, app):
    picture = np.zeros((512, 600, 3), "u1")
    picture[100:102, 400:402, 0] = 255
    Image.fromarray(picture).save(tmp_path / "spot.png")
    assert execute([app, f"filesrc location={tmp_path}/spot.png ! pngdec"]).stdout.endswith(
        "at 401,101 in the frame\n"
    )


@APPS
def test_a_camera_app_stops_on_ctrl_c(app):
    command = ["stdbuf", "-oL", app, "videotestsrc is-live=true"]
    with subprocess.Popen(
        command,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert b"red peaks" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == 0


@APPS
def test_a_camera_app_says_what_failed(app):
    assert (
        "not found" in execute([app, "filesrc location=/no/camera ! pngdec"], succeeds=False).stderr
    )


def test_fetch_is_the_installed_script_and_no_copy():
    assert (EXAMPLES / "fetch.sh").samefile(ROOT / "gst/tools/gst-nn-fetch")


def script(name, *arguments, **more):
    return execute([EXAMPLES / name, *arguments], env=PLAIN, **more)


def reported(output):
    return {
        name: value.strip() for name, value in (line.split(":", 1) for line in output.splitlines())
    }


@pytest.mark.full
@pytest.mark.parametrize("name", [None, "chelsea.png", "realshort.mp4"])
def test_demo(tmp_path, name):
    copies = [shutil.copy(IMAGEIO / name, tmp_path / f'my "100%" ! $odd\\ {name}')] if name else []
    report = reported(script("demo.sh", *copies).stdout)
    assert "1x3x224x224" in report["Tensor"] and report["Instruction set"]
    assert np.load(report["NumPy file"]).std() == pytest.approx(1, abs=1e-3)
    assert Image.open(report["Picture"]).size == (224, 224)


@pytest.mark.full
def test_files_that_are_no_picture():
    assert "can be read" in script("demo.sh", "/no/photo.jpg", succeeds=False).stderr
    assert "no photo or video" in script("demo.sh", ROOT / "LICENSE", succeeds=False).stderr


@pytest.mark.full
def test_classify():
    labels = [line.split("\t")[0] for line in script("classify.sh").stdout.splitlines()]
    assert len(labels) == 3 and labels[0] in ("tabby", "Egyptian cat", "tiger cat")
    assert len(script("classify.sh", IMAGEIO / "realshort.mp4").stdout.splitlines()) == 3 * 36


@pytest.mark.full
def test_detect():
    drawn = np.asarray(Image.open(reported(script("detect.sh").stdout)["Annotated"]).convert("RGB"))
    changed = (drawn != np.asarray(Image.open(IMAGEIO / "astronaut.png"))).any(2).mean()
    assert 0.005 < changed < 0.1
    video = Path(reported(script("detect.sh", IMAGEIO / "realshort.mp4").stdout)["Annotated"])
    frames = execute(
        [
            "gst-launch-1.0",
            "-v",
            "filesrc",
            f"location={video}",
            *["!", "matroskademux", "!", "fakesink", "silent=false"],
        ]
    )
    assert frames.stdout.count("chain") == 36


def changed_by(name, photo):
    """The bounds of what the script draws on the photo: left, top, right and bottom."""
    drawn = Image.open(reported(script(name, photo).stdout)["Annotated"]).convert("RGB")
    return ImageChops.difference(drawn, Image.open(photo).convert("RGB")).getbbox()


@pytest.mark.full
def test_face_mesh():
    assert changed_by("face-mesh.sh", IMAGEIO / "astronaut.png") == pytest.approx(
        (175, 65, 275, 178), abs=20
    )
    video = reported(script("face-mesh.sh", IMAGEIO / "realshort.mp4").stdout)["Annotated"]
    assert len(frames_of(f"filesrc location={video} ! decodebin")) == 36


@pytest.mark.full
def test_hands(tmp_path):
    Image.fromarray(hand()[..., ::-1]).save(tmp_path / "a hand.png")
    left, top, right, bottom = changed_by("hands.sh", tmp_path / "a hand.png")
    assert left < 140 and top < 130 and 330 < right < 400 and 380 < bottom < 470


@pytest.mark.full
def test_count(tmp_path):
    """A face goes right, back, and right again, and then sways on the line."""
    face = Image.open(IMAGEIO / "astronaut.png").crop((145, 20, 305, 220))
    sweep = list(range(40, 280, 12))
    places = [*sweep, *sweep[::-1], *sweep, *range(268, 160, -12), *[156, 164] * 4]
    for i, x in enumerate(places):
        frame = Image.new("RGB", (480, 240), "gray")
        frame.paste(face, (x, 20))
        frame.save(tmp_path / f"{i}.jpg")
    launch(
        f"multifilesrc location={tmp_path}/%d.jpg caps=image/jpeg,framerate=25/1 ! jpegdec "
        f"! jpegenc ! avimux ! filesink location={tmp_path}/walk.avi"
    )
    app = [EXAMPLES / "count.py", (tmp_path / "walk.avi").rename(tmp_path / 'a "walk" ! 1.avi')]
    *crossings, totals = execute(app).stdout.splitlines()
    assert totals == "1 to the left, 2 to the right"
    assert len({each.split()[3] for each in crossings}) == 1
    above = execute([*app, "--line", "0.5, 0, 0.5, 0.1"]).stdout
    assert above == "0 to the left, 0 to the right\n"
    assert "two different points" in execute([*app, "--line", "1,1"], succeeds=False).stderr
    assert "no such file" in execute([*app, "--model", "/no/m.onnx"], succeeds=False).stderr


def save_sideways(name, path):
    """As a phone that is held upright saves a photo."""
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(SKIMAGE / name).transpose(Image.Transpose.ROTATE_90).save(
        path, exif=exif, quality=95
    )


@pytest.mark.full
def test_classify_turns_a_photo_upright(tmp_path):
    save_sideways("coffee.png", tmp_path / "sideways.jpg")
    Image.open(SKIMAGE / "coffee.png").save(tmp_path / "upright.jpg", quality=95)
    got, expected = (
        script("classify.sh", tmp_path / name).stdout.splitlines()[0].split("\t")
        for name in ("sideways.jpg", "upright.jpg")
    )
    assert got[0] == expected[0] and float(got[1]) == pytest.approx(float(expected[1]), abs=0.02)


@pytest.mark.full
def test_detect_takes_a_folder(tmp_path):
    (tmp_path / "notes.txt").write_text("no photo")
    assert "holds no photo" in script("detect.sh", tmp_path, succeeds=False).stderr
    shutil.copy(SKIMAGE / "chelsea.png", tmp_path / "a cat.png")
    save_sideways("coffee.png", tmp_path / "coffee.jpg")
    results = [line.split(": ")[1] for line in script("detect.sh", tmp_path).stdout.splitlines()]
    for result, name in zip(results, ("chelsea.png", "coffee.png"), strict=True):
        drawn, photo = (
            np.asarray(Image.open(p).convert("RGB"), int) for p in (result, SKIMAGE / name)
        )
        assert 0.005 < (abs(drawn - photo).max(2) > 50).mean() < 0.15
