# SPDX-License-Identifier: LGPL-2.1-or-later
"""Motion JPEG cameras on 127.0.0.1, which loop over the start of a clip:

    rtsp_server.py N_CAMERAS CLIP [USER PASSWORD]

It prints each camera's address. It then obeys lines of "freeze N", "drop N" and "restore N" until
its input ends."""

import itertools
import sys
import threading
from typing import Any

import cv2
import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

RATE, WIDTH, HEIGHT = 10, 384, 216
# In these frames of Intel's one-by-one clip, someone stands at the table.
FIRST_FRAME, LAST_FRAME = 75, 175


def read_pictures(clip: str) -> list[bytes]:
    """They run forwards and then backwards, so that the loop has no cut."""
    video = cv2.VideoCapture(clip)
    frames = itertools.islice(iter(lambda: [video.read()[1]], None), FIRST_FRAME, LAST_FRAME)
    small = (
        cv2.resize(frame, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) for (frame,) in frames
    )
    pictures = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in small]
    return pictures + pictures[::-1]


class Camera:
    def __init__(self, pictures: list[bytes], login: list[str]) -> None:
        self.pictures = itertools.cycle(pictures)
        self.source: Any = None
        self.factory = GstRtspServer.RTSPMediaFactory()
        self.factory.set_launch(
            "( appsrc name=in is-live=true do-timestamp=true format=time "
            f"caps=image/jpeg,width={WIDTH},height={HEIGHT},framerate={RATE}/1 "
            "! rtpjpegpay name=pay0 )"
        )
        self.factory.connect("media-configure", self.on_client)
        self.server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
        if login:
            self.require_login(*login)
        self.restore()
        self.server.attach(None)
        GLib.timeout_add(1000 // RATE, self.send)

    def require_login(self, user: str, password: str) -> None:
        token, permissions = GstRtspServer.RTSPToken(), GstRtspServer.RTSPPermissions()
        token.set_string("media.factory.role", "viewer")
        for right in ("access", "construct"):
            permissions.add_permission_for_role("viewer", f"media.factory.{right}", True)
        self.factory.set_permissions(permissions)
        auth = GstRtspServer.RTSPAuth()
        auth.add_basic(GstRtspServer.RTSPAuth.make_basic(user, password), token)
        self.server.set_auth(auth)

    def on_client(self, factory: Any, media: Any) -> None:
        self.source = media.get_element().get_by_name("in")

    def send(self) -> bool:
        if source := self.source:
            source.emit("push-buffer", Gst.Buffer.new_wrapped(next(self.pictures)))
        return True

    def freeze(self) -> None:
        self.source = None

    def drop(self) -> None:
        self.server.get_mount_points().remove_factory("/camera")
        self.server.client_filter(lambda *_: GstRtspServer.RTSPFilterResult.REMOVE)

    def restore(self) -> None:
        self.server.get_mount_points().add_factory("/camera", self.factory)


def main(n_cameras: int, clip: str, login: list[str]) -> None:
    Gst.init(None)
    pictures = read_pictures(clip)
    starts = range(0, len(pictures), len(pictures) // n_cameras)[:n_cameras]
    cameras = [Camera(pictures[start:] + pictures[:start], login) for start in starts]
    threading.Thread(target=GLib.MainLoop().run, daemon=True).start()
    for camera in cameras:
        print(f"rtsp://127.0.0.1:{camera.server.get_bound_port()}/camera", flush=True)
    for line in sys.stdin:
        command, number = line.split()
        GLib.idle_add(getattr(cameras[int(number)], command))


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
