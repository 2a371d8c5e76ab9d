# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-nn run on video files, and its command line. OpenCV says what each file shows."""

import os
import pty
import re
import signal
import subprocess
import time

import cv2
import numpy as np
import pytest
from catalogue import fetched
from elements import ROOT, WRAPPER
from launching import ENVIRONMENT, execute, launch
from pictures import SKIMAGE
from PIL import Image
from running import (
    COMMAND,
    THUMBNAIL,
    TIMEOUT,
    WITH_A_WINDOW,
    WITH_NO_WINDOW,
    patches,
    read_video,
    run,
    running,
    save_video,
    seen,
    thumbnail,
)

full = pytest.mark.full
# conda-forge's GStreamer has no encoder of H.264.
CONTAINERS = ["mkv", "webm"] if WRAPPER else ["mkv", "webm", "mp4"]
SLOWLY = ["--then", "identity sleep-time=50000"]


def assert_alike(frames, expected, tolerance=12):
    assert len(frames) == len(expected)
    for frame, each in zip(frames, expected, strict=True):
        assert abs(thumbnail(frame) - thumbnail(each)).max() < tolerance


@pytest.fixture
def frames(rng):
    return [patches(rng, 256, 192) for _ in range(6)]


@pytest.fixture
def long_clip(tmp_path, frames):
    return save_video(tmp_path / "long.avi", frames * 400)


@pytest.mark.parametrize(
    "arguments,words",
    [
        (["a.jpg"], "name a model"),
        (["-m", "m.onnx"], "name a photo"),
        (["-m", "m.onnx", "--nosuch", "a.jpg"], "--nosuch"),
        (["-m", "m.onnx famly=yolo", "a.jpg"], "nninfer has no such setting"),
        (["-m", "m.onnx name=a", "-m", "n.onnx name=a", "a.jpg"], "two models are named a"),
        (["-m", "m.onnx", "--then", "nnzone", "a.jpg"], 'no element "nnzone"'),
        (["-m", "m.onnx", "--then", "identity a=1", "a.jpg"], 'no property "a"'),
        (["-m", "m.onnx", "--then", "fakesink", "a.jpg"], "elements that pass video on"),
        (["-m", "m.onnx", "--then", "", "a.jpg"], "--then: "),
        (["-m", "m.onnx", "--timeout", "0", "a.jpg"], "must be over 0"),
        (["-m", "m.onnx", "--no-draw", "-o", "", "a.jpg"], "--output is empty"),
        (["-m", "m.onnx", "--no-draw", "-o", "b.mkv", "a.jpg"], "saved as .jpg or .png"),
        (["-m", "m.onnx", "--no-draw", "-o", "b.png", "v.avi"], "saved as .mkv, .mp4 or .webm"),
        (["-m", "m.onnx", "--no-draw", "-o", "b.png", "a.jpg", "v.avi"], "need a folder"),
        (["-m", "m.onnx", "--no-draw", "-o", "v.avi/out/", "a.jpg"], "can't make the folder"),
        (["-m", "m.onnx", "--no-draw", "-o", "v.avi", "v.avi"], "would overwrite the input"),
    ],
)
def test_a_wrong_command_line(tmp_path, frames, arguments, words):
    Image.fromarray(frames[0]).save(tmp_path / "a.jpg")
    save_video(tmp_path / "v.avi", frames)
    lines, messages = run(*arguments, model=None, cwd=tmp_path, status=2)
    assert not lines and words in messages and len(messages.splitlines()) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.jpg", "v.avi"]


def test_a_model_that_is_missing_is_reported_once(tmp_path, frames):
    clip = save_video(tmp_path / "v.avi", frames)
    _, messages = run(clip, clip, model="missing.tflite", status=1)
    assert "missing.tflite" in messages and len(messages.splitlines()) == 1


def test_the_help_the_man_page_and_the_manual_have_every_option():
    help_text = execute([*COMMAND, "--help"]).stdout
    options = set(re.findall(r"--[a-z-]+", help_text.split("Application Options:")[1]))
    man_page = (ROOT / "gst/tools/command/gst-nn.1").read_text().replace("\\-", "-")
    assert {"--model", "--then", "--output", "--show", "--events"} < options
    for page in (man_page, (ROOT / "docs/command.md").read_text()):
        assert options <= set(re.findall(r"--[a-z-]+", page))


def test_videos_and_photos_come_in_the_order_given(tmp_path, frames):
    names = ["b 'one' ! \"1\".avi", "photo.png", "a 动画.avi"]
    save_video(tmp_path / names[0], frames[:2])
    Image.fromarray(frames[2]).save(tmp_path / names[1])
    save_video(tmp_path / names[2], frames[3:])
    lines, messages = run(*names, "-o", "out", "--no-draw", cwd=tmp_path)
    assert [line["file"] for line in lines] == list(np.repeat(names, [2, 1, 3])) and not messages
    assert [line.get("time") for line in lines] == [0, 0.1, None, 0, 0.1, 0.2]
    assert_alike([seen(line) for line in lines], frames)
    assert_alike(read_video(tmp_path / f"out/{names[2]}.mkv")[0], frames[3:])


def test_a_broken_video_is_reported_and_the_rest_go_on(tmp_path, frames):
    whole = save_video(tmp_path / "z.mov", frames).read_bytes()
    (tmp_path / "cut.mov").write_bytes(whole[: len(whole) // 2])
    launch(f"audiotestsrc num-buffers=9 ! matroskamux ! filesink location={tmp_path}/sound.mkv")
    os.mkfifo(tmp_path / "pipe")
    inputs = ["cut.mov", "sound.mkv", "pipe", "/dev/null", "z.mov"]
    lines, messages = run(
        *inputs, "--timeout", "5", "-o", "out", "--no-draw", cwd=tmp_path, status=1
    )
    assert [line["file"] for line in lines] == ["z.mov"] * 6
    assert [messages.count(f"run: {name}: ") for name in inputs] == [1, 1, 1, 1, 0]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["z.mov.mkv"]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phones_video_is_turned_upright(tmp_path, frames, degrees):
    save_video(tmp_path / "plain.avi", frames)
    launch(
        "filesrc location=plain.avi ! avidemux ! queue ! m.video_0 "
        "audiotestsrc num-buffers=30 ! m.audio_0 qtmux name=m ! filesink location=v.mov",
        cwd=tmp_path,
    )
    # A phone writes the turn as a matrix in the track's header.
    data = bytearray((tmp_path / "v.mov").read_bytes())
    cos, sin = (round(f(np.radians(degrees))) << 16 for f in (np.cos, np.sin))
    at = data.index(b"tkhd") + 44
    data[at : at + 20] = np.array([cos, sin, 0, -sin, cos], ">i4").tobytes()
    (tmp_path / "v.mov").write_bytes(data)
    output = f"out.{CONTAINERS[-1]}"
    lines, _ = run("v.mov", "-o", output, "--no-draw", cwd=tmp_path)
    upright = [np.rot90(frame, -degrees // 90) for frame in frames]
    assert {(line["height"], line["width"]) for line in lines} == {upright[0].shape[:2]}
    assert_alike([seen(line) for line in lines], upright)
    recorded, _ = read_video(tmp_path / output)
    assert recorded[0].shape == upright[0].shape
    assert_alike(recorded, upright)
    assert_alike([seen(line) for line in run(tmp_path / output)[0]], upright)


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_recording_of_an_odd_size(tmp_path, frames, container):
    clip, output = save_video(tmp_path / "v.avi", frames), tmp_path / f"new/100%d.{container}"
    odd = "videoscale ! video/x-raw,width=255,height=191"
    _, messages = run(clip, "--then", odd, "-o", output, "--no-draw")
    assert_alike(read_video(output)[0], frames)
    assert not messages


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_recording_keeps_its_first_size(tmp_path, frames, container):
    """These frames have no timestamps either."""
    with (tmp_path / "v.mjpeg").open("wb") as clip:
        for i, frame in enumerate(frames):
            Image.fromarray(frame if i < 3 else frame[:, :128]).save(clip, "JPEG", quality=95)
    lines, _ = run("v.mjpeg", "-o", f"out.{container}", "--no-draw", cwd=tmp_path)
    assert [line["width"] for line in lines] == [256] * 3 + [128] * 3
    recorded, _ = read_video(tmp_path / f"out.{container}")
    assert_alike([each[:, 64:192] for each in recorded[3:]], [each[:, :128] for each in frames[3:]])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("container", CONTAINERS)
def test_ctrl_c_leaves_a_playable_file(tmp_path, frames, long_clip, container, number):
    output = tmp_path / f"out.{container}"
    with running(long_clip, *SLOWLY, "-o", output, "--no-draw") as command:
        command.wait_for_frames(None)
        # Twice, as timeout(1) does.
        command.process.send_signal(number)
        time.sleep(0.01)
        assert command.stop(number) == 128 + number and not command.messages
    recorded, n_promised = read_video(output)
    assert_alike(recorded, (frames * 400)[: len(command.lines)])
    assert n_promised == len(recorded) < 2400


def test_a_later_ctrl_c_does_not_wait(long_clip):
    with running(long_clip, "--then", "identity sleep-time=3000000") as command:
        command.wait_for_frames(None, 1)
        command.process.send_signal(signal.SIGINT)
        time.sleep(2.5)
        assert command.stop() == 130
    # At least three more were under way.
    assert len(command.lines) < 4


def test_ctrl_c_stops_between_photos(tmp_path, frames):
    for i in range(400):
        Image.fromarray(frames[0][:8, :8]).save(tmp_path / f"{i}.png")
    with running(tmp_path, *SLOWLY, "-o", tmp_path / "out", "--no-draw") as command:
        command.wait_for_frames(None)
        assert command.stop() == 130 and not command.messages
    assert len(command.lines) == len(list((tmp_path / "out").iterdir())) < 400


def test_an_error_leaves_a_playable_file_too(tmp_path, frames):
    clip, output = save_video(tmp_path / "v.avi", frames), tmp_path / f"out.{CONTAINERS[-1]}"
    lines, _ = run(clip, "--then", "identity error-after=5", "-o", output, "--no-draw", status=1)
    assert len(lines) == 4
    assert_alike(read_video(output)[0], frames[:4])


def test_outputs_that_cannot_be_written(tmp_path, frames):
    clip = save_video(tmp_path / "v.avi", frames)
    (tmp_path / "full.mkv").symlink_to("/dev/full")
    assert "No space" in run(clip, "-o", tmp_path / "full.mkv", "--no-draw", status=1)[1]
    (tmp_path / "v.avi.mkv").mkdir()
    assert "Could not open" in run(clip, "-o", tmp_path, "--no-draw", status=1)[1]
    done = execute(["sh", "-c", '"$@" >/dev/full', "sh", *COMMAND, "-m", THUMBNAIL, clip], False)
    assert done.stderr.count("can't write the results: No space") == 1


def test_it_stops_when_its_reader_has_gone(tmp_path, long_clip):
    output = tmp_path / f"out.{CONTAINERS[-1]}"
    command = [*COMMAND, "-m", THUMBNAIL, long_clip, "-o", output, "--no-draw"]
    done = execute(["sh", "-c", '"$@" | head -1', "sh", *command])
    assert not done.stderr and 0 < len(read_video(output)[0]) < 2400


@pytest.mark.parametrize(
    "n_inputs,pattern", [(1, r"[1-9]\d*% of the video, frame \d+"), (3, r"0 of 3 files")]
)
def test_progress_shows_on_a_terminal(long_clip, n_inputs, pattern):
    """The other tests show that there is none elsewhere."""
    terminal, its_end = pty.openpty()
    command = [*COMMAND, "-m", THUMBNAIL, *SLOWLY, *[long_clip] * n_inputs]
    options = {"env": ENVIRONMENT, "stdout": subprocess.DEVNULL, "stderr": its_end}
    with subprocess.Popen(command, **options) as process, open(terminal, "rb", 0) as screen:
        os.close(its_end)
        shown = ""
        while not re.search(pattern, shown):
            shown += screen.read(4096).decode()
        process.send_signal(signal.SIGINT)
        process.wait(TIMEOUT)
        shown += screen.read(65536).decode()
    assert "\n" not in shown and shown.endswith("\r\033[K")


def test_show_needs_a_display(tmp_path, frames):
    clip = save_video(tmp_path / "v.avi", frames)
    Image.fromarray(frames[0]).save(tmp_path / "a.png")
    assert "no window" in run(clip, "--show", "--no-draw", env=WITH_NO_WINDOW, status=2)[1]
    lines, messages = run(clip, tmp_path / "a.png", "--show", "--no-draw", env=WITH_A_WINDOW)
    assert len(lines) == 7 and not messages


@full
def test_msmpeg4_is_decoded_without_ghosts():
    """A ghost is over 100 levels off. OpenCV's clipping of bright pixels makes up to 18."""
    clip, model = fetched("vtest.avi"), f"{THUMBNAIL} convert::width=48 convert::height=36"
    lines, _ = run(clip, "--then", "identity eos-after=201", model=model)
    video = cv2.VideoCapture(str(clip), cv2.CAP_FFMPEG)
    assert len(lines) >= 200
    for line in lines[:200]:
        expected = cv2.resize(video.read()[1][..., ::-1], (48, 36), interpolation=cv2.INTER_AREA)
        assert abs(np.reshape(line["embedding"], (36, 48, 3)) * 255 - expected).max() < 22


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """A face goes from left to right."""
    face = np.asarray(Image.open(SKIMAGE / "astronaut.png").crop((145, 20, 305, 220)))
    frames = np.full((16, 240, 480, 3), 128, "u1")
    for i, frame in enumerate(frames):
        frame[20:220, 20 * i : 20 * i + 160] = face
    return save_video(tmp_path_factory.mktemp("walk") / "walk.avi", frames)


@full
def test_video_is_tracked_and_models_run_in_turn(tmp_path, walk):
    second = f"{fetched('mobilenet')} regions=true name=kind"
    lines, _ = run("-m", second, walk, "-o", tmp_path / "out.mkv", model=fetched("yunet"))
    faces = [face for line in lines for face in line["objects"]]
    assert len(faces) == 16 and {face["track"] for face in faces} == {1}
    assert {face["classes"][0]["model"] for face in faces} == {"kind"}
    for face, drawn, plain in zip(
        faces, read_video(tmp_path / "out.mkv")[0], read_video(walk)[0], strict=True
    ):
        x, y, _, height = map(round, face["box"])
        assert abs(drawn.astype(int) - plain)[y + height // 2, x - 2 : x + 3].max() > 50


@full
def test_events(walk):
    line = "nnzones lines=door=0.5,1,0.5,0"
    events, _ = run(walk, walk, "--then", line, "--events", model=fetched("yunet"))
    assert [event["type"] for event in events] == ["start", "cross", "end"] * 2
    assert events[1]["direction"] == "in" and {event["file"] for event in events} == {str(walk)}


@full
def test_all_inputs_share_one_loaded_model(tmp_path, walk):
    photos = [SKIMAGE / name for name in ("astronaut.png", "rocket.jpg", "camera.png")]
    inputs = [photos[0], walk, *photos[1:], walk]
    log = ENVIRONMENT | {"GST_DEBUG": "nnplan:4"}
    lines, messages = run(*inputs, model=fetched("ssd-mobilenet"), env=log)
    assert len(lines) == 35 and messages.count("opening the model") == 1
