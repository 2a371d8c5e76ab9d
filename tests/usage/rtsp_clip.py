# SPDX-License-Identifier: LGPL-2.1-or-later
"""A camera on 127.0.0.1 that plays a Motion JPEG AVI once:

    rtsp_clip.py CLIP

It prints its address, and runs until its input ends."""

import sys
import threading

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402


def main(clip: str) -> None:
    Gst.init(None)
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch("( filesrc name=file ! avidemux ! rtpjpegpay name=pay0 )")
    factory.connect(
        "media-configure",
        lambda _, media: media.get_element().get_by_name("file").set_property("location", clip),
    )
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
    server.get_mount_points().add_factory("/camera", factory)
    server.attach(None)
    threading.Thread(target=GLib.MainLoop().run, daemon=True).start()
    print(f"rtsp://127.0.0.1:{server.get_bound_port()}/camera", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(sys.argv[1])
