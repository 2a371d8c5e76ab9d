# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clips made from a photo, in which the true path of every point is known, or from real frames."""

import cv2
import numpy as np
from PIL import Image

SIZE = (640, 480)
RATE = 30


def pose(center, degrees=0, scale=1, at=(320, 240)):
    """The 3x3 map that turns and scales a photo about `center`, and puts that point `at`."""
    angle = np.radians(degrees)
    turn = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.block([[turn, (at - turn @ center)[:, None]], [np.array([0, 0, 1])]])


def moved(points, mapping):
    return points[:, :2] @ mapping[:2, :2].T + mapping[:2, 2]


def render(photo, mapping, size=SIZE):
    """An RGB array, which is gray beyond the photo."""
    inverse = np.linalg.inv(mapping)[:2].ravel()
    picture = photo.transform(size, Image.AFFINE, inverse, Image.BILINEAR, fillcolor=(110,) * 3)
    return np.asarray(picture)


def with_noise(frame, deviation, random):
    """The same noise is added to each channel, so its luma has this standard deviation."""
    noise = deviation * random.standard_normal((*frame.shape[:2], 1), np.float32)
    return (frame + noise).round().clip(0, 255).astype(np.uint8)


def read_frames(path, numbers):
    """Yields consecutive frames of a video, as RGB arrays that OpenCV has decoded."""
    video = cv2.VideoCapture(str(path))
    video.set(cv2.CAP_PROP_POS_FRAMES, numbers[0])
    for _ in numbers:
        yield cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2RGB)


def save_clip(path, frames, rate=RATE):
    """Saves RGB arrays, and returns the launch text that plays them."""
    with open(path, "wb") as file:
        for frame in frames:
            file.write(frame.tobytes())
    height, width = frame.shape[:2]
    return (
        f"filesrc location={path} blocksize={frame.size} "
        f"! rawvideoparse format=rgb width={width} height={height} framerate={rate}/1"
    )
