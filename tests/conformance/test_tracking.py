# SPDX-License-Identifier: LGPL-2.1-or-later
"""nntrack, on scenes whose true paths are known."""

import re

import numpy as np
import pytest
from elements import Refused, run
from results import blank, floats, lines, pixels, planted, stage

pytestmark = pytest.mark.native

SIDE = 200


def box(x, y=50, score=0.9, label=0, side=20):
    return [x / SIDE, y / SIDE, (x + side) / SIDE, (y + side) / SIDE, score, label]


def rows_of(boxes, count):
    return floats([*boxes, *[[0, 0, 0, 0, 0, -1]] * (count - len(boxes))])


def detector(scene, interval=1, attach=""):
    """`scene` has a list of boxes for each frame."""
    count = max(map(len, scene))
    first, *rest = ([rows_of(boxes, count)] for boxes in scene[::interval])
    return stage(f"width=4 height=4 interval={interval}", planted(*first, then=rest), attach)


def frames(count, rate=30):
    return [blank(SIDE, SIDE, pts=i / rate, live=False) for i in range(count)]


def follow(scene, interval=1, settings="", steps=None, **more):
    launch = f"{detector(scene, interval)} ! nntrack name=e {settings}"
    return [line["objects"] for line in lines(launch, *(steps or frames(len(scene))), **more)]


def tracks(followed):
    return [[each.get("track") for each in objects] for objects in followed]


@pytest.mark.parametrize("interval", [1, 3])
def test_paths_that_cross_keep_their_tracks(interval, rng):
    orders = [rng.permutation(2) if i else [0, 1] for i in range(60)]
    scene = [
        [[box(20 + 2 * i), box(140 - 2 * i, 53)][k] for k in order]
        for i, order in enumerate(orders)
    ]
    for i, objects in enumerate(follow(scene, interval)):
        by_height = sorted(objects, key=lambda each: each["box"][1])
        assert [each["track"] for each in by_height] == [1, 2], i


@pytest.mark.parametrize("rate", [10, 30, 120])
def test_boxes_move_on_frames_that_the_model_skipped(rate):
    scene = [[box(10 + 60 * i / rate, 120 - 30 * i / rate)] for i in range(2 * rate)]
    followed = follow(scene, 3, steps=frames(len(scene), rate))
    assert tracks(followed) == [[1]] * len(scene)
    for i, (found,) in list(enumerate(followed))[rate:]:
        truth = [10 + 60 * i / rate, 120 - 30 * i / rate, 20, 20]
        assert found["box"] == pytest.approx(truth, abs=0.3 if i % 3 else 1e-3)
        assert found.get("age", 0) == pytest.approx(i % 3 / rate)


def test_a_box_that_enters_stays_at_the_edge_on_skipped_frames():
    scene = [[box(-100 + 2 * i, side=140)] for i in range(30)]
    assert [found["box"][0] for (found,) in follow(scene, 3)] == [0] * 30


def test_a_box_is_clipped_and_then_dropped_as_it_leaves():
    scene = [[box(58 + 4 * i), box(10, 150)] for i in range(40)]
    followed = follow(scene, 10)
    x, _, width, _ = followed[33][0]["box"]
    assert x == pytest.approx(190, abs=1) and x + width == pytest.approx(SIDE)
    assert tracks(followed)[37:] == [[2]] * 3


@pytest.mark.parametrize("interval", [1, 3])
def test_a_small_fast_ball_that_bounces(interval):
    scene = [[box(10 + 6 * abs((i + 24) % 48 - 24), side=8)] for i in range(96)]
    assert tracks(follow(scene, interval)) == [[1]] * 96


def test_a_knock_to_the_camera():
    scene = [[box(x + 9 * (i >= 20)) for x in (20, 60, 100)] for i in range(40)]
    assert tracks(follow(scene)) == [[1, 2, 3]] * 40


@pytest.mark.parametrize("rate", [5, 50])
@pytest.mark.parametrize(("limit", "last"), [("", 1), ("max-lost-time=900000000", 2)])
def test_a_track_waits_by_time(rate, limit, last):
    scene = [[] if rate <= i < 2 * rate else [box(10 + 40 * i / rate)] for i in range(3 * rate)]
    followed = follow(scene, settings=limit, steps=frames(len(scene), rate))
    assert tracks(followed) == [[1]] * rate + [[]] * rate + [[last]] * rate


def test_with_confirm_time_a_weak_object_must_last_to_get_a_track():
    scene = [[box(10, score=0.3 if i else 0.9), box(80, score=0.3)] for i in range(10)]
    scene[2].append(box(150, score=0.5))
    expected = [[1, None]] * 6 + [[1, 2]] * 4
    expected[2] = [1, None, None]
    assert tracks(follow(scene, settings="confirm-time=200000000")) == expected
    for settings in ("start-score=0", "confirm-time=0"):
        assert tracks(follow(scene, settings=settings))[2] == [1, 2, 3]


def test_a_class_may_waver_but_another_thing_gets_its_own_track():
    scene = [[box(50, label=i % 2)] for i in range(6)] + [[box(56, label=2)]]
    assert tracks(follow(scene)) == [[1]] * 6 + [[2]]


TIMESTAMPS = {
    "missing": lambda i, rng: None,
    "some missing": lambda i, rng: None if rng.random() < 0.4 else i / 30,
    "all the same": lambda i, rng: 5,
    "repeated": lambda i, rng: i // 2 / 15,
    "rewound": lambda i, rng: i % 17 / 30,
    "jittery": lambda i, rng: (i + rng.uniform(0, 0.5)) / 30,
    "after a year": lambda i, rng: 3e7 + i / 30,
}


@pytest.mark.parametrize("interval", [1, 3])
@pytest.mark.parametrize("kind", TIMESTAMPS)
def test_tracks_outlast_bad_timestamps(kind, interval, rng):
    scene = [[box(10 + 2 * i), box(150 - i, 120)] for i in range(60)]
    steps = [blank(SIDE, SIDE, pts=TIMESTAMPS[kind](i, rng), live=False) for i in range(60)]
    followed = follow(scene, interval, steps=steps)
    assert tracks(followed) == [[1, 2]] * 60
    for i in range(30, 60):
        assert followed[i][0]["box"][0] == pytest.approx(10 + 2 * i, abs=2.5)


@pytest.mark.parametrize("how", ["flush", "stream"])
def test_a_restart_ends_the_tracks_and_reuses_no_number(how):
    step = blank(SIDE, SIDE, regions=[[10, 10, 20, 20, "cat"]])
    replies = lines("nntrack", step, step, step | {"restart": how}, step)
    assert tracks(each["objects"] for each in replies) == [[1], [1], [2], [2]]


def test_tracks_outlast_a_new_frame_size_and_a_scaler():
    scene = [[box(10 + 3 * i), box(150, 120)] for i in range(30)]
    steps = frames(30)[:16] + [blank(2 * SIDE, 2 * SIDE, pts=i / 30) for i in range(16, 30)]
    launch = f"{detector(scene, 3)} ! nntrack ! videoscale ! video/x-raw,width=100,height=100"
    followed = [line["objects"] for line in lines(launch, *steps)]
    assert tracks(followed) == [[1, 2]] * 30
    assert followed[29][0]["box"][0] == pytest.approx((10 + 3 * 29) / 2, abs=0.3)


def second_model(model, attach, interval):
    return stage(f"regions=true width=4 height=4 interval={interval}", model, attach, name="b")


def swapping_scene(count):
    """The two change places, and the first is hidden for a while."""
    return [[box(20 + 2 * i)] * (not 25 <= i < 35) + [box(140 - 2 * i, 53)] for i in range(count)]


@pytest.mark.parametrize(("task", "key"), [("classify", "classes"), ("embed", "embedding")])
def test_a_second_model_s_answers_stay_with_their_tracks(task, key):
    """It runs once, and that is longer ago than max-age by the end."""
    model = second_model(planted(floats([1, 0]), then=[[floats([0, 1])]]), f"task={task}", 100)
    replies = lines(f"{detector(swapping_scene(60))} ! nntrack ! {model}", *frames(60))
    answers = {each["track"]: each[key] for each in replies[0]["objects"]}
    assert answers[1] != answers[2] and len(replies[-1]["objects"]) == 2
    for reply in replies:
        assert all(each[key] == answers[each["track"]] for each in reply["objects"])


def test_answers_from_before_the_tracker_stay_too():
    model = second_model(planted(floats([0, 1])), "task=classify", 100)
    scene = [[box(10 + 3 * i)] for i in range(50)]
    for reply in lines(f"{detector(scene)} ! {model} ! nntrack", *frames(50)):
        assert [each["class"] for each in reply["objects"][0]["classes"]] == [1]


LANDMARKS = planted(
    floats([[0.2, 0.2, 0.8, 0.8, 1, 0]]),
    floats([[[0.25, 0.5, 1]]]),
    names=["landmarks", "keypoints"],
)


def test_a_second_model_s_landmarks_and_children_go_along():
    scene = [[box(10 + 4 * i)] for i in range(20)]
    child = planted(floats([[0.5, 0.5, 1, 1, 0.9, 7]]))
    third = stage("regions=true width=4 height=4 interval=10", child, name="c")
    launch = f"{detector(scene)} ! nntrack ! {second_model(LANDMARKS, '', 10)} ! {third} ! nntrack"
    for i, reply in enumerate(lines(launch, *frames(20))):
        owner, part = reply["objects"]
        assert owner["keypoints"] == [pytest.approx([15 + 4 * i, 60, 1])]
        assert part["box"] == pytest.approx([20 + 4 * i, 60, 10, 10], abs=1e-3)
        assert (owner["track"], part["track"], part["parent"]) == (1, 2, owner["id"])


def test_landmarks_of_this_very_frame_stay_where_they_were_found():
    scene = [[box(10 + 2 * i)] for i in range(30)]
    launch = f"{detector(scene, 3)} ! {second_model(LANDMARKS, '', 1)}"
    before, after = (
        lines(launch + end, *frames(30))[-1]["objects"][0] for end in ("", " ! nntrack")
    )
    assert after["keypoints"] == before["keypoints"]
    assert after["box"][0] == pytest.approx(before["box"][0] + 4, abs=0.2)


def test_all_parts_of_an_object_move_together():
    def output(x):
        parts = floats([0]), floats([[[(x + 5) / SIDE, 0.3, 1]]]), floats([[1]])
        return [floats([box(x)]), *parts, np.ones((1, 1, 8, 8), "float32")]

    names = ["rows", "angles", "keypoints", "mask-coefficients", "mask-prototypes"]
    model = planted(*output(10), then=[output(10 + 9 * i) for i in range(1, 10)], names=names)
    launch = f"{stage('width=4 height=4 interval=3', model)} ! nntrack"
    (found,) = lines(launch, *frames(30))[29]["objects"]
    columns = np.flatnonzero(pixels(found["mask"]).any(0))
    lefts = [found["box"][0], found["rotated"][0] - 10, found["keypoints"][0][0] - 5, columns[0]]
    assert lefts == pytest.approx([10 + 3 * 29] * 4, abs=0.3) and len(columns) == 20


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("start-score=60", "start-score 60 is outside 0..1"),
        ("start-score=-1", "start-score -1"),
        ("max-lost-time=2", "max-lost-time 2 is under a millisecond: it is in nanoseconds"),
        ("max-lost-time=0", "max-lost-time 0"),
        ("confirm-time=200", "confirm-time 200 is under a millisecond"),
    ],
)
def test_a_bad_setting(setting, words):
    step = blank(SIDE, SIDE)
    with pytest.raises(Refused, match=words):
        run(f"nntrack {setting}", step)
    reply = run("nntrack name=e", step, step | {"set": setting.split("=")})
    assert len(reply.outputs) == 2 and words in reply.warnings[0]


@pytest.mark.parametrize(
    ("step", "words"),
    [({"restart": "flush"}, "came with no caps"), ({"caps": "video/x-raw"}, "no width and height")],
)
def test_frames_of_no_known_size(step, words):
    with pytest.raises(Refused, match=words):
        run("nntrack", step | {"data": bytes(4)})


@pytest.mark.parametrize(("rate", "interval"), [(1 / 3, 1), (1 / 60, 1), (1, 5)])
def test_a_track_outlasts_the_gaps_between_results(rate, interval):
    scene = [[box(50)]] * 4 * interval
    launch = f"{detector(scene, interval, 'max-age=9000000000')} ! nntrack"
    followed = [each["objects"] for each in lines(launch, *frames(len(scene), rate))]
    assert tracks(followed) == [[1]] * len(scene)


def test_a_slow_model_may_miss_an_object_once():
    scene = [[box(50)], [box(50)], [], [box(50)], [], [], [], [box(50)]]
    followed = follow(scene, steps=frames(len(scene), rate=1 / 3))
    assert tracks(followed) == [[1], [1], [], [1], [], [], [], [2]]


def test_a_camera_that_stalls_ends_its_tracks():
    steps = [blank(SIDE, SIDE, pts=time, live=False) for time in (0, 0.1, 0.2, 60, 60.1)]
    assert tracks(follow([[box(50)]] * 5, steps=steps)) == [[1], [1], [1], [2], [2]]


def test_the_advice_for_too_short_a_wait_works():
    scene, steps = [[box(50)]] * 4, frames(4, rate=1 / 3)
    (warning,) = run(f"{detector(scene)} ! nntrack max-lost-time=2000000000", *steps).warnings
    advice = re.search(r"set it to (\d+)", warning)[1]
    assert tracks(follow(scene, settings=f"max-lost-time={advice}", steps=steps)) == [[1]] * 4


def test_more_objects_than_can_be_tracked_are_refused():
    regions = [[5 * (i % 40), 5 * (i // 40), 4, 4, "dot"] for i in range(1025)]
    step = blank(SIDE, SIDE, regions=regions[:1024])
    assert (
        tracks(each["objects"] for each in lines("nntrack", step, step)) == [[*range(1, 1025)]] * 2
    )
    with pytest.raises(Refused, match=r"1025 objects .* limit of 1024 .* raise its threshold"):
        run("nntrack", blank(SIDE, SIDE, regions=regions))
