# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores nntrack beside each tracker of the package `trackers`, on real detections of vtest.avi.

Each peer is scored with its default settings, and with the best that a search finds for each
detector, on the whole clip and with the truth in hand. trackers.sh runs it."""

import importlib
import inspect
import sys
from typing import Any

import numpy as np
from beside_trackers import PEERS, Frames, count_identities, run_peer

street: Any = importlib.import_module("street")
trackers: Any = importlib.import_module("trackers")

DETECTORS = ["yolox-nano", "fastestdet", "ssd-mobilenet"]
# nntrack's constants were tuned with YOLOX-nano, on the frames before this.
FIRST_HELD_OUT = 398
# A peer tries each of these that it has, in turn, and keeps what scores better.
SEARCH: dict[str, list[float]] = {
    "lost_track_buffer": [90, 150],
    "track_activation_threshold": [0.5, 0.6, 0.7, 0.8],
    "high_conf_det_threshold": [0.4, 0.5, 0.7],
    "minimum_iou_threshold": [0.05, 0.2],
    "minimum_iou_threshold_first_assoc": [0.05, 0.3],
    "minimum_iou_threshold_second_assoc": [0.2],
    "minimum_consecutive_frames": [1, 3],
    "buffer_ratio_first": [0.15, 0.6],
}

Settings = dict[str, float]


def idf1(truth: Frames, tracked: Frames, first: int = 0) -> float:
    numerator, denominator = count_identities(truth[first:], tracked[first:])
    return float(100 * numerator / denominator)


def track(name: str, settings: Settings, detections: Frames) -> Frames:
    return run_peer(getattr(trackers, name)(frame_rate=street.RATE, **settings), detections)


def search(name: str, truth: Frames, detections: Frames) -> Settings:
    best: Settings = {}
    best_score = idf1(truth, track(name, best, detections))
    for key, values in SEARCH.items():
        for value in values if key in inspect.signature(getattr(trackers, name)).parameters else []:
            score = idf1(truth, track(name, best | {key: value}, detections))
            if score > best_score:
                best, best_score = best | {key: value}, score
    return best


def print_row(title: str, truth: Frames, columns: list[dict[str, Frames]], first: int = 0) -> None:
    """Each column has its best tracker's score, and how many tracks that gave."""
    cells = []
    for runs in columns:
        name = max(runs, key=lambda each: idf1(truth, runs[each], first))
        n_tracks = len(np.unique(np.concatenate(runs[name][first:])[:, 4]))
        named = f", {name.removesuffix('Tracker')}" if len(runs) > 1 else ""
        cells.append(f"{idf1(truth, runs[name], first):.1f} ({n_tracks}){named}")
    print(f"| {title} |", " | ".join(cells), "|", flush=True)


def main(detectors: list[str]) -> None:
    print("\n## Tracking vtest.avi: IDF1, and the number of tracks\n")
    print("| Detector and clip | nntrack | By boxes alone | Best peer | Best peer, searched |")
    print("| --- " * 5 + "|")
    for detector in detectors:
        searched: dict[str, Settings] = {}
        for clip in street.CLIPS:
            truth = street.true_people(clip)
            ours = street.find_people(
                detector, clip, trackers=["nntrack", "nntrack appearance=false"]
            )
            detections = street.rows_of(ours[0], "score")
            searched = searched or {name: search(name, truth, detections) for name in PEERS}
            columns = [{"nntrack": street.rows_of(each, "track")} for each in ours]
            columns.append({name: track(name, {}, detections) for name in PEERS})
            columns.append({name: track(name, searched[name], detections) for name in PEERS})
            print_row(f"{detector}, {clip}", truth, columns)
            if (detector, clip) == (DETECTORS[0], "forwards"):
                print_row(f"{detector}, its second half", truth, columns, FIRST_HELD_OUT)


if __name__ == "__main__":
    main(sys.argv[1:] or DETECTORS)
