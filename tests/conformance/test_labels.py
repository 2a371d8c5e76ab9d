"""nnlabels, and label files as users save them."""

import json

import numpy as np
import pytest
from elements import Refused, element, run, tensors

SCORES = np.array([[0.25, 0.5, np.nan, 0.125]], "float32")
NAMES = ["cat", "große <b>Dogge</b>", 'eel, "moray"', "fox"]
BEST = f"{NAMES[1]}\t0.5\ncat\t0.25\nfox\t0.125\n"


def text_of(scores=SCORES, **properties):
    (output,) = run(element("nnlabels", **properties), tensors(scores)).outputs
    return output.data.decode()


@pytest.mark.parametrize(
    "start,joint,end",
    [("", "\n", ""), ("\ufeff", "\r\n", "\r\n\r\n"), (" ", " \t\n", "\n \n"), ("", "\r", "\r")],
)
def test_files_as_editors_save_them(tmp_path, start, joint, end):
    config = json.dumps({"id2label": dict(reversed(list(enumerate(NAMES))))}, indent=1)
    for name, text in [
        ("labels.txt", joint.join(NAMES)),
        ("config.json", config.replace("\n", joint)),
    ]:
        (tmp_path / name).write_bytes((start + text + end).encode())
        assert text_of(labels=tmp_path / name, top_k=9) == BEST
    assert text_of(labels=tmp_path, top_k=3) == BEST


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int8", "uint8", "int16"])
def test_the_best_of_many_with_ties(rng, dtype):
    scores = rng.integers(0 if dtype == "uint8" else -50, 50, (3, 1500)).astype(dtype)
    scale, zero = (None, None) if dtype.startswith("float") else (0.5, 3)
    lines = text_of(scores, top_k=40, input_quant_scale=scale, input_zero_point=zero).splitlines()
    real = (scores.astype(float) - (zero or 0)) * (scale or 1)
    assert lines == [
        f"{i}\t{row[i]:g}" for row in real for i in np.argsort(-row, kind="stable")[:40]
    ]


def test_the_message_and_the_offset(tmp_path):
    (tmp_path / "l").write_text("background\na\nb\nc\nd\n")
    reply = run(
        element("nnlabels", labels=tmp_path / "l", label_offset=1, top_k=2), tensors(SCORES)
    )
    assert reply.outputs[0].data == b"b\t0.5\na\t0.25\n"
    assert "label=(string)b, score=(double)0.5, class=(int)1" in reply.messages[0]


@pytest.mark.parametrize(
    "name,content,words",
    [
        ("l.txt", b"a\n\nb\nc\nd\n", "line 2 is empty"),
        ("l.txt", b"a\nb\nc\nd\ne\n", "5 labels.*4 scores.*label-offset=1"),
        ("l.txt", b"\n\n", "no labels"),
        ("l.txt", b"a\nb\nc\n\xe4\n", "UTF-8"),
        ("l.txt", "a\nb\nc\nd\n".encode("utf-16"), "UTF-8"),
        ("l.json", b'{"id2label": {"0": "a"', "JSON is broken"),
        ("l.json", b'{"id2label": {"first": "a"}}', "first"),
        ("l.json", b"{}", "id2label"),
    ],
)
def test_refusals(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(Refused, match=f"{name}.*{words}"):
        text_of(labels=tmp_path / name)
