# SPDX-License-Identifier: LGPL-2.1-or-later
"""nndetect gives a model's objects, or an error: never other objects."""

import re

import detectors
import numpy as np
import pytest
from detectors import MAKERS, Scene, as_float32
from elements import BUILD, WRAPPER, Refused, apply, run, tensors
from interface import read_facts
from results import blank, floats, labels, line, stage
from results import planted as planted_model

SIZE = "input-width=640 input-height=640"
SIZES = [(128, 96), (160, 160), (192, 128), (256, 192)]
# With those at which one format has the shape of another's published model.
CLASS_COUNTS = [1, 2, 3, 4, 15, 16, 29, 43, 52, 53, 79, 80, 81, 91, 92, 191]


def check(output, planted, note=""):
    rows = output.tensors[0][0]
    rows = rows[rows[:, 5] >= 0]
    np.testing.assert_allclose(rows, planted.rows, atol=2e-4, err_msg=note)
    assert (len(output.tensors) > 1) == (planted.extras is not None), note
    if planted.extras is not None:
        extras = output.tensors[1][0][: len(rows)]
        np.testing.assert_allclose(extras.ravel(), planted.extras.ravel(), atol=2e-4, err_msg=note)


def transpose(x):
    if x.ndim == 4 and x.shape[1] > 1:
        return x.transpose(0, 2, 3, 1)
    return x.transpose(0, 2, 1) if x.ndim == 3 else x


def formats_in(message):
    """The settings for each format that an error mentions as one that the output may have."""
    listed = re.search(r"such shapes: ([^.]*)|looks like format=(.*)", message)
    names = (listed[1] or listed[2]).split("; ") if listed else []
    return ["format=" + re.sub(r" \(.*", "", name) for name in names]


@pytest.mark.native
def test_every_format_is_made():
    facts = read_facts(BUILD, WRAPPER)
    listed = {fact[2] for fact in facts if fact[:2] == ("value", "GstNn-detect-format")}
    assert listed == {*MAKERS, "auto", "unset"}


@pytest.mark.native
@pytest.mark.parametrize("name", MAKERS)
def test_auto_and_its_advice_are_right_or_refuse(rng, name):
    n_known = 0
    for n_classes in CLASS_COUNTS * 2:
        width, height = SIZES[rng.integers(len(SIZES))]
        planted = MAKERS[name](Scene(rng, width, height, n_classes))
        arrays = as_float32(planted.arrays)
        launch = f"nndetect input-width={width} input-height={height}"
        check(apply(f"{launch} {planted.settings} format={name}", *arrays), planted, str(n_classes))

        if rng.random() < 0.5:
            arrays = [arrays[i] for i in rng.permutation(len(arrays))]
        # Nothing could show that four boxes have changed places with their four edges.
        if rng.random() < 0.4 and all(x.shape[1:] != (4, 4) for x in arrays):
            arrays = [transpose(x) for x in arrays]
        if name != "ssd-anchors" or rng.random() < 0.5:
            launch += " " + planted.settings
        step, tried = tensors(*arrays), ["format=auto"]
        for settings in tried:
            try:
                (output,) = run(f"{launch} {settings}", step).outputs
            except Refused as refusal:
                tried += [each for each in formats_in(str(refusal)) if each not in tried]
                continue
            check(output, planted, f"{[x.shape for x in arrays]} {width}x{height} {settings}")
            n_known += 1
    assert n_known >= 8


@pytest.mark.native
@pytest.mark.parametrize(
    "name",
    sorted({*MAKERS} - {"blazeface", "blazepose", "palm", "yunet", "movenet", "landmarks"}),
)
def test_auto_with_the_model_s_labels_is_right_or_refuses(rng, name):
    """Here the input's size comes with the first buffer, and not from a property."""
    n_known = 0
    for n_classes in (1, 2, 3, 16, 43, 52, 80, 81):
        planted = MAKERS[name](Scene(rng, 128, 96, n_classes))
        model = planted_model(*as_float32(planted.arrays))
        model += f" ! nndetect format=auto {planted.settings}"
        if name == "yolov5-heads":
            model += " anchors=" + ",".join(map(str, detectors.YOLOV5_ANCHORS.ravel()))
        launch = stage("width=128 height=96", model, labels(*map(str, range(n_classes))))
        try:
            objects = line(launch, blank(128, 96))["objects"]
        except Refused:
            continue
        n_known += 1
        found = [[each["score"], each["class"]] for each in objects]
        np.testing.assert_allclose(found, planted.rows[:, 4:], atol=2e-4)
    assert n_known >= 2


def at_640(rng, n_classes=80):
    return Scene(rng, 640, 640, n_classes)


PUBLISHED = {
    "YOLOv5's masks": (lambda rng: detectors.yolov5(at_640(rng, 3), "seg"), (1, 25200, 40)),
    "YOLOv5's heads": (lambda rng: detectors.yolov5_heads(at_640(rng), "scores"), (1, 255, 80, 80)),
    "as logits": (lambda rng: detectors.yolov5_heads(at_640(rng), "logits"), (1, 255, 80, 80)),
    "YOLO-NAS": (lambda rng: detectors.corners(at_640(rng), "YOLO-NAS"), (1, 8400, 4)),
    "UltraLight": (
        lambda rng: detectors.corners(Scene(rng, 320, 240, 1), "UltraLight"),
        (1, 4420, 2),
    ),
    "FastestDet": (lambda rng: detectors.fastestdet(at_640(rng)), (1, 85, 40, 40)),
    "YuNet": (lambda rng: detectors.yunet(at_640(rng)), (1, 6400, 1)),
}


@pytest.mark.parametrize("model", PUBLISHED)
def test_auto_knows_these_models(rng, model):
    make, shape = PUBLISHED[model]
    planted = make(rng)
    assert planted.arrays[0].shape == shape
    check(apply(f"nndetect {SIZE} format=auto", *as_float32(planted.arrays)), planted)


def test_yolov7_s_rows_come_and_go():
    row = [0, 100, 60, 220, 300, 17, 0.9]
    steps = [tensors(floats(*[row] * count)) for count in (1, 300, 7)]
    outputs = run(f"nndetect {SIZE} format=auto max-detections=400", *steps).outputs
    for output, count in zip(outputs, (1, 300, 7), strict=True):
        rows = output.tensor[0]
        np.testing.assert_allclose(rows[:count], [[*np.divide(row[1:5], 640), 0.9, 17]] * count)
        assert rows[count, 5] == -1
    with pytest.raises(Refused, match="a row is of picture 1"):
        apply(f"nndetect {SIZE} format=yolov7", floats(row, [1, *row[1:]]))


def test_rows_of_six_on_a_grid_are_not_guessed(rng):
    planted = detectors.corners(at_640(rng), "joined")
    (x,) = as_float32(planted.arrays)
    assert x.shape == (1, 8400, 6)
    with pytest.raises(Refused, match=r"can't tell.*; corners") as refusal:
        apply(f"nndetect {SIZE} format=auto", x)
    assert "format=" not in str(refusal.value)
    for settings in formats_in(str(refusal.value)):
        if settings == "format=corners":
            check(apply(f"nndetect {SIZE} {settings}", x), planted)
        else:
            with pytest.raises(Refused, match="with format"):
                apply(f"nndetect {SIZE} {settings}", x)


def test_masks_of_yolov5_are_not_read_as_yolov8_s(rng):
    arrays = as_float32(detectors.yolov5(at_640(rng, 3), "seg").arrays)
    with pytest.raises(Refused, match=r"another count of boxes.*looks like format=yolov5-seg$"):
        apply(f"nndetect {SIZE} format=yolov8-seg", *arrays)


def test_offsets_with_no_anchors_are_refused_by_name():
    arrays = np.zeros((1, 19206, 90), "float32"), np.zeros((1, 19206, 4), "float32")
    names = "tensor-names=(string)<score,location>"
    with pytest.raises(Refused, match=r"1x19206x90 \(score\), 1x19206x4 \(location\).*ssd-anchors"):
        apply(f"nndetect {SIZE} format=auto", *arrays, labels=names)
    with pytest.raises(Refused, match="anchors has 0 numbers, and format ssd-anchors needs 76824"):
        apply("nndetect format=ssd-anchors", *arrays)


def test_ssd_anchors_follows_mediapipe_s_suppression():
    """Boxes of two classes at an IoU of a third are one object."""
    launch = (
        "nndetect format=ssd-anchors anchors=0.4,0.5,0.4,0.2,0.6,0.5,0.4,0.2 box-scales=1,2,1,1"
    )
    arrays = floats([[0.2, 0, 0, 0]] * 2), floats([[0.9, 0], [0, 0.8]])
    both = [[0.2, 0.42, 0.6, 0.62, 0.9, 0], [0.4, 0.42, 0.8, 0.62, 0.8, 1]]
    np.testing.assert_allclose(
        apply(launch, *arrays).tensor[0, :2], [both[0], [0] * 5 + [-1]], 1e-5
    )
    apart = apply(launch + " class-agnostic=false", *arrays)
    np.testing.assert_allclose(apart.tensor[0, :2], both, 1e-5)


def test_heads_take_other_anchors(rng):
    planted = detectors.yolov5_heads(Scene(rng, 128, 96, 2), "logits")
    arrays, doubled = as_float32(planted.arrays), (detectors.YOLOV5_ANCHORS * 2).ravel()
    centers, sides = planted.rows[:, :2], planted.rows[:, 2:4] - planted.rows[:, :2]
    planted.rows[:, :4] = np.hstack([centers - sides / 2, centers + sides * 1.5])
    launch = "nndetect format=auto iou=1 anchors=" + ",".join(map(str, doubled))
    check(apply(launch, *arrays), planted)
    with pytest.raises(Refused, match="anchors has 2 numbers, and format yolov5-heads needs 18"):
        apply("nndetect format=yolov5-heads anchors=10,13", *arrays)
    with pytest.raises(Refused, match="anchors has 0 numbers, and format yolov5-heads needs 12"):
        apply("nndetect format=yolov5-heads", *arrays[:2])
    with pytest.raises(Refused, match="anchors is set, and format yolov8 has no use for it"):
        apply("nndetect format=yolov8 anchors=10,13", np.zeros((1, 84, 8400), "float32"))


def test_heads_that_were_trained_on_other_classes_may_have_other_anchors(rng):
    planted = detectors.yolov5_heads(Scene(rng, 128, 96, 2), "logits")
    arrays = as_float32(planted.arrays)
    with pytest.raises(Refused, match=r"yolov5-heads \(2 classes, and set anchors too unless"):
        apply("nndetect format=auto", *arrays)
    check(apply("nndetect format=yolov5-heads", *arrays), planted)


def test_a_third_class_of_rt_detr_is_not_taken_for_an_angle():
    x = np.zeros((1, 300, 7), "float32")
    x[0, 0] = 0.5, 0.5, 0.2, 0.2, 0.3, 0, 0.9
    with pytest.raises(Refused, match=r"set format.*rtdetr \(3 classes\)"):
        apply(f"nndetect {SIZE} format=auto", x)


def test_an_angle_is_not_taken_for_an_eightieth_class(rng):
    (x,) = as_float32(detectors.yolov8(at_640(rng, 79), "obb").arrays)
    x[0, -1] = rng.uniform(0.1, 0.9, 8400)
    with pytest.raises(Refused, match="last class is found nearly everywhere"):
        apply(f"nndetect {SIZE} format=auto", x)


def test_tensorflow_2_s_eight_outputs(rng):
    outputs = {
        "detection_anchor_indices": floats([7, 9]),
        "detection_boxes": floats([[0.1, 0.2, 0.3, 0.4], [0, 0, 1, 1]]),
        "detection_classes": floats([17, 1]),
        "detection_multiclass_scores": np.zeros((1, 2, 91), "float32"),
        "detection_scores": floats([0.9, 0.8]),
        "num_detections": floats(1),
        "raw_detection_boxes": np.ones((1, 1917, 4), "float32"),
        "raw_detection_scores": np.ones((1, 1917, 91), "float32"),
    }
    for name in ("auto", "ssd"):
        order = rng.permutation(list(outputs))
        names = f"tensor-names=(string)<{','.join(order)}>"
        rows = apply(f"nndetect format={name}", *map(outputs.get, order), labels=names).tensor[0]
        np.testing.assert_allclose(rows[:2], [[0.2, 0.1, 0.4, 0.3, 0.9, 17], [0] * 5 + [-1]])


def grid(n_values, *values):
    x = np.zeros((1, n_values, 8400), "float32")
    x[0, : len(values), 7] = values
    return x


@pytest.mark.parametrize("name", ["auto", "yolov8-pose", "yolov8-pose normalized=true"])
@pytest.mark.parametrize("point", [[300, 200], [300 / 640, 200 / 640]])
def test_keypoints_have_a_unit_of_their_own(name, point):
    x = grid(56, 0.5, 0.5, 0.25, 0.5, 0.9, *[*point, 0.8] * 17)
    keypoints = apply(f"nndetect {SIZE} format={name}", x).tensors[1]
    np.testing.assert_allclose(keypoints[0, 0, :, :2] * 640, [[300, 200]] * 17, 1e-6)


def first_rows(launch, *steps):
    return [
        output.tensors[0][0, 0]
        for output in run(f"nndetect name=e {SIZE} {launch}", *steps).outputs
    ]


@pytest.mark.parametrize("name", ["auto", "yolov8"])
def test_the_unit_is_decided_once(name):
    nothing, pixels = tensors(grid(84)), tensors(grid(84, 320, 320, 160, 320, 0.9))
    small = tensors(grid(84, 1, 1, 0.5, 0.5, 0.9))
    change = {"set": ["threshold", "0.3"]}
    rows = first_rows(f"format={name}", nothing, pixels, change, small)
    np.testing.assert_allclose(rows[2][:4] * 640, [0.75, 0.75, 1.25, 1.25], 1e-6)
    rows = first_rows(f"format={name}", nothing, small)
    np.testing.assert_allclose(rows[1][:4], [0.75, 0.75, 1.25, 1.25], 1e-6)
    with pytest.raises(Refused, match="far outside"):
        first_rows(f"format={name}", small, pixels)
    with pytest.raises(Refused, match=r"tiny.*normalized=true"):
        first_rows(f"format={name} normalized=false", small)


def test_the_order_of_lists_is_decided_once():
    box, count = floats([[0.1, 0.1, 0.5, 0.5]]), floats(1)
    steps = [
        tensors(box, floats([score]), floats([number]), count)
        for score, number in [(0.9, 3), (1, 0)]
    ]
    assert [list(row[4:]) for row in first_rows("format=ssd", *steps)] == [
        [np.float32(0.9), 3],
        [1, 0],
    ]


def test_the_sigmoid_of_heads_is_decided_once():
    def heads(background):
        scores = [np.full((1, 1, side, side), background, "float32") for side in (4, 2)]
        scores[0][0, 0, 0, 0] = 0.9
        return tensors(*scores, *(np.ones((1, 4, side, side), "float32") for side in (4, 2)))

    rows = first_rows("format=auto", heads(-9), heads(0))
    assert rows[0][4] == rows[1][4] == pytest.approx(1 / (1 + np.exp(-0.9)))
    assert first_rows("format=auto", heads(0))[0][4] == pytest.approx(0.9)
    assert first_rows("format=auto activation=sigmoid", heads(0))[0][4] == rows[0][4]


@pytest.mark.parametrize("name", MAKERS)
def test_outputs_that_are_all_nan_are_an_error(rng, name):
    planted = MAKERS[name](Scene(rng, 128, 96, 3))
    arrays = as_float32(planted.arrays)
    launch = f"nndetect input-width=128 input-height=96 {planted.settings} format={name}"
    for before in ([], [tensors(*arrays)]):
        with pytest.raises(Refused, match="all NaN"):
            run(launch, *before, tensors(*(x * np.nan for x in arrays)))


@pytest.mark.parametrize("name", [name for name in MAKERS if name not in ("yolov7", "boxes")])
def test_each_picture_of_a_batch_has_its_own(name):
    def make(shift):
        scene = Scene(np.random.default_rng(5), 128, 96, 3)
        scene.objects[:, 2:] += shift
        return MAKERS[name](scene)

    pair = make(0), make(-5)
    arrays = [np.concatenate(both) for both in zip(*(each.arrays for each in pair), strict=True)]
    launch = (
        f"nndetect input-width=128 input-height=96 {pair[0].settings} format={name} n-threads=2"
    )
    for rows, planted in zip(apply(launch, *as_float32(arrays)).tensors[0], pair, strict=True):
        np.testing.assert_allclose(rows[rows[:, 5] >= 0], planted.rows, atol=2e-4)


def test_a_yolox_that_decodes_its_own_boxes_is_read_as_yolov5(rng):
    scene = at_640(rng).grid(detectors.ONE_ANCHOR)
    (x,) = as_float32([np.hstack([scene.boxes, scene.with_objectness()])[None]])
    with pytest.raises(Refused, match="decodes its own boxes is read as yolov5"):
        apply(f"nndetect {SIZE} format=auto", x)
    check(apply(f"nndetect {SIZE} format=yolov5", x), detectors.Planted([x], scene.rows()))


def test_a_sixteenth_class_is_not_taken_for_an_angle():
    with pytest.raises(Refused, match="angles look like the scores of more classes"):
        apply(f"nndetect {SIZE} format=auto", grid(20, 320, 320, 160, 320, *[0] * 15, 0.9))
