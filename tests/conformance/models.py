"""Real models and the Python that they come with, from the cache. For tests marked `full`."""

import functools
import subprocess
from pathlib import Path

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


def run_torch(script, *arguments):
    """Runs a script file where torch, timm and transformers can be imported; returns its output.

    Starting takes seconds, so do all of a module's work in one run.
    """
    command = [_fetch("python"), script, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
