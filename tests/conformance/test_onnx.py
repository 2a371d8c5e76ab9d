# SPDX-License-Identifier: LGPL-2.1-or-later
"""nnonnx, on models made here."""

import numpy as np
import onnx
import pytest
from elements import Refused, apply, element, run, tensors
from onnx import helper
from pictures import Frame, photograph

pytestmark = pytest.mark.full


@pytest.fixture
def model(tmp_path):
    """Nodes are (operator, inputs, output). Ports map a name to a type and a shape."""

    def make(nodes, inputs, outputs, **properties):
        def described(ports):
            return [
                helper.make_tensor_value_info(
                    name, onnx.mapping.NP_TYPE_TO_TENSOR_TYPE[np.dtype(dtype)], shape
                )
                for name, (dtype, shape) in ports.items()
            ]

        made = [
            helper.make_node(operator, list(names), [output]) for operator, names, output in nodes
        ]
        graph = helper.make_graph(made, "test", described(inputs), described(outputs))
        onnx.save(
            helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)]),
            tmp_path / "m.onnx",
        )
        return element("nnonnx", model=tmp_path / "m.onnx", **properties)

    return make


def identity(model, dtype, shape, **properties):
    return model(
        [("Identity", "x", "y")], {"x": (dtype, shape)}, {"y": (dtype, shape)}, **properties
    )


@pytest.mark.parametrize(
    "dtype,shape,settings",
    [
        ("float32", [1, 3, 20, 30], "layout=nchw width=30 height=20"),
        ("uint8", ["batch", 20, 30, 3], "layout=nhwc width=30 height=20"),
        ("float16", [1, 1, 20, 30], "color=gray width=30 height=20"),
        ("float32", ["batch", 3, "height", "width"], ""),
    ],
)
def test_the_model_tells_nnconvert_all(model, dtype, shape, settings):
    step = Frame.of(photograph(), "NV12").step()
    (got,) = run(f"nnconvert ! {identity(model, dtype, shape, n_threads=2)}", step).outputs
    (expected,) = run(f"nnconvert dtype={dtype} {settings}", step).outputs
    np.testing.assert_array_equal(got.tensor, expected.tensor, strict=True)
    assert got.meta == expected.meta


def test_several_inputs_and_outputs_in_changing_shapes(rng, model):
    port = ("float32", ["n", 4])
    launch = model(
        [("Add", "ab", "c"), ("Less", "ab", "d")],
        {"a": port, "b": port},
        {"c": port, "d": (bool, port[1])},
    )
    pairs = [rng.normal(size=(2, n, 4)).astype("float32") for n in (1, 5, 2)]
    for output, (a, b) in zip(
        run(launch, *(tensors(*p) for p in pairs)).outputs, pairs, strict=True
    ):
        np.testing.assert_equal(output.tensors, [a + b, a < b])


def test_a_new_size_is_still_known_when_downstream_asks_for_it(model):
    port = ("float32", [1, "n"])
    launch = model([("Neg", "x", "y")], {"x": port}, {"y": port})
    short, long = (tensors(np.ones((1, n), "float32")) for n in (4, 6))
    fix = {"set": ["caps", "other/tensors,dimensions=(string)6:1"]}
    reply = run(f"{launch} ! capsfilter name=e", short, long, fix, {"data": long["data"]})
    assert [output.tensor.shape for output in reply.outputs] == [(1, 4), (1, 6), (1, 6)]


def test_a_shape_that_follows_the_data(model):
    launch = model([("NonZero", "x", "y")], {"x": ("float32", [4])}, {"y": ("int64", [1, None])})
    steps = [tensors(np.array(x, "float32")) for x in ([0, 1, 0, 1], [0] * 4, [1, 1, 1, 0])]
    assert [o.tensor.tolist() for o in run(launch, *steps).outputs] == [[[1, 3]], [[0, 1, 2]]]


def test_refusals(model, tmp_path):
    x = np.zeros((1, 4), "float32")
    (tmp_path / "broken.onnx").write_text("not a model")
    for launch, words in [
        ("nnonnx", "model must be set"),
        (f"nnonnx model={tmp_path}/none.onnx", "none.onnx.*no such file"),
        (f"nnonnx model={tmp_path}/broken.onnx", "broken.onnx.*ONNX Runtime says"),
        (identity(model, "float32", ["n", 5]), r"m.onnx.*\[n\]x5.*1x4"),
        (identity(model, "float32", ["n", 5], provider="abacus"), 'provider "abacus"'),
    ]:
        with pytest.raises(Refused, match=words):
            apply(launch, x)


@pytest.mark.parametrize(
    "dtype,shape",
    [("int64", ["batch", "tokens"]), ("float32", [1, 16000]), ("float32", [1, 64, 56, 56])],
)
def test_a_model_whose_input_is_no_image(model, dtype, shape):
    with pytest.raises(Refused, match=r"m\.onnx"):
        run(f"nnconvert ! {identity(model, dtype, shape)}", Frame.of(photograph(), "RGB").step())


def test_the_model_is_read_once_it_is_there_and_then_not_again(model, tmp_path):
    launch = identity(model, "float32", [2], name="e")
    path = tmp_path / "m.onnx"
    path.rename(tmp_path / "later")
    step = tensors(np.ones(2, "float32"))
    reply = run(
        f"nncast ! {launch}",
        {"move": [str(tmp_path / "later"), str(path)]},
        step,
        {"move": [str(path), str(tmp_path / "gone")]},
        {"set": ["n-threads", "2"]},
        step,
    )
    assert (len(reply.outputs), reply.warnings) == (2, [])
