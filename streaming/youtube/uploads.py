"""Sends a video in pieces, to a session that can be taken up again after any fault.

A session makes at most one video, however often a piece is sent.
So its address is stored before any byte goes.
"""

import json
from collections.abc import Callable
from typing import IO, Any, NamedTuple

from streaming.youtube import errors, quota
from streaming.youtube.client import Resource, YouTube

# A multiple of 256 KiB, as Google asks. It is small so that a piece holds up the live stream only briefly.
PIECE_BYTES = 2 * 2**20
INCOMPLETE = 308


class Session(NamedTuple):
    address: str
    received_bytes: int = 0
    video_id: str = ""  # once it has all of it


def look_up(youtube: YouTube, address: str, size: int) -> Session | None:
    """None if Google has forgotten it, as it does after some days."""
    with youtube.calling(0):
        headers = {"Content-Range": f"bytes */{size}", "Content-Length": "0"}
        response, content = youtube.http.request(address, "PUT", headers=headers)
        if response.status in (404, 410):
            return None
        if response.status == INCOMPLETE:
            return Session(address, int(response.get("range", "-").partition("-")[2] or -1) + 1)
        if response.status not in (200, 201):
            raise errors.from_reply(response.status, content)
    return Session(address, size, json.loads(content)["id"])


def send(
    youtube: YouTube,
    file: IO[bytes],
    video: Resource,
    session: Session | None,
    before_piece: Callable[[Session], None],
) -> str:
    """Returns the video's id. `before_piece` must store the session's address, and may raise to stop."""
    from googleapiclient.http import MediaIoBaseUpload

    class Pieces(MediaIoBaseUpload):
        def has_stream(self) -> bool:
            return False  # the library then asks `getbytes` for each piece

        def getbytes(self, begin: int, length: int) -> bytes:
            before_piece(Session(request.resumable_uri, begin))
            return super().getbytes(begin, length)

    pieces = Pieces(file, "video/mp4", chunksize=PIECE_BYTES, resumable=True)
    request = youtube.request("videos.insert", part=",".join(video), body=video, media_body=pieces)
    if session:
        request.resumable_uri, request.resumable_progress = session.address, session.received_bytes
    made: Any = None
    while made is None:
        with youtube.calling(0 if request.resumable_uri else quota.cost_of("videos.insert")):
            _, made = request.next_chunk()
    return made["id"]
