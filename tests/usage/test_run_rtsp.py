# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-nn run on the cameras of a real RTSP server, on loopback."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from catalogue import fetched
from elements import BUILD, WRAPPER
from launching import ENVIRONMENT, execute
from running import WITH_A_WINDOW, patches, read_video, run, running, save_video, seen, thumbnail

PASSWORD = "s3cret p@ss#w:o?rd%!"
PICTURE = patches(np.random.default_rng(1), 384, 216)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return save_video(tmp_path_factory.mktemp("rtsp") / "still.avi", [PICTURE] * 175)


@contextlib.contextmanager
def cameras(count, clip, *login):
    """Their addresses, and a function that gives the server an order."""
    command = [sys.executable, Path(__file__).with_name("rtsp_server.py"), str(count), clip, *login]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        addresses = [server.stdout.readline().strip() for _ in range(count)]
        yield addresses, lambda order: print(order, file=server.stdin, flush=True)


@pytest.fixture(scope="module")
def guarded(clip):
    with cameras(1, clip, "admin", PASSWORD) as ((address,), _):
        yield address


def with_login(address, password):
    return address.replace("://", f"://admin:{password}@")


def test_a_stream_reconnects_and_the_others_carry_on(tmp_path, clip):
    with (
        cameras(2, clip) as ((steady, flaky), order),
        running(steady, flaky, clip, "--timeout", "2", "-o", tmp_path, "--no-draw") as command,
    ):
        command.wait_for_frames(flaky)
        order("drop 1")
        command.wait_for_message(f"{flaky}: trying again: Not found")
        command.wait_for_frames(steady)
        order("restore 1")
        command.wait_for_message(f"{flaky}: connected")
        command.wait_for_frames(flaky)
        order("freeze 1")
        command.wait_for_message(f"{flaky}: trying again: no frame came for 2 s")
        command.wait_for_frames(flaky, 8)
        command.wait_until(lambda: sum("file" in line for line in command.lines) == 175)
        assert command.stop() == 0
    for source in (steady, flaky):
        lines = [line for line in command.lines if line.get("source") == source]
        assert [line["frame"] for line in lines] == list(range(len(lines)))
        assert all("utc" in line and "file" not in line for line in lines)
        last = next(line for line in reversed(lines) if "embedding" in line)
        assert abs(seen(last) - thumbnail(PICTURE)).max() < 12
        recorded, _ = read_video(lines[0]["output"])
        assert len(recorded) == len(lines)
        assert abs(thumbnail(recorded[-1]) - thumbnail(PICTURE)).max() < 12


def test_ctrl_c_completes_an_mp4_while_the_stream_is_down(tmp_path, clip):
    with (
        cameras(1, clip) as ((address,), order),
        running(address, "-o", tmp_path / "out.mp4", "--no-draw") as command,
    ):
        command.wait_for_frames(address)
        order("drop 0")
        command.wait_for_message("trying again")
        assert command.stop() == 0
    assert len(read_video(tmp_path / "out.mp4")[0]) == len(command.lines)


def test_a_stream_that_never_came_up_is_a_failure(tmp_path, guarded):
    address = with_login(guarded, PASSWORD) + "2?channel=1&password=s3cret"
    with running(address, "-o", tmp_path, "--no-draw") as command:
        command.wait_for_message("trying again")
        assert command.stop() == 1
    assert command.messages[-1].endswith(f"{guarded}2?channel=1&password=***: it gave no frame\n")
    assert "s3cret" not in "".join(command.messages) and not list(tmp_path.iterdir())


def test_a_window_waits_for_a_stream_that_is_down(clip):
    """A sink that waits for its first frame would keep the pipeline changing its state."""
    with cameras(1, clip) as ((address,), order):
        order("drop 0")
        with running(address, "--show", "--no-draw", env=WITH_A_WINDOW) as command:
            command.wait_for_message("trying again")
            order("restore 0")
            command.wait_for_frames(address)
            assert command.stop() == 0
    assert all(each.startswith(f"gst-nn run: {address}: ") for each in command.messages)


def test_a_sink_that_keeps_time_is_told_the_latency(tmp_path, clip):
    log = tmp_path / "log"
    logged = ENVIRONMENT | {"GST_DEBUG": "pipeline:4,bin:4", "GST_DEBUG_FILE": str(log)}
    branch = "tee name=t ! queue ! fakesink sync=true t. ! queue"
    with (
        cameras(1, clip) as ((address,), _),
        running(address, "--then", branch, env=logged) as command,
    ):
        # Only rtspsrc's jitter buffer has a latency, of 200 ms.
        command.wait_for_frames(address)
        command.wait_until(lambda: "configured latency of 0:00:00.2" in log.read_text())
        assert command.stop() == 0


@pytest.mark.parametrize("password", [PASSWORD, quote(PASSWORD, safe="")], ids=["typed", "escaped"])
def test_the_password_logs_in_and_is_never_printed(tmp_path, guarded, password):
    address = f" {with_login(guarded, password).replace('rtsp', 'RTSP')}?pwd=s3cret\r"
    with running(address, "-o", tmp_path, "--no-draw") as command:
        command.wait_for_frames(f"{guarded}?pwd=***")
        assert command.stop() == 0
    (recording,) = tmp_path.iterdir()
    printed = json.dumps(command.lines) + "".join(command.messages) + recording.name
    assert "s3cret" not in printed and "admin" not in printed


def test_a_wrong_password_is_not_tried_again(guarded, clip):
    lines, messages = run(with_login(guarded, "s3cret"), clip, status=1)
    assert f"{guarded}: Unauthorized" in messages and "s3cret" not in messages and len(lines) == 175


@pytest.mark.parametrize(
    "arguments,status,words",
    [
        (["rtsp://admin:s3c/ret@{}"], 1, "%2F"),
        (["rtsp://admin:x@s3c/ret@{}"], 1, "%2F"),
        (["rtsp://{}?password=x@s3cret"], 1, "%40"),
        (["rtsp://admin:s3cret@"], 1, "no host"),
        (["rtsp://admin:s3c"], 1, "in quotes"),
        (["rtsp://admin:s3cret:{}"], 1, "in quotes"),
        (["rtps://admin:s3cret@{}"], 1, "must start with rtsp://"),
        (["rtsp:/admin:s3cret@{}"], 1, "No such file"),
        (["rtsp//admin:s3cret@{}"], 1, "No such file"),
        (["--input=rtsp://admin:s3cret@{}"], 2, "Unknown option"),
        (["--timeout", "rtsp://admin:s3cret@{}"], 2, "--timeout"),
        (["-m", "rtsp://admin:s3cret@{}", __file__], 2, "no address"),
        (["-m", "m.onnx rtsp://admin:s3cret@{}?a=1", __file__], 2, "no such setting"),
        (["--then", "rtsp://admin:s3cret@{}", __file__], 2, "--then"),
    ],
)
def test_a_mistake_does_not_print_the_password(guarded, arguments, status, words):
    rest = guarded.removeprefix("rtsp://")
    _, messages = run(*(each.format(rest) for each in arguments), status=status)
    assert words in messages and "s3c" not in messages and "ret@" not in messages


def test_an_address_in_place_of_a_command_or_a_model(guarded):
    for words in ([], ["describe"]):
        command = [*WRAPPER, BUILD / "gst/tools/gst-nn", *words, with_login(guarded, "s3cret")]
        done = execute(command, succeeds=False)
        assert guarded in done.stderr and "s3cret" not in done.stderr + done.stdout


@pytest.mark.full
def test_cameras_share_a_model_that_outlasts_a_reconnection():
    model = f"{fetched('ssd-mobilenet')} classes=person max-load=0.3 model::n-threads=1"
    zone = "nnzones zones=room=0,0,1,0,1,1,0,1"
    log = ENVIRONMENT | {"GST_DEBUG": "nnplan:4"}
    with (
        cameras(2, fetched("one-by-one-person-detection.mp4")) as (addresses, order),
        running(*addresses, "--then", zone, "--events", model=model, env=log) as command,
    ):

        def count(kind, source):
            return sum((each["type"], each["source"]) == (kind, source) for each in command.lines)

        command.wait_until(lambda: all(count("enter", each) for each in addresses))
        order("drop 1")
        command.wait_for_message("trying again")
        n_before = count("enter", addresses[1])
        order("restore 1")
        command.wait_until(lambda: count("enter", addresses[1]) > n_before)
        assert command.stop() == 0
    assert all(count("start", each) == count("end", each) > 0 for each in addresses)
    assert "".join(command.messages).count("opening the model") == 1
