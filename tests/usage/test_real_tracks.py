# SPDX-License-Identifier: LGPL-2.1-or-later
"""nntrack with real detectors, against the true paths of vtest.avi."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from street import find_people, rows_of, true_people

pytestmark = pytest.mark.full

SIGN = np.array([[30, 109, 47, 142]])


def ious(a, b):
    low, high = np.maximum(a[:, None, :2], b[:, :2]), np.minimum(a[:, None, 2:4], b[:, 2:4])
    shared = (high - low).clip(0).prod(-1)
    areas = [(each[:, 2:4] - each[:, :2]).prod(-1) for each in (a, b)]
    return shared / (areas[0][:, None] + areas[1] - shared)


def idf1(truth, tracked):
    """Each person is paired with one track, so that the most boxes overlap by half."""
    overlaps = np.zeros([int(np.concatenate(each)[:, 4].max()) + 1 for each in (truth, tracked)])
    for people, tracks in zip(truth, tracked, strict=True):
        overlaps[np.ix_(people[:, 4].astype(int), tracks[:, 4].astype(int))] += (
            ious(people, tracks) >= 0.5
        )
    paired = overlaps[linear_sum_assignment(overlaps, maximize=True)].sum()
    return 200 * paired / sum(map(len, truth + tracked))


@pytest.fixture(scope="module")
def by_yolox():
    return find_people("yolox-nano")[0]


def test_the_people_keep_their_tracks(by_yolox):
    assert idf1(true_people(), rows_of(by_yolox, "track")) >= 82


def test_a_sign_that_scores_as_a_person_gets_no_track(by_yolox):
    detected, tracked = (np.concatenate(rows_of(by_yolox, key)) for key in ("score", "track"))
    assert (ious(detected, SIGN) > 0.7).sum() > 700
    assert (ious(tracked, SIGN) > 0.7).sum() == 0


def test_a_poor_detector_gives_at_most_three_tracks_a_person():
    """The first 200 frames have 8 people."""
    (found,) = find_people("ssd-mobilenet", count=200)
    assert 8 <= len(np.unique(np.concatenate(rows_of(found, "track"))[:, 4])) <= 3 * 8
