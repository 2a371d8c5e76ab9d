# SPDX-License-Identifier: LGPL-2.1-or-later
"""nndetect's formats beyond plain boxes, format=auto, and the errors of a wrong format."""

import itertools
import re

import numpy as np
import pytest
from elements import Refused, apply, element, run, tensors
from formats import FLOAT32, Format
from results import blank, floats, labels, line, planted, stage
from scipy.special import expit, softmax
from test_detect import corners, overlap, rows

SIZE = "input-width=640 input-height=640"
BOX, CENTERED = [100, 60, 220, 300], [160, 180, 120, 240]
FRACTIONS = np.divide(BOX, 640)


def zeros(*shape):
    return np.zeros(shape, "float32")


def grid(n_values, *values, count=8400):
    x = zeros(1, n_values, count)
    x[0, : len(values), 7] = values
    return x


def table(n_values, *values, count=300):
    return grid(n_values, *values, count=count).transpose(0, 2, 1)


def found(output):
    first = output.tensors[0][0]
    return first[first[:, 5] >= 0]


def names(output):
    return re.search(r"tensor-names=\(string\)<(.*?)>", output.caps_text)[1].split(",")


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("number", [FLOAT32, Format("int8", 1 / 128, -20)], ids=str)
@pytest.mark.parametrize("end_to_end", [False, True])
@pytest.mark.parametrize("task,n_extras", [("pose", 15), ("seg", 8), ("obb", 1)])
def test_each_detection_keeps_its_extras(rng, task, n_extras, end_to_end, number, transposed):
    count = 40 if end_to_end else 210
    centered = np.dstack(
        [rng.uniform(0.1, 0.9, (2, count, 2)), rng.uniform(0.05, 0.3, (2, count, 2))]
    )
    boxes = (
        centered if task == "obb" or not end_to_end else np.array([corners(b) for b in centered])
    )
    scores = rng.random((2, count, 3)) ** 6
    if end_to_end:
        scores = np.dstack([scores[..., 0], rng.integers(0, 2, (2, count))])
    stored = number.store(np.dstack([boxes, scores, rng.uniform(-0.5, 1, (2, count, n_extras))]))
    prototypes = number.store(rng.uniform(-0.5, 1, (2, 8, 12, 10)))
    arrays = [stored if end_to_end != transposed else stored.transpose(0, 2, 1)]
    arrays += [prototypes] * (task == "seg")
    launch = element(
        "nndetect",
        format=f"{'yolo26' if end_to_end else 'yolov8'}-{task}",
        keypoints=5,
        iou=1,
        normalized=True,
        max_detections=9,
        classes=[1, 2],
        quant_scales=number.scale and [number.scale] * len(arrays),
        zero_points=number.scale and [number.zero] * len(arrays),
    )
    output = apply(launch, *arrays)
    for x, got, extras in zip(number.real(stored), *output.tensors[:2], strict=True):
        best, classes = (
            (x[:, 4], x[:, 5]) if end_to_end else (x[:, 4:7].max(1), x[:, 4:7].argmax(1))
        )
        classes = np.rint(classes)
        kept = [i for i in np.argsort(-best, kind="stable") if best[i] > 0.25 and classes[i] > 0][
            :9
        ]
        edges = x[kept, :4] if end_to_end and task != "obb" else corners(x[kept, :4])
        assert kept
        FLOAT32.check(got[: len(kept)], np.column_stack([edges, best[kept], classes[kept]]))
        FLOAT32.check(extras.reshape(9, -1)[: len(kept)], x[kept, -n_extras:])
        assert (got[len(kept) :, 5] == -1).all() and not extras[len(kept) :].any()
    expected = {"pose": "keypoints", "seg": "mask-coefficients", "obb": "angles"}[task]
    assert names(output)[1].strip() == expected
    if task == "seg":
        np.testing.assert_array_equal(output.tensors[2], prototypes)


def test_rotated_boxes_are_compared_as_they_lie():
    """Two bars that cross are two. Of three in a row, the dropped middle one drops the last."""
    bars = [
        [0, 0, 0.7, 0.9],
        [0, 0, 0.7 + np.pi / 2, 0.8],
        [300, 0, 0, 0.7],
        [300, 6, 0, 0.6],
        [300, 12, 0, 0.5],
    ]
    x = floats([[150 + x, 300 + y, 200, 20, score, angle] for x, y, angle, score in bars])
    output = apply(f"nndetect format=yolov8-obb {SIZE} iou=0.5", x.transpose(0, 2, 1))
    np.testing.assert_allclose(found(output)[:, 4], [0.9, 0.8, 0.7])


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("cut", ["joined", "logits", "rockchip", "yolo26"])
def test_heads(rng, cut, layout):
    arrays, boxes, scores = [], [], []
    for height, width in [(12, 16), (6, 8), (3, 4)]:
        bins = rng.normal(0, 2, (2, 64, height, width)).astype("float32")
        logits = rng.normal(-5, 2, (2, 7, height, width)).astype("float32")
        distances = np.einsum(
            "nebhw,b->nehw", softmax(bins.reshape(2, 4, 16, height, width), 2), range(16)
        )
        centers = np.array(np.meshgrid(range(width), range(height))) + 0.5
        edges = np.concatenate([centers - distances[:, :2], centers + distances[:, 2:]], 1)
        boxes.append(edges.reshape(2, 4, -1).transpose(0, 2, 1) / ([width, height] * 2))
        scores.append(expit(logits.astype(float)).reshape(2, 7, -1))
        arrays += {
            "joined": [np.concatenate([bins, logits], 1)],
            "logits": [logits, bins],
            "rockchip": [bins, expit(logits), expit(logits).sum(1, keepdims=True)],
            "yolo26": [distances.astype("float32"), logits],
        }[cut]
    arrays = [arrays[i] for i in rng.permutation(len(arrays))]
    arrays = [x if layout == "nchw" else x.transpose(0, 2, 3, 1) for x in arrays]
    expected = [
        rows(b, s.max(0), s.argmax(0), 0.25, 0.45, 100)
        for b, s in zip(np.concatenate(boxes, 1), np.concatenate(scores, 2), strict=True)
    ]
    assert expected[0][3][5] >= 0
    for name in ("yolov8-heads", "auto"):
        FLOAT32.check(apply(f"nndetect format={name}", *arrays).tensor, np.array(expected))


def test_yolox(rng):
    cells = np.array(
        [(x, y, s) for s in (8, 16, 32) for y in range(96 // s) for x in range(160 // s)]
    )
    x = rng.random((2, len(cells), 8)).astype("float32")
    centered = (
        np.dstack([x[..., :2] + cells[:, :2], np.exp(x[..., 2:4].astype(float))]) * cells[:, 2:]
    )
    expected = [
        rows(
            corners(b / [160, 96, 160, 96]),
            v[:, 4] * v[:, 5:].max(1),
            v[:, 5:].argmax(1),
            0.6,
            0.45,
            100,
        )
        for b, v in zip(centered, x, strict=True)
    ]
    launch = "nndetect format=yolox threshold=0.6 input-width=160 input-height="
    FLOAT32.check(apply(launch + "96", x).tensor, np.array(expected))
    with pytest.raises(Refused, match="expects 420 boxes for an input of 160x128, and found 315"):
        apply(launch + "128", x)


@pytest.mark.parametrize("order", [1, -1])
def test_a_query_of_rtdetr_may_be_several_classes(rng, order):
    logits = rng.normal(-1, 2, (2, 20, 5)).astype("float32")
    boxes = rng.uniform(0.2, 0.6, (2, 20, 4)).astype("float32")
    got = apply("nndetect format=rtdetr max-detections=30", *[logits, boxes][::order]).tensor
    for each, scores, centered in zip(got, expit(logits.astype(float)), boxes, strict=True):
        queries, classes = np.divmod(np.argsort(-scores.ravel())[:20], 5)
        FLOAT32.check(
            each[:20],
            np.column_stack([corners(centered[queries]), scores[queries, classes], classes]),
        )
        assert (each[20:, 5] == -1).all()


@pytest.mark.parametrize(
    "name,side,grids",
    [
        ("blazeface", 128, [(16, 2), (8, 6)]),
        ("blazeface", 192, [(48, 1)]),
        ("palm", 192, [(24, 2), (12, 6)]),
    ],
)
def test_mediapipe_s_boxes_are_merged(rng, name, side, grids):
    anchors = np.array(
        [
            [(x + 0.5) / n, (y + 0.5) / n]
            for n, k in grids
            for y in range(n)
            for x in range(n)
            for _ in range(k)
        ]
    )
    raw = rng.uniform(-9, 9, (2, len(anchors), 8 + (name == "palm"), 2)).astype("float32")
    raw[:, :, 1] += 40
    logits = rng.normal(-4, 2, (2, len(anchors), 1)).astype("float32")
    output = apply(
        f"nndetect format={name} max-detections=5", logits, raw.reshape(2, len(anchors), -1)
    )
    for x, scores, got, keypoints in zip(
        raw / side, expit(logits[..., 0]), *output.tensors, strict=True
    ):
        boxes, points = (
            corners(np.hstack([x[:, 0] + anchors, x[:, 1]])),
            x[:, 2:] + anchors[:, None],
        )
        left = [i for i in np.argsort(-scores) if scores[i] > 0.5]
        for row, each in zip(got, keypoints, strict=True):
            near = [i for i in left if overlap(boxes[left[0]], boxes[i]) > 0.3]
            FLOAT32.check(
                row, np.array([*np.average(boxes[near], 0, scores[near]), scores[left[0]], 0])
            )
            FLOAT32.check(each[:, :2], np.average(points[near], 0, scores[near]))
            left = [i for i in left if i not in near]


def test_movenet(rng):
    x = rng.uniform(0.3, 0.9, (2, 1, 17, 3)).astype("float32")
    x[0, 0, 0], x[1, ..., 2] = [0, 0, 0.1], 0.1
    boxes, keypoints = apply("nndetect format=auto", x).tensors
    points = x[0, 0][:, [1, 0, 2]]
    np.testing.assert_allclose(keypoints[0, 0], points)
    FLOAT32.check(
        boxes[0, 0],
        np.array([*points[1:, :2].min(0), *points[1:, :2].max(0), points[:, 2].mean(), 0]),
    )
    assert boxes[1, 0, 5] == -1


@pytest.mark.parametrize(
    "settings,shape,size,presence,count,score",
    [
        ("format=auto", (1, 1, 1, 1404), 3, 2, 468, expit(2)),
        ("format=auto", (1, 63), 3, 0.8, 21, 0.8),
        ("format=auto", (1, 195), 5, 0.8, 33, 0.8),
        ("format=landmarks keypoints=33", (1, 195), 5, 0.8, 33, 0.8),
        ("format=landmarks keypoints=35", (1, 195), 5, 0.8, 35, 0.8),
        ("format=landmarks keypoints=68", (1, 136), 2, None, 68, 1),
        ("format=landmarks", (1, 5, 2), 2, None, 5, 1),
    ],
)
def test_landmarks(rng, settings, shape, size, presence, count, score):
    x = rng.uniform(0, 640, shape).astype("float32")
    others = [] if presence is None else [floats([presence]), floats([0.1])]
    boxes, keypoints = apply(f"nndetect {SIZE} {settings}", x, *others).tensors
    FLOAT32.check(keypoints[0, 0, :, :2], x.reshape(-1, size)[:count, :2] / 640)
    assert boxes[0, 0, 4] == pytest.approx(score)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 3, 1, 2)], ids=["NHWC", "NCHW"])
def test_a_body_s_points_move_to_the_heat_map_s_mean(rng, order):
    raw = rng.uniform(-30, 670, (2, 39, 5)).astype("float32")
    logits = rng.normal(-5, 2, (2, 32, 64, 39)).astype("float32")
    arrays = raw.reshape(2, 195), floats([0.9], [0.9]), logits.transpose(order).copy()
    boxes, keypoints = apply(f"nndetect {SIZE} format=auto keypoints=35", *arrays).tensors
    expected, cells = raw[:, :35, :2] / 640, np.dstack(np.meshgrid(range(64), range(32)))
    n_moved = 0
    for picture, k in np.ndindex(2, 35):
        cell = (expected[picture, k] * [64, 32]).astype(int)
        near = (np.abs(cells - cell) <= 4).all(2)
        weights = expit(logits[picture, ..., k][near])
        if (cells == cell).all(2).any() and weights.max() >= 0.5:
            expected[picture, k] = np.average(cells[near], 0, weights) / [64, 32]
            n_moved += 1
    assert 5 < n_moved < 60
    FLOAT32.check(keypoints[:, 0, :, :2], expected)
    body = expected[0, :33][raw[0, :33, 3] > 0]
    FLOAT32.check(boxes[0, 0, :4], np.hstack([body.min(0), body.max(0)]))


LISTS = dict(
    boxes=floats([FRACTIONS[[1, 0, 3, 2]], [0, 0, 1, 1]]),
    classes=floats([17, 3]),
    scores=floats([0.9, 0.8]),
    count=floats(1),
)


@pytest.mark.parametrize("order", itertools.permutations(LISTS), ids="-".join)
def test_tensorflow_s_lists_in_any_order(order):
    step = tensors(*(LISTS[name] for name in order))
    reply = run("nndetect format=auto", step)
    np.testing.assert_allclose(found(reply.outputs[0]), [[*FRACTIONS, 0.9, 17]])
    named = run("nndetect format=ssd", step)
    assert named.outputs[0].data == reply.outputs[0].data and not named.warnings


@pytest.mark.parametrize("name", ["boxes", "auto"])
@pytest.mark.parametrize(
    "arrays",
    [
        [floats(BOX), np.array([17]), floats(0.9)],
        [np.array([[17, 3]]), floats([BOX, BOX]), floats([0.9, 0.1])],
        [
            np.array([[1]], "int32"),
            floats([BOX, BOX]),
            floats([0.9, 0.9]),
            np.array([[17, 3]], "int32"),
        ],
    ],
    ids=["torchvision", "D-FINE", "TensorRT"],
)
def test_ready_boxes(name, arrays):
    np.testing.assert_allclose(
        found(apply(f"nndetect format={name} {SIZE}", *arrays)), [[*FRACTIONS, 0.9, 17]]
    )


def yolox_cell():
    x = zeros(1, 8400, 85)
    x[0, 8000 + 10 * 20 + 10, :6] = [0.5, 0.5, np.log(4), np.log(6), 1, 0.9]
    return x


def sigmoid_logits():
    x = np.full((1, 300, 80), -6, "float32")
    x[0, 7, 79] = 2
    return [x, np.tile(floats(0.5, 0.5, 0.25, 0.5), (1, 300, 1))]


def softmax_logits():
    x = zeros(1, 100, 92)
    x[..., -1], x[0, 7, 0] = 20, 20 + np.log(9)
    return [x, np.tile(floats(*CENTERED) / 640, (1, 100, 1))]


PERSON, PROTOTYPES = [*BOX, 0.9, 0], zeros(1, 32, 160, 160)
# The tensors, their format, the one detection, and formats that they get mistaken for.
STOCK = {
    "yolov8": ([grid(84, *CENTERED, 0.9)], PERSON, ["yolov5"]),
    "yolov8 normalized=true": (
        [grid(84, 0.5, 0.5, 0.25, 0.5, 0.9)],
        [240, 160, 400, 480, 0.9, 0],
        [],
    ),
    "yolov8-pose": ([grid(56, *CENTERED, 0.9, *[150, 100, 0.8] * 17)], PERSON, ["yolov8"]),
    "yolov8-seg": ([grid(116, *CENTERED, 0.9), PROTOTYPES], PERSON, ["yolov8"]),
    "yolov8-obb": ([grid(20, *CENTERED, 0.9, *[0] * 14, -0.5)], PERSON, ["yolov8"]),
    "yolo26": ([table(6, *PERSON)], PERSON, ["yolov5"]),
    "yolo26-pose": ([table(57, *PERSON, *[150, 100, 0.8] * 17)], PERSON, ["yolov8-pose"]),
    "yolo26-seg": ([table(38, *PERSON), PROTOTYPES], PERSON, []),
    "yolo26-obb": ([table(7, *CENTERED, 0.9, 0, 0.5)], PERSON, []),
    "yolov5": ([table(85, *CENTERED, 1, 0.9, count=25200)], PERSON, []),
    "yolox": ([yolox_cell()], [272, 240, 400, 432, 0.9, 0], ["yolov5"]),
    "rtdetr": (sigmoid_logits(), [240, 160, 400, 480, 0.880797, 79], ["detr"]),
    "detr": (softmax_logits(), PERSON, ["rtdetr"]),
}


@pytest.mark.parametrize("name", STOCK)
def test_auto_knows_the_stock_models(name):
    arrays, expected, _ = STOCK[name]
    named = run(f"nndetect {SIZE} format={name}", tensors(*arrays))
    np.testing.assert_allclose(found(named.outputs[0]) * ([640] * 4 + [1, 1]), [expected], 1e-5)
    turned = [x.transpose(0, 2, 1) if x.ndim == 3 else x.transpose(0, 2, 3, 1) for x in arrays]
    for way in [arrays, arrays[::-1]] + [turned] * (name != "yolox"):
        reply = run(f"nndetect {SIZE} format=auto", tensors(*way))
        np.testing.assert_array_equal(reply.outputs[0].tensors[0], named.outputs[0].tensors[0])
        assert not reply.warnings + named.warnings


@pytest.mark.parametrize(
    "name,wrong", [(name, wrong) for name in STOCK for wrong in STOCK[name][2]]
)
def test_a_wrong_format_is_an_error_that_names_the_right_one(name, wrong):
    arrays = STOCK[name][0]
    if name == "yolov8":
        arrays = [arrays[0] + grid(84, *CENTERED, 0.9)[..., ::-1]]
        arrays[0][0, :4] = 300
    with pytest.raises(Refused, match=f"looks like format={name}$"):
        apply(f"nndetect {SIZE} format={wrong}", *arrays)


def test_centres_that_are_read_as_corners_are_an_error():
    x = table(6, 0.5, 0.5, 0.25, 0.25, 0.9, 3)
    with pytest.raises(Refused, match="a centre and two sides"):
        apply(f"nndetect {SIZE} format=auto", x)
    np.testing.assert_allclose(
        found(apply("nndetect format=rtdetr", x)), [[0.375, 0.375, 0.625, 0.625, 0.9, 3]]
    )


@pytest.mark.parametrize(
    "shapes,words",
    [
        (
            [(1, 85, 8400)],
            r"found 1x85x8400.*yolov8 \(81 classes\); .*obb \(80 classes\); yolox",
        ),
        ([(1, 8400, 7)], "yolov8 transposed=true"),
        ([(1, 84, 2100)], "for an input of 640x640, which fits no format"),
        ([(1, 3, 224, 224)], "found 1x3x224x224.*, which fits no format"),
        ([(1, 1000)], "found 1x1000"),
        ([(1, 2250, 12), (1, 2250, 1)], "found 1x2250x12, 1x2250x1"),
        ([(1, 20, 64)], "fits no format"),
        ([(1, 5, 100)], "fits no format"),
        ([(1, 6)], "can't tell.*yolo26"),
    ],
)
def test_auto_never_guesses(shapes, words):
    arrays = [zeros(*shape) for shape in shapes]
    with pytest.raises(Refused, match=words):
        apply(f"nndetect {SIZE} format=auto", *arrays)


def test_a_format_that_does_not_fit_names_one_that_does():
    with pytest.raises(
        Refused, match=r"yolo26 expects .* found 1x84x8400.*looks like format=yolov8$"
    ):
        apply("nndetect format=yolo26", zeros(1, 84, 8400))


def test_a_class_that_the_model_lacks_is_refused():
    with pytest.raises(Refused, match="classes holds 80, and this model's are 0 to 79"):
        apply("nndetect format=yolov8 classes=0,80", zeros(1, 84, 8400))


def first_object(model, attach="", detect="format=auto"):
    launch = stage("width=640 height=640", f"{model} ! nndetect {detect}", attach)
    (only,) = line(launch, blank(640, 640))["objects"]
    return only


def test_the_count_of_labels_decides():
    model = planted(grid(7, *CENTERED, 0.1, 0.6, 0.9))
    assert first_object(model, labels("a", "b", "c"))["label"] == "c"
    assert first_object(model, labels("a", "b"))["rotated"] == pytest.approx(
        [*CENTERED, np.degrees(0.9)]
    )


NAMES = {0: "it's", 1: "a \"b\" 'c' \\ é\x01"}


def test_the_metadata_decides_before_that():
    x = grid(12, *CENTERED, 0.1, 0.9, 1, 2, 3, 4, 5, 6)
    model = planted(
        x, metadata={"task": "pose", "names": NAMES, "kpt_shape": [3, 2], "end2end": False}
    )
    only = first_object(model)
    assert (only["label"], only["keypoints"]) == (NAMES[1], [[1, 2, 1], [3, 4, 1], [5, 6, 1]])
    assert first_object(model, labels(*"ab"))["label"] == "b"
    with pytest.raises(Refused, match=r"metadata says otherwise.*looks like format=yolov8-pose"):
        first_object(model, labels(*"abcdefgh"), "format=yolov8")


@pytest.mark.parametrize(
    "metadata,box",
    [
        ({"task": "detect", "head": "RTDETRDecoder"}, [240, 160, 160, 320]),
        ({"task": "detect", "args": {"nms": True}}, [320, 320, 160, 160]),
    ],
)
def test_rows_of_six_go_by_the_metadata(metadata, box):
    row = [0.5, 0.5, 0.25, 0.5] if "head" in metadata else [0.5, 0.5, 0.75, 0.75]
    only = first_object(planted(table(6, *row, 0.9, 1), metadata=metadata | {"names": NAMES}))
    assert (only["box"], only["class"]) == (box, 1)


def test_broken_names_are_an_error_unless_labels_are_set():
    model = planted(grid(5, *CENTERED, 0.9), metadata={"names": "{0: 'a"})
    assert first_object(model, labels("owl"))["label"] == "owl"
    with pytest.raises(Refused, match="can't be read, so set labels"):
        first_object(model)


def test_a_wrong_count_of_keypoints_is_named():
    with pytest.raises(Refused, match="with keypoints=17, and found 1x17x8400"):
        apply("nndetect format=yolov8-pose", zeros(1, 17, 8400))
    hand = tensors(grid(68, *CENTERED, 0.9, *[150, 100, 0.8] * 21))
    with pytest.raises(Refused, match="check format and keypoints"):
        run(f"nndetect {SIZE} format=yolov8-pose", hand)
    assert not run(f"nndetect {SIZE} format=yolov8-pose keypoints=21", hand).warnings
