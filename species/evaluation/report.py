"""The scores in words, with every file that went wrong."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from clips.sources.files import printable
from species.evaluation.scoring import Naming, Result, Score, Totals


def summary(scores: Sequence[Score]) -> Iterator[str]:
    totals = Totals.of(scores)
    results, names = totals.results, totals.names
    people = results[Result.PERSON_FOUND] + results[Result.PERSON_MISSED]
    animals = results[Result.ANIMAL_KEPT] + results[Result.ANIMAL_MISSED] + results[Result.ANIMAL_CUT]
    empty = results[Result.EMPTY_DISCARDED] + results[Result.EMPTY_KEPT]
    for title, count, total in [
        ("People missed", results[Result.PERSON_MISSED], people),
        ("Animals missed", results[Result.ANIMAL_MISSED], animals),
        ("Animals cut for a person or a vehicle", results[Result.ANIMAL_CUT], animals),
        ("Empty files kept", results[Result.EMPTY_KEPT], empty),
        ("Files given the right name", totals.named_right, totals.with_a_name),
        ("Of all names shown, true but too broad", names[Naming.BROADER], names.total()),
        ("Of all names shown, wrong", names[Naming.WRONG], names.total()),
    ]:
        if total:
            yield f"{title}: {count} of {total} ({count / total:.0%})"
    if unreadable := results[Result.UNREADABLE]:
        yield f"Files that could not be read, and are not counted: {unreadable}"


def mistakes(scores: Sequence[Score], folder: Path) -> Iterator[str]:
    for score in scores:
        if score.needs_a_look:
            wrong = " and ".join(name for name, naming in score.names if naming == Naming.WRONG)
            what = f"it was named {wrong}" if wrong else score.result
            yield f"{printable(score.example.path.relative_to(folder))}: {what}. {score.detail}".rstrip()
