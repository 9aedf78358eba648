import pytest
from django.core.exceptions import ValidationError

from species.models import Sighting
from species.sightings import review
from species.taxonomy import lists
from tests.support.console import refused


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Isle of Man Wallaby", "Red-necked Wallaby"),
        ("Calf of Man Mouse, Apodemus insularis", "Calf of Man Mouse"),
        ("Bewick's Swan (juvenile)", "Tundra Swan"),
        ("red fox (adult female)", "Red Fox"),
        ("a man with a dog", None),
        ("Old woman (neighbour), Homo sapiens", None),
        ("Human.", None),
        ("Walker (Homo sapiens)", None),
        ("Old man with a dog, Canis familiaris", None),
        ("Neighbour, Homo sapiens", None),
        ("Children (Two girls)", None),
        ("Hikers - Walking group", None),
        ("Legs of man", None),
        ("two men", None),
        ("Girl (Red coat)", None),
        ("Neighbour's Binturong, Arctictis binturong", "Neighbour's Binturong"),
        ("Children's Python, Antaresia childreni", "Children's Python"),
    ],
)
def test_names_as_they_are_typed(area, typed, name):
    assert (None if review.names_a_person(typed) else review.taxon_named(typed, area).name) == name


def test_no_known_species_is_taken_for_a_person_and_no_listed_human_for_a_species(area):
    assert [
        name
        for name in lists._index()
        if review.names_a_person(name) and lists.known(name)[0].name.lower() == name
    ] == []
    area.species_list = "Researcher, Homo sapiens"
    with pytest.raises(ValidationError, match="type “person”"):
        review.taxon_named("Researcher", area)


def test_an_areas_list_gives_no_human_to_the_species_model_and_an_orangutan_is_an_ape(area):
    area.species_list = "Human, Homo sapiens\nBornean Orangutan, Pongo pygmaeus"
    assert [(species.name, species.parent) for species in lists.checklist_for(area).species] == [
        ("Bornean Orangutan", "Ape")
    ]


@pytest.mark.parametrize("typed", ["Isle of Man Cat", "Isle of Man Robin"])
def test_an_unknown_name_with_man_in_it_cuts_nobody(clip, operator, typed):
    refused(operator, "judge_sightings", do="rename", name=typed, sighting=Sighting.objects.get().pk)
    assert not clip.decisions.exists()
