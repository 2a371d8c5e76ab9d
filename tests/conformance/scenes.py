# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scenes for nntrack: things in front of a backdrop, and a planted detector that finds them."""

import functools
from dataclasses import dataclass

import numpy as np
from pictures import photograph
from PIL import Image
from results import blank, floats, lines, planted, stage

WIDTH, HEIGHT = 640, 480
RED, BLUE = (200, 40, 40), (40, 60, 200)


@dataclass
class Thing:
    x: float
    y: float = 200
    width: float = 40
    height: float = 100
    score: float = 0.9
    label: int = 0
    color: tuple | None = None  # With none, it isn't painted.

    @property
    def row(self):
        corners = [self.x, self.y, self.x + self.width, self.y + self.height]
        return [*np.divide(corners, [WIDTH, HEIGHT] * 2), self.score, self.label]


@functools.cache
def backdrop():
    return np.asarray(Image.fromarray(photograph("coffee.png")).resize((1200, 800)))


def paint(things, camera=(0, 0)):
    """The background has moved by `camera` pixels, which is under 280 across and 160 down."""
    left, top = 280 - round(camera[0]), 160 - round(camera[1])
    picture = backdrop()[top : top + HEIGHT, left : left + WIDTH].copy()
    for each in things:
        x, y = round(each.x), round(each.y)
        if each.color:
            picture[max(y, 0) : y + each.height, max(x, 0) : x + each.width] = each.color
    return picture


def rgb_frame(picture):
    height, width, _ = picture.shape
    caps = f"video/x-raw,format=RGB,width={width},height={height},framerate=30/1"
    return {"caps": caps, "data": picture.tobytes()}


def detector(scene, interval=1):
    """`scene` has a list of things for each frame."""
    count = max(1, *map(len, scene))
    first, *rest = (
        [floats([each.row for each in things] + [[0, 0, 0, 0, 0, -1]] * (count - len(things)))]
        for things in scene[::interval]
    )
    return stage(
        f"width=4 height=4 interval={interval}", planted(*first, then=rest), "post-messages=false"
    )


def timed(frames, rate):
    return [each | {"pts": i / rate, "live": False} for i, each in enumerate(frames)]


def play(scene, frames=None, settings="", rate=30, interval=1):
    """nnjson's line for each frame. The frames are black unless they are given."""
    frames = frames or [blank(WIDTH, HEIGHT)] * len(scene)
    return lines(f"{detector(scene, interval)} ! nntrack {settings}", *timed(frames, rate))


def tracks(played):
    return [[each.get("track") for each in line["objects"]] for line in played]
