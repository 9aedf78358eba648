"""Tells a fault of the media's drive from a fault of the work that met it, so that the work can wait."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from clips.errors import Outage, in_words
from clips.storage import root

FULL = (errno.ENOSPC, errno.EDQUOT)
# A drive or a network share gives these when it fails.
OF_THE_DRIVE = (errno.EIO, errno.EROFS, errno.ESTALE, errno.ENOTCONN, errno.ENODEV, errno.EHOSTDOWN)
# The message of every such outage starts like this, which is how Home finds the stages that met one.
DRIVE_FAULT = "The media folder cannot be used"


def check_writable() -> None:
    """Raises Outage unless a file can be made there. A disk that is only full has checks of its own."""
    try:
        (folder := root.mounted() / "scratch").mkdir(exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        if error.errno not in FULL:
            raise _drive_fault(error) from error


@contextmanager
def as_outages(*, reads_other_drives: bool = False) -> Iterator[None]:
    """Turns an error into an Outage if the media's drive is the cause, even one that ffmpeg reports."""
    try:
        yield
    except Outage:
        raise
    except Exception as error:
        if isinstance(error, OSError):
            is_in_media = Path(str(error.filename)).is_relative_to(settings.MEDIA_ROOT)
            has_failed = error.errno in OF_THE_DRIVE and (is_in_media or not reads_other_drives)
            if has_failed or (isinstance(error, PermissionError) and is_in_media):
                raise _drive_fault(error) from error
            if error.errno in FULL:
                raise Outage("The disk is full.") from error
        check_writable()
        raise


def _drive_fault(error: OSError) -> Outage:
    return Outage(f"{DRIVE_FAULT}: {in_words(error)} Check the drive that holds {settings.MEDIA_ROOT}.")
