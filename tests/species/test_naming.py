from dataclasses import replace

import numpy as np
import pytest

from clips.editing.boxes import Box
from clips.editing.findings import Check, Crop, Detection, Scan, SeenBy, Subject, WitnessScores
from clips.editing.mistaken_animals import taken_for_people
from clips.editing.spans import Span
from clips.editing.tuning import Tuning
from clips.inference.protocols import Impression
from species.naming.appearances import conclude
from species.naming.classifying import Classifier
from species.naming.tracks import Classification, Tracks, worth_classifying
from species.taxonomy import lists
from species.taxonomy.tree import USUAL_REGIONS, Checklist, region_at, species_of

ANYWHERE = Checklist(species_of(USUAL_REGIONS), is_local=False)
EUROPE = Checklist(species_of(["Europe"]), is_local=True)
BOX = Box(0.1, 0.1, 0.3, 0.3)
FOX, SQUIRREL, BIRD = {"Red Fox": 0.95}, {"Squirrel": 0.95}, {"Bird": 0.95}


@pytest.mark.parametrize(
    ("checklist", "scores", "confidence", "name"),
    [
        (ANYWHERE, {"Red Fox": 0.6, "Gray Fox": 0.3}, 0.5, "Red Fox"),
        (ANYWHERE, {"Red Fox": 0.6, "Gray Fox": 0.3}, 0.8, "Fox"),
        (ANYWHERE, {"Red Fox": 0.5, "Coyote": 0.4}, 0.8, "Animal"),
        (ANYWHERE, {"Finch": 0.5, "Owl": 0.4}, 0.8, "Bird"),
        (ANYWHERE, {"Red Fox": 0.3}, 0.2, None),  # "none of these" wins
        (EUROPE, {"Gray Fox": 0.9}, 0.5, "Red Fox"),  # Europe's one fox
        (EUROPE, {"Squirrel": 0.9}, 0.5, "Squirrel"),  # it has two
        (EUROPE, {"Skunk": 0.9}, 0.5, "Animal"),
        (EUROPE, {"Hummingbird": 0.9}, 0.5, "Bird"),
        (Checklist(lists.parse("Blue Tit"), is_local=True), BIRD, 0.5, "Bird"),
    ],
)
def test_only_what_is_supported_is_named(checklist, scores, confidence, name):
    named = checklist.name(scores, confidence)
    assert (named and named[0].name) == name


@pytest.mark.parametrize(
    ("region", "places"),
    [
        ("North America", [(30, -97)]),
        ("Europe", [(51.5, 0)]),
        ("South America", [(10, -84), (-3, -60)]),
        ("Africa", [(30, 31), (15.3, 38.9), (-2, 35), (-19, 47)]),
        ("Asia", [(32, 35), (24, 46), (15.4, 44.2), (5, 117), (36, 138)]),
        ("Oceania", [(-33, 151), (-41, 175), (-6, 145)]),
        (None, [(21, -175)]),
    ],
)
def test_regions(region, places):
    assert {region_at(*place) for place in places} == {region}


def watched(scores_in_turn, detected=lambda index: True, speed=0.0, people=(), is_general=True):
    """One track, with a look every two seconds. `people` are moments, each with the witness's score."""
    checks, looks = (
        [],
        [
            Classification(Crop("", 2.0 * n + 1, BOX, 1, track=1), scores)
            for n, scores in enumerate(scores_in_turn)
        ],
    )
    for index in range(8 * len(looks)):
        animal = Detection(Subject.ANIMAL, 0.9, BOX.moved(speed * index, 0), track=1)
        found = (animal,) * detected(index)
        if index / 4 in people:
            witness = people[index / 4] and WitnessScores(1 - people[index / 4], people[index / 4], 0)
            found = (replace(animal, subject=Subject.PERSON, witness=witness),)
        checks.append(Check(index / 4, True, found))
    scan = Scan(checks, [Span(0, len(checks) / 4)], needs_second_opinion=is_general)
    return conclude(Tracks(scan, Tuning()), looks, ANYWHERE, 0.5)


def timeline(*arguments):
    return [(argument.name, argument.spans) for argument in watched(*arguments)[0].appearances]


def test_one_visit_gets_one_name_despite_stray_answers():
    assert timeline([FOX, SQUIRREL, FOX, FOX, BIRD, FOX, FOX]) == [("Red Fox", [(0, 14)])]


def test_the_name_changes_when_the_animal_does():
    assert timeline([SQUIRREL] * 4 + [{"Skunk": 0.9}] * 2 + [SQUIRREL] * 4) == [
        ("Squirrel", [(0, 8), (12, 20)]),
        ("Skunk", [(8, 12)]),
    ]


SEES_AN_ANIMAL, SEES_SCENERY = WitnessScores(0, 0.7, 0.3), WitnessScores(0, 0.1, 0.9)
BY_FINDER = {"seen_by": SeenBy.FINDER}


@pytest.mark.parametrize(
    ("found", "is_general", "animalness", "is_real"),
    [
        ({}, False, 0, True),  # MegaDetector needs no second model
        ({"witness": SEES_SCENERY}, True, 1, False),  # a shadow
        ({"witness": SEES_AN_ANIMAL}, True, 0, True),
        ({"witness": SEES_SCENERY, "agreement": 0.4}, True, 0, True),
        ({}, True, 0.9, True),  # one of a herd, which only the species model has seen
        ({}, True, 0.5, False),
        (BY_FINDER | {"witness": SEES_SCENERY}, False, 1, False),
        (BY_FINDER | {"witness": SEES_AN_ANIMAL}, False, 0, True),
        (BY_FINDER | {"witness": SEES_AN_ANIMAL, "confidence": 0.36}, False, 1, False),
    ],
)
def test_which_boxes_need_a_second_model(found, is_general, animalness, is_real):
    animal = replace(Detection(Subject.ANIMAL, 0.9, BOX, track=1), **found)
    scan = Scan([Check(0, True, (animal,))], [Span(0, 2)], needs_second_opinion=is_general)
    looks = [Classification(Crop("", 0, BOX, 1, track=1), {"Mammal": animalness})]
    assert conclude(Tracks(scan, Tuning()), looks, ANYWHERE, 0.5)[1].false_tracks == (
        set() if is_real else {1}
    )


@pytest.mark.parametrize(
    ("seen_by", "confidence", "animal_by", "at", "is_set_aside"),
    [
        (SeenBy.WITNESS, 0.2, SeenBy.DETECTOR, [4], True),
        (SeenBy.WITNESS, 0.7, SeenBy.DETECTOR, [4], False),  # it is not weak
        (SeenBy.WITNESS, 0.2, SeenBy.FINDER, [4], False),  # which takes people for animals
        (SeenBy.WITNESS, 0.2, SeenBy.DETECTOR, [0, 2, 4, 6], False),  # it is no lapse
        (SeenBy.SPECIES_MODEL, 0.96, SeenBy.DETECTOR, [4], True),
    ],
)
def test_one_weak_look_is_set_aside_if_the_detector_sees_an_animal_there(
    seen_by, confidence, animal_by, at, is_set_aside
):
    animal = Detection(Subject.ANIMAL, 0.9, BOX, track=1, seen_by=animal_by)
    person = Detection(Subject.PERSON, confidence, BOX, track=1, seen_by=seen_by)
    scan = Scan([Check(at_s, True, (animal, *[person] * (at_s in at))) for at_s in range(0, 10, 2)])
    assert taken_for_people(scan, Tuning()) == ({(1, 4)} if is_set_aside else set())


@pytest.mark.parametrize(("witness", "is_set_aside"), [((0.3, 0.33, 0.3), False), ((0, 0.9, 0.1), True)])
def test_the_finders_box_excuses_no_person_unless_the_witness_is_sure_of_an_animal(witness, is_set_aside):
    animal = Detection(
        Subject.ANIMAL, 0.8, BOX, track=1, seen_by=SeenBy.FINDER, witness=WitnessScores(*witness)
    )
    person = replace(animal, subject=Subject.PERSON, seen_by=SeenBy.DETECTOR)
    scan = Scan([Check(0, True, (animal, person))], needs_second_opinion=True)
    assert bool(taken_for_people(scan, Tuning())) == is_set_aside


def test_a_herd_is_named_by_a_few_looks():
    class Sight:
        def classify(self, crops, candidates):
            return [Impression({"Deer": 0.6}, np.ones(2))]

    classifier = Classifier(Sight(), ANYWHERE)
    crops = [Crop("", at_s, BOX, 1, track=track) for at_s in (0, 2, 4) for track in range(1, 21)]
    looks = list(classifier.classify(crops, lambda crop: np.full((224, 224, 3), 90, np.uint8)))
    assert (len(looks), classifier.calls) == (60, 6)


@pytest.mark.parametrize(
    ("people", "overruled"),
    [
        ({5: 0.8}, 1),
        ({5: 0.4}, 0),
        ({5: None}, 0),  # the witness has not seen it
        ({5: 0.8, 6: 0.8, 7: 0.1}, 0),  # one look at a person speaks for the rest
        ({n / 4: 0.8 for n in range(36, 48)}, 8),  # and the animal is not seen again
        ({n / 4: 0.8 for n in range(48) if n % 3}, 0),  # too often to be a lapse
    ],
)
def test_a_person_is_overruled_only_as_a_lapse_on_a_plain_animal(people, overruled):
    assert len(watched([FOX] * 6, people=people)[1].false_people) == overruled


@pytest.mark.parametrize(
    ("scores", "is_general"), [({"Ape": 0.99}, True), ({"Mammal": 0.3}, True), (FOX, False)]
)
def test_no_person_is_overruled_for_an_ape_or_a_false_animal_or_against_megadetector(scores, is_general):
    assert not watched([scores] * 6, people={5: 0.99}, is_general=is_general)[1].false_people


def test_crops_are_classified_until_the_name_is_sure_and_again_for_another_animal():
    class Sight:
        def classify(self, crops, candidates):
            return [Impression(FOX if crops[0].mean() > 100 else SQUIRREL, np.ones(2))]

    def picture_of(crop):
        return np.full((224, 224, 3), 200 if crop.source_s < 10 else 20, np.uint8)

    classifier = Classifier(Sight(), ANYWHERE)
    looks = list(classifier.classify([Crop("", n, BOX, 1, track=1) for n in range(20)], picture_of))
    assert ([look.scores for look in looks], classifier.calls) == ([FOX] * 10 + [SQUIRREL] * 10, 6)


def test_a_wild_canid_is_known_even_without_a_name():
    assert watched([{"Fox": 0.45, "Coyote": 0.45}] * 2)[1].wild_canids == (Span(0, 4),)


def test_a_crowd_costs_few_looks():
    crops = [
        Crop(f"{track}-{n}", 2.0 * n, BOX, 1 / track, track=track) for track in range(1, 6) for n in range(50)
    ]
    assert len(worth_classifying(crops)) == 50 + 4 * 3


def test_an_ape_is_not_outvoted():
    assert watched([FOX] * 5 + [{"Ape": 0.9}])[1].unexpected_apes == ((0, 12),)


@pytest.mark.parametrize(
    ("box", "scores", "expected"),
    [
        (BOX.moved(0.5, 0), FOX, [("Red Fox", 2)]),
        (BOX.moved(0.5, 0), {"Bird": 0.6, "Mammal": 0.35}, [("Red Fox", 1), ("Bird", 1)]),
        (BOX._replace(right=BOX.centre[0]), FOX, [("Red Fox", 1)]),  # its own head
    ],
)
def test_two_animals_in_view_are_counted_or_named_apart(box, scores, expected):
    both = tuple(
        Detection(Subject.ANIMAL, 0.9, each_box, track=track) for track, each_box in enumerate((BOX, box), 1)
    )
    scan = Scan([Check(n / 4, True, both) for n in range(8)], [Span(0, 2)])
    looks = [
        Classification(Crop("", 0, score.box, 1, track=score.track), own)
        for score, own in zip(both, (FOX, scores), strict=True)
    ]
    seen, _ = conclude(Tracks(scan, Tuning()), looks, ANYWHERE, 0.5)
    assert [(appearance.name, appearance.count) for appearance in seen.appearances] == expected


@pytest.mark.parametrize(("confidence", "count"), [(0.4, 1), (0.8, 2)])
def test_a_faint_box_of_the_finders_beside_an_animal_is_not_counted(confidence, count):
    animal = Detection(Subject.ANIMAL, 0.9, Box(0.4, 0.2, 0.6, 0.8), track=1)
    beside = Detection(Subject.ANIMAL, confidence, Box(0.1, 0.2, 0.4, 0.8), track=2, seen_by=SeenBy.FINDER)
    scan = Scan([Check(at_s, True, (animal, beside)) for at_s in (0, 2)], surveyed_s=4)
    assert Tracks(scan, Tuning()).most_at_once([1, 2], [Span(0, 4)]) == count
