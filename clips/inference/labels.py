"""From SpeciesNet's classes to an area's names. The area's own list is the geofence."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from clips.errors import ModelUnavailable
from clips.inference.protocols import ANIMAL, Candidate

HUMAN, NOT_ANIMALS = "homo", {"blank", "vehicle"}


class Labels:
    """One class a line: `id;class;order;family;genus;species;common name`, with unknown ranks left empty."""

    def __init__(self, text: str) -> None:
        self._taxa = [_taxa_in(line) for line in text.lower().splitlines() if line]
        self._is_human = np.array([HUMAN in taxa for taxa in self._taxa])
        if not self._is_human.any():
            raise ModelUnavailable("it has no class for people")

    def names_among(self, candidates: Sequence[Candidate]) -> list[str]:
        """Each class's candidate, or else the narrowest group that holds it. What is no animal gets ""."""
        groups = [group for candidate in candidates for group in candidate.groups]
        names: dict[str, str] = {}
        # A group also covers the species that are not listed, so the listed ones come after it.
        for candidate in sorted({*groups, *candidates}, key=lambda one: (one.scientific_name, one.name)):
            names |= dict.fromkeys(candidate.covers, candidate.name)
        for candidate in candidates:
            if candidate.scientific_name:
                names[candidate.name.lower()] = names[candidate.scientific_name.lower()] = candidate.name
        return [
            ""
            if HUMAN in taxa or NOT_ANIMALS.intersection(taxa)
            else next((names[taxon] for taxon in taxa if taxon in names), ANIMAL)
            for taxa in self._taxa
        ]

    def summed(self, probabilities: np.ndarray, names: Sequence[str]) -> tuple[dict[str, float], float]:
        """The score of each name, and that of a person."""
        scores: dict[str, float] = defaultdict(float)
        for name, probability in zip(names, probabilities.tolist(), strict=True):
            scores[name] += probability
        scores.pop("", None)
        return dict(scores), float(probabilities[self._is_human].sum())


def _taxa_in(line: str) -> list[str]:
    """The names that a class goes by, the most exact first."""
    _, *higher, genus, species, common_name = line.split(";")
    # A subspecies may be a species in our lists: "capra aegagrus hircus" is our "Capra hircus".
    binomials = [f"{genus} {epithet}" for epithet in reversed(species.split())]
    exact = [f"{genus} {species}"] if species else []
    return list(filter(None, [*exact, common_name, *binomials, genus, *reversed(higher)]))
