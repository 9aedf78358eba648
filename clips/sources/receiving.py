"""Takes whatever file a source offers, or records why not."""

from collections.abc import Callable
from functools import cache
from pathlib import Path, PurePath
from typing import Any

from clips.models import Area, Arrival, Camera
from clips.sources import intake, kinds, zips
from clips.sources.files import printable
from clips.sources.kinds import Kind, NotTaken

# This many of the latest arrivals are searched for a file's twin, which may have left its folder.
RECENT_ARRIVALS = 100


def receive(
    source: Path,
    camera: Callable[[], Camera],
    area: Area,
    *,
    moved_as: str = "",
    import_id: str = "",
    **options: Any,
) -> Arrival:
    """`camera` is asked only for footage, so that a folder of documents makes none. See `intake.take`."""
    kind = kinds.judge(source, PurePath(moved_as), None) if moved_as else judge(source)
    arrival = intake.arrival_of(source, area, moved_as, import_id)
    if isinstance(kind, NotTaken):
        arrival.outcome, arrival.reason = kind
        arrival.save()
        return arrival
    if kind == Kind.ZIP:
        return zips.take(source, arrival, camera(), **options)
    return intake.take(source, camera(), moved_as=moved_as, import_id=import_id, **options)


def files_in(arrival: Arrival) -> list[Arrival]:
    """A zip file's members, or else the file itself."""
    return list(arrival.members.select_related("clip").order_by("pk")) or [arrival]


def judge(source: Path) -> Kind | NotTaken:
    """What a file is, taking account of the files that lie beside it."""

    @cache
    def just_taken() -> dict[str, int]:
        """They may have left their inbox, or been wiped from their card."""
        return dict(Arrival.objects.exclude(key="").values_list("source", "size")[:RECENT_ARRIVALS])

    def sibling_size(name: str) -> int:
        sibling = source.parent.resolve() / name
        try:
            return sibling.stat().st_size
        except OSError:
            return just_taken().get(printable(sibling), 0)

    return kinds.judge(source, source, sibling_size)
