# SPDX-License-Identifier: LGPL-2.1-or-later
"""nnconvert half-pixel=false, against the call to OpenCV that MediaPipe makes."""

import cv2
import numpy as np
import pytest
from elements import Refused, run
from pictures import Frame
from results import blank, floats, line, planted, stage
from test_geometry import TURNS

SIDE = 56
CONVERT = f"nnconvert half-pixel=false width={SIDE} height={SIDE} pixel-scale=1"


def smooth_picture(rng, size):
    return cv2.resize(rng.integers(0, 256, (size[1] // 12, size[0] // 12, 3), np.uint8), size)


def by_opencv(picture, center, side, degrees, border):
    corners = cv2.boxPoints((center, (side, side), degrees))
    matrix = cv2.getPerspectiveTransform(
        corners, floats([0, SIDE], [0, 0], [SIDE, 0], [SIDE, SIDE])
    )
    return cv2.warpPerspective(picture.astype("f4"), matrix, (SIDE, SIDE), borderMode=border)


def assert_close(view, expected):
    """OpenCV rounds positions to a 32nd of a pixel, which is up to 4 levels at the black border."""
    errors = np.abs(view.picture - expected)
    assert np.median(errors) < 0.1 and errors.max() < 5


@pytest.mark.parametrize("size", [(160, 120), (173, 99), (90, 201), (40, 33)])
def test_a_letterbox(rng, size):
    picture = smooth_picture(rng, size)
    (view,) = run(f"{CONVERT} fit=letterbox pad-value=0", Frame.of(picture, "RGB").step()).outputs
    center = (size[0] / 2, size[1] / 2)
    assert_close(view, by_opencv(picture, center, max(size), 0, cv2.BORDER_CONSTANT))


@pytest.mark.parametrize("turn", TURNS)
def test_the_corner_is_the_upper_left_one_as_the_frame_is_shown(rng, turn):
    stored = smooth_picture(rng, (160, 120))
    convert = f"{CONVERT} fit=letterbox pad-value=0 video-direction={turn}"
    (view,) = run(convert, Frame.of(stored, "RGB").step()).outputs
    shown = TURNS[turn](stored)
    center = (shown.shape[1] / 2, shown.shape[0] / 2)
    assert_close(view, by_opencv(shown, center, 160, 0, cv2.BORDER_CONSTANT))


@pytest.mark.parametrize("size", [(172, 99), (92, 201)])
def test_a_box_over_the_padding_reaches_the_frame_s_edges(size):
    convert = f"half-pixel=false width={SIDE} height={SIDE} fit=letterbox"
    (found,) = line(stage(convert, planted(floats([[0, 0, 1, 1, 0.9, 0]]))), blank(*size))[
        "objects"
    ]
    assert found["box"] == pytest.approx([0, 0, *size], abs=1e-3)


@pytest.mark.parametrize("degrees", [-140, 0, 30])
def test_a_turned_region_that_leaves_the_frame(rng, degrees):
    picture, angle = smooth_picture(rng, (128, 128)), np.radians(degrees)
    found = planted(
        floats([[0.125, 0.25, 0.875, 1, 0.9, 0]]),
        floats([[[0.5, 0.5, 1], [0.5 + np.cos(angle) / 4, 0.5 + np.sin(angle) / 4, 1]]]),
        names=["", "keypoints"],
    )
    settings = "regions=true region-margin=0.25 region-align=axis align-axis=0,1,0 border=replicate"
    step = Frame.of(picture, "RGB").step()
    (view,) = run(f"{stage('', found)} ! {CONVERT} {settings}", step).outputs
    assert_close(view, by_opencv(picture, (64, 80), 144, degrees, cv2.BORDER_REPLICATE))


@pytest.mark.parametrize("setting", ["antialias=true", "method=area"])
def test_another_filter_is_refused(setting):
    with pytest.raises(Refused, match=f"leave {setting.partition('=')[0]} out"):
        run(f"{CONVERT} {setting}", blank(16, 16))
