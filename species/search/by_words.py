"""Finds clips by their species, camera, area, file name and note."""

from django.db.models import Q

from clips.models import Area, Camera, Clip
from species.models import LocalName, Sighting, Species
from species.search import daylight, words
from species.taxonomy import lists, tree

LIGHTS: dict[str, daylight.Light] = {"day": "day", "daylight": "day", "daytime": "day", "night": "night"}


class Words:
    def __init__(self, text: str, *, with_notes: bool) -> None:
        self._text, self._words = text.strip(), words.typed_in(text)
        cameras = Camera.objects.values_list("pk", "name", "area__name")
        self._cameras = words.Names({pk: names for pk, *names in cameras})
        noted = Clip.objects.exclude(note="").values_list("pk", "note") if with_notes else ()
        self._notes = words.Names({pk: [note] for pk, note in noted})
        species = list(Species.objects.all())
        self._species = words.Names(_names_of(species))
        self._groups = words.Names({row.pk: _groups_of(row) for row in species})

    def all_found(self) -> Q:
        """Each word may be found in another place, as in “fox pond”."""
        # The database stops at the first word that a clip lacks, so those that are quick to check go first.
        quickest_first = sorted(
            self._words, key=lambda word: (word in LIGHTS, len(self._species_called(word)))
        )
        each = Q(*map(self._found, quickest_first)) if self._words else Q(pk__in=[])
        return each | Q(name__icontains=self._text)

    def species_named(self) -> set[int]:
        """By a whole word. “Animal” names none, as it would name them all."""
        telling = (word for word in self._words if "animal" not in words.forms_of(word))
        return {pk for word in telling for pk in self._species_called(word)}

    def are_a_label(self) -> bool:
        """Whether they are a file's or a camera's name, which describes no picture."""
        is_a_code = all(any(map(str.isdigit, part)) or "_" in part for part in self._text.split())
        cameras = map(words.typed_in, Camera.objects.values_list("name", flat=True))
        return is_a_code or not self._words or self._words in cameras

    def _species_called(self, word: str) -> set[int]:
        return self._species.with_word(word) | self._groups.with_word(word)

    def _found(self, word: str) -> Q:
        species = self._species_called(word) or self._species.fitting(word)
        sighted = Sighting.objects.current().filter(species__in=species).values("clip")
        found = (
            Q(pk__in=sighted)
            | Q(camera__in=self._cameras.fitting(word))
            | Q(pk__in=self._notes.fitting(word))
        )
        if len(word) >= words.SHORTEST_PART:
            found |= Q(name__icontains=word)
        return found | daylight.recorded_by(LIGHTS[word]) if word in LIGHTS else found


def _names_of(species: list[Species]) -> dict[int, list[str]]:
    others, languages = tree.other_names(), {code for area in Area.objects.all() for code in area.languages}
    names = {
        row.key: [row.name, row.scientific_name, *others.get(row.scientific_name, ())] for row in species
    }
    local = LocalName.objects.filter(language__in=languages, key__in=names)
    for key, name in local.values_list("key", "name"):
        names[key].append(name)
    return {row.pk: names[row.key] for row in species}


def _groups_of(species: Species) -> list[str]:
    """So that “bird” finds a robin. Only groups of one word count, or “wolf” would find “Wolf or Coyote”."""
    return [group for group in lists.groups_above(species.name, species.scientific_name) if " " not in group]
