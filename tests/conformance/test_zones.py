# SPDX-License-Identifier: LGPL-2.1-or-later
"""nnzones, on paths whose crossings are known."""

import json
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from elements import Refused, fields, run
from results import blank, floats, labels, lines, parse, planted, quoted, stage

pytestmark = pytest.mark.native

WIDTH, HEIGHT, SIDE, RATE = 400, 300, 20, 10
DOOR = 'lines="door=0.5,1,0.5,0"'
TILL = 'zones="till=0.25,0.25,0.75,0.25,0.75,1,0.25,1"'
NAMES = ("ann", "bob", "cy")


def detector(scene, convert=""):
    """`scene` has a list for each frame, of where each person's feet are, or None."""
    count = max(map(len, scene))
    outputs = []
    for feet in scene:
        rows = floats(*[[0, 0, 0, 0, 0, -1]] * count)
        for i, (k, (x, y)) in enumerate((k, f) for k, f in enumerate(feet) if f is not None):
            corners = np.array([x - SIDE / 2, y - SIDE, x + SIDE / 2, y]) / ([WIDTH, HEIGHT] * 2)
            rows[i] = [*corners, 0.9, k]
        outputs.append([rows])
    model = planted(*outputs[0], then=outputs[1:])
    return stage(f"width=4 height=4 {convert}", model, f"{labels(*NAMES)} post-messages=false")


def frames(times, **more):
    caps = f"video/x-raw,format=GRAY8,width={WIDTH},height={HEIGHT},framerate={RATE}/1"
    return [blank(WIDTH, HEIGHT, caps=caps, pts=time, live=False, **more) for time in times]


def steady(count):
    return frames(np.arange(count) / RATE)


def counting(scene, settings):
    return f"{detector(scene)} ! nntrack ! nnzones name=e {settings}"


def follow(scene, settings, steps=None, **more):
    return lines(counting(scene, settings), *(steps or steady(len(scene))), **more)


def event_lines(launch, *steps, restart="stream"):
    reply = run(f"{launch} ! nnjson events-only=true", *steps, {"restart": restart})
    assert not reply.warnings
    return [parse(output) for output in reply.outputs]


def events(scene, settings, steps=None):
    return event_lines(counting(scene, settings), *(steps or steady(len(scene))))


def words(found):
    """Each event's direction, or else its type."""
    return [event.get("direction", event["type"]) for event in found]


def walk(*points, speed=4):
    """One person, straight from each point to the next."""
    scene = [[points[0]]]
    for start, end in pairwise(points):
        count = max(round(np.hypot(*np.subtract(end, start)) / speed), 1)
        scene += [[tuple(point)] for point in np.linspace(start, end, count + 1)[1:]]
    return scene


def sway(x, y, count=40):
    return [[(x + (-3, 3)[i % 2], y)] for i in range(count)]


def test_a_crossing_and_a_visit_in_the_json():
    found = follow(walk((82, 200), (322, 200)), f"{DOOR} {TILL}")
    assert [(line["frame"], event) for line in found[1:] for event in line.get("events", [])] == [
        (5, dict(type="enter", name="till", track=1, label="ann")),
        (31, dict(type="cross", name="door", direction="in", track=1, label="ann")),
        (56, dict(type="leave", name="till", dwell=5.1, track=1, label="ann")),
    ]
    assert found[0]["counts"] == {"door": {"in": 0, "out": 0}, "till": {"inside": 0}}
    assert found[40]["counts"] == {"door": {"in": 1, "out": 0}, "till": {"inside": 1}}
    zones = [line["objects"][0].get("zones") for line in found]
    assert zones == [None] * 5 + [["till"]] * 51 + [None] * 5


@pytest.mark.parametrize(
    ("line", "path", "expected"),
    [
        ("0.5,1,0.5,0", [(150, 100), (250, 100), (150, 100)], ["in", "out"]),
        ("0.5,0,0.5,1", [(150, 100), (250, 100)], ["out"]),
        ("0,0.5,1,0.5", [(150, 100), (150, 200)], ["in"]),
        # Past its end, and back through it.
        ("0.5,1,0.5,0.5", [(150, 140), (250, 140), (250, 160), (150, 160)], ["out"]),
        # Up to it, along it, and round its end.
        ("0.5,1,0.5,0.5", [(150, 200), (198, 200), (198, 100), (250, 100)], []),
        # Near the frame's edge, where there is no room to get far past it.
        ("0,0.99,1,0.99", [(150, 250), (150, 300), (150, 250)], ["in", "out"]),
        ("0.97,1,0.97,0", [(330, 100), (402, 100), (330, 100)], ["in", "out"]),
        ("0.5,1,0.5,0", [(150, 305), (250, 305)], ["in"]),
        # Last seen just past it, and first seen just before it.
        ("0.5,1,0.5,0", [(150, 100), (202, 100)], ["in"]),
        ("0.5,1,0.5,0", [(199, 100), (250, 100)], ["in"]),
    ],
)
def test_crossings(line, path, expected):
    assert words(events(walk(*path), f'lines="a={line}"')) == ["start", *expected, "end"]


def test_someone_who_stands_on_a_line_crosses_it_once():
    arrive = walk((150, 100), (200, 100)) + sway(200, 100)
    assert words(events(arrive + walk((200, 100), (250, 100)), DOOR)) == ["start", "in", "end"]
    assert words(events(arrive + walk((200, 100), (150, 100)), DOOR)) == ["start", "end"]
    assert words(events(sway(200, 100), DOOR)) == ["start", "end"]


def test_someone_who_stands_on_a_zone_s_edge_enters_it_once():
    assert words(events(sway(100, 200), TILL)) == ["start", "enter", "leave", "end"]


def test_whoever_is_hidden_while_crossing_counts():
    scene = [[None] if 180 < feet[0][0] < 220 else feet for feet in walk((120, 100), (280, 100))]
    assert words(events(scene, DOOR)) == ["start", "in", "end"]


def test_a_box_that_is_only_predicted_crosses_nothing():
    """The walker stops short of the line, between two of the model's results."""
    scene = walk((30, 100), (190, 100)) + [[(190, 100)]] * 30
    launch = f"{detector(scene[::5], 'interval=5')} ! nntrack ! nnzones {DOOR}"
    found = lines(launch, *steady(len(scene)))
    assert max(line["objects"][0]["box"][0] for line in found) + SIDE / 2 > 204
    assert found[-1]["counts"] == {"door": {"in": 0, "out": 0}}


@pytest.mark.parametrize("between", ["identity", "videoflip video-direction=horiz ! videoscale"])
def test_a_late_result_counts_where_it_was_seen(between):
    """As live, a result first comes with a predicted box. Frame 44's is past the line."""
    scene = walk((30, 100), (190, 100)) + [[(190, 100)]] * 30
    launch = (
        f"{detector(scene[::5], 'interval=5')} ! nntrack ! videorate "
        f"! video/x-raw,framerate=10/11 ! {between} ! nnzones {DOOR}"
    )
    steps = steady(len(scene))
    # videorate starts again at each caps event.
    for step in steps[1:]:
        del step["caps"]
    found = lines(launch, *steps)
    assert [line["objects"][0].get("age") for line in found[3:6]] == [0.3, 0.4, None]
    offsets = [line["objects"][0]["box"][0] + SIDE / 2 - 200 for line in found[3:6]]
    assert offsets[0] * offsets[1] < 0 and abs(offsets[1]) > 4
    assert found[-1]["counts"] == {"door": {"in": 0, "out": 0}}


def test_a_new_anchor_crosses_nothing():
    scene = [[(100, 155)]] * 4 + walk((100, 155), (100, 200))
    steps = steady(len(scene))
    steps[2]["set"] = ["anchor", "center"]
    assert words(events(scene, 'lines="a=0,0.5,1,0.5"', steps)) == ["start", "in", "end"]


def test_the_anchor():
    scene, line = walk((100, 100), (100, 156)), 'lines="a=0,0.5,1,0.5"'
    assert words(events(scene, line)) == ["start", "in", "end"]
    assert words(events(scene, f"{line} anchor=center")) == ["start", "end"]


def test_a_zone_need_not_be_convex_or_large():
    horseshoe = "u=0.2,0.2,0.3,0.2,0.3,0.8,0.6,0.8,0.6,0.2,0.7,0.2,0.7,0.9,0.2,0.9"
    spot = "spot=0.44,0.49,0.46,0.49,0.46,0.51,0.44,0.51"
    found = events(walk((50, 150), (330, 150)), f'zones="{horseshoe};{spot}"')
    assert [event["name"] for event in found[1:-1]] == ["u", "u", "spot", "spot", "u", "u"]


def test_one_loiter_for_each_visit():
    stay = [[(200, 200)]] * 30
    scene = stay + walk((200, 200), (200, 40), (200, 200)) + stay
    found = events(scene, f"{TILL} loiter-time=2000000000")
    assert words(found) == ["start", *["enter", "loiter", "leave"] * 2, "end"]
    assert found[2] == dict(type="loiter", name="till", dwell=2, track=1, label="ann", time=2)
    assert "loiter" not in words(events(scene, TILL))


def test_a_lost_track_leaves_with_the_time_that_it_was_seen():
    scene = [[(200, 200)]] * 11 + [[None]] * 60
    found = follow(scene, f"{TILL} loiter-time=1500000000")
    leave, end = (event for line in found[1:] for event in line.get("events", []))
    assert (leave["type"], leave["dwell"], end["type"]) == ("leave", 1, "end")
    assert found[-1]["counts"] == {"till": {"inside": 0}}


@pytest.mark.parametrize("restart", ["flush", "stream"])
def test_a_stream_s_last_events_have_its_last_times(restart):
    scene = walk((150, 200), (250, 200))
    steps = [*steady(len(scene)), {"restart": restart}, *steady(len(scene))]
    launch = counting(scene * 2, f"{DOOR} {TILL}")
    found = event_lines(launch, *steps, restart=restart)
    assert Counter(
        (word, event["track"]) for word, event in zip(words(found), found, strict=True)
    ) == {(word, track): 1 for word in ("start", "enter", "in", "leave", "end") for track in (1, 2)}
    assert [event["time"] for event in found if event["type"] in ("leave", "end")] == [2.5] * 4
    # A line for each frame, with no event of the first stream on the second's. Lines count on.
    found = lines(launch, *steps)
    assert len(found) == 2 * len(scene) and words(found[len(scene)]["events"]) == ["start", "enter"]
    assert found[-1]["counts"] == {"door": {"in": 2, "out": 0}, "till": {"inside": 1}}


def test_a_broken_track_is_inside_once():
    found = follow([[(120, 200), None]] * 5 + [[None, (280, 200)]] * 5, TILL)
    assert [line["objects"][0]["track"] for line in found] == [1] * 5 + [2] * 5
    assert [line["counts"]["till"]["inside"] for line in found] == [1] * 10


def test_whoever_is_hidden_for_a_moment_stays_in_the_zone():
    scene = [[(200, 200)]] * 5 + [[None]] * 25 + [[(200, 200)]] * 5
    found = events(scene, TILL)
    assert words(found) == ["start", "enter", "leave", "end"] and found[2]["dwell"] == 3.4


@pytest.mark.parametrize("remover", ["videocrop right=200", 'nnzones ignore="0.5,0,1,0,1,1,0.5,1"'])
def test_whoever_is_removed_after_the_tracker_leaves_the_zone(remover):
    scene = walk((150, 200), (250, 200)) + [[(250, 200)]] * 30
    launch = f'{detector(scene)} ! nntrack ! {remover} ! nnzones zones="all=0,0,1,0,1,1,0,1"'
    found = event_lines(launch, *steady(len(scene)))
    assert words(found) == ["start", "enter", "leave", "end"]
    assert found[2]["time"] == pytest.approx(found[2]["dwell"] + 2, abs=0.11)


def test_ignored_objects_are_removed():
    ignore = 'ignore="0,0,0.25,0,0.25,1,0,1; 0.9,0,1,0,1,0.1"'
    scene = [[(50, 50), (300, 50)]] * 3
    for line in lines(f"{detector(scene)} ! nnzones {ignore}", *steady(3)):
        assert [each["label"] for each in line["objects"]] == ["bob"]
    assert {event["label"] for event in events(scene, ignore)} == {"bob"}
    start, end = events(walk((82, 50), (150, 50)), ignore)
    assert (start["type"], start["time"], end["type"]) == ("start", 0.5, "end")


def test_whoever_stays_in_an_ignored_polygon_leaves_the_zone():
    scene = walk((150, 200), (250, 200)) + [[(250, 200)]] * 30
    leave = events(scene, f'{TILL} ignore="0.5,0,1,0,1,1,0.5,1"')[2]
    assert (leave["type"], leave["dwell"]) == ("leave", 1.2) and leave["time"] < 3.4


def test_positions_are_those_of_the_upright_picture():
    """The frame's left is the top of a picture that is turned clockwise, and its top the right."""
    scene = walk((100, 250), (100, 50))
    steps = steady(len(scene))
    steps[0]["tag"] = "rotate-90"
    model = detector(scene, "video-direction=identity")
    found = event_lines(f"{model} ! nntrack ! nnzones {DOOR}", *steps)
    assert words(found) == ["start", "in", "end"]


def test_new_settings_keep_the_counts_of_what_keeps_its_name():
    scene = walk((150, 200), (250, 200))
    steps = steady(len(scene))
    steps[20]["set"] = ["lines", "new=0,0.1,1,0.1;door=0.9,1,0.9,0"]
    steps[22]["set"] = ["zones", ""]
    steps[23]["set"] = ["lines", "door=0.5,1,0.5,500"]
    found = follow(scene, f"{DOOR} {TILL}", steps, warnings=1)
    assert [words(line.get("events", [])) for line in found[20:]] == [[], [], ["leave"], [], [], []]
    assert found[-1]["counts"] == {"new": {"in": 0, "out": 0}, "door": {"in": 1, "out": 0}}


def test_messages_have_the_fields_of_the_json():
    scene = walk((150, 200), (250, 200))
    launch = counting(scene, f"{DOOR} {TILL} post-messages=true") + " ! nnjson events-only=true"
    reply = run(launch, *steady(len(scene)), {"restart": "flush"})
    written = [parse(output) for output in reply.outputs]
    written = [event for event in written if event["type"] not in ("start", "end")]
    assert len(written) == 3 and all(each.startswith("nnzones,") for each in reply.messages)
    for event, message in zip(written, map(fields, reply.messages), strict=True):
        nanoseconds = {key: round(event[key] * 1e9) for key in ("time", "dwell") if key in event}
        assert message == event | nanoseconds | {"track": "1"}
    assert not run(counting(scene, DOOR), *steady(len(scene))).messages


def test_names_stay_text():
    name, source = '<b>"Tür" \\ %s, 門', 'a "shop"\n'
    scene = walk((150, 200), (250, 200))
    launch = counting(scene, f"lines={quoted(name + '=0.5,1,0.5,0')}")
    assert list(lines(launch, *steady(1))[0]["counts"]) == [name]
    reply = run(f"{launch} ! nnjson events-only=true source={quoted(source)}", *steady(len(scene)))
    event = json.loads(reply.outputs[1].data)
    assert (event["name"], event["source"]) == (name, source)


@pytest.mark.parametrize(
    "text",
    [" door = 0.5, 1, 0.5, 0 ;", "\ufeffdoor=.5,1.0,5e-1,0\r\n", ";door=(0.5,1,0.5,0);\n\n"],
)
def test_lines_as_users_type_them(text):
    found = follow(walk((150, 200), (250, 200)), f"lines={quoted(text)}")
    assert found[-1]["counts"] == {"door": {"in": 1, "out": 0}}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('zones="till=0,0,1,1"', 'the zone "till" has 2 points, and a polygon must have at least'),
        ('zones="till="', 'the zone "till" has 0 points'),
        ('ignore="0,0,1,0,1,1;0,0"', "polygon 2 of ignore has 1 point,"),
        ('zones="till=0,0,1,0,1,1,0"', '"till" has 7 numbers'),
        ('zones="till=0,0,0.5,0.5,1,1"', '"till" has no area'),
        ('lines="door=0.5,0.5,0.5,0.5"', 'the line "door" has no length'),
        ('lines="door=0,1,1,1"', 'the line "door" runs along the frame'),
        ('lines="door=0,0.2,0,0.8"', 'the line "door" runs along the frame'),
        ('lines="door=0,0,1,1,0,1"', '"door" has 6 numbers, and must be two different points'),
        ('lines="door=0,0,1,nan"', '"door" holds "nan"'),
        ('lines="0,0,1,1"', "NAME=x1,y1,x2,y2"),
        ('lines="a=0,0,1,1;a=0,1,1,0"', 'the name "a" is used twice'),
        ('lines="a=0,0,1,1" zones="a=0,0,1,0,1,1"', 'the name "a" is used twice'),
        (f"{DOOR} ! nnzones {DOOR}", 'the name "door" is used twice'),
        ('lines="door=320,0,320,480"', "position 320, which is outside 0 to 1: positions are frac"),
        ('ignore="0,0,1,0,1,-0.1"', "polygon 1 of ignore has the position -0.1"),
        ("loiter-time=30", "loiter-time 30 is under a millisecond: it is in nanoseconds"),
        pytest.param(
            f'lines="{";".join(f"n{i}=0,0,1,1" for i in range(257))}"', "limit of 256", id="lines"
        ),
        pytest.param(f'ignore="{"0,0,1,0,1,1," * 86}"', "258 points, over the limit", id="points"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(Refused, match=re.escape(message)):
        follow([[(50, 50)]], settings)


@pytest.mark.parametrize("settings", [DOOR, TILL])
def test_results_must_have_been_tracked(settings):
    with pytest.raises(Refused, match="no tracker has seen these results: put nntrack before"):
        lines(f"{detector([[None]])} ! nnzones {settings}", *steady(1))


# The model below knows the true paths, which are straight between waypoints, and has no hysteresis.
# So a path keeps this many pixels clear of whatever jitter could decide.
JITTER, CLEAR = 1, 12


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def distance_to_leg(point, start, end):
    along = np.clip((point - start) @ (end - start) / ((end - start) @ (end - start)), 0, 1)
    return np.hypot(*(start + along * (end - start) - point))


def meetings(start, end, sides):
    """For each side that the leg meets: how far along the leg, and whether to the side's right."""
    for first, last in sides:
        along, aside = np.linalg.solve(np.stack([end - start, first - last], 1), first - start)
        if 0 < along < 1 and 0 < aside < 1:
            yield along, cross(last - first, end - start) > 0


def sides_of(points):
    return list(zip(points, np.roll(points, -1, 0), strict=True))[: 1 if len(points) == 2 else None]


def random_places(rng):
    places = {
        f"line {i}": rng.uniform([[40, 0], [40, 170]], [[360, 130], [360, 300]])[rng.permutation(2)]
        for i in range(3)
    }
    for i in range(2):
        # Corners in this order go clockwise on the screen, so the inside is on each side's right.
        angles = (np.arange(5) + rng.uniform(0, 0.5, 5)) * 2 * np.pi / 5
        ring = np.stack([np.cos(angles), np.sin(angles)], 1) * [60, 130]
        places[f"zone {i}"] = ring + np.array([rng.uniform(120, 280), 150])
    return places


def random_waypoints(rng, places, lane):
    """They start outside the zones. Each walker has a lane, so that the tracker never errs."""
    sides = [side for points in places.values() for side in sides_of(points)]
    corners = np.concatenate(list(places.values()))
    low, high = [15, 25 + 100 * lane], [385, 90 + 100 * lane]
    path = []
    for _ in range(100000):
        point = rng.uniform(low, high if path else [40, high[1]])
        if all(distance_to_leg(point, *side) > CLEAR for side in sides) and (
            not path or all(distance_to_leg(each, path[-1], point) > 4 for each in corners)
        ):
            path.append(point)
        if len(path) == 6:
            return path
    raise AssertionError("the places leave no room for a path")


def true_events(path, points):
    met = [
        is_right
        for start, end in pairwise(path)
        for _, is_right in sorted(meetings(start, end, sides_of(points)))
    ]
    if len(points) == 2:
        return ["in" if is_right else "out" for is_right in met]
    return ["enter" if is_right else "leave" for is_right in met] + ["leave"] * (len(met) % 2)


def positions(path, times):
    """Eases in and out of each waypoint, as people do."""
    legs = np.hypot(*np.diff(path, axis=0).T) + 60
    progress = np.interp(times / times[-1], np.r_[0, legs.cumsum()] / legs.sum(), range(len(path)))
    eased = progress - np.sin(2 * np.pi * progress) / (2 * np.pi)
    return np.stack([np.interp(eased, range(len(path)), axis) for axis in np.transpose(path)], 1)


@pytest.mark.parametrize("seed", range(4))
def test_random_walks_match_a_simple_model(seed):
    rng = np.random.default_rng(seed)
    places = random_places(rng)
    paths = [random_waypoints(rng, places, lane) for lane in range(len(NAMES))]
    times = rng.uniform(0.03, 0.17, 600).cumsum().round(3)
    feet = np.stack([positions(path, times) for path in paths], 1)
    feet += rng.uniform(-JITTER, JITTER, feet.shape)
    scene = [[None if rng.random() < 0.15 else tuple(each) for each in frame] for frame in feet]
    texts = {
        name: f"{name}={','.join(map(str, (points / [WIDTH, HEIGHT]).ravel()))}"
        for name, points in places.items()
    }
    settings = " ".join(
        f'{kind}s="{";".join(text for name, text in texts.items() if name.startswith(kind))}"'
        for kind in ("line", "zone")
    )
    found = events(scene, settings, frames(times))
    assert len(found) > 20
    for label, path in zip(NAMES, paths, strict=True):
        own = [event for event in found if event["label"] == label]
        assert words([own[0], own[-1]]) == ["start", "end"]
        assert len({event["track"] for event in own}) == 1
        for name, points in places.items():
            here = [event for event in own if event.get("name") == name]
            assert words(here) == true_events(path, points), (label, name)
            for enter, leave in zip(here[::2], here[1::2], strict=False):
                if "dwell" in leave:
                    # The last frame that had the walker may be a few before the stream's last.
                    slack = 1 if leave["time"] == times[-1] else 1e-5
                    assert leave["dwell"] == pytest.approx(leave["time"] - enter["time"], abs=slack)
