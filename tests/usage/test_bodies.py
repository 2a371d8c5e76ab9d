# SPDX-License-Identifier: LGPL-2.1-or-later
"""MediaPipe's body detector and landmarks, against its own Pose and on clips with a known truth."""

import functools
import json

import cv2
import numpy as np
import pytest
from animations import pose, read_frames, render, save_clip
from catalogue import fetched
from launching import frames_of, refusal
from models import litert_library
from PIL import Image
from test_follow import errors_along, points_of
from test_makers import answers

pytestmark = pytest.mark.full

CLIP = "one-by-one-person-detection.mp4"
SHOULDERS, HIPS = [11, 12], [23, 24]
# The hips of the man in frame 1300.
MAN = np.array([440, 230])


def infer(name, settings=""):
    return f"nninfer model={fetched(name)} model::library={litert_library()} {settings}"


def people_in(source, first="", second="", between="nntrack"):
    models = f"{infer('pose-detector', first)} ! {between} ! {infer('pose-landmarks', second)}"
    return [frame["objects"] for frame in frames_of(f"{source} ! {models}")]


def bodies(objects):
    return [each for each in objects if len(each.get("keypoints", [])) == 33]


def torso_x(body):
    return points_of(body)[SHOULDERS + HIPS, 0].mean()


@functools.cache
def by_mediapipe():
    return json.loads((answers("mediapipe_bodies") / "landmarks.json").read_text())


@functools.cache
def man():
    return Image.fromarray(*read_frames(fetched(CLIP), [1300]))


def error_of(ours, theirs):
    """The mean over the points that MediaPipe calls visible, in lengths of its torso."""
    ours, theirs = np.array(ours)[:, :2], np.array(theirs)
    torso = np.linalg.norm(theirs[SHOULDERS, :2].mean(0) - theirs[HIPS, :2].mean(0))
    return np.linalg.norm(ours - theirs[:, :2], axis=1)[theirs[:, 2] > 0.5].mean() / torso


def report(title, errors):
    mean, median, worst = np.mean(errors), np.median(errors), max(errors)
    print(f"{title}, {len(errors)}: mean {mean:.2%}, median {median:.2%}, worst {worst:.2%}")


@pytest.mark.parametrize("kind,least", [("turned", 28), ("cut", 10)])
def test_photographs(tmp_path, kind, least):
    photos = by_mediapipe()["photos"]
    names = [name for name in photos if name.startswith(kind) and photos[name]["plain"]]
    for i, name in enumerate(names):
        (tmp_path / f"{i}.png").symlink_to(answers("mediapipe_bodies") / name)
    found = people_in(f"multifilesrc location={tmp_path}/%d.png ! pngdec", between="identity")
    errors, visibility_errors = [], []
    for name, objects in zip(names, found, strict=True):
        (body,) = bodies(objects)
        theirs = photos[name]["plain"]
        assert body["label"] == "person" and len(body["earlier"][0]["keypoints"]) == 4
        visibility_errors.append(np.abs(np.array(body["keypoints"]) - theirs)[:, 2].mean())
        errors.append(error_of(body["keypoints"], theirs))
    report(kind, errors)
    pairs = [(photos[name]["noisy"], photos[name]["plain"]) for name in names]
    report("MediaPipe, with noise of one level", [error_of(*pair) for pair in pairs if pair[0]])
    assert len(errors) >= least and np.mean(errors) < 0.02 and np.median(errors) < 0.01
    assert np.mean(visibility_errors) < 0.02


def test_a_visit_is_followed_as_in_mediapipe_s_video_mode(tmp_path):
    """MediaPipe's Pose takes any video to have 30 frames a second."""
    theirs = by_mediapipe()["video"]
    clip = save_clip(tmp_path / "clip", read_frames(fetched(CLIP), list(map(int, theirs))))
    found = [bodies(objects) for objects in people_in(clip, "interval=10")]
    assert [len(each) for each in found] == [int(bool(each)) for each in theirs.values()]
    assert not found[-1] and {each[0]["track"] for each in found if each} == {1}
    pairs = zip(found, theirs.values(), strict=True)
    errors = [error_of(ours[0]["keypoints"], points) for ours, points in pairs if points]
    report("video", errors)
    assert len(errors) > 100 and np.mean(errors) < 0.02


def test_a_body_that_rolls_keeps_its_landmarks_and_its_box(tmp_path):
    poses = [pose(MAN, degrees, 0.9) for degrees in range(0, 181, 5)]
    clip = save_clip(tmp_path / "clip", (render(man(), each) for each in poses))
    found = [body for (body,) in map(bodies, people_in(clip, "interval=100"))]
    assert {each["track"] for each in found} == {1}
    assert errors_along(found, poses, (11, 23)).max() < 0.15
    for each in found:
        x, y, width, height = each["box"]
        hips = points_of(each)[HIPS].mean(0)
        assert np.linalg.norm(hips - [x + width / 2, y + height / 2]) < 0.1 * width


def test_two_people_keep_their_own_landmarks_and_tracks(tmp_path):
    """They come near enough for their square boxes to overlap, and then one leaves."""
    figure = man().crop((345, 0, 535, 432))
    places = [*range(100, 250, 15), *range(250, -220, -15)]
    frames = []
    for x in places:
        frame = man().copy()
        frame.paste(figure.transpose(Image.FLIP_LEFT_RIGHT), (x - 60, 0))
        frames.append(np.asarray(frame))
    found = people_in(save_clip(tmp_path / "clip", frames))
    tracks = set()
    for x, objects in zip(places, found, strict=True):
        *walker, stander = sorted(bodies(objects), key=torso_x)
        assert torso_x(stander) == pytest.approx(440, abs=15)
        tracks.add(("stander", stander["track"]))
        if x >= 0:
            assert [torso_x(each) for each in walker] == pytest.approx([x + 35], abs=15)
            tracks.add(("walker", walker[0]["track"]))
        elif x < -150:
            assert not walker
    assert len(tracks) == 2


def walking_in_front(shifts):
    """Yields frames in which a visitor in black, moved right by each shift, covers the man."""
    (visit,), (room,) = (read_frames(fetched(CLIP), [number]) for number in (825, 1385))
    mask = cv2.morphologyEx((visit.max(2) < 70).astype("u1"), cv2.MORPH_CLOSE, np.ones((9, 9)))
    head = np.s_[:110, 400:480]
    mask[head] |= cv2.absdiff(visit, room).sum(2)[head] > 120
    mask[:, :340] = mask[:, 520:] = 0
    for shift in shifts:
        yield np.where(np.roll(mask, shift, 1)[..., None], np.roll(visit, shift, 1), man())


@pytest.mark.parametrize(
    "shifts",
    [range(208, -170, -12), range(-208, 170, 19), [*range(-144, 0, 12), *range(0, -160, -12)]],
    ids=["leftwards", "rightwards", "turns back"],
)
def test_a_person_who_hides_another_keeps_their_own_track(tmp_path, shifts):
    found = list(map(bodies, people_in(save_clip(tmp_path / "clip", walking_in_front(shifts), 15))))
    walker, stander = [], []
    for shift, each in zip(shifts, found, strict=True):
        for body in each:
            if abs(torso_x(body) - 432 - shift) < 15:
                walker.append(body["track"])
            elif abs(torso_x(body) - MAN[0]) < 15:
                stander.append(body["track"])
    assert len(walker) > 0.75 * len(shifts) and len(found[0]) == len(found[-1]) == 2
    assert len(set(walker)) == len(set(stander)) == 1 and walker[0] != stander[0]


def test_the_foot_of_a_table_is_nobody(tmp_path):
    """The detector takes it for a person, and the second model finds a different body in it."""
    clip = save_clip(tmp_path / "clip", read_frames(fetched(CLIP), range(20, 30)))
    assert all(frame["objects"] for frame in frames_of(f"{clip} ! {infer('pose-detector')}"))
    assert not any(people_in(clip, between="identity")) and not any(people_in(clip, "interval=3"))
    tracked = people_in(clip, "interval=3", between="nntrack start-score=0")
    assert all(tracked) and not any(map(bodies, tracked))


def test_nobody_gets_a_neighbour_s_landmarks(tmp_path):
    """People pass behind each other and behind a sign, and another model finds them."""
    clip = save_clip(tmp_path / "clip", read_frames(fetched("vtest.avi"), range(18, 44)), 10)
    detector = f"nninfer model={fetched('yolox-nano')} classes=person"
    frames = frames_of(f"{clip} ! {detector} ! nntrack ! {infer('pose-landmarks')}")
    found = [body for frame in frames for body in bodies(frame["objects"])]
    assert len(found) > 80
    for body in found:
        x, _, width, _ = body["box"]
        assert x - 1 < torso_x(body) < x + width + 1


@pytest.fixture
def still(tmp_path):
    return save_clip(tmp_path / "still", [np.asarray(man())] * 2)


def test_one_person_who_is_detected_many_times_has_one_skeleton(still):
    for between in ("identity", "nntrack"):
        for objects in people_in(still, "decode::iou=1 decode::max-detections=3", "", between):
            assert len(objects) == 3 and len(bodies(objects)) == 1


@pytest.mark.parametrize("settings", ["follow=false", "follow=false smooth=false", "interval=2"])
def test_the_crop_s_two_points_are_never_given_out(still, settings):
    found = people_in(still, second=settings)
    assert [len(each["keypoints"]) for (each,) in found] == [33, 33]


def test_coco_s_keypoints_do_not_turn_the_crop(still):
    (usual,) = people_in(still)[0]
    frames = frames_of(f"{still} ! {infer('movenet')} ! {infer('pose-landmarks')}")
    (body,) = frames[0]["objects"]
    assert error_of(body["keypoints"], usual["keypoints"]) < 0.15


def test_the_detector_s_box_holds_the_body_and_not_only_the_face(still):
    (body,) = people_in(still)[0]
    x, y, width, height = body["box"]
    assert (np.abs(points_of(body) - [x + width / 2, y + height / 2]) < 0.55 * height).all()


@pytest.mark.parametrize(
    "between,to_stored,limit",
    [
        (
            "videoflip video-direction=180 ! taginject tags=image-orientation=rotate-180",
            (-1, -1),
            0.005,
        ),
        ("videoscale ! video/x-raw,width=384,height=432,pixel-aspect-ratio=2/1", (0.5, 1), 0.08),
    ],
    ids=["upside down", "anamorphic"],
)
def test_frames_that_are_not_stored_as_they_are_shown(tmp_path, between, to_stored, limit):
    clip = save_clip(
        tmp_path / "clip", [render(man(), pose(MAN, 35, 0.9, (384, 216)), (768, 432))] * 3
    )
    for (plain,), (body,) in zip(people_in(clip), people_in(f"{clip} ! {between}"), strict=True):
        shown = points_of(body) / to_stored + np.less(to_stored, 0) * [768, 432]
        assert error_of(shown, plain["keypoints"]) < limit


@pytest.mark.parametrize(
    "model,family", [("pose-detector", "blazeface"), ("pose-landmarks", "hand-landmarks")]
)
def test_a_family_that_does_not_fit(model, family):
    error = refusal(f"videotestsrc num-buffers=1 ! {infer(model, f'family={family}')}")
    assert f"family={family} doesn't fit" in error
