# SPDX-License-Identifier: LGPL-2.1-or-later
"""nnconvert region-align=axis, on a picture whose colours are their own coordinates."""

import numpy as np
import pytest
from elements import Refused, run
from pictures import Frame
from results import blank, floats, planted, stage


@pytest.mark.parametrize("seed", range(6))
def test_the_axis_points_where_it_should(seed):
    rng = np.random.default_rng(seed)
    rows, columns = np.mgrid[:256, :256]
    step = Frame.of(np.dstack([columns, rows, rows]).astype("u1"), "RGB").step()
    ends = rng.uniform(0.3, 0.7, (2, 2))
    degrees, shift = rng.uniform(-180, 180), rng.uniform(-0.5, 0.5)
    found = planted(
        floats([[0.375, 0.4375, 0.625, 0.5625, 0.9, 0]]),
        floats([[[*ends[1], 1], [0, 0, 1], [*ends[0], 1]]]),
        names=["", "keypoints"],
    )
    (view,) = run(
        f"{stage('', found)} ! nnconvert regions=true region-square=true width=32 height=32 "
        f"pixel-scale=1 region-align=axis align-axis=2,0,{degrees} region-shift={shift}",
        step,
    ).outputs

    # With points as complex numbers, a turn is a product. The box is 64 wide and 32 high.
    axis = complex(*(ends[1] - ends[0]))
    turn = axis / abs(axis) / np.exp(1j * np.radians(degrees))
    down, across = (np.mgrid[:32, :32] - 15.5) * 2
    expected = 127.5 + 127.5j + turn * (across + 1j * (down + shift * 32))
    assert np.abs(view.picture[..., 0] + 1j * view.picture[..., 1] - expected).max() < 0.1


@pytest.mark.parametrize("count,degrees", [(2, 45), (3, 0)])
def test_a_count_of_keypoints_and_pixels_that_are_not_square(count, degrees):
    """The frame is shown twice as wide, so the keypoints are on a diagonal."""
    rows, columns = np.mgrid[:256, :128]
    frame = Frame.of(np.dstack([2 * columns, rows, rows]).astype("u1"), "RGB")
    found = planted(
        floats([[0.375, 0.375, 0.625, 0.625, 0.9, 0]]),
        floats([[[0.4, 0.4, 1], [0.6, 0.6, 1]]]),
        names=["", "keypoints"],
    )
    (view,) = run(
        f"{stage('', found)} ! nnconvert regions=true width=32 height=32 pixel-scale=1 "
        f"region-align=axis align-axis=0,1,0,{count}",
        frame.step(caps=f"{frame.caps()},pixel-aspect-ratio=2/1"),
    ).outputs
    down, across = (np.mgrid[:32, :32] - 15.5) * 2
    expected = 127 + 127.5j + np.exp(1j * np.radians(degrees)) * (across + 1j * down)
    assert np.abs(view.picture[..., 0] + 1j * view.picture[..., 1] - expected).max() < 0.1


@pytest.mark.parametrize(
    "settings,words",
    [
        ("region-align=axis", "align-axis must be"),
        ("region-align=axis align-axis=1,1,0", "two different"),
        ("region-align=axis align-axis=0,1.5,0", "two different"),
        ("region-align=axis align-axis=0,1,0 region-shift=99", "region-shift 99"),
        ("region-align=axis align-axis=0,4,0,4", "ends in 4, which must be a count"),
        ("region-align=axis align-axis=0,1,0,2.5", "ends in 2.5"),
        ("align-axis=0,1,0", "needs region-align=axis"),
    ],
)
def test_a_bad_axis(settings, words):
    with pytest.raises(Refused, match=words):
        run(f"nnconvert regions=true width=8 height=8 {settings}", blank(16, 16))
