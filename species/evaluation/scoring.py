"""Compares what the models make of a file with what it is known to show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from clips.editing.findings import Subject
from clips.editing.spans import Span
from clips.errors import BadFootage
from species.evaluation.dry_run import DryRun, Setup
from species.taxonomy.tree import Checklist, Taxon


class Result(StrEnum):
    PERSON_FOUND = "the person was found"
    PERSON_MISSED = "the person was missed"
    ANIMAL_KEPT = "the animal was kept"
    ANIMAL_MISSED = "the animal was missed"
    ANIMAL_CUT = "the animal was cut, as a person or a moving vehicle was seen"
    EMPTY_DISCARDED = "it was discarded"
    EMPTY_KEPT = "it was kept, though it shows no animal"
    UNREADABLE = "it could not be read"


class Naming(StrEnum):
    RIGHT = "right"
    BROADER = "broader"
    WRONG = "wrong"


@dataclass(frozen=True)
class Example:
    path: Path
    shows: Subject | None
    taxon: Taxon | None = None


@dataclass(frozen=True)
class Score:
    example: Example
    result: Result
    names: tuple[tuple[str, Naming], ...] = ()
    detail: str = ""

    @property
    def needs_a_look(self) -> bool:
        is_right = self.result in (Result.PERSON_FOUND, Result.ANIMAL_KEPT, Result.EMPTY_DISCARDED)
        return not is_right or bool(self.detail) or any(naming == Naming.WRONG for _, naming in self.names)


@dataclass(frozen=True)
class Totals:
    results: Counter[Result]
    names: Counter[Naming]  # every name that would be shown
    named_right: int  # files
    with_a_name: int  # files whose species or group is known

    @classmethod
    def of(cls, scores: Sequence[Score]) -> "Totals":
        return cls(
            Counter(score.result for score in scores),
            Counter(naming for score in scores for _, naming in score.names),
            sum(any(naming == Naming.RIGHT for _, naming in score.names) for score in scores),
            sum(score.example.taxon is not None and score.result != Result.UNREADABLE for score in scores),
        )


def score(example: Example, setup: Setup) -> Score:
    try:
        dry_run = DryRun(example.path, setup)
        # A file of people is searched throughout, as it would be if an animal were there too.
        outcome = dry_run.run([Span(0, dry_run.media.duration_s)] if example.shows == Subject.PERSON else [])
    except (BadFootage, OSError) as error:
        return Score(example, Result.UNREADABLE, detail=str(error))
    cuts = outcome.edit_list
    if example.shows == Subject.PERSON:
        claims = outcome.facts.people.claims(setup.tuning)
        is_found = any(claim.subject == Subject.PERSON for claim in claims)
        kept = ", ".join(f"{start:.0f} to {end:.0f} s" for start, end in cuts.kept)
        detail = kept and f"This would be published, so see that nobody shows in it: {kept}."
        return Score(example, Result.PERSON_FOUND if is_found else Result.PERSON_MISSED, detail=detail)
    if example.shows is None:
        return Score(example, Result.EMPTY_KEPT if cuts.kept else Result.EMPTY_DISCARDED)
    if not cuts.kept:
        return Score(example, Result.ANIMAL_CUT if cuts.people_in_view else Result.ANIMAL_MISSED)
    shown = sorted({appearance.name for appearance in outcome.seen.appearances})
    judged = [(name, _judge(name, example.taxon, setup.checklist)) for name in shown if example.taxon]
    return Score(example, Result.ANIMAL_KEPT, tuple(judged))


def _judge(name: str, truth: Taxon, checklist: Checklist) -> Naming:
    if checklist.is_within(name, truth.name):
        return Naming.RIGHT
    holds_it = checklist.is_within(truth.name if truth.name in checklist else truth.parent, name)
    return Naming.BROADER if holds_it else Naming.WRONG
