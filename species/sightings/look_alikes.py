"""Sorts what waits in Review into groups that one answer may settle, the most instructive first."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log

import numpy as np

from species.naming.guesses import Guess

LARGEST_GROUP, GUESSES = 24, 3
# Those below this chance wait until the likelier ones of their name have been answered, and have taught.
LIKELY = 0.5
# Fewer than this are not worth an answer of their own, so they share a sheet of up to that many.
SMALLEST_GROUP, LARGEST_SHEET = 4, 12


@dataclass(frozen=True, eq=False)
class Unsettled:
    """A sighting or a maybe. Its guesses leave out any name whose group it has been clicked out of."""

    key: str
    area_id: int
    guesses: list[Guess]
    vector: np.ndarray | None = None

    @property
    def chance(self) -> float:
        return self.guesses[0].chance if self.guesses else 0


@dataclass(frozen=True)
class Group:
    members: list[Unsettled]
    worth: float = 0  # how much its answer is likely to teach
    is_mixed: bool = False  # each member has its own proposed name

    @property
    def guesses(self) -> list[Guess]:
        """The proposed name, and then the likeliest others."""
        if self.is_mixed:
            return []
        totals = Counter[tuple[str, str]]()
        for member in self.members:
            totals.update({guess[:2]: guess.chance / len(self.members) for guess in member.guesses})
        proposed = [guess[:2] for guess in self.members[0].guesses[:1]]
        names = dict.fromkeys([*proposed, *(names for names, _ in totals.most_common())])
        return [Guess(*pair, totals[pair]) for pair in names][:GUESSES]


def grouped(
    waiting: Sequence[Unsettled], confirmed: Mapping[tuple[int, str], int], same_species: float
) -> list[Group]:
    """`confirmed` counts the examples that each area has of each name."""
    by_name: dict[tuple[int, str], list[Unsettled]] = defaultdict(list)
    for item in sorted(waiting, key=lambda item: -item.chance):
        by_name[item.area_id, item.guesses[0].name if item.guesses else ""].append(item)
    groups = [
        group
        for (area_id, name), items in by_name.items()
        for group in (
            _of_one_name(items, confirmed.get((area_id, name), 0)) if name else _twins(items, same_species)
        )
    ]
    return sorted(_with_sheets(groups), key=lambda group: -group.worth)


def _with_sheets(groups: list[Group]) -> Iterator[Group]:
    """Joins each area's small groups, so that a right guess costs nothing there either."""
    small: dict[int, list[list[Group]]] = defaultdict(lambda: [[]])
    for group in sorted(groups, key=lambda group: -group.worth):
        if len(group.members) >= SMALLEST_GROUP or not group.members[0].guesses:
            yield group
            continue
        sheets = small[group.members[0].area_id]
        if sum(len(part.members) for part in (*sheets[-1], group)) > LARGEST_SHEET:
            sheets.append([])
        sheets[-1].append(group)
    for parts in (sheet for sheets in small.values() for sheet in sheets):
        members = [member for part in parts for member in part.members]
        names = {member.guesses[0].name for member in members}
        yield Group(members, parts[0].worth, is_mixed=len(names) > 1)


def _of_one_name(items: list[Unsettled], examples: int) -> Iterator[Group]:
    """Each example of a species teaches less than the one before, so a new species comes first."""
    likely = [item for item in items if item.chance >= LIKELY]
    for part in (likely, items[len(likely) :]):
        for start in range(0, len(part), LARGEST_GROUP):
            members = part[start : start + LARGEST_GROUP]
            chance = sum(item.chance for item in members) / len(members)
            yield Group(members, chance * log(1 + len(members) * chance / (1 + examples)))
            examples += len(members)


def _twins(items: list[Unsettled], same_species: float) -> Iterator[Group]:
    """With no name to go by, only those that are surely one species come together."""
    while items:
        first, *others = items
        twins = [
            other
            for other in others
            if first.vector is not None
            and other.vector is not None
            and first.vector @ other.vector >= same_species
        ][: LARGEST_GROUP - 1]
        yield Group([first, *twins])
        items = [other for other in others if other not in twins]
