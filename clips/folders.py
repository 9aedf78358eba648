"""The folders that we keep files in. Files are removed from an inbox, so no two may overlap."""

import os
from collections.abc import Callable
from pathlib import Path

from django.conf import settings

# Each folder by what it is called in a message.
Folders = dict[str, Path]
# A backup is known by this file wherever it lies, as one that is no longer in use still holds footage.
BACKUP_MARKER = "backup-id"
# The site adds the one that gives the backup's folder.
FINDERS: list[Callable[[], Folders]] = []


def ours() -> Folders:
    """All but the inboxes."""
    found = {
        "the media folder": settings.MEDIA_ROOT,
        "the folder for films": settings.COMPILATIONS_DIR,
        "the filler folder": settings.FILLER_DIR,
        "the model cache": settings.MODEL_CACHE,
        **({"the models folder": settings.MODELS_DIR} if settings.MODELS_DIR else {}),
        **{f"our own {name} folder": settings.HOME / name for name in ("backups", "logs", "run")},
    }
    return found | {name: path for finder in FINDERS for name, path in finder().items()}


def overlap(folder: Path, others: Folders, *, follow_links: bool = True) -> str:
    """Names the first that is this folder, holds it or lies within it, or gives nothing.

    Without `follow_links` it touches no disk, so a share that hangs cannot hold it up.
    """
    whole_path = os.path.realpath if follow_links else os.path.abspath
    own = Path(whole_path(folder))
    for name, other in others.items():
        if own.is_relative_to(theirs := Path(whole_path(other))) or theirs.is_relative_to(own):
            return f"{name}, {other}"
    return ""


def at_risk_from_inboxes() -> Folders:
    """A media folder that holds the whole home holds its usual inboxes too, and loses nothing by that."""
    return {name: path for name, path in ours().items() if not settings.HOME.is_relative_to(path)}


def danger_to(inbox: Path) -> str:
    """Names what would lose files if this inbox were emptied, or gives nothing."""
    others = at_risk_from_inboxes()
    if backup := next(filter(is_backup, (inbox.resolve(), *inbox.resolve().parents)), None):
        others["a backup"] = backup
    return overlap(inbox, others)


def is_backup(folder: Path) -> bool:
    return os.path.exists(folder / BACKUP_MARKER)  # noqa: PTH110  (this one never raises)
