"""After each verdict, trains the areas' classifiers again, and renames the unconfirmed sightings."""

from collections import defaultdict
from dataclasses import replace

from django.db import transaction

from clips.json_values import from_json, to_json
from clips.models import Area, Clip, Job
from clips.models.stages import Priority, Stage
from clips.pipeline import evidence, jobs, reruns
from clips.publishing import reconciler
from species.models import TO_REVIEW, Embedding, Learned, Sighting
from species.naming import describing, learning
from species.naming.appearances import Seen
from species.naming.guesses import Guesser, Named
from species.sightings import records

LATEST = 2_000  # older sightings keep their names


def ask_if_due() -> None:
    if learning.untrained() or Learned.objects.filter(is_applied=False).exists():
        ask()


def ask() -> None:
    jobs.ask_for(Job.Kind.LEARNING, Priority.URGENT)


def learn() -> None:
    for area, made_from in learning.untrained().items():
        learning.train(area, made_from)
    for area in Area.objects.filter(pk__in=Learned.objects.filter(is_applied=False).values("area")):
        if all([_rename(clip_id, names) for clip_id, names in _new_names(area).items()]):  # noqa: C419
            Learned.objects.filter(area=area).update(is_applied=True)


def _new_names(area: Area) -> dict[int, dict[tuple[str, ...], Named]]:
    """By clip, and then by the crops that each appearance is known by."""
    unconfirmed = Sighting.objects.filter(TO_REVIEW, clip__area=area)
    described = Embedding.objects.filter(
        sighting__in=unconfirmed, model_name=describing.model_name(), scores__isnull=False
    )
    rows = list(described.select_related("sighting__species", "sighting__clip").order_by("-pk")[:LATEST])
    guesser, found = Guesser(area), defaultdict[int, dict[tuple[str, ...], Named]](dict)
    for row, chances in zip(rows, guesser.chances(rows, [row.sighting.clip for row in rows]), strict=True):
        named, present = guesser.name(row.scores or {}, chances), row.sighting.species
        if named and named[0].name != present.name and not guesser.would_let_air(present, named[0]):
            found[row.sighting.clip_id][tuple(row.crops)] = named
    return found


@transaction.atomic
def _rename(clip_id: int, names: dict[tuple[str, ...], Named]) -> bool:
    """False if it must wait, as its stages are about to read or replace the names."""
    clip = Clip.objects.filter(pk=clip_id).first()
    if not (clip and clip.status == Clip.Status.READY):
        return not (clip and clip.status == Clip.Status.PROCESSING)
    for row in evidence.rows(clip, Seen):
        appearances = []
        for appearance in from_json(Seen, row.data).appearances:
            if appearance.likeness and (named := names.get(appearance.likeness.crops)):
                taxon, chance = named
                appearance = replace(
                    appearance,
                    name=taxon.name,
                    scientific_name=taxon.scientific_name,
                    confidence=round(chance, 3),
                )
            appearances.append(appearance)
        row.data = to_json(Seen(appearances))
        row.save(update_fields=["data"])
    if records.refresh(clip):
        reconciler.reconcile(clip.as_queryset())  # its new name may be that of a species that is never aired
        reruns.ask_for(clip.as_queryset(), [Stage.CAPTIONS])
    return True
