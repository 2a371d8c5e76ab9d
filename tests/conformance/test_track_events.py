# SPDX-License-Identifier: LGPL-2.1-or-later
"""nntrack's `start` and `end`."""

import json

import pytest
from elements import fields, run
from results import blank, lines
from scenes import HEIGHT, WIDTH, Thing, detector, play, timed

pytestmark = pytest.mark.native


def events_by_frame(played):
    return {
        i: [(each["type"], each["track"]) for each in line["events"]]
        for i, line in enumerate(played)
        if line.get("events")
    }


def with_regions(*boxes):
    return blank(WIDTH, HEIGHT, regions=[[x, 200, 40, 100, "cat"] for x in boxes])


def test_a_track_starts_with_its_number_and_ends_after_its_wait():
    scene = [[Thing(100)] * (i < 3) + [Thing(400 + 10 * i, score=0.4)] * (i < 8) for i in range(20)]
    played = play(scene, settings="max-lost-time=950000000", rate=10)
    assert events_by_frame(played) == {
        0: [("start", 1)],
        3: [("start", 2)],
        12: [("end", 1)],
        17: [("end", 2)],
    }


def test_a_track_that_has_left_the_frame_ends_sooner():
    scene = [[Thing(540 + 10 * i), Thing(100)] * (i < 8) for i in range(40)]
    assert events_by_frame(play(scene, rate=7.3)) == {
        0: [("start", 1), ("start", 2)],
        11: [("end", 1)],
        37: [("end", 2)],
    }


def test_another_element_s_region_ends_though_no_more_come():
    steps = timed([with_regions(100)] * 2 + [with_regions()] * 10, 10)
    played = lines("nntrack max-lost-time=450000000", *steps)
    assert events_by_frame(played) == {0: [("start", 1)], 6: [("end", 1)]}
    assert played[6]["events"] == [{"type": "end", "track": 1, "label": "cat"}]


def test_another_element_s_region_that_has_left_gives_no_newcomer_its_track():
    leaving = [with_regions(400 + 20 * i) for i in range(11)]
    steps = timed([*leaving, *[with_regions()] * 20, with_regions(0)], 7.3)
    assert events_by_frame(lines("nntrack", *steps)) == {
        0: [("start", 1)],
        15: [("end", 1)],
        31: [("start", 2)],
    }


def test_another_element_s_regions_may_come_on_some_frames_only():
    steps = timed([with_regions(*[20 + 5 * i] * (i % 10 == 0)) for i in range(100)], 10)
    assert events_by_frame(lines("nntrack", *steps)) == {0: [("start", 1)]}


@pytest.mark.parametrize("settings", ["", "post-messages=true"])
def test_the_events_are_posted_if_asked(settings):
    step = with_regions(100)
    reply = run(f"nntrack {settings}", step, step | {"restart": "flush"})
    posted = [
        (each.split(",")[0], fields(each)["type"], fields(each)["track"]) for each in reply.messages
    ]
    expected = [("nntrack", "start", "1"), ("nntrack", "end", "1"), ("nntrack", "start", "2")]
    assert posted == (expected if settings else [])


def test_evicted_tracks_end():
    def crowd(label):
        regions = [[10 * (i % 40), 10 * (i // 40), 4, 4, label] for i in range(600)]
        return blank(
            WIDTH, HEIGHT, regions=[[x + 5 * (label == "b"), *rest] for x, *rest in regions]
        )

    last = lines("nntrack", crowd("a"), crowd("b"))[-1]
    ended = {each["track"] for each in last["events"] if each["type"] == "end"}
    assert len(ended) == 1200 - 1024 and max(ended) <= 600


@pytest.mark.parametrize("interval", [1, 3])
@pytest.mark.parametrize("seed", range(4))
def test_every_track_lies_between_one_start_and_one_end(seed, interval, rng):
    """Things come and go, with flushes, new streams and bad timestamps in between."""
    things, scene, steps, time = [], [], [], 0
    for _ in range(150):
        things = [each for each in things if rng.random() > 0.05 and 0 < each[0] < 600]
        things += [rng.uniform([0, -15, 0.3], [600, 15, 1]) for _ in range(rng.poisson(0.3))]
        things = [(x + speed, speed, score) for x, speed, score in things]
        scene.append([Thing(x, score=score) for x, _, score in things if rng.random() > 0.2])
        time = max(time + rng.choice([0.1, 0, -1, 6], p=[0.9, 0.04, 0.03, 0.03]), 0)
        steps.append(blank(64, 48, pts=time, live=False))
        if rng.random() < 0.03:
            steps[-1]["restart"] = str(rng.choice(["flush", "stream"]))
    steps.append({"restart": "stream"})
    launch = f"{detector(scene, interval)} ! nntrack"
    shown = [
        {each["track"] for each in line["objects"] if "track" in each}
        for line in lines(launch, *steps)
    ]
    written = run(f"{launch} ! nnjson events-only=true", *steps).outputs
    events = [json.loads(line) for output in written for line in output.data.splitlines()]
    numbers = sorted(set().union(*shown))
    assert len(numbers) > 10
    for number in range(1, max(each["track"] for each in events) + 1):
        assert [each["type"] for each in events if each["track"] == number] == ["start", "end"]
    started, ended = set(), set()
    for line, present in zip(lines(launch, *steps), shown, strict=True):
        for each in line.get("events", []):
            (started if each["type"] == "start" else ended).add(each["track"])
        assert present <= started - ended
