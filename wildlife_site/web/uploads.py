"""Takes a video from a request's body. No byte is read until its sender and size have passed."""

import hashlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from asgiref.sync import sync_to_async
from django.core.exceptions import RequestAborted

from clips.errors import BadFootage, Outage, in_words
from clips.models import Area, Arrival
from clips.sources import intake
from clips.sources.files import VIDEO_SUFFIXES, camera_name, is_video
from clips.storage import space
from clips.storage.scratch import scratch_folder
from wildlife_site.web.request_bodies import UNREAD_BODY


class Refused(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def video_path(name: str) -> Path:
    path = Path(name.lstrip("/"))
    if not is_video(path) or len(path.name) > 255:
        raise Refused(f"This is not a video: its name must end in one of {' '.join(VIDEO_SUFFIXES)}.")
    return path


@asynccontextmanager
async def received(request: Any) -> AsyncIterator[tuple[Path, bytes]]:
    """The body in a scratch file, and its hash. Whatever goes wrong, within the block too, is Refused."""
    if (size := int(request.headers.get("Content-Length") or -1)) < 0:
        raise Refused("The upload does not say how large it is.", 411)
    try:
        intake.check_size(size)
        await sync_to_async(space.require_room)(size)
        with scratch_folder() as scratch:
            digest = hashlib.sha256()
            with (scratch / "upload").open("wb") as file:
                async for chunk in request.scope[UNREAD_BODY]:
                    digest.update(chunk)
                    await sync_to_async(file.write)(chunk)
            yield scratch / "upload", digest.digest()
    except BadFootage as error:
        raise Refused(str(error), 413) from error
    except RequestAborted:
        raise Refused("The upload was cut off.") from None
    except (Outage, OSError) as error:
        raise Refused(in_words(error), 507 if isinstance(error, space.NoRoom) else 503) from error


def take(file: Path, path: Path, area: Area, camera: str, modified: float | None) -> Arrival:
    if not file.stat().st_size:
        raise Refused("The file is empty.")
    if modified:
        os.utime(file, (modified, modified))
    arrival = intake.take(file, area.camera(camera or camera_name(path, Path())), moved_as=str(path))
    if arrival.clip_id is None:
        raise Refused(arrival.reason)
    return arrival
