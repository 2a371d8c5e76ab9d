# SPDX-License-Identifier: LGPL-2.1-or-later
"""nntrack's `start` and `end`, for a face that `follow` keeps after the detector has lost it."""

import json

import numpy as np
import pytest
from animations import RATE, pose, render, save_clip
from launching import frames_of, launch
from test_follow import FACE, astronaut
from test_landmarks import MODELS, infer

pytestmark = pytest.mark.full

SHRINKING = [*np.geomspace(1.2, 0.3, 25), *[0.3] * 15]
WAIT = 9  # In frames.


def line_for(tmp_path, scales, n_empty=0, between="identity", second=""):
    frames = [render(astronaut(), pose(FACE, 0, scale)) for scale in scales]
    clip = save_clip(tmp_path / "clip", frames + [frames[0] * 0] * n_empty)
    detector, landmarks = (infer(*each) for each in MODELS["face"].items())
    wait = round((WAIT - 0.5) / RATE * 1e9)
    return f"{clip} ! {detector} ! nntrack max-lost-time={wait} ! {between} ! {landmarks} {second}"


def events_of(frames):
    return [
        (i, each["type"], each["track"])
        for i, frame in enumerate(frames)
        for each in frame.get("events", [])
    ]


def last_frame_with(frames, track):
    return max(
        i
        for i, frame in enumerate(frames)
        if any(each.get("track") == track for each in frame["objects"])
    )


def test_the_end_waits_until_follow_has_lost_the_face_too(tmp_path):
    followed = frames_of(line_for(tmp_path, SHRINKING, 20))
    assert last_frame_with(followed, 1) == 39
    assert events_of(followed) == [(0, "start", 1), (39 + WAIT, "end", 1)]
    unfollowed = frames_of(line_for(tmp_path, SHRINKING, second="follow=false"))
    assert (last_frame_with(unfollowed, 1) + WAIT, "end", 1) in events_of(unfollowed)


def test_a_face_that_the_detector_finds_again_starts_no_second_track(tmp_path):
    line = line_for(tmp_path, SHRINKING + SHRINKING[::-1])
    written = launch(f"-q {line} ! nnjson events-only=true ! fdsink sync=false").stdout
    events = [(each["type"], each["track"]) for each in map(json.loads, written.splitlines())]
    assert events == [("start", 1), ("end", 1)]


def test_no_object_outlasts_its_end_where_the_tracker_is_far_ahead(tmp_path):
    delay = "queue min-threshold-buffers=45 max-size-time=0 max-size-bytes=0"
    frames = frames_of(line_for(tmp_path, SHRINKING, 20, delay))
    (end,) = [i for i, kind, track in events_of(frames) if (kind, track) == ("end", 1)]
    assert last_frame_with(frames, 1) == end - 1 < 39


def test_a_followed_face_stays_in_its_zone(tmp_path):
    frames = frames_of(f"{line_for(tmp_path, SHRINKING, 20)} ! nnzones zones=all=0,0,1,0,1,1,0,1")
    assert [frame["counts"]["all"]["inside"] for frame in frames] == [1] * 40 + [0] * 20
    assert [kind for _, kind, _ in events_of(frames)] == ["start", "enter", "leave", "end"]
