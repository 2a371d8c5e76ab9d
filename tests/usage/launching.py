# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs programs as a user would, with the build that is under test."""

import json
import os
import re
import subprocess
import tempfile

from elements import BUILD, ROOT

ENVIRONMENT = os.environ | {
    "GST_PLUGIN_PATH_1_0": f"{BUILD}/gst:{BUILD}/ext",
    "GI_TYPELIB_PATH": f"{BUILD}/gst/nn",
    "LD_LIBRARY_PATH": f"{BUILD}/gst/nn",
    "G_DEBUG": "fatal-criticals",
    "NN_BUILD": str(BUILD),
    "PATH": f"{ROOT}/tests/support/bin:{os.environ['PATH']}",
}


def execute(command, succeeds=True, **more):
    """A string goes through the shell."""
    options = {"env": ENVIRONMENT, "timeout": 600, "stdin": subprocess.DEVNULL} | more
    done = subprocess.run(
        command, shell=isinstance(command, str), capture_output=True, text=True, **options
    )
    assert (done.returncode == 0) == succeeds, (
        f"{command}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    )
    return done


def launch(line, **more):
    return execute(f"exec gst-launch-1.0 {line}", **more)


def first_error(line, **more):
    """gst-launch-1.0 can miss its cue to quit if an error comes before its main loop runs."""
    command = f"exec timeout 60 gst-launch-1.0 -q {line}"
    with subprocess.Popen(
        command, shell=True, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True, **more
    ) as process:
        first = process.stderr.readline()
        process.terminate()
    return first


def frames_of(line, warning=None, **more):
    """What nnjson writes for each frame of this line."""
    # On stdout, gst-launch-1.0's own messages can land in the middle of a long line.
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as output:
        done = launch(f"{line} ! nnjson ! filesink location={output.name}", **more)
        frames = [json.loads(each) for each in output]
    warnings = re.findall("^WARNING: .*", done.stdout + done.stderr, re.MULTILINE)
    assert len(warnings) == bool(warning) and all(warning in each for each in warnings), warnings
    return frames


def refusal(line):
    """The first error, without any line that a runtime prints before it."""
    command = f"exec timeout 60 gst-launch-1.0 -q {line} ! fakesink"
    with subprocess.Popen(
        command, shell=True, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True
    ) as process:
        first = next((each for each in process.stderr if each.startswith("ERROR")), "")
        process.terminate()
    return first
