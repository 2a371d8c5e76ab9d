# SPDX-License-Identifier: LGPL-2.1-or-later
"""Outputs of every detector's format, made by encoding known objects as its makers' model would.

As in a real model, each other candidate has a box near its own cell, and low scores."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

YOLOV5_ANCHORS = np.reshape(
    [10, 13, 16, 30, 33, 23, 30, 61, 62, 45, 59, 119, 116, 90, 156, 198, 373, 326], (3, 3, 2)
)


@dataclass
class Planted:
    arrays: list
    rows: np.ndarray  # What nndetect must give: edges as fractions, score and class.
    extras: np.ndarray | None = None  # Its second tensor's rows.
    settings: str = ""  # What the format needs beside its name.


def to_edges(centered):
    return np.hstack([centered[:, :2] - centered[:, 2:] / 2, centered[:, :2] + centered[:, 2:] / 2])


class Scene:
    """Two objects in an input of this size, and candidates among which two stand for them."""

    def __init__(self, rng, width, height, n_classes):
        self.rng, self.size, self.n_classes = rng, np.array([width, height]), n_classes
        self.scale = np.tile(self.size, 2)
        centers = (
            np.array([[0.3, 0.3], [0.7, 0.65]]) + rng.uniform(-0.05, 0.05, (2, 2))
        ) * self.size
        self.objects = np.hstack([centers, rng.uniform(40, 60, (2, 2))])
        self.scores = np.array([0.97, 0.93])
        self.classes = np.array([n_classes - 1, rng.integers(n_classes)])

    def rows(self, classes=None):
        classes = self.classes if classes is None else np.broadcast_to(classes, 2)
        return np.column_stack([to_edges(self.objects) / self.scale, self.scores, classes])

    def grid(self, levels):
        """Levels are pairs of a stride and a count of anchors, which vary fastest."""
        self.cells = np.array(
            [
                (x, y, stride)
                for stride, n_anchors in levels
                for y in range(-(-self.size[1] // stride))
                for x in range(-(-self.size[0] // stride))
                for _ in range(n_anchors)
            ],
            float,
        )
        corner, stride = self.cells[:, :2], self.cells[:, 2:]
        offsets = self.rng.uniform(0.1, 0.9, corner.shape)
        sides = self.rng.uniform(1.2, 4, corner.shape)
        self.boxes = np.hstack([corner + offsets, sides]) * stride
        owns = (corner == self.objects[:, None, :2] // stride).all(2) & (stride[:, 0] == 16)
        return self.plant(owns.argmax(1))

    def queries(self, count):
        self.boxes = self.rng.uniform([0.1, 0.1, 0.02, 0.02], [0.9, 0.9, 0.2, 0.2], (count, 4))
        self.boxes *= self.scale
        return self.plant(np.arange(2))

    def plant(self, at):
        self.at, count = at, len(self.boxes)
        self.boxes[at] = self.objects
        self.chances = self.low(count, self.n_classes)
        self.chances[at, self.classes] = self.scores
        self.best = self.chances.max(1, keepdims=True)
        self.winner = self.chances.argmax(1)[:, None]
        return self

    def low(self, *shape):
        return self.rng.random(shape, "float32") * 0.004 + 1e-4

    def with_objectness(self, share=0.5):
        """An objectness and classes' scores whose product is the score."""
        objectness, chances = self.best.copy(), self.chances * 40
        objectness[self.at, 0] = self.scores**share
        chances[self.at, self.classes] = self.scores ** (1 - share)
        return np.hstack([objectness, chances])

    def extras(self, task, unit):
        """Each candidate's values for the task, and those that nndetect must give."""
        count = len(self.boxes)
        if task == "pose":
            offsets = self.rng.uniform(-0.4, 0.4, (count, 17, 2)) * self.boxes[:, None, 2:]
            points, seen = self.boxes[:, None, :2] + offsets, self.rng.random((count, 17, 1))
            values = np.dstack([points / unit, seen]).reshape(count, -1)
            return values, np.dstack([points / self.size, seen])[self.at]
        values = {
            "": lambda: np.zeros((count, 0)),
            "obb": lambda: self.rng.uniform(-np.pi / 4, 3 * np.pi / 4, (count, 1)),
            "seg": lambda: self.rng.normal(0, 0.6, (count, 32)),
        }[task]()
        return values, values[self.at] if task else None

    def prototypes(self, task):
        return [self.rng.random((1, 32, *self.size[::-1] // 4), "float32")] * (task == "seg")

    def unit(self):
        """Some exports divide their positions by the input's size."""
        return self.size if self.rng.random() < 0.4 else np.ones(2)

    def levels(self, values, n_anchors=1):
        """Each scale's values, as [1, channels, height, width]."""
        return [
            values[self.cells[:, 2] == stride]
            .reshape(1, *self.size[::-1] // stride, n_anchors * values.shape[1])
            .transpose(0, 3, 1, 2)
            for stride in np.unique(self.cells[:, 2]).astype(int)
        ]

    def offsets(self):
        """In strides, with logarithms for the sides."""
        boxes = self.boxes / self.cells[:, 2:]
        return np.hstack([boxes[:, :2] - self.cells[:, :2], np.log(boxes[:, 2:])])


ONE_ANCHOR, THREE_ANCHORS = ([(stride, n) for stride in (8, 16, 32)] for n in (1, 3))


def yolov8(scene, task=""):
    unit = scene.grid(ONE_ANCHOR).unit()
    # Some exports leave their keypoints in pixels.
    values, extras = scene.extras(task, unit if scene.rng.random() < 0.5 else 1)
    x = np.hstack([scene.boxes / np.tile(unit, 2), scene.chances, values])
    return Planted([x.T[None], *scene.prototypes(task)], scene.rows(), extras)


def yolo26(scene, task=""):
    unit = scene.queries(scene.rng.choice([100, 300])).unit()
    values, extras = scene.extras(task, unit)
    boxes = (scene.boxes if task == "obb" else to_edges(scene.boxes)) / np.tile(unit, 2)
    x = np.hstack([boxes, scene.best, scene.winner, values])
    return Planted([x[None], *scene.prototypes(task)], scene.rows(), extras)


def yolov5(scene, task=""):
    unit = scene.grid(THREE_ANCHORS).unit()
    values, extras = scene.extras(task, unit)
    x = np.hstack([scene.boxes / np.tile(unit, 2), scene.with_objectness(), values])
    return Planted([x[None], *scene.prototypes(task)], scene.rows(), extras)


def yolox(scene):
    x = np.hstack([scene.grid(ONE_ANCHOR).offsets(), scene.with_objectness()])
    return Planted([x[None]], scene.rows())


def yolov5_heads(scene, cut=None):
    scene.grid(THREE_ANCHORS)
    corner, stride = scene.cells[:, :2], scene.cells[:, 2:]
    anchors = YOLOV5_ANCHORS[np.log2(stride[:, 0] / 8).astype(int), np.arange(len(stride)) % 3]
    x = np.hstack(
        [
            (scene.boxes[:, :2] / stride - corner + 0.5) / 2,
            np.sqrt(scene.boxes[:, 2:] / anchors) / 2,
            scene.with_objectness(),
        ]
    )
    cut = cut or scene.rng.choice(["scores", "logits", "five axes"])
    levels = scene.levels(x if cut == "scores" else logit(x), 3)
    if cut == "five axes":
        levels = [x.reshape(1, 3, -1, *x.shape[2:]).transpose(0, 1, 3, 4, 2) for x in levels]
    return Planted(levels, scene.rows())


def yolov8_heads(scene):
    scene.grid(ONE_ANCHOR)
    centers = np.tile(scene.cells[:, :2] + 0.5, 2)
    distances = np.abs(to_edges(scene.boxes) / scene.cells[:, 2:] - centers)
    # The two bins beside a distance share all the weight.
    weights = np.maximum(1 - np.abs(distances[..., None] - np.arange(16)), 1e-9)
    bins = np.log(weights) - np.log(weights).mean(2, keepdims=True)
    bins, logits = bins.reshape(-1, 64), logit(scene.chances)
    parts = [[np.hstack([bins, logits])], [bins, logits], [bins, scene.chances]]
    chosen = parts[scene.rng.integers(3)]
    return Planted([x for part in chosen for x in scene.levels(part)], scene.rows())


def yolov7(scene):
    scene.queries(scene.rng.choice([2, 7, 56, 300]))
    x = np.hstack([0 * scene.best, to_edges(scene.boxes), scene.winner, scene.best])
    return Planted([x], scene.rows())


def corners(scene, kind=None):
    kind = kind or scene.rng.choice(
        ["YOLO-NAS", "PP-YOLOE", "UltraLight", "joined", "YOLOv5", "lists"]
    )
    if kind == "UltraLight":
        scene.grid([(8, 3), (16, 2), (32, 2), (64, 3)])
        arrays = [np.hstack([1 - scene.best, scene.best]), to_edges(scene.boxes) / scene.scale]
        return Planted([x[None] for x in arrays], scene.rows(1))
    scene.grid(THREE_ANCHORS if kind == "YOLOv5" else ONE_ANCHOR)
    edges = to_edges(scene.boxes)
    arrays = {
        "YOLO-NAS": [edges, scene.chances],
        "PP-YOLOE": [edges, scene.chances.T],
        "joined": [np.hstack([edges, scene.best, scene.winner])],
        "YOLOv5": [np.hstack([edges, scene.best, scene.winner])],
        "lists": [edges, scene.best, scene.winner],
    }[kind]
    return Planted([x[None] for x in arrays], scene.rows())


def ssd_anchors(scene):
    scene.grid([(16, 5), (32, 5)])
    stride = scene.cells[:, 2:]
    sides = scene.rng.uniform(2, 3, (len(stride), 2))
    anchors = np.hstack([scene.cells[:, :2] + 0.5, sides]) * stride
    shift = (scene.boxes[:, :2] - anchors[:, :2]) / anchors[:, 2:] * 10
    offsets = np.hstack([shift, np.log(scene.boxes[:, 2:] / anchors[:, 2:]) * 5])[:, [1, 0, 3, 2]]
    scores = scene.chances if scene.rng.random() < 0.5 else logit(scene.chances)
    listed = ",".join(f"{number:.7f}" for number in (anchors / scene.scale).ravel())
    return Planted([scores[None], offsets[None]], scene.rows(), settings=f"anchors={listed}")


def yunet(scene):
    scene.grid(ONE_ANCHOR)
    stride = scene.cells[:, 2:]
    points = scene.boxes[:, None, :2] + scene.rng.uniform(-15, 15, (len(stride), 5, 2))
    offsets = (points / stride[:, None] - scene.cells[:, None, :2]).reshape(-1, 10)
    parts = [scene.best**0.5, scene.best**1.5, scene.offsets(), offsets]
    arrays = [part[stride[:, 0] == each][None] for part in parts for each in (8, 16, 32)]
    return Planted(
        arrays, scene.rows(0), np.dstack([points[scene.at] / scene.size, np.ones((2, 5))])
    )


def fastestdet(scene):
    scene.grid([(16, 1)])
    objectness, chances = np.hsplit(scene.with_objectness(0.3), [1])
    shift = np.arctanh(scene.boxes[:, :2] / 16 - scene.cells[:, :2])
    sides = logit(scene.boxes[:, 2:] / scene.size)
    x = np.hstack([objectness ** (1 / 0.6), shift, sides, chances ** (1 / 0.4)])
    return Planted(scene.levels(x), scene.rows())


def detr(scene):
    scene.queries(100)
    chances = scene.chances / scene.n_classes
    chances[scene.at, scene.classes] = scene.scores
    logits = np.log(np.hstack([chances, 1 - chances.sum(1, keepdims=True)])) + 6
    return Planted([logits[None], scene.boxes[None] / scene.scale], scene.rows())


def rtdetr(scene):
    boxes = scene.queries(300).boxes / scene.scale
    arrays = [
        [logit(scene.chances), boxes],
        [np.hstack([boxes, scene.chances])],
        [np.hstack([boxes, scene.best, scene.winner])],
    ][scene.rng.integers(3)]
    return Planted([x[None] for x in arrays], scene.rows())


def ssd(scene):
    boxes = to_edges(scene.queries(scene.rng.choice([4, 10, 63, 100])).boxes) / scene.scale
    lists = [boxes[None][..., [1, 0, 3, 2]], scene.winner.T, scene.best.T, np.array([len(boxes)])]
    return Planted(lists, scene.rows())


def boxes(scene):
    edges = to_edges(scene.queries(scene.rng.choice([2, 4, 63, 300])).boxes)
    return Planted([edges[None], scene.winner.T, scene.best.T], scene.rows())


def mediapipe(scene, side, levels, n_keypoints):
    scene = Scene(scene.rng, side, side, 1).grid(levels)
    anchors = (scene.cells[:, :2] + 0.5) * scene.cells[:, 2:]
    points = scene.rng.uniform(-15, 15, (len(anchors), n_keypoints, 2))
    x = np.hstack(
        [scene.boxes[:, :2] - anchors, scene.boxes[:, 2:], points.reshape(len(anchors), -1)]
    )
    placed = (points + anchors[:, None])[scene.at] / side
    extras = np.dstack([placed, np.ones((2, n_keypoints))])
    size = f"input-width={side} input-height={side}"
    return Planted([x[None], logit(scene.best)[None]], scene.rows(), extras, size)


def blazepose(scene):
    """Its boxes are the squares around the circles that the first two keypoints give."""
    planted = mediapipe(scene, 224, [(8, 2), (16, 2), (32, 6)], 4)
    centers, rims = planted.extras[:, 0, :2], planted.extras[:, 1, :2]
    radii = np.linalg.norm(rims - centers, axis=1, keepdims=True)
    planted.rows[:, :4] = np.hstack([centers - radii, centers + radii])
    return planted


def one_object(points, seen, score):
    row = [*points.min(0), *points.max(0), score, 0]
    return np.array([row]), np.column_stack([points, seen])[None]


def movenet(scene):
    points, seen = scene.rng.uniform(0.2, 0.8, (17, 2)), scene.rng.uniform(0.5, 1, 17)
    x = np.column_stack([points[:, ::-1], seen])[None, None]
    return Planted([x], *one_object(points, seen, seen.mean()))


def landmarks(scene):
    count = scene.rng.choice([468, 478])
    points = scene.rng.uniform(0.2, 0.8, (count, 2))
    x = np.column_stack([points * scene.size, scene.rng.normal(0, 9, count)]).reshape(1, 1, 1, -1)
    return Planted([x, logit([[0.9]])], *one_object(points, np.ones(count), 0.9))


MAKERS = {
    "yolox": yolox,
    "yolov5": yolov5,
    "yolov5-seg": lambda scene: yolov5(scene, "seg"),
    "yolov5-heads": yolov5_heads,
    "yolov7": yolov7,
    "yolov8-heads": yolov8_heads,
    "corners": corners,
    "ssd-anchors": ssd_anchors,
    "yunet": yunet,
    "fastestdet": fastestdet,
    "detr": detr,
    "rtdetr": rtdetr,
    "ssd": ssd,
    "boxes": boxes,
    "blazeface": lambda scene: mediapipe(scene, 128, [(8, 2), (16, 6)], 6),
    "palm": lambda scene: mediapipe(scene, 192, [(8, 2), (16, 6)], 7),
    "blazepose": blazepose,
    "movenet": movenet,
    "landmarks": landmarks,
} | {
    f"{maker.__name__}{task and '-'}{task}": lambda scene, maker=maker, task=task: maker(
        scene, task
    )
    for maker in (yolov8, yolo26)
    for task in ("", "pose", "seg", "obb")
}


def as_float32(arrays):
    return [np.asarray(x, "float32") for x in arrays]
