# SPDX-License-Identifier: LGPL-2.1-or-later
"""Saves turned and cut photographs of people, and the landmarks that MediaPipe's own Pose finds in
them and, in its video mode, in part of a clip. makers.sh runs this."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
from animations import read_frames
from mediapipe.python.solutions.pose import Pose

CLIP = os.environ["PEOPLE"]
# A man comes in through the lower edge, stands, and leaves through the right one.
VISIT = range(1245, 1360)
ASTRONAUT = "/usr/lib/python3/dist-packages/imageio/resources/images/astronaut.png"


def read(path):
    return cv2.imread(path)[..., ::-1]


def landmarks(pose, picture):
    found = pose.process(np.ascontiguousarray(picture)).pose_landmarks
    height, width = picture.shape[:2]
    return found and [[p.x * width, p.y * height, p.visibility] for p in found.landmark]


# Each photograph, the middle of its person, its scale, and the size of its pictures.
SUBJECTS = {
    "footballer": (read(os.environ["FOOTBALLER"]), (250, 190), 1.2, (640, 480)),
    "astronaut": (read(ASTRONAUT), (225, 256), 0.8, (640, 480)),
    "man": (*read_frames(CLIP, [1300]), (440, 210), 1, (700, 500)),
    "woman": (*read_frames(CLIP, [125]), (450, 210), 1.5, (540, 810)),
}
# Each view's turn, and where the person is, as fractions of the picture.
VIEWS = {f"turned{degrees:+}": (degrees, (0.5, 0.5)) for degrees in range(-45, 46, 15)} | {
    "cut-left": (0, (0.1, 0.5)),
    "cut-right": (0, (0.9, 0.5)),
    "cut-bottom": (0, (0.5, 0.9)),
}

photos, random = {}, np.random.default_rng(0)
with Pose(static_image_mode=True) as pose:
    for subject, (source, center, scale, size) in SUBJECTS.items():
        for view, (degrees, place) in VIEWS.items():
            turn = cv2.getRotationMatrix2D(center, degrees, scale)
            turn[:, 2] += np.multiply(place, size) - center
            picture = cv2.warpAffine(source, turn, size, borderMode=cv2.BORDER_REPLICATE)
            name = f"{view}-{subject}.png"
            cv2.imwrite(name, picture[..., ::-1])
            # How far MediaPipe moves when only the lowest bit of each sample changes.
            noisy = picture ^ random.integers(0, 2, picture.shape, np.uint8)
            photos[name] = {"plain": landmarks(pose, picture), "noisy": landmarks(pose, noisy)}
with Pose() as pose:
    video = dict(zip(VISIT, (landmarks(pose, f) for f in read_frames(CLIP, VISIT)), strict=True))
Path("landmarks.json").write_text(json.dumps({"photos": photos, "video": video}))
