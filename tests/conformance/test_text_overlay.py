# SPDX-License-Identifier: LGPL-2.1-or-later
"""How nnoverlay draws the text that planted models have read."""

import numpy as np
import pytest
from elements import run
from pictures import Frame
from results import planted, stage
from test_text_reading import dictionary, spelled

pytestmark = pytest.mark.full


def draw(text, boxes, n_frames=1):
    letters = "".join(sorted(set(text)))
    model = planted(spelled("_".join(text), letters=letters + " "))
    attach = "task=read-text " + dictionary("\n".join(letters))
    launch = stage(f"width=8 height=8 regions={bool(boxes)}", model, attach)
    step = Frame.of(np.zeros((480, 640, 3)), "RGB").step(regions=[[*box, "x"] for box in boxes])
    reply = run(f"{launch} ! nnoverlay show-scores=false", *[step] * n_frames)
    return np.frombuffer(reply.outputs[-1].data, "u1").reshape(480, 640, 3), reply.warnings


@pytest.mark.parametrize("text", ["AB12", "Ωμέγα", "<b>Жук&"])
def test_the_text_stands_in_for_the_label(text):
    picture, warnings = draw(text, [[100, 200, 300, 50]])
    step = Frame.of(np.zeros((480, 640, 3)), "RGB").step(regions=[[100, 200, 300, 50, text]])
    labelled = np.frombuffer(run("nnoverlay", step).outputs[0].data, "u1").reshape(480, 640, 3)
    assert not warnings and picture[:200].any()
    assert np.array_equal(picture.any((0, 2)), labelled.any((0, 2)))
    assert np.array_equal(picture[:200].any((0, 2)), labelled[:200].any((0, 2)))


def test_a_frames_own_text_is_in_its_corner():
    picture, _ = draw("AB12", [])
    assert picture[:30, :80].any() and not picture[30:].any()


def test_a_character_that_no_font_has_gives_one_warning():
    """Unicode keeps this one unassigned."""
    _, warnings = draw("A\u0378", [[100, 200, 300, 50], [100, 300, 300, 20]], n_frames=3)
    assert len(warnings) == 1 and "no font has the character U+0378" in warnings[0]


def test_a_caption_keeps_off_the_line_above():
    picture, _ = draw("AB12", [[100, 200, 300, 40], [100, 240, 300, 40]])
    assert not picture[204:236, 104:396].any() and not picture[244:276, 104:396].any()
    assert picture[180:200, 100:140].any() and picture[250:270, 400:440].any()


def test_on_a_full_page_a_caption_fits_its_own_line():
    picture, _ = draw("AB12", [[0, y, 640, 18] for y in (0, 18, 36)])
    assert all(picture[y + 4 : y + 14, 310:330].any() for y in (18, 36))
    assert not picture[54:].any()
