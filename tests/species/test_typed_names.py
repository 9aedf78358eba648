"""A name is looked for among the area's own species first."""

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from clips.corrections import areas
from clips.models import Area, Clip
from species.models import ExpectedBirds, Sighting
from species.sightings import never_aired, review
from species.taxonomy import lists
from tests.support import fakes
from tests.support.console import act, catch_up
from tests.support.footage import ANIMAL, scene
from tests.support.photos import photo

PLACES = {"California": (36.7, -119.8), "Oxfordshire": (51.75, -1.26), "nowhere": (None, None)}


def placed(area, place):
    area.latitude, area.longitude = PLACES[place]
    area.save()
    return area


@pytest.mark.parametrize(
    ("place", "names"),
    [
        (
            "Oxfordshire",
            {
                "Red Squirrel": "Eurasian Red Squirrel",
                "Grey Squirrel": "Eastern Gray Squirrel",
                "brown hare": "European Hare",
                "rabbit": "European Rabbit",
                "Pheasant": "Ring-necked Pheasant",
                "Muntjac": "Reeves's Muntjac",
                "Weasel": "Least Weasel",
                "Heron": "Gray Heron",
                "dog": "Domestic Dog",
                "deer": "Deer",
                "Coyote, Canis latrans": "Coyote",
            },
        ),
        ("California", {"Red Squirrel": "American Red Squirrel", "crow": "American Crow", "puma": "Cougar"}),
        ("nowhere", {"Coyote": "Coyote", "Roe Deer": "Roe Deer", "Lion": "Lion"}),
    ],
)
def test_everyday_names(area, place, names):
    assert {typed: review.taxon_named(typed, placed(area, place)).name for typed in names} == names


@pytest.mark.parametrize(
    ("place", "typed", "offered"),
    [
        ("California", "rabbit", {"Desert Cottontail", "Black-tailed Jackrabbit", "Rabbit or Hare"}),
        ("California", "Grey Squirrel", {"Eastern Gray Squirrel", "Western Gray Squirrel"}),
        ("California", "hare", {"Snowshoe Hare", "Black-tailed Jackrabbit"}),
        ("Oxfordshire", "Elk", {"Moose", "Red Deer"}),
        ("California", "duck", {"Mallard", "Waterfowl"}),
        ("California", "possum", {"Virginia Opossum"}),
        ("California", "European Rabbit", {"Yes, it is: European Rabbit"}),
        ("Oxfordshire", "Crow", {"Carrion Crow", "Hooded Crow"}),
        ("nowhere", "Red Squirrel", {"American Red Squirrel", "Eurasian Red Squirrel"}),
    ],
)
def test_a_name_that_is_ambiguous_or_from_elsewhere_is_a_question(area, place, typed, offered):
    with pytest.raises(ValidationError) as question:
        review.taxon_named(typed, placed(area, place))
    assert offered <= dict(question.value.choices).keys()
    for label, answer in question.value.choices:
        assert label.endswith(review.taxon_named(answer, area).name)


def test_the_birds_that_are_expected_there_narrow_the_choice(area):
    placed(area, "Oxfordshire")
    ExpectedBirds.objects.create(
        area=area,
        latitude=51.75,
        longitude=-1.26,
        scientific_names=["Corvus corone", "Ardea cinerea", "Ardea purpurea", "Larus argentatus"],
    )
    names = [review.taxon_named(typed, area).name for typed in ("Crow", "Heron", "gull")]
    assert names == ["Carrion Crow", "Gray Heron", "Herring Gull"]


def test_a_species_from_elsewhere_is_recorded_only_after_a_second_yes(area, driver, operator, tmp_path):
    placed(area, "Oxfordshire")
    driver.process(photo(tmp_path / "1.jpg", 0, ANIMAL))
    asked = {"do": "rename", "sighting": Sighting.objects.get().pk}
    answer = operator.post(
        reverse("judge_sightings"), asked | {"name": "coyote"}, headers={"Accept": "application/json"}
    )
    assert (answer.status_code, Sighting.objects.get().is_confirmed) == (400, False)
    act(operator, "judge_sightings", **asked, name=answer.json()["choices"][0][1])
    assert (Sighting.objects.get().name, review.taxon_named("coyote", area).name) == ("Coyote", "Coyote")


def test_a_list_means_the_local_species_too(area):
    placed(area, "Oxfordshire").species_list = "Red Squirrel"
    assert [taxon.name for taxon in lists.checklist_for(area).species] == ["Eurasian Red Squirrel"]
    assert lists.Selection("red squirrel", Area(latitude=57, longitude=-4)).includes("", "Sciurus vulgaris")


def test_a_line_that_is_far_too_long_is_refused():
    with pytest.raises(lists.ListError, match="Line 2"):
        lists.parse("Red Fox\n" + "x" * 200_000)


def test_a_species_that_is_never_aired_is_always_a_candidate(area, driver, tmp_path, monkeypatch):
    def classify(self, crops, candidates):
        name = "Hen Harrier" if "Hen Harrier" in dict(candidates) else "Common Buzzard"
        return [fakes.Impression({name: 1.0}, self.embed(crop)) for crop in crops]

    monkeypatch.setattr(fakes.Sight, "classify", classify)
    placed(area, "Oxfordshire")
    driver.process(scene(tmp_path / "1.mp4", 4, (ANIMAL, 0, 4)))
    assert never_aired.airable().count() == 1
    area.never_aired = "Hen Harrier\nChimpanzee"
    areas.save(area)
    catch_up(driver)
    assert (Sighting.objects.get().name, never_aired.airable().count()) == ("Hen Harrier", 0)
    assert not lists.checklist_for(Clip.objects.get().area).has("Ape")  # which would lift the hold on apes
