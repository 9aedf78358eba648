"""Reads a folder whose subfolders say what the files in them show."""

import re
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ValidationError

from clips.editing.findings import Subject
from clips.inference.protocols import ANIMAL
from clips.models import Area
from clips.sources.files import files_under
from clips.sources.kinds import Kind, kind_by_name
from species.evaluation.scoring import Example
from species.sightings import review
from species.taxonomy import lists
from species.taxonomy.tree import Taxon

NO_ANIMAL = {"empty", "blank", "blanks", "nothing", "none", "wind", "false trigger", "false triggers"}
VEHICLES = {"vehicle", "vehicles", "car", "cars"}
HOW_TO_SORT = "Sort the files into folders named “person”, “empty”, “animal”, or after a species or a group."


def examples_in(folder: Path, area: Area) -> list[Example]:
    """Every name is understood before any file is examined, or else it raises ValidationError."""
    if not folder.is_dir():
        raise ValidationError(f"{folder} is not a folder.")
    by_label: dict[str, list[Path]] = {}
    for path in files_under(folder, _refuse):
        label, *within = path.relative_to(folder).parts
        if kind_by_name(path) in (Kind.VIDEO, Kind.PHOTO) and not path.name.startswith("."):
            if not within:
                raise ValidationError(f"Nothing says what {label} shows. {HOW_TO_SORT}")
            by_label.setdefault(label, []).append(path)
    if not by_label:
        raise ValidationError(f"No videos or photos were found. {HOW_TO_SORT}")
    meanings, errors = {}, []
    for label in by_label:
        try:
            meanings[label] = _meaning_of(label, area)
        except lists.ListError as error:
            errors.append(f"The folder “{label}” is not understood. {error.about_one_name()}")
    if errors:
        raise ValidationError("\n".join([*errors, HOW_TO_SORT]))
    return [Example(path, *meanings[label]) for label, paths in by_label.items() for path in paths]


def _meaning_of(label: str, area: Area) -> tuple[Subject | None, Taxon | None]:
    words = " ".join(label.replace("_", " ").split())
    plain = words.lower().replace("-", " ")
    if review.PERSON.fullmatch(plain):
        return Subject.PERSON, None
    if plain in NO_ANIMAL | VEHICLES:
        return None, None
    taxon = _taxon_called(words, area)
    return Subject.ANIMAL, None if taxon.name == ANIMAL else taxon


def _taxon_called(words: str, area: Area) -> Taxon:
    for plural in ("", "s", "es"):
        with suppress(lists.ListError):
            return lists.one_taxon(re.sub(f"(?i){plural}$", "", words), area)
    return lists.one_taxon(words, area)  # which raises, about the name as it was typed


def _refuse(error: OSError) -> None:
    raise ValidationError(f"{error.filename} cannot be read: {error.strerror}.")
