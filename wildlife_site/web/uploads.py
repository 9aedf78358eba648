"""Takes a file from a request's body. No byte is read until its sender and size have passed."""

import hashlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from asgiref.sync import sync_to_async
from django.core.exceptions import RequestAborted

from clips.errors import BadFootage, Outage, in_words
from clips.models import Area, Arrival
from clips.sources import intake, receiving
from clips.sources.camera_folders import camera_for
from clips.sources.files import is_litter
from clips.storage import space
from clips.storage.scratch import scratch_folder
from wildlife_site.web.request_bodies import UNREAD_BODY


class Refused(Exception):
    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def checked_path(name: str) -> Path:
    path = Path(*(part for part in name.split("/") if part != ".."))
    if not 0 < len(path.name) <= 255:
        raise Refused("Give the file a name of up to 255 letters.")
    if is_litter(path):
        raise Refused("It is a system's own file, or lies in a hidden folder or a bin.")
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


def take(
    file: Path, path: Path, area: Area, camera: str, modified: float | None, import_id: str = ""
) -> Arrival:
    """Raises Refused unless it, or something in it, is stored."""
    if not file.stat().st_size:
        raise Refused("The file is empty.")
    if modified:
        os.utime(file, (modified, modified))
    find_camera = partial(area.camera, camera) if camera else partial(camera_for, path, area, file, import_id)
    arrival = receiving.receive(file, find_camera, area, moved_as=str(path), import_id=import_id)
    if not any(member.is_stored for member in receiving.files_in(arrival)):
        raise Refused(" ".join([arrival.reason, *not_taken_from(arrival)]))
    return arrival


def not_taken_from(zip_file: Arrival) -> list[str]:
    left = zip_file.members.exclude(outcome__in=Arrival.STORED).order_by("pk")
    return [f"{arrival.source.removeprefix(f'{zip_file.source}/')}: {arrival.reason}" for arrival in left]
