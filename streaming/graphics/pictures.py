"""The pictures and dates that go on cards."""

from datetime import date

from clips.editing.boxes import WHOLE_FRAME
from clips.media import stills
from clips.storage import store
from species.models import Sighting
from species.sightings import pictures
from streaming.graphics.cards import Picture


def of(sighting: Sighting) -> Picture | None:
    """Its snapshot, which is from the published clip. None if that may not go out."""
    if not ((keys := pictures.keys_for(sighting.pk)) and store.exists(keys[0])):
        return None
    edit_list = sighting.clip.edit_list
    assert edit_list
    box = sighting.best_point.box.within(edit_list.crop or WHOLE_FRAME)
    return Picture(stills.from_jpeg(store.read(keys[0])), box.centre, box.size)


def dates(first: date, last: date) -> str:
    """Such as "14 to 20 December 2026"."""
    end = f"{last.day} {last:%B %Y}"
    if first == last:
        return end
    start = f"{first.day}" + f" {first:%B}" * (first.replace(day=1) != last.replace(day=1))
    return f"{start}{f' {first.year}' * (first.year != last.year)} to {end}"


def visits(count: int) -> str:
    return f"{count:,} visit{'s' * (count != 1)}"
