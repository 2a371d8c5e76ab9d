# SPDX-License-Identifier: LGPL-2.1-or-later
"""nnattach's task detect-text on planted maps, against OpenCV's contours and rectangles."""

import cv2
import numpy as np
import pytest
from elements import Refused
from results import blank, line, planted, stage
from scipy import ndimage


def lines_in(scores, attach="", convert="", frame=None, caps=""):
    height, width = scores.shape
    model = planted(scores[None, None], caps=caps)
    launch = stage(f"width={width} height={height} {convert}", model, f"task=detect-text {attach}")
    return line(launch, blank(*(frame or (width, height))))["objects"]


def corners(x, y, width, height, degrees):
    return cv2.boxPoints(((x, y), (width, height), degrees))


def map_of(boxes, size=(320, 240), score=0.9):
    scores = np.zeros(size[::-1], "float32")
    for box in boxes:
        cv2.fillPoly(scores, [np.rint(corners(*box)).astype("int32")], score)
    return scores


def centers(found):
    return np.array([each["rotated"][:2] for each in found])


def test_a_core_grows_by_its_area_over_its_perimeter():
    scores = np.zeros((64, 128), "float32")
    scores[20:30, 30:70] = 0.8
    (found,) = lines_in(scores, frame=(256, 128))
    growth = 2 * 1.6 * 400 / 100
    assert (found["label"], found["class"]) == ("text", 0)
    assert found["rotated"] == pytest.approx([100, 50, 80 + 2 * growth, 20 + 2 * growth, 0])
    assert found["score"] == pytest.approx(0.8 * 400 / (41 * 11))


@pytest.mark.parametrize("width", [28, 31, 32, 33, 62, 63, 64, 97, 160])
def test_each_component_of_random_blobs_gets_its_least_rectangle(rng, width):
    """Rectangles of the same area may differ, so only that and what they hold are compared."""
    blobs = ndimage.gaussian_filter(rng.normal(size=(90, width)), 1.5)
    scores = np.where(blobs > 0.9 * blobs.std(), 0.9, 0.1).astype("float32")
    grown = cv2.dilate(np.pad(scores > 0.3, (0, 1)).astype("u1"), np.ones((2, 2)))
    labelled, count = ndimage.label(grown, np.ones((3, 3)))
    found = lines_in(scores, "text-threshold=0 unclip-ratio=0", frame=(4 * width, 4 * 90))
    boxes = [np.divide(each["rotated"], [4, 4, 4, 4, 1]) for each in found]
    assert len(boxes) >= 5

    def holds(box, points):
        outline = corners(*box)
        return all(cv2.pointPolygonTest(outline, point, True) > -1e-2 for point in points.tolist())

    for index in range(1, count + 1):
        points = np.argwhere(labelled == index)[:, ::-1].astype("float32")
        sides = cv2.minAreaRect(points)[1]
        same = [box is not None and holds(box, points) for box in boxes]
        same = [
            i for i in np.flatnonzero(same) if abs(np.prod(boxes[i][2:4]) - np.prod(sides)) < 0.05
        ]
        assert len(same) == 1 or min(sides) < 3.01
        for i in same:
            assert min(boxes[i][2:4]) > 2.99
            boxes[i] = None
    assert all(box is None for box in boxes)


@pytest.mark.parametrize("degrees", [-70, -45, -20, 0, 3, 45, 70])
def test_a_line_runs_to_the_right_and_scores_its_own_pixels(degrees):
    scores = map_of([(160, 120, 180, 16, degrees)])
    (found,) = lines_in(scores, "unclip-ratio=0")
    assert found["rotated"] == pytest.approx([160.5, 120.5, 181.5, 17.5, degrees], abs=1.1)
    x, y, width, height, angle = found["rotated"]
    offsets = np.arange(320) - x + 1j * (np.arange(240)[:, None] - y)
    own = offsets * np.exp(-1j * np.radians(angle))
    inside = (abs(own.real) <= width / 2 + 0.5) & (abs(own.imag) <= height / 2 + 0.5)
    assert found["score"] == pytest.approx(scores[inside].mean(), abs=2e-3)


@pytest.mark.parametrize("degrees", [-45, -10, 0, 30, 45])
def test_lines_come_in_reading_order(degrees):
    words = np.array([x + 1j * y for y in (-50, 0, 50) for x in (-70, 0, 70)])
    words += 1j * np.array([3, -3, 0, -2, 2, 0, 3, 0, -3])
    words = words * np.exp(1j * np.radians(degrees)) + 160 + 120j
    found = lines_in(map_of([(z.real, z.imag, 45, 10, degrees) for z in words]))
    assert centers(found) @ [1, 1j] == pytest.approx(words, abs=2)


def test_vertical_lines_come_from_the_right():
    found = lines_in(map_of([(x, 120, 140, 8, 90) for x in (100, 160, 220)]))
    assert centers(found)[:, 0] == pytest.approx([220, 160, 100], abs=1)


@pytest.mark.parametrize(
    "direction, expected",
    [("180", [[270, 200], [120, 200], [270, 140]]), ("horiz", [[270, 40], [120, 40], [270, 100]])],
)
def test_the_order_is_that_of_the_upright_picture(direction, expected):
    scores = map_of([(x, y, 60, 10, 0) for x, y in [(50, 40), (200, 40), (50, 100)]])
    found = lines_in(scores, convert=f"video-direction={direction}")
    assert centers(found) == pytest.approx(np.array(expected), abs=1)


def test_the_lines_of_all_tiles_are_sorted_together():
    scores = map_of([(80, 40, 60, 10, 0), (80, 100, 60, 10, 0)], (160, 160))
    found = lines_in(scores, convert="tiles=2x1 tile-overlap=0", frame=(320, 160))
    expected = [[80, 40], [240, 40], [80, 100], [240, 100]]
    assert centers(found) == pytest.approx(np.array(expected), abs=1)


def test_the_padding_holds_no_text():
    scores = map_of([(80, 15, 60, 10, 0), (80, 80, 60, 10, 0)], (160, 160))
    found = lines_in(scores, convert="fit=letterbox", frame=(160, 80))
    assert centers(found) == pytest.approx(np.array([[80, 40]]), abs=1)


def test_thresholds():
    scores = map_of([(80, 40, 60, 10, 0)], score=0.45) + map_of([(80, 100, 60, 10, 0)])
    scores[200:202, 50:150] = 1
    settings = ["", "text-threshold=0.3", "text-threshold=0 map-threshold=0.5", "text-threshold=1"]
    assert [len(lines_in(scores, each)) for each in settings] == [1, 2, 1, 0]


@pytest.mark.parametrize("dtype, scale", [("float16", 1), ("uint8", 1 / 255)])
def test_other_types_give_the_same_lines(dtype, scale):
    scores = map_of([(160, 120, 180, 16, 20)], score=1)
    caps = f"quant-scale={scale}" if scale != 1 else ""
    (found,) = lines_in((scores / scale).round().astype(dtype), caps=caps)
    (expected,) = lines_in(scores)
    assert found["rotated"] == expected["rotated"]
    assert found["score"] == pytest.approx(expected["score"])


def test_an_empty_map_gives_no_objects():
    assert lines_in(map_of([])) == []


@pytest.mark.native
def test_noise_gives_at_most_the_best_lines(rng):
    """The map has as many components as fit, or as many runs, or rectangles within one another."""
    cells = np.zeros((201, 8, 201, 8), "float32")
    cells[:, :5, :, :5] = rng.uniform(0.8, 1, (201, 1, 201, 1))
    found = lines_in(cells.reshape(1608, 1608))
    best = np.sort(cells[:, 0, :, 0].ravel())[-1000:] * 25 / 36
    assert sorted(each["score"] for each in found) == pytest.approx(best, abs=1e-5)
    assert len(lines_in(cells.reshape(1608, 1608), "max-lines=7")) == 7
    x, y = np.ogrid[-800:800, -800:800]
    for marks in [rng.random((1600, 1600)) > 0.9, x % 3 + 0 * y == 0, np.hypot(x, y) % 5 < 1]:
        assert lines_in(marks.astype("float32")) == []


@pytest.mark.parametrize(
    "scores, attach, message",
    [
        (map_of([(80, 40, 60, 10, 0)], score=7), "", "must hold probabilities.*sigmoid"),
        (map_of([]) * np.nan, "", "NaN"),
        (map_of([]).astype("int32"), "", "integers need a scale"),
        (map_of([]), "map-threshold=0", "map-threshold 0 is outside"),
        (map_of([]), "text-threshold=50", "text-threshold 50 is outside"),
        (map_of([]), "unclip-ratio=-1", "unclip-ratio -1 is outside"),
        (map_of([]), "max-lines=0", "max-lines 0 is outside"),
        (map_of([]), "labels=coco80", "80 labels"),
    ],
)
def test_refusals(scores, attach, message):
    with pytest.raises(Refused, match=message):
        lines_in(scores, attach)


@pytest.mark.parametrize("shape", [(1, 3, 32, 32), (1, 1000), (1, 8, 500)])
def test_another_models_output_is_refused(shape):
    launch = stage("width=32 height=32", planted(np.zeros(shape, "float32")), "task=detect-text")
    with pytest.raises(Refused, match=r"task detect-text needs a map.*check family"):
        line(launch, blank(32, 32))
