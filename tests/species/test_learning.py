from dataclasses import replace

import numpy as np
import pytest
from django.urls import reverse

from clips.editing.boxes import WHOLE_FRAME
from clips.editing.findings import Crop
from clips.inference import cache, choice
from clips.inference.catalogue import Kind
from clips.inference.protocols import Impression
from clips.models import Area, Clip
from clips.models.stages import Stage
from clips.pipeline import dispatch
from species.models import Embedding, Sighting
from species.naming import learning, lessons
from species.naming.lessons import Lessons, Likeness
from species.naming.tracks import Classification
from species.sightings import review
from species.taxonomy.tree import USUAL_REGIONS, Checklist, shipped, species_of
from tests.support import fakes
from tests.support.driver import Driver
from tests.support.footage import ANIMAL, APE, OTHER_ANIMAL, scene

QUOKKA = "Quokka, Setonix brachyurus"


class WiderSight(fakes.Sight):
    def embed(self, crop):
        return np.array([0, *super().embed(crop)])


@pytest.fixture
def visit(driver, tmp_path):
    def process(colour, through=driver):
        number = Clip.objects.count()
        clip = through.take(scene(tmp_path / f"{number}.mp4", 4, (colour, 0, 4), seed=number))
        through.drain(skip=[Stage.RENDER])  # names need no video
        return Sighting.objects.get(clip=clip)

    return process


def test_a_correction_teaches_an_unknown_species_at_once_and_no_other(visit):
    decision = review.give("rename", visit(OTHER_ANIMAL), None, QUOKKA)
    learned, other = visit(OTHER_ANIMAL), visit(ANIMAL)
    assert (learned.name, learned.is_confirmed, other.name) == ("Quokka", False, "Fox")
    elsewhere = Driver(Area.objects.create(name="Wood"))
    assert visit(OTHER_ANIMAL, elsewhere).name == "Fox"  # it is not on that area's list
    review.undo(decision)
    assert visit(OTHER_ANIMAL).name == "Fox"


def test_a_lesson_releases_no_ape(visit, driver):
    review.give("rename", visit(APE), None, "coyote")
    assert (visit(APE).name, Clip.objects.first().is_held) == ("Coyote", True)


def test_a_rejected_lookalike_stops_a_lesson(visit):
    review.give("rename", visit(OTHER_ANIMAL), None, QUOKKA)
    review.give("reject", visit(OTHER_ANIMAL), None)
    assert visit(OTHER_ANIMAL).name == "Fox"


@pytest.mark.parametrize(
    ("taught", "untaught", "expected"),
    [
        ({"Coyote": 0.1}, "Fox", "Coyote"),
        ({"Coyote": 0.9}, "Fox", None),  # too far
        ({"Coyote": 0.1, "Red Fox": -0.11}, "Fox", None),  # too close to call
        ({"Coyote": 0.1, "Red Fox": 0.5}, None, "Coyote"),
        ({"Red Fox": 0.1, "Fox": 0.11}, "Animal", "Red Fox"),  # these agree
        ({"Red Fox": 0.5, "Fox": 0.1}, "Fox", "Red Fox"),
        ({"Fox": 0.1}, "Red Fox", None),  # the model is more exact
    ],
)
def test_which_lesson_applies(taught, untaught, expected):
    known = Lessons(
        [(shipped()[name], np.array([np.cos(at), np.sin(at)])) for name, at in taught.items()], 0.75
    )
    visit = Likeness((), lessons.as_text(np.array([1.0, 0])))
    named = known.name(visit, Checklist(species_of(USUAL_REGIONS), is_local=False), untaught)
    assert (named and named[0].name) == expected


def test_changing_the_model_re_embeds_and_the_lessons_hold(visit, driver):
    taught, _ = visit(OTHER_ANIMAL), visit(ANIMAL)
    review.give("rename", taught, None, QUOKKA)
    driver.drain(skip=[Stage.RENDER])
    spec = replace(choice.chosen(Kind.SIGHT), name="wider", backend=f"{__name__}.WiderSight")
    cache.folder_of(spec).mkdir()
    cache.accept(spec)
    choice.use(spec)

    learning.re_embed()
    assert [row.sighting.name for row in learning.outdated()] == ["Fox"]  # lessons go first
    learning.re_embed()
    dispatch.retrigger(taught.clip, Stage.CAPTIONS)  # whose evidence is still the old model's
    driver.drain(skip=[Stage.RENDER])
    assert {len(lessons.as_vector(row.vector)) for row in Embedding.objects.all()} == {3}
    assert visit(OTHER_ANIMAL).name == "Quokka"


def test_a_lesson_whose_crops_are_gone_stays_as_a_record(visit, driver):
    review.give("rename", visit(OTHER_ANIMAL), None, QUOKKA)
    driver.drain(skip=[Stage.RENDER])
    Embedding.objects.update(model_name="vit-base-patch16-224", crops=["deleted.jpg"])
    learning.re_embed()
    assert (Embedding.objects.get().sighting.name, learning.outdated().exists()) == ("Quokka", False)
    assert visit(OTHER_ANIMAL).name == "Fox"  # its vector means nothing to this model


def test_find_similar_puts_the_closest_first(visit, operator):
    first, fox, second = visit(OTHER_ANIMAL), visit(ANIMAL), visit(OTHER_ANIMAL)
    assert operator.get(reverse("similar", args=[first.pk])).context["sightings"] == [second, fox]


def test_small_scores_are_kept_since_their_sum_decides():
    scores = {f"Species {number}": 0.0004 for number in range(200)}
    assert Classification.at(
        Crop("", 0, WHOLE_FRAME, 1), Impression(scores, np.ones(2))
    ).animalness == pytest.approx(0.08)
