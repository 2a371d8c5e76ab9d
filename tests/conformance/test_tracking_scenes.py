# SPDX-License-Identifier: LGPL-2.1-or-later
"""nntrack with colours, a camera that moves, fast objects and weak ones."""

import numpy as np
import pytest
from pictures import FORMATS, Frame
from results import blank, lines
from scenes import BLUE, HEIGHT, RED, WIDTH, Thing, paint, play, rgb_frame, timed, tracks

pytestmark = pytest.mark.native


def meeting():
    """Two walk up to each other, are missed for a moment, and each goes back the way it came."""
    gaps = [16 * abs(i - 10) for i in range(21)]
    things = [[Thing(300 - gap / 2, color=RED), Thing(300 + gap / 2, color=BLUE)] for gap in gaps]
    return things, [each if gap > 40 else [] for each, gap in zip(things, gaps, strict=True)]


def test_two_who_meet_and_turn_back_are_told_apart_by_their_colours():
    things, found = meeting()
    frames = [rgb_frame(paint(each)) for each in things]
    assert tracks(play(found, frames, rate=10)) == [[1, 2] if each else [] for each in found]
    assert tracks(play(found, frames, "appearance=false", rate=10))[-1] == [2, 1]


@pytest.mark.parametrize("name", FORMATS)
def test_colours_are_read_in_every_format(name):
    """The frames are smaller than the first, so the boxes are scaled too."""
    things, found = meeting()
    light = [[Thing(a.x, color=(230, 120, 60)), b] for a, b in things]
    frames = [Frame.of(paint(each)[::5, ::5][:95, :127], name).step() for each in light]
    frames[0] = rgb_frame(paint(light[0]))
    assert tracks(play(found, frames, rate=10))[-1] == [1, 2]


@pytest.mark.parametrize(
    "caps",
    [
        "video/x-raw(memory:GLMemory),format=RGB",
        "video/x-raw,format=RGB16",
        "video/x-raw,format=NV12_64Z32",
        "video/x-raw,format=RGBA",  # The buffers are too small for it.
    ],
)
def test_pixels_that_are_costly_or_missing_leave_the_boxes(caps):
    def last_tracks(caps):
        frames = [
            rgb_frame(paint(painted))
            | {"caps": f"{caps},width={WIDTH},height={HEIGHT},framerate=10/1"}
            | {"regions": [[int(a.x), a.y, a.width, a.height, "person"] for a in each]}
            for painted, each in zip(*meeting(), strict=True)
        ]
        return tracks(lines("nntrack", *timed(frames, 10)))[-1]

    assert last_tracks("video/x-raw,format=RGB") == [1, 2]
    assert last_tracks(caps) == [2, 1]


@pytest.mark.parametrize("name", ["NV12", "I420", "YUY2", "RGB", "BGRx", "GRAY8", "I420_10LE"])
def test_boxes_of_any_size_and_place_read_only_the_frame(name, rng):
    """The driver puts an unmapped page after each frame."""
    for width, height in [(1, 1), (15, 3), (17, 2), (33, 31), (131, 129), (140, 803)]:
        frame = Frame.of(rng.integers(0, 256, (height, width, 3)), name).step()
        corners = rng.integers(0, [width, height], (3, 8, 2))
        boxes = np.dstack([corners, rng.integers(1, [width, height] - corners + 1)]).tolist()
        whole = [[0, 0, width, height], [width - 1, height - 1, 1, 1]]
        steps = [frame | {"regions": [[*box, "a"] for box in each + whole]} for each in boxes]
        assert all(len(set(each) - {None}) == 10 for each in tracks(lines("nntrack", *steps)))


@pytest.mark.parametrize("name", ["NV12", "YUY2", "RGB", "I420_10LE"])
def test_colours_are_read_in_cropped_frames_with_padded_rows(name):
    """The crop ends at the last byte, which an unmapped page follows."""
    crop = [201, 151, WIDTH - 201, HEIGHT - 151]
    steps = []
    for painted, found in zip(*meeting(), strict=True):
        frame = Frame.of(paint(painted), name)
        regions = [[int(a.x), a.y, a.width, a.height, "person"] for a in found]
        steps.append(frame.step(padding=6, caps=frame.caps(crop[2:]), crop=crop, regions=regions))
    assert tracks(lines("nntrack", *timed(steps, 10)))[-1] == [1, 2]


def test_a_change_of_light_breaks_no_track():
    scene = [[Thing(100 + 3 * i, color=RED), Thing(500, color=BLUE)] for i in range(30)]
    frames = [rgb_frame(paint(each) // (4 if i >= 15 else 1)) for i, each in enumerate(scene)]
    assert tracks(play(scene, frames)) == [[1, 2]] * 30


CAMERAS = {
    "pan": lambda i: (20 * i - 200, 0),
    "pan that starts and stops": lambda i: (20 * np.clip(i - 6, 0, 10) - 100, 0),
    "knock": lambda i: (30 * (i >= 10), 0),
    "knock upwards": lambda i: (-12 * (i >= 10), -45 * (i >= 10)),
    "shake": lambda i: (25 * (i % 3), 15 * (i % 2)),
}


@pytest.mark.parametrize("has_pixels", [False, True])
@pytest.mark.parametrize("spacing", [45, 60])
@pytest.mark.parametrize("camera", CAMERAS)
def test_people_who_stand_keep_their_tracks_as_the_camera_moves(camera, spacing, has_pixels, rng):
    path = [CAMERAS[camera](i) for i in range(20)]
    scene = [
        [Thing(210 + spacing * k + x + rng.normal(), 200 + y + rng.normal()) for k in range(4)]
        for x, y in path
    ]
    frames = has_pixels and [rgb_frame(paint([], each)) for each in path]
    assert tracks(play(scene, frames)) == [[1, 2, 3, 4]] * 20


@pytest.mark.parametrize("camera", CAMERAS)
def test_the_background_moves_a_lone_box_between_results(camera):
    path = [CAMERAS[camera](i) for i in range(20)]
    scene = [[Thing(300 + x, 200 + y, color=RED)] for x, y in path]
    frames = [rgb_frame(paint(*each)) for each in zip(scene, path, strict=True)]
    played = play(scene, frames, interval=4)
    assert tracks(played) == [[1]] * 20
    for line, (thing,) in zip(played, scene, strict=True):
        assert line["objects"][0]["box"][:2] == pytest.approx([thing.x, thing.y], abs=3)


def test_a_train_that_fills_the_picture_moves_no_one_on_the_platform():
    scene = [[Thing(x, color=RED) for x in (200, 260)]] * 20
    frames = [rgb_frame(paint(scene[0], (25 * i - 250, 0))) for i in range(20)]
    assert tracks(play(scene, frames)) == [[1, 2]] * 20


@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize("speeds", [(40, 40), (70, 70), (40, 70)])
def test_a_lone_ball_keeps_its_track(speeds, rate, rng):
    """It bounces off the frame's sides."""
    travel = np.cumsum(rng.uniform(*speeds, 40))
    scene = [[Thing(abs((x + 620) % 1240 - 620), 50 + x / 10, 12, 12)] for x in travel]
    assert tracks(play(scene, rate=rate)) == [[1]] * 40


def test_a_ball_may_be_missed_in_flight():
    scene = [[Thing(10 + 50 * i, 100, 12, 12)] * (i not in (5, 6)) for i in range(12)]
    assert tracks(play(scene)) == [[1] * len(each) for each in scene]


@pytest.mark.parametrize("misses", [1, 5])
def test_a_car_that_is_missed_and_then_a_truck_keeps_its_track(misses):
    scene = [[Thing(50 + 10 * i, 200, 120, 60, label=int(i > 10))] for i in range(25)]
    scene[10 : 10 + misses] = [[]] * misses
    assert tracks(play(scene)) == [[1] * len(each) for each in scene]


def test_a_box_that_the_edge_cuts_may_change_its_size_and_class_fast():
    """A car leaves at the top."""
    heights, labels = [130, 117, 105, 60, 47], [0, 0, 0, 1, 2]
    scene = [[Thing(280, 0, 120, h, label=k)] for h, k in zip(heights, labels, strict=True)]
    assert tracks(play(scene, rate=10)) == [[1]] * 5


# FastestDet's boxes, by frame, on people who walk in and out close to the camera.
CROSSINGS = {
    "in, and missed": {0: (188, 439, 106, 41), 1: (208, 372, 129, 108), 6: (282, 201, 206, 279)},
    "in, and widening": {0: (162, 440, 98, 40), 1: (195, 385, 107, 95), 2: (184, 311, 246, 169)},
    "out": {0: (449, 91, 191, 282), 1: (484, 77, 156, 307), 2: (538, 131, 102, 245)}
    | {5: (570, 272, 70, 160)},
}


def tracks_of_boxes(boxes):
    """Their colours change as more or less of someone shows."""
    scene = [
        [Thing(*boxes[i], color=(40 * (i % 7), 128, 90))] if i in boxes else []
        for i in range(max(boxes) + 1)
    ]
    found = tracks(play(scene, [rgb_frame(paint(each)) for each in scene], rate=10))
    return [track for each in found for track in each]


@pytest.mark.parametrize("side", ["as given", "opposite"])
@pytest.mark.parametrize("crossing", CROSSINGS)
def test_someone_who_crosses_the_edge_close_to_the_camera_has_one_track(crossing, side):
    boxes = CROSSINGS[crossing]
    if side == "opposite":
        boxes = {i: (WIDTH - x - w, HEIGHT - y - h, w, h) for i, (x, y, w, h) in boxes.items()}
    assert tracks_of_boxes(boxes) == [1] * len(boxes)


@pytest.mark.parametrize(
    "boxes",
    [
        {0: (188, 439, 106, 41), 2: (290, 280, 200, 200)},
        {0: (188, 439, 106, 41), 12: (188, 200, 200, 280)},
        {i: (188, 400 + 15 * i, 106, 80 - 15 * i) for i in range(4)} | {6: (150, 280, 200, 200)},
    ],
    ids=["beside", "later", "as the first leaves"],
)
def test_someone_else_at_the_edge_is_new(boxes):
    assert tracks_of_boxes(boxes) == [1] * (len(boxes) - 1) + [2]


def sign(rng, x=300, y=200):
    return Thing(x + rng.normal(), y + rng.normal(), 40 + rng.normal(0, 3), score=0.52)


def test_a_steady_false_detection_gets_no_track_though_its_score_wanders(rng):
    scene = [[sign(rng)] * (i % 17 != 5) for i in range(200)]
    scene[100][0].score = scene[150][0].score = 0.62
    assert {track for each in tracks(play(scene, rate=10)) for track in each} == {None}


@pytest.mark.parametrize("speed", [0.5, 2, 20])
def test_a_steady_false_detection_gets_no_track_from_a_pan(speed, rng):
    path = [(speed * i - 200, 0) for i in range(20 if speed > 2 else 60)]
    scene = [[sign(rng, 300 + x)] for x, _ in path]
    frames = [rgb_frame(paint([], each)) for each in path]
    assert tracks(play(scene, frames)) == [[None]] * len(path)
    assert tracks(play(scene, frames, "appearance=false"))[-1] == [1]


def test_a_steady_false_detection_gets_no_track_from_someone_who_passes(rng):
    walkers = [Thing(100 + 6 * i, 196, 44, 108) for i in range(70)]
    scene = [[each] + [sign(rng)] * (abs(each.x - 300) > 25) for each in walkers]
    assert tracks(play(scene, rate=10)) == [[1, None][: len(each)] for each in scene]


@pytest.mark.parametrize("start", [0, 30])
def test_a_weak_object_gets_a_track_once_it_has_moved_and_keeps_it_standing(start):
    scene = [[Thing(100 + 5 * np.clip(i - start, 0, 10), score=0.4)] for i in range(120)]
    found = tracks(play(scene, rate=10))
    assert found[: start + 4] == [[None]] * (start + 4)
    assert found[start + 6 :] == [[1]] * (114 - start)


@pytest.mark.parametrize("start", [3, 30])
def test_a_weak_object_gets_a_track_as_soon_as_it_is_strong(start):
    scene = [[Thing(100, score=0.6 if i == start else 0.4)] for i in range(60)]
    assert tracks(play(scene, rate=10)) == [[None]] * start + [[1]] * (60 - start)


def test_whoever_walks_in_where_someone_has_left_is_new():
    out = [[Thing(WIDTH - 140 + 8 * i)] for i in range(15)]
    scene = out + [[]] * 10 + out[::-1]
    assert tracks(play(scene, rate=10))[-1] == [2]
    assert tracks(play(scene, settings="max-lost-time=3000000000", rate=10))[-1] == [1]


def test_a_second_box_on_a_tracked_object_gets_no_track():
    scene = [
        [Thing(100 + 4 * i)] + [Thing(102 + 4 * i, 205, 36, 50)] * (i % 20 < 4) for i in range(60)
    ]
    assert tracks(play(scene, rate=10)) == [[1, None][: len(each)] for each in scene]
    assert tracks(play(scene, settings="start-score=0"))[0] == [1, 2]


def test_a_region_with_no_score_gets_a_track_at_once_also_within_another():
    frame = blank(WIDTH, HEIGHT, regions=[[100, 100, 200, 200, "a"], [120, 120, 50, 50, "a"]])
    assert tracks(lines("nntrack", frame)) == [[1, 2]]


@pytest.mark.parametrize(("speed", "first"), [(5, 5), (0, 8)])
def test_a_child_in_front_gets_a_track_once_it_has_stepped_aside_or_lasted(speed, first):
    scene = [[Thing(100), Thing(102 + speed * i, 240, 30, 60)] for i in range(12)]
    assert tracks(play(scene, rate=7.5)) == [[1, None]] * first + [[1, 2]] * (12 - first)
