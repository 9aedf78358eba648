"""Works out which species an operator means by a name, looking among the area's own first."""

import re
from collections.abc import Iterable
from contextlib import suppress

from clips.models import Area, Decision
from species.taxonomy import expected_birds, lists
from species.taxonomy.lists import key_of
from species.taxonomy.tree import Checklist, Taxon

MOST_CHOICES = 12
# A list may hold only one species with such a word in its name, though it means any of a group.
GROUP_WORDS = {"duck": "Waterfowl", "goose": "Waterfowl", "hawk": "Bird of Prey", "eagle": "Bird of Prey"}


class NeedsAChoice(lists.ListError):
    """Each choice is a label, and a name that will be taken without another question."""

    def __init__(self, message: str, choices: list[tuple[str, str]]) -> None:
        super().__init__(message)
        self.choices = choices


def resolve(text: str, area: Area) -> Taxon:
    """Raises NeedsAChoice for a name that fits several local species, or only one from elsewhere."""
    name = lists.in_english(lists.AGE_OR_SEX.sub("", text), area)
    checklist, known = lists.checklist_for(area), None
    with suppress(lists.ListError):
        known = lists.one_taxon(name, area)
    listed, nearby = _local_species(area, checklist)
    is_local = known and (
        not (checklist.is_local and _has_a_range(known))
        or known in (*listed, *nearby)
        or checklist.has(known.name)
    )
    is_spelled_out = known and key_of(name) in (key_of(known.name), key_of(known.scientific_name))
    if known and (
        _has_both_names(name, known) or (is_spelled_out and (is_local or _is_confirmed(known, area)))
    ):
        return known
    group = None if is_spelled_out and known and known.scientific_name else _group_called(name)
    fitting = _fitting(name, known, listed) or _fitting(name, known, nearby)
    may_be_any = group and (key_of(name) in GROUP_WORDS or not checklist.is_local)
    if len(fitting) == 1 and not may_be_any:
        return fitting[0]
    if fitting or group:
        members = [
            taxon
            for taxon in listed
            if key_of(taxon.name).endswith(key_of(name))
            or (group and checklist.is_within(taxon.name, group.name))
        ]
        choices = (fitting if len(fitting) > 1 else members)[:MOST_CHOICES]
        choices += [group] if group and not (group.regions and not checklist.has(group.name)) else []
        names = "; ".join(taxon.name for taxon in choices)
        raise NeedsAChoice(f"Which do you mean by “{name}”? {names}.", list(map(_choice, choices)))
    known = known or lists.one_taxon(name, area)  # which says what is wrong with the name
    if is_local:
        return known
    raise NeedsAChoice(
        f"The {known.name} is not among the species of {area}. If it really is one, give both its names: "
        f"“{known.as_line()}”.",
        [(f"Yes, it is: {known.name}", known.as_line())],
    )


def _has_a_range(taxon: Taxon) -> bool:
    """Most groups, such as “Fox”, may be anywhere."""
    return bool(taxon.scientific_name or taxon.regions)


def _local_species(area: Area, checklist: Checklist) -> tuple[list[Taxon], list[Taxon]]:
    """Those to look among first, and then the others that live there."""
    birds, regional = expected_birds.at(area) or [], lists.regional_species(area)
    nearby = [*regional, *birds, *lists.parse(area.always_allowed)]
    if area.species_list.strip() or not birds:
        return checklist.species, nearby
    # A continent has birds that never come here, and its list lacks many that do.
    others = [taxon for taxon in checklist.species if not checklist.is_within(taxon.name, lists.BIRD)]
    return [*others, *birds], [*checklist.species, *nearby]


def _fitting(name: str, known: Taxon | None, taxa: list[Taxon]) -> list[Taxon]:
    found = list(dict.fromkeys([*lists.called(name, taxa), *(taxon for taxon in taxa if taxon == known)]))
    # Nobody who types “dog” means a Raccoon Dog.
    return [taxon for taxon in found if key_of(taxon.name) == key_of(f"Domestic {name}")] or found


def _group_called(name: str) -> Taxon | None:
    """“Rabbit or Hare” for “rabbit”."""

    def words_for(group: Taxon) -> Iterable[str]:
        yield from map(key_of, re.split(r", | or ", group.name))
        yield from (word for word, meant in GROUP_WORDS.items() if meant == group.name)

    return next((group for group in lists.groups() if key_of(name) in words_for(group)), None)


def _has_both_names(text: str, taxon: Taxon) -> bool:
    typed, scientific = key_of(text), key_of(taxon.scientific_name)
    return bool(scientific) and scientific in typed and scientific != typed


def _is_confirmed(taxon: Taxon, area: Area) -> bool:
    return Decision.objects.filter(clip__area=area, scientific_name=taxon.scientific_name).exists()


def _choice(taxon: Taxon) -> tuple[str, str]:
    return taxon.name, taxon.as_line() if taxon.scientific_name else taxon.name
