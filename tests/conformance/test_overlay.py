# SPDX-License-Identifier: LGPL-2.1-or-later
"""nnoverlay."""

import numpy as np
import pytest
from elements import Refused, driver, run
from pictures import COMMON_YUV, MATRICES, RGB, YUV, Frame
from results import floats, labels, line, pixels, planted, stage

pytestmark = pytest.mark.full


def draw(size, *regions):
    frame = Frame.of(np.zeros((size[1], size[0], 3)), "RGB")
    (output,) = run("nnoverlay", frame.step(regions=regions)).outputs
    return np.frombuffer(output.data, "u1").reshape(size[1], size[0], 3)


def caption_size(picture, top):
    rows, columns = np.nonzero(picture[:top].any(2))
    return np.ptp(columns) + 1, np.ptp(rows) + 1


@pytest.mark.parametrize("size", [(640, 480), (3840, 2160)])
def test_lines_and_text_grow_with_the_frame(size):
    picture = draw(size, [100, 200, 300, 250, "cat"])
    across = np.flatnonzero(picture[320].any(1))
    assert (across[0], across[-1]) == (100, 399)
    assert size[1] / 300 <= len(across) / 2 <= size[1] / 100
    assert not picture[450:].any()
    assert size[1] / 35 <= caption_size(picture, 200)[1] <= size[1] / 15
    assert len(np.unique(picture[:200].reshape(-1, 3), axis=0)) > 10, "the caption has no letters"


def test_one_colour_a_class():
    picture = draw(
        (640, 480),
        *([x, 100, 50, 50, name] for x, name in [(0, "cat"), (200, "dog"), (400, "cat")]),
    )
    first, second, third = picture[130, [0, 200, 400]].tolist()
    assert first == third != second


def test_a_caption_shows_its_track():
    def caption(launch, label):
        frame = Frame.of(np.zeros((480, 640, 3)), "RGB")
        (output,) = run(launch, frame.step(regions=[[0, 99, 9, 9, label]])).outputs
        picture = np.frombuffer(output.data, "u1").reshape(480, 640, 3)
        return caption_size(picture, 99)[0]

    assert caption("nntrack ! nnoverlay", "cat") == pytest.approx(
        caption("nnoverlay", "cat #1"), abs=2
    )


def test_a_label_is_text():
    plain, marked = (
        caption_size(draw((640, 480), [0, 99, 9, 9, name]), 99) for name in ("a", "<b>a</b> &")
    )
    assert marked[0] > 4 * plain[0]


def test_regions_outside_the_frame():
    assert not draw((64, 48), [70, 0, 9, 9, "a"], [5, 5, 0, 9, "b"]).any()
    assert draw((64, 48), [-9, -9, 2**31 - 1, 2**31 - 1, "c" * 999])[47, 63].any()


FORMATS = [name for name in [*COMMON_YUV, *RGB, "GRAY8"] if name != "P010_10LE"]
REGIONS = [[21, 41, 90, 50, "cat"], [120, 30, 61, 67, "Wolf & dog"], [150, 100, 99, 99, "edge"]]


def redrawn(frame, step, simd=None):
    """The planes after nnoverlay, whose padding must be as it was."""
    (output,) = (driver(NN_SIMD=simd) if simd else driver()).run("nnoverlay", step).outputs
    data, planes = np.frombuffer(output.data, "u1"), []
    is_padding = np.ones(data.size, bool)
    layout = zip(frame.planes(), step["video"]["offsets"], step["video"]["strides"], strict=True)
    for plane, offset, stride in layout:
        at = offset + stride * np.arange(len(plane))[:, None] + np.arange(plane.shape[1])
        planes.append(data[at])
        is_padding[at] = False
    assert (data == np.frombuffer(step["data"], "u1"))[is_padding].all()
    return planes


@pytest.mark.parametrize("colorimetry", MATRICES)
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_shows_the_same_drawing_and_keeps_the_other_pixels(rng, name, colorimetry):
    colorimetry = colorimetry if name in YUV else "bt601"
    size = (203, 131)
    drawing = draw(size, *REGIONS)
    white = Frame.of(np.full((131, 203, 3), 255), "RGB")
    on_white = redrawn(white, white.step(regions=REGIONS))[0].reshape(drawing.shape)
    is_drawn = (on_white == drawing).all(2)
    assert 0.1 < is_drawn.mean() < 0.4

    before = Frame.of(rng.integers(0, 256, drawing.shape), name, colorimetry)
    full_size = Frame.of(drawing, "Y444" if name in YUV else name, colorimetry).components
    expected, exactness = [], []
    for i, (old, new) in enumerate(zip(before.components, full_size, strict=True)):
        down, across = YUV[name] if i and name in YUV else (1, 1)
        padding = [(0, -size[1] % down), (0, -size[0] % across)]
        covered, values = (
            np.pad(x, padding).reshape(len(old), down, -1, across) for x in (is_drawn, new)
        )
        count = covered.sum((1, 3))
        mean = (values * covered).sum((1, 3)) / np.maximum(count, 1)
        expected.append(np.where(count, np.rint(mean), old).astype("u1"))
        exactness.append(np.where(count, np.where(count == down * across, 2, 255), 0).astype("u1"))

    got = redrawn(before, before.step(padding=5, gap=3, regions=REGIONS, writable=True))
    wanted, slack = (Frame(name, each).planes() for each in (expected, exactness))
    for plane, old, right, bound in zip(got, before.planes(), wanted, slack, strict=True):
        if name in RGB:
            plane, old, right, bound = (
                x.reshape(*is_drawn.shape, -1) for x in (plane, old, right, bound)
            )
            assert np.array_equal(plane[~is_drawn], old[~is_drawn])
            assert "A" not in name or (plane[is_drawn, name.index("A")] == 255).all()
            plane, right, bound = (
                x[..., [name.index(k) for k in "RGB"]] for x in (plane, right, bound)
            )
        assert (np.abs(plane.astype(int) - right) <= bound).all()


@pytest.mark.parametrize("name", ["NV12", "I420", "YUY2", "RGB", "BGRA"])
def test_vector_code_draws_as_plain_c_does(rng, name):
    frame = Frame.of(rng.integers(0, 256, (131, 203, 3)), name)
    step = frame.step(regions=REGIONS)
    for vector, plain in zip(redrawn(frame, step), redrawn(frame, step, "none"), strict=True):
        np.testing.assert_array_equal(vector, plain)


def test_kept_text_is_the_text_that_a_new_element_draws():
    """The 1500 labels overflow the cache, and the last frame needs another size of text."""
    big, small = (Frame.of(np.zeros((side, side, 3)), "GRAY8") for side in (960, 480))
    crowd = [[0, 99, 9, 9, f"a label with the number {i}"] for i in range(1500)]
    steps = [big.step(regions=REGIONS), big.step(regions=crowd), big.step(regions=REGIONS)]
    steps.append(small.step(regions=REGIONS))
    outputs = [output.data for output in run("nnoverlay", *steps).outputs]
    assert outputs[0] == outputs[2] != steps[0]["data"]
    assert outputs[3] == run("nnoverlay", steps[3]).outputs[0].data


def test_a_frame_that_is_too_short_is_refused():
    caps = Frame.of(np.zeros((48, 64, 3)), "RGB").caps()
    with pytest.raises(Refused, match="100 bytes can't be mapped for writing as RGB 64x48"):
        run("nnoverlay", {"caps": caps, "data": bytes(100), "regions": REGIONS})


def drawn(launch, size=(640, 480), level=0):
    frame = Frame.of(np.full((size[1], size[0], 3), level), "RGB")
    (output,) = run(f"{launch} ! nnoverlay", frame.step()).outputs
    return np.frombuffer(output.data, "u1").reshape(size[1], size[0], 3)


SMALL = "width=64 height=48"
WHOLE = floats([[0, 0, 1, 1, 0.9, 0]])


@pytest.mark.parametrize("size", [(640, 480), (3840, 2160)])
def test_a_skeleton_joins_only_keypoints_that_were_seen(size):
    points = np.zeros((1, 1, 17, 3), "float32")
    points[0, 0, [5, 7, 9, 6]] = [[0.2, 0.3, 1], [0.5, 0.6, 1], [0.9, 0.6, 0.1], [1e30, 0.3, 1]]
    picture = drawn(stage(SMALL, planted(WHOLE, points, names=["", "keypoints"])), size).any(2)
    bone, unseen = (
        picture[int(y * size[1]), int(x * size[0])] for x, y in [(0.35, 0.45), (0.7, 0.6)]
    )
    assert bone and not unseen
    assert (
        size[1] / 300
        <= picture[int(0.4 * size[1]) : -99, int(0.35 * size[0])].sum()
        <= size[1] / 80
    )


def test_a_rotated_box_is_drawn_rotated():
    model = planted(
        floats([[0.25, 0.4, 0.75, 0.6, 0.9, 0]]), floats([np.pi / 6]), names=["", "angles"]
    )
    y, x = np.nonzero(drawn(stage(SMALL, model))[130:].any(2))
    offset = (x + 0.5 - 320 + 1j * (y + 130.5 - 240)) * np.exp(-1j * np.pi / 6)
    outside = np.maximum(np.abs(offset.real) - 160, np.abs(offset.imag) - 48)
    assert len(x) > 1600 and np.abs(outside).max() <= 1.5


def test_a_mask_tints_the_pixels_that_the_json_gives(rng):
    prototypes = rng.normal(0, 1, (1, 1, 12, 16)).astype("float32")
    launch = stage(
        SMALL,
        planted(
            WHOLE, floats([[1]]), prototypes, names=["", "mask-coefficients", "mask-prototypes"]
        ),
    )
    mask = pixels(
        line(launch, Frame.of(np.zeros((480, 640, 3)), "RGB").step())["objects"][0]["mask"]
    )
    dark, light = (drawn(launch, level=level)[40:-9, 9:-9] for level in (0, 255))
    np.testing.assert_array_equal(dark.any(2), mask[40:-9, 9:-9])
    assert (light.astype(int) - dark).min() > 100, "the picture doesn't show through"


def test_a_map_s_background_is_left_alone():
    picture = drawn(stage(SMALL, planted(np.array([[[0, 0], [1, 2]]])), "task=segment"))
    assert not picture[99:240].any() and picture[240:].any(2).all()
    assert picture[400, 0].tolist() != picture[400, -1].tolist()


def test_a_second_label_is_drawn_under_the_first():
    first = stage(SMALL, planted(floats([[0.25, 0.25, 0.75, 0.75, 0.9, 0]])))
    second = stage(
        f"{SMALL} regions=true", planted(floats([1])), f"task=classify {labels('tabby')}", "b"
    )
    rows, columns = np.nonzero((drawn(first) != drawn(f"{first} ! {second}")).any(2))
    assert 120 <= rows.min() < rows.max() < 145 and 160 <= columns.min() < 220 < columns.max()


def crowd(launch, **more):
    """Ten people of 16x40, four pixels apart."""
    regions = [[200 + 20 * i, 200 + i % 3, 16, 40, "person"] for i in range(10)]
    frame = Frame.of(np.zeros((480, 640, 3)), "RGB")
    (output,) = run(launch, frame.step(regions=regions) | more).outputs
    return np.frombuffer(output.data, "u1").reshape(480, 640, 3)


def test_a_crowd_has_a_colour_and_a_whole_caption_for_each_track():
    picture = crowd("nntrack ! nnoverlay")
    colours = [tuple(picture[220, 215 + 20 * i]) for i in range(10)]
    assert len(set(colours)) == 10
    for i, colour in enumerate(colours):
        ground = (picture == colour).all(2)
        ground[200 + i % 3 : 240 + i % 3, 200 + 20 * i : 216 + 20 * i] = False
        # A caption's first and last rows are all ground, unless another lies over it.
        widths = ground.sum(1)
        rows = np.flatnonzero(widths == widths.max())
        assert widths.max() >= 20 and np.ptp(rows) >= 14, i
        columns = np.flatnonzero(ground[rows[0]])
        inside = picture[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].reshape(-1, 3)
        assert not set(map(tuple, inside)) & (set(colours) - {colour}), i


@pytest.mark.parametrize(
    ("tag", "shown"),
    [
        ("rotate-90", lambda x: np.rot90(x, -1)),
        ("rotate-180", lambda x: np.rot90(x, 2)),
        ("rotate-270", np.rot90),
        ("flip-rotate-0", np.fliplr),
    ],
)
def test_captions_are_upright_once_the_tag_is_followed(tag, shown):
    marked = np.zeros((400, 400), bool)
    marked[100:180, 150:200] = True
    rows, columns = np.nonzero(shown(marked))
    upright = [int(n) for n in (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)]
    step = Frame.of(np.zeros((400, 400, 3)), "RGB").step(regions=[[150, 100, 50, 80, "cat"]])
    (output,) = run("nnoverlay", step | {"tag": tag}).outputs
    picture = np.frombuffer(output.data, "u1").reshape(400, 400, 3)
    np.testing.assert_array_equal(shown(picture), draw((400, 400), [*upright, "cat"]))


def figures(settings, then="identity"):
    frame = Frame.of(np.zeros((480, 640, 3)), "RGB")
    (output,) = run(f"nnzones {settings} ! {then} ! nnoverlay", frame.step()).outputs
    return np.frombuffer(output.data, "u1").reshape(output.caps["height"], -1, 3).any(2)


def test_a_line_has_an_arrow_to_its_in_side():
    drawn = figures("lines=door=0.25,0.75,0.25,0.25")
    assert np.flatnonzero(drawn[300]).tolist() == [159, 160] and not drawn[363:].any()
    assert drawn[240, 160:178].all() and not drawn[240, :158].any()
    mirrored = figures("lines=door=0.25,0.75,0.25,0.25", "videoflip video-direction=horiz")
    assert np.array_equal(mirrored[200:], drawn[200:, ::-1])


def test_a_zone_follows_the_pixels():
    drawn = figures("zones=a=0.25,0.5,0.75,0.5,0.75,0.75,0.25,0.75", "videocrop left=40 top=80")
    assert np.flatnonzero(drawn[240]).tolist() == [119, 120, 439, 440]
    assert np.flatnonzero(drawn[:, 400]).tolist() == [159, 160, 279, 280]


def test_a_figure_shows_its_name_as_text_and_its_counts():
    def widths(name, frames):
        steps = [
            Frame.of(np.zeros((480, 640, 3)), "RGB").step(
                regions=[[100, 300 + 20 * (i % 2), 60, 60, "cat"]], pts=i / 10
            )
            for i in range(frames)
        ]
        launch = f'nntrack ! nnzones lines="{name}=0,0.5,0.5,0.5;b=0,0.77,1,0.77" ! nnoverlay'
        picture = np.frombuffer(run(launch, *steps).outputs[-1].data, "u1").reshape(480, 640, 3)
        return picture[230].any(1).sum(), np.flatnonzero(picture[385, :300].any(1))[-1]

    assert widths("<b>a</b> &", 1)[0] > 4 * widths("a", 1)[0]
    # Ten crossings each way take two more digits.
    assert widths("a", 21)[1] > widths("a", 1)[1] + 12
