# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs every launch line and command in the docs, with stand-ins for devices, models and other
projects, and checks the docs' links."""

import json
import re
import struct

import numpy as np
import onnx
import onnx.parser
import pytest
from catalogue import fetched
from elements import BUILD, ROOT
from launching import ENVIRONMENT, execute
from models import RESNET, litert_library, mediapipe_models, onnx_folder
from onnx import helper, numpy_helper
from pictures import IMAGEIO, SKIMAGE
from tflite_models import colour_classifier

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
FIRST_PAGE = ROOT / "docs/getting-started.md"
# The first page's commands depend on each other, so its test runs them together.
OTHER_PAGES = [page for page in PAGES if page != FIRST_PAGE]
WITH_COMMANDS = ENVIRONMENT | {"PATH": f"{BUILD}/gst/tools:{ROOT}/gst/tools:{ENVIRONMENT['PATH']}"}
STAND_INS = {
    "! image/jpeg": "! jpegenc ! image/jpeg",
    "! video/x-bayer": "! rgb2bayer ! video/x-bayer",
    r"(v4l2src|libcamerasrc)( \S+=\S+)*": "videotestsrc num-buffers=3 is-live=true",
    r"rtspsrc( \S+=\S+)*": "filesrc location=video.mp4 ! qtdemux ! rtph264pay",
    r"tcpserversink( \S+=\S+)*": "filesink location=sent.gdp",
    r"tcpclientsrc( \S+=\S+)*": "videotestsrc num-buffers=3 ! nnconvert recipe=imagenet ! gdppay",
    r"tensor_filter( \S+=\S+)*": "other/tensors,dimensions=3:224:224:1,types=uint8 "
    " ! nnreshape shape=1,-1 ! nnslice starts=0 ends=1000 axes=1",
    r" delegate(-options)?=\S+": "",
    r"autovideosink|tensor_sink": "fakesink",
    # test_real_events.py runs that line whole, with a broker of its own.
    r" -q (.*) \| mosquitto_pub .*": r" \1 sync=false",
}


def launch_lines():
    for page in OTHER_PAGES:
        text = re.sub(r"\s*\\\n\s*", " ", page.read_text())
        for i, line in enumerate(re.findall(r"^gst-launch-1\.0 .*", text, re.MULTILINE)):
            marks = (
                [pytest.mark.full]
                if re.search("nninfer|nnonnx|nntflite|nnoverlay|resnet18/", line)
                else []
            )
            yield pytest.param(line, id=f"{page.name}-{i}", marks=marks)


def save_model(path, side, nodes, output, **constants):
    ports = [
        helper.make_tensor_value_info(name, 1, dims)
        for name, dims in [("x", ["n", 3, side, side]), ("y", ["n", *output])]
    ]
    values = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "stand-in", ports[:1], ports[1:], values)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)]), path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual")
    (path / "photo.jpg").symlink_to(SKIMAGE / "rocket.jpg")
    (path / "photos").mkdir()
    (path / "photos/photo.jpg").symlink_to(SKIMAGE / "rocket.jpg")
    (path / "bird.jpg").write_bytes((path / "photo.jpg").read_bytes())
    (path / "video.mp4").symlink_to(IMAGEIO / "realshort.mp4")
    (path / "captions.txt").write_text("I'm here!!\n")
    for name, count in [("coco.txt", 80), ("imagenet.txt", 1000)]:
        (path / name).write_text("".join(f"class {i}\n" for i in range(count)))
    header = json.dumps(
        {
            f"bn1.{name}": {"dtype": "F32", "shape": [3], "data_offsets": [0, 12]}
            for name in ("weight", "running_mean", "running_var")
        }
    ).encode()
    (path / "model.safetensors").write_bytes(
        struct.pack("<Q", len(header)) + header + struct.pack("<3f", 1, 2, 3)
    )

    # The detector sees one box in every frame.
    boxes = np.zeros((1, 84, 8400), "float32")
    boxes[0, :5, 0] = [300, 300, 100, 100, 0.9]
    nodes = [
        helper.make_node("ReduceMean", ["x"], ["mean"], axes=[1, 2, 3]),
        helper.make_node("Reshape", ["mean", "shape"], ["flat"]),
        helper.make_node("Mul", ["flat", "zero"], ["zeros"]),
        helper.make_node("Add", ["zeros", "boxes"], ["y"]),
    ]
    save_model(
        path / "yolo.onnx",
        640,
        nodes,
        [84, 8400],
        shape=np.array([-1, 1, 1]),
        zero=np.zeros(1, "float32"),
        boxes=boxes,
    )
    described = onnx.load(path / "yolo.onnx")
    names = str(dict(enumerate(["person", *map(str, range(79))])))
    helper.set_model_props(described, {"task": "detect", "imgsz": "[640, 640]", "names": names})
    onnx.save(described, path / "yolo11n.onnx")
    save_model(path / "segmenter.onnx", 64, [helper.make_node("Relu", ["x"], ["y"])], [3, 64, 64])
    picture = "float[1,3,8,8]"
    for name, graph in {
        "rtdetr": f"({picture} x, int64[n,2] orig_target_sizes) => ({picture} y) {{ y = Neg(x) }}",
        "recurrent": f"({picture} x, {picture} state_in) => ({picture} mask, {picture} state_out)"
        "{ mask = Neg(x) state_out = Add(x, state_in) }",
        "stereo": f"({picture} left, {picture} right) => ({picture} y) {{ y = Sub(left, right) }}",
        "action": "(float[1,8,3,8,8] x) => (float[1,8,3,8,8] y) { y = Neg(x) }",
    }.items():
        text = f'<ir_version: 8, opset_import: ["": 14]> stand_in {graph}'
        onnx.save(onnx.parser.parse_model(text), path / f"{name}.onnx")
    return path


@pytest.mark.parametrize("line", launch_lines())
def test_launch_line(folder, line):
    environment = ENVIRONMENT
    for pattern, stand_in in STAND_INS.items():
        line = re.sub(pattern, stand_in, line)
    if "resnet18/" in line and not (folder / "resnet18").exists():
        (folder / "resnet18").symlink_to(onnx_folder(RESNET))
    if "nntflite" in line:
        colour_classifier(folder / "mobilenet_quant.tflite", "uint8")
        (folder / "labels.txt").write_text("red\ngreen\nblue\n")
        environment = ENVIRONMENT | {"NN_TFLITE_LIBRARY": str(litert_library())}
    if "$models" in line:
        litert_library()
        environment = ENVIRONMENT | {"models": str(mediapipe_models())}
    if "gst-nn-fetch" in line:
        litert_library()
        environment = environment | {"PATH": WITH_COMMANDS["PATH"]}
    if "nntensormeta" in line:
        execute([ROOT / "tests/newest-gstreamer.sh", "build"], env=None)
        line = f"{ROOT}/tests/newest-gstreamer.sh {line}"
        environment = ENVIRONMENT | {
            "LD_LIBRARY_PATH": "",
            "GST_PLUGIN_PATH_1_0": f"{ROOT}/build-newest/gst:{ROOT}/build-newest/ext",
        }
    done = execute(line, cwd=folder, env=environment, errors="replace", timeout=120)
    assert "Got EOS" in done.stdout and "WARNING" not in done.stdout + done.stderr


def commands():
    for page in OTHER_PAGES:
        text = re.sub(r"\s*\\\n\s*", " ", page.read_text())
        for i, line in enumerate(re.findall(r"^gst-nn run .*", text, re.MULTILINE)):
            yield pytest.param(line, id=f"{page.name}-{i}")


@pytest.mark.full
@pytest.mark.parametrize("line", commands())
def test_command(folder, line):
    line = re.sub(r"rtsp://\S+|/dev/video\d+", "video.mp4", line).replace(" --show", "")
    if "resnet18/" in line and not (folder / "resnet18").exists():
        (folder / "resnet18").symlink_to(onnx_folder(RESNET))
    litert_library()
    done = execute(line, cwd=folder, env=WITH_COMMANDS)
    assert done.stdout.startswith("{") and "warning" not in done.stderr


def matches(shown, printed, key=None):
    """The manual leaves keys out and rounds numbers, and other CPUs give slightly other scores."""
    if isinstance(shown, dict):
        return all(name in printed and matches(shown[name], printed[name], name) for name in shown)
    if isinstance(shown, list):
        return len(shown) == len(printed) and all(
            matches(*pair, key) for pair in zip(shown, printed, strict=True)
        )
    tolerance = {"score": 0.03, "box": 5, "time": 0.5}.get(key)
    return abs(shown - printed) <= tolerance if tolerance else shown == printed


@pytest.mark.full
def test_the_first_page(tmp_path):
    """The sample's first visitor stands in for the whole video and for the camera. The page's
    first block is left out: tests/readme.sh runs that build."""
    text = FIRST_PAGE.read_text()
    sample = "one-by-one-person-detection.mp4"
    execute(
        f"gst-launch-1.0 filesrc location={fetched(sample)} ! qtdemux ! identity eos-after=215 "
        f"! h264parse ! mp4mux ! filesink location={tmp_path}/visitor.mp4"
    )
    script = "echo ---\n".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)[1:])
    for original, stand_in in {
        f"$(gst-nn-fetch {sample})": "visitor.mp4",
        "/dev/video0": "visitor.mp4",
        " --show": "",
        "v4l2src": "filesrc location=visitor.mp4 ! decodebin",
        "fdsink": "fdsink sync=false",
    }.items():
        script = script.replace(original, stand_in)
    litert_library()
    done = execute(["bash", "-ec", script], cwd=tmp_path, env=WITH_COMMANDS)
    assert "warning" not in done.stderr.lower()

    def lines(output):
        return [json.loads(line) for line in output.splitlines()]

    photo, _, events, camera, pipeline = map(lines, done.stdout.split("---\n"))
    shown_photo, (shown_frame,), shown_events = map(
        lines, re.findall(r"```json\n(.*?)```", text, re.DOTALL)
    )
    frames = lines((tmp_path / "people.jsonl").read_text())
    assert matches(shown_photo, photo), photo
    assert matches(shown_frame, frames[shown_frame["frame"]])
    for printed in (events, camera, pipeline):
        assert matches(shown_events, printed), printed
    assert all((tmp_path / name).stat().st_size > 10000 for name in ("bird.jpg", "people.mkv"))


def test_every_operator_has_a_launch_line():
    lines = " ".join(parameters.values[0] for parameters in launch_lines())
    names = re.findall(r"^## (\w+)$", (ROOT / "docs/elements.md").read_text(), re.MULTILINE)
    assert len(names) > 30 and [name for name in names if f" {name} " not in lines] == []


def test_the_gst_check_example(tmp_path):
    (code,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.DOTALL)
    (tmp_path / "test.c").write_text(code)
    output = execute(
        "cc test.c $(pkg-config --cflags --libs gstreamer-check-1.0) && ./a.out", cwd=tmp_path
    ).stdout
    assert "100%: Checks: 1" in output


def anchors(page):
    """Those that GitHub makes of the page's headings."""
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose.lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    dead = []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            dead.append(f"{path}#{anchor}")
    assert dead == []


def test_the_readme_lists_every_page():
    _, contents = (ROOT / "README.md").read_text().split("## Manual")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"/{page.name})" not in contents] == []


@pytest.mark.full
def test_the_contributors_example(tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.DOTALL)
    (tmp_path / "test_example.py").write_text(code)
    assert "1 passed" in execute([ROOT / "tests/pytest.sh", tmp_path / "test_example.py"]).stdout
