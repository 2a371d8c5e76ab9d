# SPDX-License-Identifier: LGPL-2.1-or-later
"""nnblur after real models."""

import re
import sys

import numpy as np
import pytest
from catalogue import fetched
from elements import ROOT
from launching import ENVIRONMENT, execute, launch, refusal
from models import litert_library
from pictures import IMAGEIO, photograph

pytestmark = pytest.mark.full

# Parts of the astronaut's photograph.
FACE, FLAG, ROCKET = np.s_[85:155, 195:252], np.s_[20:200, 0:70], np.s_[20:260, 380:450]


def changed_pixels(tmp_path, model, settings):
    launch(
        f"filesrc location={IMAGEIO}/astronaut.png ! pngdec ! videoconvert "
        f"! video/x-raw,format=RGB ! nninfer model={fetched(model)} ! nnblur {settings} "
        f"! filesink location={tmp_path}/out"
    )
    original = photograph("astronaut.png")
    return (np.fromfile(tmp_path / "out", "u1").reshape(original.shape) != original).any(2)


def test_a_face_is_hidden_and_nothing_else(tmp_path):
    changed = changed_pixels(tmp_path, "yunet", "region-type=face")
    assert changed[FACE].mean() > 0.99 and not changed[FLAG].any() and not changed[ROCKET].any()


def test_the_selfie_mask_blurs_the_background(tmp_path):
    litert_library()
    changed = changed_pixels(tmp_path, "selfie", "invert=true mode=blur")
    assert not changed[FACE].any() and min(changed[FLAG].mean(), changed[ROCKET].mean()) > 0.99


def test_a_label_that_classes_leaves_out_is_refused():
    line = f"nninfer model={fetched('fastestdet')} classes=car ! nnblur region-type=person"
    assert '"person", which is none of the labels' in refusal(f"videotestsrc ! {line}")


def test_few_heads_show_in_a_busy_street():
    table = execute(
        [sys.executable, ROOT / "tests/benchmarks/hidden_heads.py", "fastestdet"],
        env=ENVIRONMENT | {"PYTHONPATH": f"{ROOT}/tests/conformance"},
    ).stdout
    print(table)
    bare, *defaults = np.array(re.findall(r"([\d.]+)%, ([\d.]+)%", table), float)
    assert len(defaults) == 2 and bare[0] > 5, table
    assert all(heads <= 1.5 and area < 20 for heads, area in defaults), table
