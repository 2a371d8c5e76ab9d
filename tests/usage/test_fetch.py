# SPDX-License-Identifier: LGPL-2.1-or-later
"""gst-nn-fetch, with a catalogue of the test's own and a server on loopback."""

import configparser
import hashlib
import http.server
import io
import os
import re
import shutil
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from elements import ROOT
from launching import execute

MODEL, LABELS = bytes(range(256)) * 40, b"cat\ndog\n"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        answer = self.server.files.get(self.path)
        if answer is None:
            self.send_error(404)
        elif isinstance(answer, str):
            self.send_response(302)
            self.send_header("Location", answer)
            self.end_headers()
        else:
            self.send_response(200)
            self.send_header("Content-Length", len(answer))
            self.end_headers()
            self.wfile.write(answer[: self.server.cut_at])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {"/model": MODEL, "/labels": "/moved", "/moved": LABELS}
        server.requests, server.cut_at = [], None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


class Fetch:
    """A copy of the command, with its own catalogue and cache."""

    def __init__(self, folder, port):
        self.tools = shutil.copytree(ROOT / "gst/tools", folder / "my tools")
        self.cache = folder / "it's a $cache"
        self.address = f"http://127.0.0.1:{port}"
        self.write_catalogue()

    def write_catalogue(self, model=MODEL, more=""):
        (self.tools / "catalogue.txt").write_text(
            "folder pets m.onnx pets.txt family=yolox decode::iou=0.6 labels=pets.txt\n"
            "folder bare m.onnx\n"
            f"file m.onnx {sha256(model)} {self.address}/model CC-BY-4.0, Its Makers\n"
            f"file pets.txt {sha256(LABELS)} {self.address}/labels MIT\n{more}"
        )

    def run(self, *arguments, succeeds=True, **variables):
        own = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": self.cache}
        command = [self.tools / "gst-nn-fetch", *arguments]
        return execute(command, succeeds=succeeds, env=own | variables)

    def path(self, *arguments, **variables):
        return Path(self.run(*arguments, **variables).stdout.removesuffix("\n"))

    def error(self, *arguments, **variables):
        done = self.run(*arguments, succeeds=False, **variables)
        assert done.stdout == ""
        return done.stderr

    def kept(self):
        """The contents of the cache's files, other than the empty locks."""
        return [data for p in self.cache.rglob("*") if p.is_file() and (data := p.read_bytes())]


@pytest.fixture
def fetch(tmp_path, server):
    return Fetch(tmp_path, server.server_port)


@pytest.fixture
def offline(tmp_path):
    (tmp_path / "usb stick").mkdir()
    return tmp_path / "usb stick"


def test_a_file_is_downloaded_once_by_callers_at_the_same_time(fetch, server):
    with ThreadPoolExecutor(4) as pool:
        (path,) = set(pool.map(fetch.path, ["m.onnx"] * 4))
    assert path.read_bytes() == MODEL and server.requests == ["/model"]


def test_a_folder_has_its_files_and_its_description(fetch):
    folder = fetch.path("pets")
    assert (folder / "m.onnx").read_bytes() == MODEL
    assert (folder / "pets.txt").read_bytes() == LABELS
    description = configparser.ConfigParser()
    description.read(folder / "m.onnx.ini")
    assert {name: dict(description[name]) for name in description.sections()} == {
        "model": {"version": "1", "family": "yolox", "labels": "pets.txt"},
        "decode": {"iou": "0.6"},
    }
    assert [path.name for path in fetch.path("bare").glob("[!.]*")] == ["m.onnx"]


def test_a_folder_gets_back_a_model_that_was_moved_away(fetch, tmp_path):
    folder = fetch.path("pets")
    (folder / "m.onnx").rename(tmp_path / "mine.onnx")
    (folder / "pets.txt").write_text("mine")
    assert (fetch.path("pets") / "m.onnx").read_bytes() == MODEL
    assert (folder / "pets.txt").read_text() == "mine"


@pytest.mark.parametrize("runtime", ["litert", "onnxruntime"])
@pytest.mark.parametrize("cpu", ["", "linux/arm64", "x86_64/"])
def test_a_cpu_that_is_no_name_is_refused(fetch, runtime, cpu):
    assert "give x86_64 or aarch64" in fetch.error(runtime, cpu)


def test_a_folder_is_left_alone_until_the_catalogue_changes(fetch, server):
    (fetch.path("pets") / "m.onnx.ini").write_text("mine")
    assert (fetch.path("pets") / "m.onnx.ini").read_text() == "mine"
    server.files["/model"] = b"retrained"
    fetch.write_catalogue(model=b"retrained")
    assert (fetch.path("pets") / "m.onnx").read_bytes() == b"retrained"


@pytest.mark.parametrize("name", ["m.onnx", "pets"])
def test_a_wrong_hash_is_refused(fetch, server, name):
    wrong = server.files["/model"] = MODEL[:-1] + b"x"
    error = fetch.error(name)
    assert f"{fetch.address}/model" in error and sha256(wrong) in error and sha256(MODEL) in error
    assert fetch.kept() == []


@pytest.mark.parametrize("fault", ["missing", "cut short"])
def test_a_failed_download_leaves_nothing_and_can_be_repeated(fetch, server, fault):
    if fault == "missing":
        del server.files["/model"]
    else:
        server.cut_at = 1000
    error = fetch.error("pets")
    assert f"{fetch.address}/model" in error and "NN_FETCH_FROM" in error and fetch.kept() == []
    server.files["/model"], server.cut_at = MODEL, None
    assert (fetch.path("pets") / "m.onnx").read_bytes() == MODEL


def test_a_damaged_file_in_the_cache_is_replaced(fetch):
    fetch.path("m.onnx").write_bytes(b"")
    assert fetch.path("m.onnx").read_bytes() == MODEL


def test_fetch_from_gives_the_files_that_it_has(fetch, server, offline):
    (offline / "m.onnx").write_bytes(MODEL)
    folder = fetch.path("pets", NN_FETCH_FROM=offline)
    shutil.rmtree(offline)
    assert (folder / "m.onnx").read_bytes() == MODEL and server.requests == ["/labels", "/moved"]


def test_fetch_from_is_checked_too(fetch, server, offline):
    (offline / "m.onnx").write_bytes(LABELS)
    assert f"{offline}/m.onnx is refused" in fetch.error("m.onnx", NN_FETCH_FROM=offline)
    assert "no folder" in fetch.error("m.onnx", NN_FETCH_FROM=offline / "typo")
    assert server.requests == [] and fetch.kept() == []


@pytest.mark.parametrize("name", ["dogs", "m.onn", "m.*", "../m.onnx", ""])
def test_an_unknown_name(fetch, name):
    assert f"has no '{name}'" in fetch.error(name)


def test_the_list_has_the_licences(fetch):
    rows = [line.split(maxsplit=2) for line in fetch.run("list").stdout.splitlines()]
    assert ["folder", "pets", "CC-BY-4.0, Its Makers"] in rows
    assert ["file", "pets.txt", "MIT"] in rows


def add_litert_wheel(fetch, folder, cpu):
    """Its library holds the CPU's name. Returns the wheel's line in the catalogue."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as wheel:
        wheel.writestr("ai_edge_litert/libLiteRt.so", cpu)
    (folder / f"{cpu}.whl").write_bytes(data.getvalue())
    requirement = re.search(r"ai-edge-litert==\S+", (fetch.tools / "gst-nn-fetch").read_text())[0]
    return f"file {cpu}.whl {sha256(data.getvalue())} pypi:{requirement}:{cpu} Apache-2.0\n"


def test_a_runtime_is_for_the_process_and_not_for_the_kernel(fetch, offline):
    """32-bit Raspberry Pi OS has a 64-bit kernel. Here too, uname names another CPU."""
    own = execute(["cc", "-dumpmachine"]).stdout.split("-")[0]
    fetch.write_catalogue(more="".join(add_litert_wheel(fetch, offline, c) for c in (own, "other")))
    (offline / "uname").write_text("#!/bin/sh\necho other\n")
    (offline / "uname").chmod(0o755)
    path = fetch.path("litert", NN_FETCH_FROM=offline, PATH=f"{offline}:{os.environ['PATH']}")
    assert path.read_text() == own


def test_a_wheel_is_checked_and_a_cpu_without_one_is_refused(fetch, offline):
    fetch.write_catalogue(more=add_litert_wheel(fetch, offline, "aarch64"))
    (offline / "aarch64.whl").write_bytes(b"another")
    assert "is refused" in fetch.error("litert", "aarch64", NN_FETCH_FROM=offline)
    assert "none for arm" in fetch.error("litert", "arm")


def test_a_file_inside_a_wheel(fetch, offline):
    wheel = add_litert_wheel(fetch, offline, "aarch64")
    inside = "file {} {} zip:aarch64.whl:ai_edge_litert/{} MIT\n"
    digest = sha256(b"aarch64")
    rows = inside.format("there", digest, "libLiteRt.so") + inside.format("gone", digest, "none")
    fetch.write_catalogue(more=wheel + rows)
    assert fetch.path("there", NN_FETCH_FROM=offline).read_text() == "aarch64"
    assert "can't get zip:aarch64.whl" in fetch.error("gone", NN_FETCH_FROM=offline)


def test_a_folder_gives_its_copies_other_names(fetch):
    fetch.write_catalogue(more="folder pair first.onnx:m.onnx second.onnx:m.onnx family=yolox\n")
    (fetch.path("pair") / "second.onnx").unlink()
    folder = fetch.path("pair")
    assert [(folder / name).read_bytes() for name in ("first.onnx", "second.onnx")] == [MODEL] * 2
    assert [path.name for path in folder.glob("*.ini")] == ["first.onnx.ini"]
    assert re.search("folder +pair +CC-BY-4.0", fetch.run("list").stdout)


def test_the_real_catalogue_is_pinned():
    lines = (ROOT / "gst/tools/catalogue.txt").read_text().splitlines()
    entries = [line.split() for line in lines if line and not line.startswith("#")]
    names = [name for _, name, *_ in entries]
    files = {name: fields for kind, name, *fields in entries if kind == "file"}
    assert len(set(names)) == len(names)
    assert {"ssd-mobilenet", "fastestdet", "yunet", "deeplab"} <= set(names) - set(files)
    pinned = r"https://.*/[0-9a-f]{40}/.*|pypi:.*==.*|apt:.*=.*|(deb|zip):.*"
    for name, (digest, address, *licence) in files.items():
        assert re.fullmatch("[0-9a-f]{64}", digest) and re.fullmatch(pinned, address), name
        assert licence, name
    for kind, name, *words in entries:
        if name not in files:
            copied = {word.split(":")[-1] for word in words if "=" not in word}
            assert kind == "folder" and copied <= set(files)
