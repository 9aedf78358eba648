"""Works out which species an operator means by a name, looking among the area's own first."""

import re
from contextlib import suppress

from clips.models import Area, Decision
from species.taxonomy import expected_birds, lists
from species.taxonomy.lists import key_of
from species.taxonomy.tree import Taxon

MOST_CHOICES = 12
# Words that people use for any of a group, or for another species than our lists do.
GROUP_WORDS = {
    "duck": "Waterfowl",
    "goose": "Waterfowl",
    "hawk": "Bird of Prey",
    "eagle": "Bird of Prey",
    "elk": "Deer",
    "pig": "Hoofed Animal",
}


class NeedsAChoice(lists.ListError):
    """Each choice is a label, and a name that will be taken without another question."""

    def __init__(self, message: str, choices: list[tuple[str, str]]) -> None:
        super().__init__(message)
        self.choices = choices


def resolve(text: str, area: Area) -> Taxon:
    """Raises NeedsAChoice for a name that fits several local species, or only one from elsewhere."""
    name, local, known = lists.in_english(lists.AGE_OR_SEX.sub("", text), area), LocalSpecies(area), None
    with suppress(lists.ListError):
        known = lists.one_taxon(name, area)
    # A full name needs no guess.
    is_in_full = known is not None and key_of(name) in (key_of(known.name), key_of(known.scientific_name))
    if known and (_has_both_names(name, known) or (is_in_full and local.includes(known))):
        return known

    # A short one means the local species that it fits. “Coyote” in full is no word for “Wolf or Coyote”.
    is_a_species = is_in_full and known and known.scientific_name and key_of(name) not in GROUP_WORDS
    fitting, group = local.fitting(name, known), None if is_a_species else _group_called(name)
    if len(fitting) == 1 and local.is_surely_meant(fitting[0], name, known, group):
        return fitting[0]
    if choices := local.choices(name, fitting, group):
        names = "; ".join(taxon.name for taxon in choices)
        raise NeedsAChoice(f"Which do you mean by “{name}”? {names}.", list(map(_choice, choices)))

    known = known or lists.one_taxon(name, area)  # which says what is wrong with the name
    if local.includes(known):
        return known
    raise NeedsAChoice(
        f"The {known.name} is not among the species of {area}. If it really is one, give both its names: "
        f"“{known.as_line()}”.",
        [(f"Yes, it is: {known.name}", known.as_line())],
    )


class LocalSpecies:
    def __init__(self, area: Area) -> None:
        self._area, self._checklist = area, lists.checklist_for(area)
        self._has_own_list = bool(area.species_list.strip())
        birds = expected_birds.at(area) or []
        # A continent's list has birds that never come here.
        self._listed = [
            taxon
            for taxon in self._checklist.species
            if self._has_own_list or not birds or taxon in birds or not self._is_a_bird(taxon)
        ]
        self._nearby = [*birds, *self._checklist.species, *lists.regional_species(area)]
        self._nearby += lists.parse(area.always_allowed)

    def includes(self, taxon: Taxon) -> bool:
        """Whether it may live here. Anything may in an area with no place, or if it was named here before."""
        if not taxon.scientific_name:
            return self._may_live_here(taxon) or not self._ending_in(taxon.name)
        if taxon in self._nearby or not self._checklist.is_local:
            return True
        return Decision.objects.filter(clip__area=self._area, scientific_name=taxon.scientific_name).exists()

    def fitting(self, name: str, known: Taxon | None) -> list[Taxon]:
        """The species on the area's list that the name fits, or else those that live nearby."""
        for taxa in (self._listed, self._nearby):
            if found := list(dict.fromkeys(lists.called(name, taxa) + [own for own in taxa if own == known])):
                # Nobody who types “dog” means a Raccoon Dog.
                return [own for own in found if key_of(own.name) == key_of(f"Domestic {name}")] or found
        return []

    def is_surely_meant(self, only: Taxon, name: str, known: Taxon | None, group: Taxon | None) -> bool:
        """“Hare” fits one of North America's species, but may be meant for a jackrabbit."""
        if not group or self._has_own_list:
            return True
        is_its_usual_name = only == known or self._is_a_bird(only)
        return self._checklist.is_local and is_its_usual_name and key_of(name) not in GROUP_WORDS

    def choices(self, name: str, fitting: list[Taxon], group: Taxon | None) -> list[Taxon]:
        if not group:
            return fitting[:MOST_CHOICES]
        members = [taxon for taxon in self._listed if self._checklist.is_within(taxon.name, group.name)]
        species = fitting
        if len(fitting) <= 1:
            species = list(dict.fromkeys([*fitting, *self._ending_in(name), *members]))
        return [*species[:MOST_CHOICES], *[group] * (self._may_live_here(group) or not species)]

    def _ending_in(self, letters: str) -> list[Taxon]:
        """The listed species that end in these letters, as “Virginia Opossum” ends in “possum”."""
        return [taxon for taxon in self._listed if key_of(taxon.name).endswith(key_of(letters))]

    def _may_live_here(self, group: Taxon) -> bool:
        return not (group.regions and self._checklist.is_local) or self._checklist.has(group.name)

    def _is_a_bird(self, taxon: Taxon) -> bool:
        return lists.BIRD in lists.groups_above(taxon.name, taxon.scientific_name)


def _group_called(name: str) -> Taxon | None:
    """“Rabbit or Hare” for “rabbit”."""
    for group in lists.groups():
        words = map(key_of, re.split(r", | or ", group.name))
        if key_of(name) in words or GROUP_WORDS.get(key_of(name)) == group.name:
            return group
    return None


def _has_both_names(text: str, taxon: Taxon) -> bool:
    typed, scientific = key_of(text), key_of(taxon.scientific_name)
    return bool(scientific) and scientific in typed and scientific != typed


def _choice(taxon: Taxon) -> tuple[str, str]:
    return taxon.name, taxon.as_line() if taxon.scientific_name else taxon.name
