# SPDX-License-Identifier: LGPL-2.1-or-later
"""Two nninfer in a row, against MediaPipe's own face mesh and hands."""

import json

import numpy as np
import pytest
from launching import frames_of, refusal
from models import litert_library, mediapipe_models
from test_makers import answers

pytestmark = pytest.mark.full

MODELS = {
    "face": {"face_detection_short_range": "blazeface", "face_landmark": "face-mesh"},
    "hand": {"palm_detection_full": "palm", "hand_landmark_full": "hand-landmarks"},
}


def infer(model, family, settings=""):
    path = mediapipe_models() / f"{model}.tflite"
    return f"nninfer model={path} family={family} model::library={litert_library()} {settings}"


def pipeline(subject, named=True, settings=""):
    return " ! ".join(
        infer(m, family if named else "auto", settings) for m, family in MODELS[subject].items()
    )


def pictures(subject, links):
    """MediaPipe's landmarks in each. `links` gets the pictures, numbered."""
    folder = answers("mediapipe_landmarks")
    theirs = json.loads((folder / "landmarks.json").read_text())
    names = [name for name in theirs if name.startswith(subject)]
    for i, name in enumerate(names):
        (links / f"{i}.png").symlink_to(folder / name)
    return [np.array(theirs[name]) for name in names]


def error_of(subject, frame, theirs):
    """As a fraction of the distance between the eyes' centres, or of the palm's length."""
    (found,) = frame["objects"]
    ends = [[33, 133], [362, 263]] if subject == "face" else [[0], [9]]
    unit = np.linalg.norm(theirs[ends[0]].mean(0) - theirs[ends[1]].mean(0))
    assert found["label"] == subject
    return np.linalg.norm(np.array(found["keypoints"])[:, :2] - theirs, axis=1).mean() / unit


@pytest.mark.parametrize("named", [True, False], ids=["family", "metadata"])
@pytest.mark.parametrize("subject,least,limit", [("face", 14, 0.02), ("hand", 5, 0.05)])
def test_turned_pictures(tmp_path, subject, least, limit, named):
    cases = pictures(subject, tmp_path)
    frames = frames_of(
        f"multifilesrc location={tmp_path}/%d.png ! pngdec ! {pipeline(subject, named)}"
    )
    errors = [error_of(subject, *pair) for pair in zip(frames, cases, strict=True)]
    print(f"{len(errors)} pictures: mean {np.mean(errors):.2%}, worst {max(errors):.2%}")
    assert len(errors) >= least and np.mean(errors) < limit and max(errors) < 2 * limit


@pytest.mark.parametrize("subject,limit", [("face", 0.0005), ("hand", 0.002)])
def test_turned_pictures_that_are_sampled_as_mediapipe_does(tmp_path, subject, limit):
    cases = pictures(subject, tmp_path)
    models = pipeline(subject, settings="convert::half-pixel=false")
    frames = frames_of(f"multifilesrc location={tmp_path}/%d.png ! pngdec ! {models}")
    errors = [error_of(subject, *pair) for pair in zip(frames, cases, strict=True)]
    print(f"{len(errors)} pictures: mean {np.mean(errors):.2%}, worst {max(errors):.2%}")
    assert np.mean(errors) < limit


def test_the_orientation_tag_is_followed(tmp_path):
    theirs = pictures("face", tmp_path)[3]
    (frame,) = frames_of(
        f"filesrc location={tmp_path}/3.png ! pngdec ! videoflip video-direction=180 "
        f"! taginject tags=image-orientation=rotate-180 ! {pipeline('face')}"
    )
    assert error_of("face", frame, (640, 480) - theirs) < 0.02


def test_frames_with_no_face():
    frames = frames_of(f"videotestsrc pattern=black num-buffers=3 ! {pipeline('face')}")
    assert [frame["objects"] for frame in frames] == [[]] * 3


@pytest.mark.parametrize(
    "model,family", [("hand_landmark_full", "face-mesh"), ("palm_detection_full", "blazeface")]
)
def test_a_family_that_does_not_fit(model, family):
    error = refusal(f"videotestsrc num-buffers=1 ! {infer(model, family)}")
    assert f"family={family} doesn't fit" in error and model in error
