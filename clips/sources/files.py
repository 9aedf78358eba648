"""Lists the files in a folder, less the litter that systems and syncing programs leave."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath

from django.conf import settings

from clips.folders import is_backup
from clips.models.footage import SORT_NAME_LENGTH

LITTER_FOLDERS = {
    *("$recycle.bin", "recycler", "system volume information", "__macosx", "lost+found"),
    *("#recycle", "#snapshot", "@eadir", "@recycle", "@recently-snapshot", "@tmp", "~snapshot"),
    *("network trash folder", "temporary items"),
}
LITTER_FILE = re.compile(r"\._.*|~syncthing~.*|(eh)?thumbs\.db|desktop\.ini|icon\r|\.[^.]*", re.IGNORECASE)


def is_litter(path: PurePath) -> bool:
    """`path` starts within the folder that is being looked through."""
    *folders, name = path.parts
    return any(map(_is_litter_folder, folders)) or bool(LITTER_FILE.fullmatch(name))


def files_under(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """In name order. A folder that cannot be read goes to `on_error`: it is not an empty one."""
    our_own = {settings.MEDIA_ROOT.resolve(), settings.COMPILATIONS_DIR.resolve()}
    for parent, subfolders, names in os.walk(folder, onerror=on_error):
        paths = (Path(parent, name) for name in sorted(subfolders) if not _is_litter_folder(name))
        subfolders[:] = [path.name for path in paths if not (path.resolve() in our_own or is_backup(path))]
        # A link to a folder is not followed. It is listed as a file, so that it is named as not taken.
        names += (name for name in subfolders if Path(parent, name).is_symlink())
        yield from (Path(parent, name) for name in sorted(names) if not LITTER_FILE.fullmatch(name))


def _is_litter_folder(name: str) -> bool:
    return name.startswith(".") or name.lower() in LITTER_FOLDERS


def sort_name(path: str) -> str:
    """Sorts as a person would: in any letter case, and with IMG_9 before IMG_10."""
    numbered = re.sub(r"0*(\d+)", lambda number: f"{len(number[1]):02d}{number[1]}", path.casefold())
    return numbered[-SORT_NAME_LENGTH:]


def printable(path: Path | str) -> str:
    """A file's name may hold bytes that are not text, which a database refuses."""
    return os.fsencode(path).decode(errors="replace")
