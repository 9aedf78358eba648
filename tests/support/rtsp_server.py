"""Serves H.264 files over RTSP on loopback, with a password. Run by Debian's Python, which has GStreamer.

usage: rtsp_server.py PORT USER PASSWORD FILE...
Each file is at /its-stem, and starts when it is first asked for.
"""

import sys
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

port, user, password, *files = sys.argv[1:]
Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
token, auth = GstRtspServer.RTSPToken(), GstRtspServer.RTSPAuth()
token.set_string("media.factory.role", "viewer")
auth.set_supported_methods(2)  # digest
auth.add_digest(user, password, token)
server.set_auth(auth)
for file in map(Path, files):
    launch = f'filesrc location="{file}" ! matroskademux name=in'
    launch += " in.video_0 ! queue ! h264parse ! rtph264pay name=pay0 pt=96"
    if "sound" in file.stem:
        launch += " in.audio_0 ! queue ! rtppcmupay name=pay1"
    factory, rights = GstRtspServer.RTSPMediaFactory(), GstRtspServer.RTSPPermissions()
    factory.set_launch(f"( {launch} )")
    for right in ("media.factory.access", "media.factory.construct"):
        rights.add_permission_for_role("viewer", right, True)
    factory.set_permissions(rights)
    server.get_mount_points().add_factory(f"/{file.stem}", factory)
server.attach(None)
print("ready", flush=True)
GLib.MainLoop().run()
