"""What a compilation can be asked to be."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from clips.errors import Impossible

LONGEST_TITLE = 200


class CannotCompile(Impossible):
    """The message is for the user, and names no path. `option` is the command's option that would help."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


@dataclass(frozen=True)
class Order:
    duration_s: float
    output: Path | None = None
    source: str = "all"
    area_id: int | None = None
    since: date | None = None
    until: date | None = None
    species: str = ""  # species or groups, one a line
    clip_ids: tuple[int, ...] = ()  # if any, each of these is shown, and no other
    best: bool = False  # a film of the best moments, and not whole clips
    title: str = ""
    is_weekly: bool = False
    captions: bool = True
    include_used: bool = False
    mark_used: bool = True
    overwrite: bool = False
    job_number: int | None = None
    remake_of: int | None = None  # a withheld compilation, whose place it takes
