"""Trains each area's classifier on operators' verdicts, and stores it for every process to use."""

import io
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from django.db.models import Count, Max, Q, QuerySet, Sum

from clips.editing.corrections import Action
from clips.fingerprints import fingerprint
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen
from clips.inference.protocols import ANIMAL
from clips.json_values import from_json, to_json
from clips.models import Area, Clip
from species.models import Embedding, Learned
from species.naming import describing, embeddings
from species.naming.lessons import NO_ANIMAL, Examples, Learner
from species.taxonomy.lists import checklist_for
from species.taxonomy.tree import Checklist, Taxon, shipped

MOST_LESSONS = 2_000


def examples_of(vectors: Iterable[bytes | memoryview], clips: Sequence[Clip]) -> Examples:
    return Examples(
        np.array([embeddings.as_vector(vector) for vector in vectors]),
        np.array([clip.camera_id for clip in clips]),
        np.array([math.nan if clip.time_doubtful else clip.recorded_at.timestamp() for clip in clips]),
    )


def learner_for(area: Area) -> Learner | None:
    """None while it has no lessons that the present species model can use."""
    stored = Learned.objects.filter(area=area, model_name=describing.model_name()).exclude(taught_json=[])
    made_from = stored.values_list("made_from", flat=True).first()
    return _loaded(area.pk, made_from) if made_from else None


@lru_cache(maxsize=4)
def _loaded(area_id: int, made_from: str) -> Learner | None:
    row, spec = Learned.objects.filter(area=area_id).exclude(taught_json=[]).first(), chosen(Kind.SIGHT)
    if not (row and spec):
        return None
    arrays = np.load(io.BytesIO(row.arrays))
    lessons = Examples(arrays["vectors"].astype(np.float32), arrays["cameras"], arrays["times_s"])
    taught = [from_json(Taxon, taxon) for taxon in row.taught_json]
    return Learner(lessons, taught, spec.same_species, arrays["weights"])


def untrained() -> dict[Area, str]:
    """The areas whose classifier is behind the verdicts, each with the hash that it should have."""
    state = _lessons().aggregate(Count("pk"), Sum("sighting__decision"), Max("pk"), Count("scores"))
    stored = dict(Learned.objects.values_list("area", "made_from"))
    if not (stored or state["pk__count"]):
        return {}
    state["model"] = describing.model_name()
    wanted = {area: fingerprint((state, area.species_list, area.place)) for area in Area.objects.all()}
    return {area: made_from for area, made_from in wanted.items() if stored.get(area.pk) != made_from}


def train(area: Area, made_from: str) -> None:
    """On the area's own lessons, and on other areas' about the species on its list."""
    spec, checklist = chosen(Kind.SIGHT), checklist_for(area)
    is_listed = Q(
        sighting__withdrawn_at=None, sighting__species__name__in=[taxon.name for taxon in checklist.species]
    )
    rows = (
        _lessons()
        .filter(Q(sighting__clip__area=area) | is_listed)
        .select_related("sighting__clip", "sighting__species")
    )
    latest = list(
        rows.defer("sighting__trails", "sighting__clip__edit_list_json").order_by("-sighting__decision")[
            :MOST_LESSONS
        ]
    )
    taught, arrays = [], io.BytesIO()
    if spec and latest:
        lessons = examples_of((row.vector for row in latest), [row.sighting.clip for row in latest])
        answers = [_answer(row, checklist) for row in latest]
        scores = [row.scores or {} for row in latest]
        learner = Learner.trained(lessons, scores, answers, checklist, spec.same_species)
        taught = list(map(to_json, learner.taught))
        compact = lessons._replace(vectors=lessons.vectors.astype(np.float16))
        np.savez(arrays, weights=learner.weights, **compact._asdict())
    made = {"model_name": spec.name if spec else "", "taught_json": taught, "arrays": arrays.getvalue()}
    Learned.objects.update_or_create(
        area=area, defaults={"made_from": made_from, "is_applied": False, **made}
    )


def _lessons() -> QuerySet[Embedding]:
    named = Q(sighting__withdrawn_at=None, sighting__decision__action=Action.NAME)
    rows = Embedding.objects.filter(named | Q(sighting__decision__action=Action.REJECT))
    return rows.filter(sighting__decision__isnull=False, model_name=describing.model_name())


def _answer(row: Embedding, checklist: Checklist) -> Taxon:
    species = row.sighting.species
    if row.sighting.withdrawn_at:
        return NO_ANIMAL
    if species.name in checklist:
        return checklist[species.name]
    return shipped().get(species.name) or Taxon(species.name, species.scientific_name, ANIMAL)
