# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pipelines around nnattach, with planted outputs in place of a model's, and the JSON they give."""

import hashlib
import json
import tempfile
from pathlib import Path

import numpy as np
from elements import run, tensor_caps

FOLDER = tempfile.TemporaryDirectory()


def quoted(text):
    return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def saved(data, suffix=""):
    path = Path(FOLDER.name, hashlib.sha256(data).hexdigest() + suffix)
    path.write_bytes(data)
    return path


def labels(*names):
    return f"labels={saved(json.dumps(names).encode(), '.json')}"


def planted(*arrays, then=(), names=None, caps="", metadata=None):
    """A model that gives these arrays, and then in turn each list of arrays in `then`."""
    data = b"".join(array.tobytes() for output in (arrays, *then) for array in output)
    fields = [caps] if caps else []
    if names:
        fields.append(f"tensor-names=(string)<{','.join(map(quoted, names))}>")
    whole = tensor_caps(*arrays, labels=",".join(fields))
    line = f"planted location={saved(data)} caps={quoted(whole)}"
    if metadata:
        keys = ",".join(f"{key}=(string){quoted(value)}" for key, value in metadata.items())
        line += f" metadata={quoted(keys)}"
    return line


def stage(convert, model, attach="", name="a", video="identity"):
    """With no queues, the frame has come out by the time that it has been pushed."""
    return (
        f"tee name={name}t ! nnconvert {convert} ! {model} ! {name}.tensors "
        f"{name}t. ! {video} ! nnattach name={name} {attach}"
    )


def blank(width, height, **more):
    assert width % 4 == 0
    caps = f"video/x-raw,format=GRAY8,width={width},height={height},framerate=30/1"
    return {"caps": caps, "data": bytes(width * height)} | more


def parse(output):
    def refuse(word):
        raise AssertionError(f"{word} is no JSON")

    assert output.data.endswith(b"\n") and output.data.count(b"\n") == 1
    found = json.loads(output.data.decode(), parse_constant=refuse)
    # The driver's source is live, so this is the clock's time, and differs from run to run.
    found.pop("utc", None)
    return found


def lines(launch, *steps, warnings=0):
    reply = run(f"{launch} ! nnjson", *steps)
    assert len(reply.warnings) == warnings, reply.warnings
    return [parse(output) for output in reply.outputs]


def line(launch, step, warnings=0):
    (only,) = lines(launch, step, warnings=warnings)
    return only


def pixels(mask):
    """COCO's run lengths, as a picture."""
    counts = mask["counts"]
    assert sum(counts) == np.prod(mask["size"]) and all(counts[1:])
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(mask["size"], order="F")


def iou(a, b):
    return (a & b).sum() / (a | b).sum() if (a | b).any() else 1


def edges(found):
    x, y, width, height = found["box"]
    return [x, y, x + width, y + height]


def floats(*values):
    return np.array(values, "float32")
