"""Real models and the Python that they come with, from the cache. For tests marked `full`."""

import functools
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

FETCH = Path(__file__).parents[2] / "examples" / "fetch.sh"
RESNET = "timm/resnet18.a1_in1k"
DETR = "facebook/detr-resnet-50"


@functools.cache
def _fetch(*arguments):
    done = subprocess.run([FETCH, *arguments], check=True, stdout=subprocess.PIPE, text=True)
    return Path(done.stdout.strip())


def config_folder(name):
    """The Hugging Face model's folder, with config.json and any preprocessor_config.json."""
    return _fetch("config", name)


def weights_folder(name):
    """The same, with model.safetensors."""
    return _fetch("weights", name)


def onnx_folder(name):
    """The same, with model.onnx and labels.txt."""
    return _fetch("onnx", name)


def by_library(jobs):
    """An array for each (task, folder, RGB picture): see by_library.py. Starting takes seconds."""
    with tempfile.TemporaryDirectory() as work:
        listed = []
        for i, (task, folder, picture) in enumerate(jobs):
            listed.append([task, str(folder), f"{work}/picture{i}.npy", f"{work}/result{i}.npy"])
            np.save(listed[-1][2], picture)
        Path(work, "jobs").write_text(json.dumps(listed))
        script = Path(__file__).with_name("by_library.py")
        subprocess.run([_fetch("python"), script, Path(work, "jobs")], check=True)
        return [np.load(job[3]) for job in listed]
