# SPDX-License-Identifier: LGPL-2.1-or-later
"""nnblur's pixels, against their definition. tests/elements/test_blur.c has when it hides what."""

import numpy as np
import pytest
from elements import Refused, driver, run
from pictures import COMMON_YUV, RGB, YUV, Frame, photograph
from results import floats, labels, planted, stage
from scipy import ndimage

FORMATS = [name for name in [*COMMON_YUV, *RGB, "GRAY8"] if name != "P010_10LE"]
MODES = ["pixelate", "blur", "fill"]


def cell_side(width, height, cells=4):
    least = max(min(width, height), max(width, height) / 2) / cells
    return max(8, 2 ** int(np.ceil(np.log2(least))))


def spread(n_pixels, n_samples, share, side, mode):
    """The matrices from samples to the cells' means, and from those back to samples."""
    n_cells, length = max(n_pixels // side, 1), side // share
    position = np.arange(n_samples)
    members = np.minimum(position // length, n_cells - 1) == np.arange(n_cells)[:, None]
    back = members.T.astype(float)
    if mode == "blur":
        back[:] = 0
        for cell in range(-1, n_cells + 3):
            distance = np.abs((position + 0.5) / length - cell - 0.5)
            spline = np.where(distance < 0.5, 0.75 - distance**2, 0.5 * (1.5 - distance) ** 2)
            back[:, np.clip(cell, 0, n_cells - 1)] += np.where(distance < 1.5, spline, 0)
    return members / members.sum(1, keepdims=True), back


def hide(samples, hidden, shares, side, mode, black):
    """One component, in double, and which of its samples are hidden."""
    padded = np.pad(
        hidden, [(0, -n % share) for n, share in zip(hidden.shape, shares, strict=True)]
    )
    touched = padded.reshape(len(samples), shares[0], -1, shares[1]).any((1, 3))
    (down, up), (across, back) = (
        spread(*sizes, side, mode)
        for sizes in zip(hidden.shape, samples.shape, shares, strict=True)
    )
    values = black if mode == "fill" else up @ (down @ samples @ across.T) @ back.T
    return np.where(touched, values, samples), touched


def planes_of(output, frame, step):
    """The padding must be as it was."""
    data, planes = np.frombuffer(output.data, "u1"), []
    untouched = data == np.frombuffer(step["data"], "u1")
    video = step["video"]
    for plane, offset, stride in zip(
        frame.planes(), video["offsets"], video["strides"], strict=True
    ):
        at = offset + stride * np.arange(len(plane))[:, None] + np.arange(plane.shape[1])
        planes.append(data[at])
        untouched[at] = True
    assert untouched.all()
    return planes


def check_frame(frame, planes, hidden, side, mode):
    name = frame.format
    if name in RGB:
        pixels = frame.planes()[0].reshape(*hidden.shape, -1)
        parts = [
            (planes[0][:, i :: len(name)], pixels[..., i], (1, 1), 0 if k in "RGB" else 255)
            for i, k in enumerate(name)
        ]
    else:
        chroma = YUV.get(name)
        black = 16 if name in YUV and frame.colorimetry != "1:4:0:0" else 0
        if name in ("YUY2", "UYVY"):
            groups = planes[0].reshape(len(hidden), -1, 4).astype(float)
            old = frame.planes()[0].reshape(groups.shape)
            y, u, v = {"YUY2": (0, 1, 3), "UYVY": (1, 0, 2)}[name]
            # Both pixels of a pair get the mean that the pairs' means have.
            for k in (y, y + 2):
                pairs = old[..., [y, y + 2]].mean(2)
                expected, touched = hide(pairs, hidden, chroma, side, mode, black)
                assert np.abs(groups[..., k] - expected)[touched].max() <= 3
                assert (groups[..., k] == old[..., k])[~touched].all()
            parts = [(groups[..., k], old[..., k], chroma, 128) for k in (u, v)]
        else:
            parts = [(planes[0], frame.planes()[0], (1, 1), black)]
            count = 2 if name.startswith("NV") else 1
            for new, old in zip(planes[1:], frame.planes()[1:], strict=True):
                parts += [(new[:, k::count], old[:, k::count], chroma, 128) for k in range(count)]
    for new, old, shares, black in parts:
        expected, touched = hide(old, hidden, shares, side, mode, black)
        # A blur rounds three times, and its weights have 7 bits.
        slack = {"pixelate": 0.501, "blur": 3, "fill": 0}[mode]
        assert (np.abs(new - expected) <= slack * touched).all()


def textured(rng, width, height):
    """Cells of it differ from each other, and so do its pixels."""
    coarse = (
        rng.integers(0, 156, (height // 16 + 1, width // 16 + 1, 3)).repeat(16, 0).repeat(16, 1)
    )
    return coarse[:height, :width] + rng.integers(0, 100, (height, width, 3))


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_at_odd_sizes_and_edges(rng, name):
    for mode in MODES:
        for invert in (False, True):
            width, height = (int(side) for side in rng.integers(70, 200, 2))
            w, h = (int(side) for side in rng.integers(1, 66, 2))
            corners = [(0, 0), (width - w, height - h), (rng.integers(width - w), rng.integers(4))]
            colorimetry = rng.choice(["bt601", "1:4:0:0"]) if name in YUV else "bt601"
            frame = Frame.of(textured(rng, width, height), name, colorimetry)
            step = frame.step(
                padding=int(rng.integers(3)),
                gap=3,
                regions=[[int(x), int(y), w, h, "face"] for x, y in corners],
                writable=True,
                at_start=invert,
            )
            hidden = np.zeros((height, width), bool)
            for x, y in corners:
                hidden[y : y + h, x : x + w] = True
            line = f"nnblur margin=0 mode={mode} invert={invert}"
            (output,) = run(line, step).outputs
            side = cell_side(width, height, 16) if invert else cell_side(w, h)
            check_frame(frame, planes_of(output, frame, step), hidden ^ invert, side, mode)
            assert driver(NN_SIMD="none").run(line, step).outputs[0].data == output.data


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (7, 9), (17, 1), (1100, 1031)])
@pytest.mark.parametrize("name", ["NV12", "UYVY", "RGB"])
def test_a_frame_of_any_size_is_hidden_whole(rng, name, size):
    frame = Frame.of(textured(rng, *size), name)
    step = frame.step(writable=True)
    for mode in MODES:
        (output,) = run(f"nnblur mode={mode}", step).outputs
        hidden = np.ones(size[::-1], bool)
        check_frame(frame, planes_of(output, frame, step), hidden, cell_side(*size), mode)


def gray(pixels, **more):
    return Frame("GRAY8", [pixels.astype("u1")]).step(**more)


def blurred(line, *steps):
    shape = steps[0]["video"]["height"], steps[0]["video"]["width"]
    steps = [step | {"live": False} for step in steps]
    return [np.frombuffer(each.data, "u1").reshape(shape) for each in run(line, *steps).outputs]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("side", [1, 2, 5, 16, 33, 100, 256, 700])
def test_at_any_size_nothing_finer_than_a_quarter_of_the_object_is_left(rng, mode, side):
    """Shuffling the pixels within each square of that size changes nothing that comes out."""
    square = max(8, 2 ** int(np.ceil(np.log2(side / 4))))
    count = max(4, -(-(side + 11) // square))
    first = rng.integers(0, 256, (count, count, square * square))
    pictures = [
        each.reshape(count, count, square, square).swapaxes(1, 2).reshape(count * square, -1)
        for each in (first, rng.permuted(first, axis=2))
    ]
    regions = [[11, 9, side, side, "face"]]
    a, b = (blurred(f"nnblur mode={mode}", gray(each, regions=regions))[0] for each in pictures)
    assert np.array_equal(a[9 : 9 + side, 11 : 11 + side], b[9 : 9 + side, 11 : 11 + side])


def test_a_small_object_leaves_no_finer_cells_in_a_large_one():
    pixels = photograph("astronaut.png")[..., 1]
    face, eye = [160, 60, 130, 130, "face"], [195, 95, 20, 12, "eye"]
    (alone,) = blurred("nnblur", gray(pixels, regions=[face]))
    for regions in ([face, eye], [eye, face]):
        (both,) = blurred("nnblur", gray(pixels, regions=regions))
        assert len(np.unique(both[64:128, 192:256])) == 1
        assert np.abs(both.astype(int) - alone).max() <= 2


def segmenter(*maps, attach=""):
    """Each map has a class for each pixel of a frame of 128x96."""
    first, *then = ([each[None].astype("int32")] for each in maps)
    names = labels("background", "person", "dog")
    model = planted(*first, then=then)
    return stage("width=128 height=96", model, f"task=segment label-offset=0 {names} {attach}")


ROWS, COLUMNS = np.mgrid[:96, :128]
GREY = np.full((96, 128), 99)


def disc(x, y, radius):
    return np.hypot(COLUMNS - x, ROWS - y) < radius


@pytest.mark.parametrize(
    ("settings", "classes"),
    [
        ("margin=0", [1, 2]),
        ("margin=0 region-type=dog", [2]),
        ("margin=0 region-type=background", [0]),
        ("invert=true", [0]),
        ("invert=true region-type=person", [0, 2]),
    ],
)
def test_a_segment_is_hidden_by_its_mask(settings, classes):
    found = disc(30, 40, 20) + 2 * disc(120, 90, 15)
    (output,) = blurred(f"{segmenter(found)} ! nnblur mode=fill {settings}", gray(GREY))
    assert np.array_equal(output == 0, np.isin(found, classes))


def test_a_mask_is_widened_by_the_margin_of_its_thickness():
    found = np.zeros((96, 128), bool)
    found[10:50, 5:25] = found[60:90, 100:110] = True
    (output,) = blurred(f"{segmenter(found)} ! nnblur mode=fill margin=0.4", gray(GREY))
    distance = ndimage.distance_transform_cdt(~found, "chessboard")
    assert (output[distance <= 8] == 0).all() and (output[distance > 10] == 99).all()


@pytest.mark.parametrize("returns", [False, True])
def test_someone_who_drops_out_of_a_segment_is_held_and_the_others_do_not_grow(returns):
    ends, middle = disc(10, 40, 8) | disc(118, 40, 8), disc(64, 40, 8)
    moved = np.roll(ends | middle, 2, 0)
    last = ends | middle if returns else ends
    line = f"{segmenter(ends | middle, moved, ends, last, ends)} ! nnblur mode=fill margin=0"
    outputs = blurred(line, *(gray(GREY, pts=time) for time in (0, 0.03, 0.06, 0.5, 1.6)))
    assert np.array_equal(outputs[1] == 0, moved)
    assert not outputs[2][ends | np.roll(middle, 2, 0)].any()
    assert np.array_equal(outputs[3][:, :30] == 0, ends[:, :30])
    if returns:
        assert np.array_equal(outputs[3] == 0, last)
    else:
        assert not outputs[3][disc(64, 42, 20)].any()
    assert np.array_equal(outputs[4] == 0, ends)


def detector(label, *rows, on="", attach=""):
    """Each row is a box's corners, as fractions of what the model sees."""
    model = planted(floats([[*row, 0.9, 0] for row in rows] or [[0, 0, 0, 0, 0, -1]]))
    return stage(on, model, f"{labels(label)} {attach}", label)


REGIONS = "regions=true width=32 height=48"
PEOPLE = detector("person", [0, 0.25, 0.25, 0.75], [0.75, 0.25, 1, 0.75])
FACES = detector("face", [0.25, 0, 0.75, 0.25], on=REGIONS)
LEFT, RIGHT = (box & (ROWS >= 24) & (ROWS < 72) for box in (COLUMNS < 32, COLUMNS >= 96))
RIGHT_FACE = RIGHT & (ROWS < 36) & (COLUMNS >= 104) & (COLUMNS < 120)
IGNORE_LEFT = "nnzones ignore=0,0,0.5,0,0.5,1,0,1"
FILL = "nnblur mode=fill margin=0"


@pytest.mark.parametrize(
    ("between", "settings", "hidden"),
    [
        (IGNORE_LEFT, "region-type=person", LEFT | RIGHT),
        (f"nntrack ! {IGNORE_LEFT} ! videoflip video-direction=horiz", "", LEFT | RIGHT),
        (IGNORE_LEFT, "invert=true", ~RIGHT),
        (f"{IGNORE_LEFT} ! {FACES}", "region-type=face", LEFT | RIGHT_FACE),
        (f"{FACES} ! {IGNORE_LEFT}", "region-type=face", RIGHT_FACE | np.roll(RIGHT_FACE, -96, 1)),
        (detector("face", on=REGIONS, attach="remove-rejected=true"), "", LEFT | RIGHT),
    ],
    ids=["ignored", "moved", "inverted", "not searched", "searched", "rejected"],
)
def test_an_object_that_was_found_and_then_removed_is_hidden(between, settings, hidden):
    (output,) = blurred(f"{PEOPLE} ! {between} ! {FILL} {settings}", gray(GREY))
    assert np.array_equal(output == 0, hidden)


@pytest.mark.parametrize(("top", "falls_short"), [(4, False), (8, True), (48, True)])
def test_an_object_whose_mask_falls_short_of_its_box_is_hidden_by_the_box(top, falls_short):
    mask = np.zeros((1, 1, 48, 32), "f4")
    mask[..., top:, :] = 1
    line = f"{PEOPLE} ! {stage(REGIONS, planted(mask), 'task=segment', 'masks')} ! {FILL}"
    (output,) = blurred(line, gray(GREY))
    assert np.array_equal(output == 0, (LEFT | RIGHT) & (falls_short or 24 + top <= ROWS))


@pytest.mark.native
@pytest.mark.parametrize(
    ("other", "after", "is_hidden_whole"),
    [
        ("identity", "videoflip video-direction=vert", True),
        (detector("car"), "identity", False),
        ("identity", detector("car"), False),
    ],
    ids=["no detector", "its own", "one for all"],
)
def test_a_compositor_s_input_needs_a_detector(other, after, is_hidden_whole):
    line = (
        f"tee name=split split. ! queue ! {PEOPLE} ! mix.sink_0 split. ! queue ! {other} "
        "! mix.sink_1 compositor name=mix sink_1::xpos=128 ! video/x-raw,format=I420 "
        f"! {after} ! {FILL}"
    )
    frame = Frame.of(np.full((96, 128, 3), 99), "I420")
    done = run(line, frame.step(live=False, pts=0, duration=1 / 30), {"wait": 1})
    hidden = np.frombuffer(done.outputs[0].data, "u1", 96 * 256).reshape(96, 256) == 16
    assert np.array_equal(hidden, np.pad(LEFT | RIGHT, [(0, 0), (0, 128)]) | is_hidden_whole)
    assert ["before the compositor" in each for each in done.warnings] == [True] * is_hidden_whole


def test_a_label_that_the_model_leaves_out_is_refused():
    line = f"{segmenter(disc(9, 9, 5), attach='classes=dog')} ! nnblur region-type=person"
    with pytest.raises(Refused, match='"person", which is none of the labels'):
        run(line, gray(GREY, live=False))


def test_a_class_number_that_the_model_leaves_out_is_refused():
    model = planted(disc(9, 9, 5)[None].astype("int32"))
    line = f"{stage('width=128 height=96', model, 'task=segment classes=1')} ! nnblur region-type="
    assert run(f"{line}1", gray(GREY, live=False)).outputs
    with pytest.raises(Refused, match='"2", which is none of the labels'):
        run(f"{line}2", gray(GREY, live=False))


@pytest.mark.native
def test_results_that_were_lost_are_refused():
    with pytest.raises(Refused, match="has dropped the frame's results"):
        run(f"{segmenter(disc(9, 9, 5))} ! rotate ! nnblur", gray(GREY, live=False))


def test_with_a_crop_meta_positions_are_the_whole_frames():
    step = gray(GREY, regions=[[100, 70, 9, 9, "face"]], crop=[64, 48, 64, 48])
    step["caps"] = "video/x-raw,format=GRAY8,width=64,height=48,framerate=30/1"
    (output,) = blurred("nnblur mode=fill margin=0", step)
    assert np.count_nonzero(output == 0) == 81 and not output[70:79, 100:109].any()


def test_planes_in_separate_dma_bufs(rng):
    frame = Frame.of(textured(rng, 64, 48), "NV12")
    step = frame.step(dmabuf=[64 * 48, 64 * 24])
    (output,) = run("nnblur", step).outputs
    check_frame(frame, planes_of(output, frame, step), np.ones((48, 64), bool), 16, "pixelate")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": bytes(128 * 95)}, "doesn't fit its memory"),
        ({"data": bytes(128 * 95), "video": None}, "can't be mapped"),
        ({"data": bytes(192 * 96), "video": None}, "no video meta to say where its rows are"),
        ({"caps": "video/x-raw,format=GRAY8,width=256,height=96"}, "the video meta describes"),
    ],
)
def test_a_frame_whose_rows_are_not_certain_is_refused(change, message):
    step = {key: value for key, value in (gray(GREY) | change).items() if value is not None}
    with pytest.raises(Refused, match=message):
        run("nnblur", step)
