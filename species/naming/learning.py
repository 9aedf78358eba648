"""Keeps each visit's embedding, and turns operators' verdicts on them into lessons."""

import heapq
import time
from contextlib import suppress

from django.conf import settings
from django.db.models import Q, QuerySet

from clips.detection.scans import CropArchives
from clips.editing.corrections import Action
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen, model_for
from clips.inference.protocols import ANIMAL, Candidate
from clips.models import Clip
from species.models import Embedding, Sighting
from species.naming import lessons
from species.naming.lessons import Lessons, Likeness
from species.taxonomy.tree import Checklist, Taxon, is_vague

MOST_LESSONS = 5_000
MOST_COMPARED, MOST_SIMILAR = 50_000, 48
AT_ONCE = 200


def keep(sighting: Sighting, likeness: Likeness | None, model_name: str) -> None:
    stored = Embedding.objects.filter(sighting=sighting)
    if likeness is None:
        stored.delete()
    # One that `re_embed` has made is newer than the evidence.
    elif not stored.filter(model_name=_model_name(), crops=list(likeness.crops)).exists():
        vector = lessons.as_bytes(likeness.embedding)
        made = {"model_name": model_name, "crops": likeness.crops, "vector": vector}
        Embedding.objects.update_or_create(sighting=sighting, defaults=made)


def lessons_for(clip: Clip, checklist: Checklist) -> Lessons:
    """The lessons of a clip's area, and other areas' about species on its list.

    A clip's own lessons are left out, or a verdict on it could never be undone.
    """
    if (spec := chosen(Kind.SIGHT)) is None:
        return Lessons()
    in_area = Q(sighting__clip__area=clip.area_id)
    named = Q(sighting__withdrawn_at=None, sighting__decision__action=Action.NAME) & (
        in_area | Q(sighting__species__name__in=[taxon.name for taxon in checklist.species])
    )
    rejected = in_area & Q(sighting__decision__action=Action.REJECT)
    rows = Embedding.objects.filter(named | rejected, model_name=spec.name).exclude(sighting__clip=clip)
    latest = rows.order_by("-sighting__decision").values_list(
        "sighting__decision__action",
        "sighting__species__name",
        "sighting__species__scientific_name",
        "vector",
    )
    taught = [
        (Taxon(name, scientific_name, ANIMAL) if action == Action.NAME else None, lessons.as_vector(vector))
        for action, name, scientific_name, vector in latest[:MOST_LESSONS]
        if action != Action.NAME or not is_vague(name)
    ]
    return Lessons(taught, spec.same_species)


def similar(sighting: Sighting, among: QuerySet[Sighting]) -> dict[int, float]:
    """Ids and cosines, closest first, from the latest visits."""
    if (own := Embedding.objects.filter(sighting=sighting).first()) is None:
        return {}
    others = among.filter(embedding__model_name=own.model_name).exclude(pk=sighting.pk).order_by("-pk")
    vector = lessons.as_vector(own.vector)
    rows = others.values_list("pk", "embedding__vector")[:MOST_COMPARED]
    cosines = ((float(vector @ lessons.as_vector(other)), pk) for pk, other in rows.iterator())
    return {pk: min(1, max(0, cosine)) for cosine, pk in heapq.nlargest(MOST_SIMILAR, cosines)}


def outdated() -> QuerySet[Embedding]:
    # Two ranges, since "not equal" would not use the index.
    is_anothers = Q(model_name__lt=_model_name()) | Q(model_name__gt=_model_name())
    return Embedding.objects.filter(is_anothers).exclude(crops=[])


def re_embed() -> None:
    """Makes embeddings with a new model for one slice, lessons first. No name or published file changes."""
    until, rows = time.monotonic() + settings.SLICE_S / 4, outdated().select_related("sighting__clip")
    for row in list(rows.exclude(sighting__decision=None)[:AT_ONCE]) or list(rows.order_by("-pk")[:AT_ONCE]):
        if time.monotonic() > until:
            return
        archives, crops = CropArchives(row.sighting.clip), []
        with suppress(KeyError, FileNotFoundError):  # a retention rule has taken them
            crops = list(map(archives.load, row.crops))
        unchanged = Embedding.objects.filter(pk=row.pk, model_name=row.model_name)
        if not crops:
            unchanged.update(crops=[])  # it stays as a record, and teaches again if its model comes back
            continue
        spec, model = model_for(Kind.SIGHT)
        texts = [lessons.as_text(seen.embedding) for seen in model.classify(crops, [Candidate(ANIMAL)])]
        unchanged.update(model_name=spec.name, vector=lessons.as_bytes(lessons.mean_of(texts)))


def _model_name() -> str:
    return spec.name if (spec := chosen(Kind.SIGHT)) else ""
