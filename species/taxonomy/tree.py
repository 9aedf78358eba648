"""The tree of names, and how far down it a set of scores can be trusted."""

import csv
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from clips.inference.protocols import ANIMAL, Candidate

# Each box is south, north, west and east. The first region that holds a place is its own.
REGIONS: dict[str, list[tuple[float, ...]]] = {
    "North America": [(14, 84, -170, -50)],
    "Europe": [(34, 72, -25, 45)],
    "South America": [(-56, 14, -93, -34)],
    "Oceania": [(-50, -11, 110, 180), (-11, 0, 131, 180)],
    "Africa": [(-35, 12, -26, 64), (12, 34, -26, 34.5), (12, 22, 34.5, 39), (12, 16, 39, 42.5)],
    "Asia": [(-11, 78, 34.5, 180)],
}
# An area with no coordinates is given these, as every further species makes a wrong name likelier.
USUAL_REGIONS = ("North America", "Europe")
APE, WILD_CANID = "Ape", "Wild Canid"
IS_ANIMAL = 0.5


@dataclass(frozen=True)
class Taxon:
    """Its rank is `species`, or that of a group:

    - `narrow`: its members look alike, so where an area has only one, the group means that one;
    - `broad`: a name in its own right;
    - `unspoken`: it gathers scores, but no caption would use the word.

    A group with `regions` is a candidate only where the area lists one of its members.
    """

    name: str
    scientific_name: str
    parent: str
    rank: str = "species"
    regions: tuple[str, ...] = ()

    def as_line(self) -> str:
        """As it is written in a species list."""
        return f"{self.name}, {self.scientific_name}"


@cache
def shipped() -> dict[str, Taxon]:
    return {
        name: Taxon(name, scientific_name, parent, rank, tuple(filter(None, regions.split("|"))))
        for name, scientific_name, parent, rank, regions in _rows("taxa.csv")
    }


@cache
def scientific_name_and_rank(name: str, scientific_name: str) -> tuple[str, str]:
    """A group such as "Fox" has no scientific name, so it gets that of the smallest taxon that holds it."""
    if scientific_name:
        return scientific_name, "subspecies" if scientific_name.count(" ") > 1 else "species"
    known = {group: (taxon, rank) for group, taxon, rank in _rows("groups.csv")}
    while name not in known:
        name = shipped()[name].parent if name in shipped() else ANIMAL
    return known[name]


@cache
def groups_by_genus() -> dict[str, str]:
    """The group of each shipped genus, and of others that have a narrower one than "Bird" or "Animal"."""
    heard = {genus: group for group, genera in _rows("genera.csv") for genus in genera.split()}
    seen = (taxon for taxon in shipped().values() if taxon.scientific_name)
    return heard | {taxon.scientific_name.split()[0]: taxon.parent for taxon in seen}


@cache
def other_names() -> dict[str, list[str]]:
    """What other checklists call a species, by the scientific name that our models use."""
    return {scientific_name: names.split("|") for scientific_name, names in _rows("renamed.csv")}


@cache
def _group_candidates() -> dict[str, Candidate]:
    """Each group, covering the species, genera, families and orders of which it is the narrowest group."""
    groups: dict[str, set[str]] = defaultdict(set)
    for group, taxa in (*_rows("genera.csv"), *_rows("higher_taxa.csv")):
        for name in taxa.lower().split():
            groups[name].add(group)
    for taxon in shipped().values():
        if taxon.scientific_name:
            for name in (taxon.scientific_name.lower().split()[0], *_names_of(taxon)):
                groups[name].add(taxon.parent)
    tree, covered = Checklist([], is_local=False), defaultdict(set)
    for name, parents in groups.items():
        # A genus may be split among groups, as Canis has both dogs and wolves.
        above = tree.lineage(min(parents))
        narrowest = next(group for group in above if all(tree.is_within(own, group) for own in parents))
        covered[narrowest].add(name)
    names = (taxon.name for taxon in shipped().values() if not taxon.scientific_name)
    return {name: Candidate(name).placed(covered[name]) for name in names}


def _names_of(species: Taxon) -> frozenset[str]:
    """In lower case. Models know few subspecies, so one also goes by the name of its species."""
    binomial = " ".join(species.scientific_name.split()[:2])
    return frozenset(map(str.lower, (species.name, binomial, *other_names().get(binomial, ()))))


def _rows(file_name: str) -> Iterable[list[str]]:
    return csv.reader(files("species").joinpath("data", file_name).read_text("utf-8").splitlines()[1:])


def is_vague(name: str) -> bool:
    """Such as "Animal" or "Bird", which could be anything."""
    taxon = shipped().get(name)
    return taxon is not None and taxon.rank != "species" and taxon.parent in ("", ANIMAL)


def species_of(regions: Collection[str]) -> list[Taxon]:
    species = (taxon for taxon in shipped().values() if taxon.scientific_name)
    return [taxon for taxon in species if any(region in regions for region in taxon.regions)]


def region_at(latitude: float, longitude: float) -> str | None:
    for region, boxes in REGIONS.items():
        for south, north, west, east in boxes:
            if south <= latitude <= north and west <= longitude <= east:
                return region
    return None


class Checklist:
    """An area's candidate species, under their groups. `is_local` says that they are this area's own."""

    def __init__(self, species: Iterable[Taxon], *, is_local: bool, groups: Collection[Taxon] = ()) -> None:
        self.species, self.is_local, self._groups = list(species), is_local, groups
        self._all = shipped() | {taxon.name: taxon for taxon in self.species}
        self._members: dict[str, list[Taxon]] = defaultdict(list)
        for taxon in self.species:
            for name in self.lineage(taxon.name):
                self._members[name].append(taxon)

    def with_candidates(self, taxa: Collection[Taxon]) -> "Checklist":
        """These species and groups are candidates too."""
        added = [taxon for taxon in taxa if taxon.rank == "species" and not self.has(taxon.name)]
        groups = [taxon for taxon in taxa if taxon.rank != "species"]
        return Checklist([*self.species, *added], is_local=self.is_local, groups=groups)

    def __getitem__(self, name: str) -> Taxon:
        return self._all[name]

    def __contains__(self, name: str) -> bool:
        return name in self._all

    def has(self, group: str) -> bool:
        return group in self._members

    def lineage(self, name: str) -> Iterator[str]:
        """The name itself, and then each group above it."""
        while name:
            yield name
            name = self._all[name].parent

    def is_within(self, name: str, group: str) -> bool:
        return name == group or (name in self._all and group in self.lineage(name))

    def agree(self, first: str, other: str) -> bool:
        return first in self.lineage(other) or other in self.lineage(first)

    def candidates(self) -> list[Candidate]:
        """The names to choose from, with a decoy for each group and each ape that the area lacks.

        Without decoys, an unlisted animal would be given the nearest local name.
        """
        possible = (taxon for taxon in shipped().values() if not taxon.regions or taxon in self._groups)
        decoys = [taxon for taxon in possible if not self.has(taxon.name)]
        return [self._as_candidate(taxon) for taxon in (*self.species, *decoys)]

    def _as_candidate(self, taxon: Taxon) -> Candidate:
        groups = _group_candidates()
        covers = groups[taxon.name].covers if taxon.name in groups else _names_of(taxon)
        above = (groups[name] for name in self.lineage(taxon.parent) if name in groups)
        return Candidate(taxon.name, taxon.scientific_name).placed(covers, above)

    def totals(self, scores: Mapping[str, float]) -> dict[str, float]:
        """Each group's score is the sum of what lies under it."""
        totals: dict[str, float] = defaultdict(float)
        for name, score in scores.items():
            for group in self.lineage(name if name in self._all else ANIMAL):
                totals[group] += score
        return totals

    def deepest(self, scores: Mapping[str, float], confidence: float) -> str:
        """Walk down the tree for as long as one branch has `confidence` behind it."""
        totals, here = self.totals(scores), ANIMAL
        likely = [name for name, total in totals.items() if total >= confidence]
        while below := [name for name in likely if self._all[name].parent == here]:
            here = max(below, key=totals.__getitem__)
        return here

    def name(self, scores: Mapping[str, float], confidence: float) -> tuple[Taxon, float] | None:
        """The most exact name that has `confidence` behind it; None for a thing that is no animal."""
        totals = self.totals(scores)
        if totals[ANIMAL] < IS_ANIMAL:
            return None
        best = next(filter(self._is_sayable, self.lineage(self.deepest(scores, confidence))), ANIMAL)
        taxon = self._all[best]
        if self.is_local and taxon.rank == "narrow" and len(self._members[best]) == 1:
            taxon = self._members[best][0]
        return taxon, min(1.0, totals[best])

    def _is_sayable(self, name: str) -> bool:
        taxon = self._all[name]
        return taxon.rank != "unspoken" and (self.has(name) or taxon.parent == ANIMAL)
