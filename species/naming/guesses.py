"""The names that an area's animals are given, by the species model and what it has been taught there."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from clips.inference.catalogue import Kind
from clips.inference.choice import chosen
from clips.inference.protocols import ANIMAL
from clips.models import Area, Clip
from species.models import Described, DoubtEmbedding, Embedding, Sighting, Species
from species.naming import describing, embeddings, learning
from species.naming.classifying import confidence_needed
from species.naming.embeddings import Likeness
from species.taxonomy import lists
from species.taxonomy.tree import Taxon

OFFERED = 3
Named = tuple[Taxon, float]


class Guess(NamedTuple):
    name: str
    scientific_name: str
    chance: float


class Guessed(NamedTuple):
    best: list[Guess]
    vector: np.ndarray


class Guesser:
    def __init__(self, area: Area) -> None:
        self.learner, self._own_checklist = learning.learner_for(area), lists.checklist_for(area)
        self._checklist = self.learner.checklist(self._own_checklist) if self.learner else self._own_checklist
        self._confidence = confidence_needed(chosen(Kind.SIGHT), area.tuning(), has_place=bool(area.place))
        self._never_aired = lists.Selection(area.never_aired, area)

    def chances(self, rows: Sequence[Described], clips: Sequence[Clip]) -> list[dict[str, float]]:
        scores = [row.scores or {} for row in rows]
        if not (self.learner and rows):
            return scores
        examples = learning.examples_of((row.vector for row in rows), clips)
        return self.learner.chances(examples, scores, self._own_checklist)

    def name(self, scores: Mapping[str, float], chances: Mapping[str, float]) -> Named | None:
        """A lesson never takes away a name that keeps its clip off the air."""
        own = self._own_checklist.name(scores, self._confidence)
        learned = self._checklist.name(chances, self._confidence)
        if not learned:
            return own and (self._checklist[ANIMAL], 0.0)
        return own if self.would_let_air(own[0] if own else self._checklist[ANIMAL], learned[0]) else learned

    def would_let_air(self, old: Taxon | Species, new: Taxon) -> bool:
        """Whether the old name keeps a clip off the air, and the new one would not."""
        keeps_off = self._never_aired.may_include
        return keeps_off(old.name, old.scientific_name) and not keeps_off(new.name, new.scientific_name)

    def name_at(self, clip: Clip, likeness: Likeness) -> Named | None:
        row = Embedding(vector=embeddings.as_bytes(likeness.embedding), scores=likeness.scores)
        return self.name(likeness.scores, self.chances([row], [clip])[0])

    def offer(self, chances: Mapping[str, float]) -> list[Guess]:
        """A group that operators have given as a name is offered in place of its members."""
        taught = {taxon.name for taxon in self.learner.taught} if self.learner else set()
        totals: dict[str, float] = defaultdict(float)
        for name, chance in chances.items():
            if name in self._checklist:
                used = (group for group in self._checklist.lineage(name) if group in taught - {ANIMAL})
                totals[next(used, name)] += chance
        best = (self._checklist[name] for name in nlargest(OFFERED, totals, key=totals.__getitem__))
        return [Guess(taxon.name, taxon.scientific_name, round(totals[taxon.name], 3)) for taxon in best]


def of_sightings(sightings: Iterable[Sighting]) -> dict[int, Guessed]:
    """By sighting id. Those that the present species model has yet to see are left out."""
    rows = Embedding.objects.filter(
        pk__in=[sighting.pk for sighting in sightings], model_name=describing.model_name()
    )
    return _guessed([(row, row.sighting.clip) for row in rows.select_related("sighting__clip__area")])


def of_doubts(clips: Iterable[Clip]) -> dict[int, Guessed]:
    """By clip id, for the box that Review asks about."""
    rows = DoubtEmbedding.objects.filter(
        pk__in=[clip.pk for clip in clips], model_name=describing.model_name()
    )
    return _guessed([(row, row.clip) for row in rows.select_related("clip__area") if row.run == row.clip.run])


def _guessed(described: Sequence[tuple[Described, Clip]]) -> dict[int, Guessed]:
    found = {}
    for area in {clip.area for _, clip in described}:
        rows, clips = zip(*(pair for pair in described if pair[1].area_id == area.pk), strict=True)
        guesser = Guesser(area)
        for row, chances in zip(rows, guesser.chances(rows, clips), strict=True):
            found[row.pk] = Guessed(guesser.offer(chances), embeddings.as_vector(row.vector))
    return found
