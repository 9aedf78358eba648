"""Review's one queue: all that wants an operator, and what the answer to a group does."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, QuerySet

from clips.editing.edit_list import Question
from clips.editing.trails import Point
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen
from clips.models import Clip, Decision
from species.models import TO_REVIEW, Sighting
from species.naming import guesses
from species.naming.guesses import Guess, Guessed
from species.sightings import answers, look_alikes, review
from species.sightings.look_alikes import Unsettled
from species.taxonomy.tree import is_vague

# A long queue is sorted only this far. The rest move up as these are answered.
MOST_SIGHTINGS, MOST_DOUBTS = 500, 200
# A doubtful person comes before any group that teaches less than this.
WORTH_OF_A_PERSON = 0.05


@dataclass(frozen=True)
class Item:
    """One picture that is asked about. It has no sighting if it is a maybe, or a doubtful person."""

    key: str
    clip: Clip
    point: Point
    guesses: list[Guess]
    sighting: Sighting | None = None


@dataclass(frozen=True)
class Step:
    """What one answer settles: a group of look-alikes, or one doubtful person."""

    items: list[Item]
    guesses: list[Guess]
    is_about_a_person: bool = False
    is_mixed: bool = False


class Answer(NamedTuple):
    key: str
    verdict: review.Verdict  # "confirm" says only that it is an animal
    name: str


def steps(odd: Mapping[str, Collection[str]], skipped: Sequence[str] = ()) -> list[Step]:
    """`odd` has the names whose groups each item has been clicked out of. What was skipped comes last."""
    unnamed = Sighting.objects.filter(TO_REVIEW).order_by("-is_new", "confidence", "pk")
    sightings = list(with_their_clips(unnamed)[:MOST_SIGHTINGS])
    clips = list(answers.waiting().select_related("area", "camera")[:MOST_DOUBTS])
    guessed = {f"s{pk}": found for pk, found in guesses.of_sightings(sightings).items()}
    items = [item_of(row, guessed.get(f"s{row.pk}"), odd.get(f"s{row.pk}", ())) for row in sightings]
    people, of_doubts = [], guesses.of_doubts(clips)
    for clip in clips:
        if doubt := clip.edit_list and clip.edit_list.doubt:
            key = answers.key_of(clip, doubt)
            guessed |= {key: of_doubts[clip.pk]} if clip.pk in of_doubts else {}
            item = Item(key, clip, doubt.where, _open_guesses(guessed.get(key), odd.get(key, ())))
            if doubt.question == Question.PERSON:
                people.append(Step([item], item.guesses, is_about_a_person=True))
            else:
                items.append(item)

    turns, confirmed = {key: turn for turn, key in enumerate(skipped)}, confirmed_names()
    now = _grouped([item for item in items if item.key not in turns], guessed, confirmed)
    later = _grouped([item for item in items if item.key in turns], guessed, confirmed)
    ranked = [*now, *((WORTH_OF_A_PERSON, step) for step in people), *later]
    ranked.sort(key=lambda pair: (turns.get(pair[1].items[0].key, -1), -pair[0]))
    return [step for _, step in ranked]


def length() -> int:
    return Sighting.objects.filter(TO_REVIEW).count() + answers.waiting().count()


def with_their_clips(sightings: QuerySet[Sighting]) -> QuerySet[Sighting]:
    related = sightings.select_related("species", "clip__area", "clip__camera")
    return related.defer("trails", "clip__edit_list_json", "clip__media_json")


def item_of(sighting: Sighting, guessed: Guessed | None = None, odd: Collection[str] = ()) -> Item:
    """Until it has been looked at again, its own name is the only guess."""
    own = Guess(sighting.species.name, sighting.species.scientific_name, sighting.confidence)
    found = _open_guesses(guessed, odd) if guessed or is_vague(own.name) or _is_among(own, odd) else [own]
    return Item(f"s{sighting.pk}", sighting.clip, sighting.best_point, found, sighting)


def confirmed_names() -> dict[tuple[int, str], int]:
    """How many examples each area has of each name, the commonest first."""
    confirmed = Sighting.objects.current().filter(decision__isnull=False, kind=Sighting.Kind.SEEN)
    rows = confirmed.values_list("clip__area", "species__name").annotate(total=Count("pk")).order_by("-total")
    return {(area_id, name): total for area_id, name, total in rows}


def clips_of(keys: Collection[str]) -> list[Clip]:
    sightings = Sighting.objects.filter(pk__in=[_id_of(key) for key in keys if key.startswith("s")])
    maybes = [_id_of(key) for key in keys if key.startswith("c")]
    return list(Clip.objects.filter(pk__in=[*sightings.values_list("clip", flat=True), *maybes]))


@transaction.atomic
def settle(given: Iterable[Answer], by: User) -> dict[str, list[Decision]]:
    """The decisions for each key. An item that has gone since it was shown is left out."""
    made, taxon_named = {}, cache(review.taxon_named)
    for key, verdict, name in given:
        verdict = "person" if review.names_a_person(name) else verdict
        # Each is read afresh, as a verdict can change the other sightings of its clip.
        if key.startswith("s"):
            if sighting := review.judgeable().filter(pk=_id_of(key)).first():
                made[key] = [
                    review.name(sighting, taxon_named(name, sighting.clip.area), by)
                    if verdict == "rename"
                    else review.give(verdict, sighting, by)
                ]
            continue
        clip = answers.waiting().filter(pk=_id_of(key), question=Question.ANIMAL).first()
        if clip and (doubt := clip.edit_list and clip.edit_list.doubt) and answers.key_of(clip, doubt) == key:
            taxon = taxon_named(name, clip.area) if verdict == "rename" else None
            made[key] = answers.about_an_animal(clip, doubt, verdict, taxon, by)
    if not made:
        raise ValidationError(answers.OUT_OF_DATE)
    return made


def _id_of(key: str) -> int:
    return int(key[1:].partition("-")[0])


def _open_guesses(guessed: Guessed | None, odd: Collection[str]) -> list[Guess]:
    return [guess for guess in guessed.best if not _is_among(guess, odd)] if guessed else []


def _is_among(guess: Guess, names: Collection[str]) -> bool:
    return guess.name in names or f"{guess.name}, {guess.scientific_name}" in names


def _grouped(
    items: list[Item], guessed: Mapping[str, Guessed], confirmed: Mapping[tuple[int, str], int]
) -> list[tuple[float, Step]]:
    by_key, spec = {item.key: item for item in items}, chosen(Kind.SIGHT)
    waiting = [
        Unsettled(key, item.clip.area_id, item.guesses, guessed[key].vector if key in guessed else None)
        for key, item in by_key.items()
    ]
    return [
        (
            group.worth,
            Step([by_key[member.key] for member in group.members], group.guesses, is_mixed=group.is_mixed),
        )
        for group in look_alikes.grouped(waiting, confirmed, spec.same_species if spec else 1)
    ]
