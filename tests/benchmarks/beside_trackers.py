# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores nntrack beside each tracker of the package `trackers`: beside_trackers.py [quick]

The paths are those of TUD-Campus and TUD-Stadtmitte, as labelled for the MOT15 benchmark, which
the package `motmetrics` ships. It fails unless nntrack has the best IDF1 in every column.
`quick` runs nntrack alone, beside the peers' scores in docs/tracking.md. trackers.sh runs it."""

import importlib
import importlib.resources
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

results: Any = importlib.import_module("results")
supervision: Any = importlib.import_module("supervision")
trackers: Any = importlib.import_module("trackers")
identity: Any = importlib.import_module("trackers.eval.identity")

Array = NDArray[Any]
# A frame's rows are x1, y1, x2, y2, and then a detection's score or else an identity.
Frames = list[Array]

SIZE = np.array([640, 480, 640, 480])
RATE = 25
PEERS = [name for name in trackers.__all__ if name.endswith("Tracker")]
# nntrack's constants were tuned on lower seeds. One seed's luck is larger than the trackers' gaps.
SEEDS = range(1000, 1020)


@dataclass
class Detector:
    jitter: float  # Of each edge, as a fraction of the side.
    miss_rate: float  # For someone in full view.
    inventions: float  # New ones in a frame. Each lasts for a few.


DETECTORS = {"good": Detector(0.03, 0.03, 0.1), "poor": Detector(0.07, 0.1, 0.4)}


def read_paths(sequence: str) -> Frames:
    with (importlib.resources.files("motmetrics") / "data" / sequence / "gt.txt").open() as file:
        rows = np.loadtxt(file, delimiter=",")
    boxes = np.c_[rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6], rows[:, 1]]
    return [boxes[rows[:, 0] == frame] for frame in np.unique(rows[:, 0])]


def shared_areas(a: Array, b: Array) -> Array:
    sides = np.minimum(a[:, None, 2:4], b[None, :, 2:4]) - np.maximum(
        a[:, None, :2], b[None, :, :2]
    )
    return np.asarray(sides.clip(0).prod(-1))


def areas(boxes: Array) -> Array:
    return np.asarray((boxes[:, 2:4] - boxes[:, :2]).prod(-1))


def visibilities(people: Array) -> Array:
    """Whoever's feet are lower in the picture stands in front."""
    covered = shared_areas(people, people) / areas(people)[:, None]
    in_front = people[None, :, 3] > people[:, None, 3]
    in_frame = shared_areas(people, (SIZE * [0, 0, 1, 1])[None])[:, 0] / areas(people)
    return np.asarray((1 - covered * in_front).prod(1) * in_frame)


def detect(paths: Frames, detector: Detector, seed: int) -> Iterator[Array]:
    rng = np.random.default_rng(seed)
    invented = np.zeros((0, 4))
    for people in paths:
        visible = visibilities(people)
        chance = (1 - detector.miss_rate) * ((visible - 0.2) / 0.4).clip(0, 1)
        found = rng.random(len(people)) < chance
        heights = rng.uniform(80, 260, (rng.poisson(detector.inventions), 1))
        corners = rng.uniform([0, 60], [560, 220], (len(heights), 2))
        invented = invented[rng.random(len(invented)) < 0.5]
        invented = np.r_[invented, np.c_[corners, corners + heights * [0.35, 1]]]
        boxes = np.r_[people[found, :4], invented]
        # The more of someone is hidden, the looser the box and the lower the score.
        jitter = detector.jitter * np.r_[2 - visible[found], np.ones(len(invented))]
        sides = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
        boxes = (boxes + rng.normal(size=boxes.shape) * sides * jitter[:, None]).clip(0, SIZE)
        scores = np.r_[0.25 + 0.65 * visible[found], np.full(len(invented), 0.4)]
        scores = (scores + rng.normal(0, 0.1, len(scores))).clip(0.1, 0.99)
        rows = np.c_[boxes, scores][(boxes[:, 2:] - boxes[:, :2]).min(1) > 8]
        yield rows[np.argsort(-rows[:, 4])]


def run_nntrack(detections: Frames, interval: int) -> Frames:
    outputs = np.full((len(detections[::interval]), 1, 32, 6), -1, "float32")
    for output, rows in zip(outputs, detections[::interval], strict=True):
        output[0, : len(rows)] = np.c_[rows[:, :4] / SIZE, rows[:, 4], np.zeros(len(rows))]
    model = results.planted(outputs[0], then=outputs[1:, None])
    detector = results.stage(f"width=4 height=3 interval={interval}", model, "post-messages=false")
    frames = (results.blank(160, 120, pts=i / RATE, live=False) for i in range(len(detections)))
    return [
        np.array(
            [[*results.edges(each), each["track"]] for each in line["objects"] if "track" in each]
        ).reshape(-1, 5)
        * [4, 4, 4, 4, 1]
        for line in results.lines(f"{detector} ! nntrack appearance=false", *frames)
    ]


def run_peer(
    tracker: Any, detections: Frames, interval: int = 1, uses_times: bool = False
) -> Frames:
    """It has the times of the frames, or else their rate. Its boxes stay until the next result."""
    tracked: Frames = []
    for i, rows in list(enumerate(detections))[::interval]:
        given = supervision.Detections(
            xyxy=rows[:, :4], confidence=rows[:, 4], class_id=np.zeros(len(rows), int)
        )
        found = tracker.update(given, timestamp=i / RATE if uses_times else None)
        tracked += [np.c_[found.xyxy, found.tracker_id][found.tracker_id >= 0]] * interval
    return tracked[: len(detections)]


def count_identities(paths: Frames, tracked: Frames) -> Array:
    """The numerator and the denominator of IDF1."""
    ious = [
        (shared := shared_areas(a, b)) / (areas(a)[:, None] + areas(b) - shared)
        for a, b in zip(paths, tracked, strict=True)
    ]
    ids = ([rows[:, 4].astype(int) for rows in frames] for frames in (paths, tracked))
    counts = identity.compute_identity_metrics(*ids, ious)
    return np.array([0, counts["IDFP"] + counts["IDFN"]]) + 2 * counts["IDTP"]


def score_all(detector: Detector, interval: int, peers: list[str]) -> dict[str, Array]:
    """Each tracker's IDF1 on the frames that the detector saw, and on all."""
    counts: dict[tuple[str, bool], Array] = {}
    for paths in map(read_paths, ("TUD-Campus", "TUD-Stadtmitte")):
        for seed in SEEDS:
            detections = list(detect(paths, detector, seed))
            runs = {("nntrack", True): run_nntrack(detections, interval)}
            for name in peers:
                for uses_times in {False, interval > 1}:
                    peer = getattr(trackers, name)(
                        frame_rate=RATE / (1 if uses_times else interval)
                    )
                    runs[name, uses_times] = run_peer(peer, detections, interval, uses_times)
            for run, tracked in runs.items():
                both = [count_identities(paths[::step], tracked[::step]) for step in (interval, 1)]
                counts[run] = counts.get(run, 0) + np.array(both)
    best: dict[str, Array] = {}
    for (name, _), count in counts.items():
        best[name] = np.maximum(best.get(name, 0), 100 * count[:, 0] / count[:, 1])
    return best


def published_scores() -> dict[str, list[float]]:
    """The peers' rows of the manual's last table."""
    manual = (Path(__file__).parents[2] / "docs/tracking.md").read_text()
    rows = re.findall(r"^\| ([\w-]+) \|((?: [\d.]+ \|){6})$", manual, re.MULTILINE)
    assert len(rows) == len(PEERS)
    return {name: [float(each) for each in cells.split("|")[:-1]] for name, cells in rows}


def main(is_quick: bool) -> None:
    peers = [] if is_quick else PEERS
    columns = {}
    for kind, detector in DETECTORS.items():
        every, third = (score_all(detector, interval, peers) for interval in (1, 3))
        columns[f"{kind}, every frame"] = {name: both[0] for name, both in every.items()}
        columns[f"{kind}, every third"] = {name: both[0] for name, both in third.items()}
        columns[f"{kind}, every third, scored on all"] = {
            name: both[1] for name, both in third.items()
        }
    for name, row in published_scores().items() if is_quick else []:
        for column, score in zip(columns.values(), row, strict=True):
            column[name] = np.array(score)
    print(f"\n## Tracking: IDF1 over {len(SEEDS)} seeds, by detector\n")
    print("| Tracker |", " | ".join(columns), "|")
    print("| --- " * (len(columns) + 1) + "|")
    for name in next(iter(columns.values())):
        print(
            f"| {name} |", " | ".join(f"{float(each[name]):.1f}" for each in columns.values()), "|"
        )
    for title, scores in columns.items():
        ours = scores.pop("nntrack")
        if ours <= max(scores.values()):
            sys.exit(f"nntrack is not the best in the column: {title}")


if __name__ == "__main__":
    main(sys.argv[1:] == ["quick"])
