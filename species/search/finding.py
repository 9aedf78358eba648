"""One search: the clips that match its words, newest first, and then those that look like it, best first."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal

from clips.errors import ModelUnavailable
from clips.inference import choice
from clips.inference.catalogue import Kind
from clips.models import Clip
from clips.models.footage import ClipQuerySet
from species.search import by_description, indexing, texts
from species.search.by_words import Words

LONGEST_TEXT = 200


class Pictures(StrEnum):
    """Whether the pictures were compared with the words."""

    SEARCHED = "searched"
    NOT_NEEDED = "not_needed"
    WAITING = "waiting"
    UNAVAILABLE = "unavailable"


@dataclass(frozen=True)
class Found:
    by_words: list[int]
    by_description: list[int] = field(default_factory=list)
    pictures: Pictures = Pictures.NOT_NEEDED
    notice: str = ""  # what may be missing, for the user

    @property
    def clip_ids(self) -> list[int]:
        return [*self.by_words, *self.by_description]

    def match_of(self, clip_id: int) -> Literal["words", "description"]:
        return "description" if clip_id in self.by_description else "words"


def find(
    text: str,
    clips: ClipQuerySet,
    *,
    most: int,
    with_notes: bool,
    source: texts.Source = texts.from_housekeeping,
) -> Found:
    """The first so many among `clips`, which the caller has narrowed to what its user may see."""
    words = Words(text := " ".join(text.split()), with_notes=with_notes)
    matching = (Clip.objects.filter(words.all_found()) & clips).order_by("-pk")
    found = Found(list(matching.values_list("pk", flat=True)[:most]))
    if len(found.by_words) == most or words.are_a_label():
        return found
    try:
        if not (witness := choice.chosen(Kind.WITNESS)):
            raise ModelUnavailable("No model is set up. Run `wildlife models`.")
        description = source(witness, text.lower())
    except ModelUnavailable as error:
        notice = f"Only words were matched, as the pictures cannot be searched. {error}"
        return replace(found, pictures=Pictures.UNAVAILABLE, notice=notice)
    if description is None:
        notice = "Only words are matched so far. The model that searches the pictures has not answered yet."
        return replace(found, pictures=Pictures.WAITING, notice=notice)

    others = clips.exclude(pk__in=found.by_words)
    alike = by_description.rank(others, witness.name, description, words.species_named())
    notice = "Some clips cannot be found by a description yet." if indexing.is_behind() else ""
    return Found(found.by_words, alike[: most - len(found.by_words)], Pictures.SEARCHED, notice)
