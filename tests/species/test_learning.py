from dataclasses import replace

import numpy as np
import pytest
from django.urls import reverse

from clips.corrections import areas, decisions
from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.corrections import Action
from clips.editing.findings import Crop
from clips.editing.spans import Span
from clips.editing.trails import Point, Trail
from clips.inference import cache, choice
from clips.inference.catalogue import Kind
from clips.inference.protocols import Impression
from clips.models import Area, Clip, Job, Output
from clips.models.stages import Stage
from clips.pipeline import dispatch
from species.models import Embedding, Sighting
from species.naming import describing, embeddings, guesses
from species.naming.lessons import Examples, Learner
from species.naming.tracks import Classification
from species.sightings import answers, never_aired, renaming, review
from species.taxonomy.tree import USUAL_REGIONS, Checklist, shipped, species_of
from tests.support import fakes
from tests.support.console import catch_up
from tests.support.driver import Driver, run_jobs
from tests.support.footage import ANIMAL, APE, FAINT, OTHER_ANIMAL, scene, stored_path

QUOKKA = "Quokka, Setonix brachyurus"


class WiderSight(fakes.Sight):
    def embed(self, crop):
        return np.array([0, *super().embed(crop)])


@pytest.fixture
def visit(driver, tmp_path):
    def process(colour, through=driver):
        number = Clip.objects.count()
        clip = through.take(scene(tmp_path / f"{number}.mp4", 4, (colour, 0, 4), seed=number))
        run_jobs()
        through.drain()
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
    assert set(Sighting.objects.current().values_list("species__name", flat=True)) == {"Fox"}


def test_unconfirmed_names_improve_by_themselves_and_so_do_their_captions(visit, driver):
    earlier, fox, taught = visit(OTHER_ANIMAL), visit(ANIMAL), visit(OTHER_ANIMAL)
    review.give("rename", taught, None, QUOKKA)
    run_jobs()
    assert [Sighting.objects.get(pk=row.pk).name for row in (earlier, fox)] == ["Quokka", "Fox"]
    best = guesses.of_sightings([earlier])[earlier.pk].best
    assert [guess.name for guess in best] == ["Quokka", "Red Fox", "Fox"]
    catch_up(driver)
    assert "Quokka" in stored_path(earlier.clip.outputs.get(kind=Output.Kind.SRT).key).read_text()
    renaming.ask_if_due()
    assert not Job.objects.exists()


def test_a_lesson_never_lifts_the_never_aired_rule(visit, driver, area):
    area.never_aired = "Red Fox"
    areas.save(area)
    earlier, taught = visit(OTHER_ANIMAL), visit(OTHER_ANIMAL)
    review.give("rename", taught, None, QUOKKA)
    later = visit(OTHER_ANIMAL)
    catch_up(driver)
    assert list(never_aired.airable()) == [taught.clip]
    assert guesses.of_sightings([earlier, later])[later.pk].best[0].name == "Quokka"  # it is only offered


def test_a_new_models_scores_do_not_let_a_clip_air(visit, area):
    area.never_aired = "Red Fox"
    areas.save(area)
    fox = visit(ANIMAL)
    review.give("rename", visit(OTHER_ANIMAL), None, QUOKKA)
    Embedding.objects.filter(sighting=fox).update(scores={"Domestic Cat": 1})
    run_jobs()
    assert not never_aired.airable().filter(pk=fox.clip_id).exists()


def test_learning_goes_by_the_scores_from_the_latest_naming(visit, driver, area, monkeypatch):
    earlier = visit(ANIMAL)
    review.give("rename", visit(OTHER_ANIMAL), None, QUOKKA)
    fakes.see_only(monkeypatch, {"Bobcat": 1.0})  # as when it becomes a candidate
    area.never_aired = "Bobcat"
    areas.save(area)
    catch_up(driver)
    assert Embedding.objects.get(sighting=earlier).scores == {"Bobcat": 1.0}
    run_jobs()
    assert not never_aired.airable().filter(pk=earlier.clip_id).exists()


def test_a_box_that_was_drawn_teaches_too(visit, driver, tmp_path, monkeypatch):
    with monkeypatch.context() as blind:
        for model in (fakes.Finder, fakes.Detector):
            blind.setattr(model, "subjects", {})
        driver.process(scene(tmp_path / "missed.mp4", 4, (OTHER_ANIMAL, 0, 4), seed=9))
        drawn = Trail.through([Point(0, Box(0.1, 0.3, 0.25, 0.55))], 4)
        decisions.decide(clip := Clip.objects.get(), Action.KEEP, Span(0, 4), None)
        decisions.decide(
            clip, Action.NAME, Span(0, 4), None, [drawn], name="Coyote", scientific_name="Canis latrans"
        )
        driver.drain()
    assert describing.is_any_missing()
    describing.make_missing()
    renaming.ask_if_due()
    assert (describing.is_any_missing(), visit(OTHER_ANIMAL).name) == (False, "Coyote")


@pytest.mark.parametrize(("box", "has_guesses"), [(Box(0.1, 0.3, 0.25, 0.55), True), (WHOLE_FRAME, False)])
def test_an_unnamed_box_gets_guesses_and_the_thumbnail(driver, tmp_path, monkeypatch, box, has_guesses):
    for model in (fakes.Finder, fakes.Detector):
        monkeypatch.setattr(model, "subjects", {})
    driver.process(scene(tmp_path / "missed.mp4", 4, (ANIMAL, 0, 4)))
    answers.point_out(Clip.objects.get(), Point(3, box), "", None)
    driver.drain()
    describing.make_missing()
    assert bool(guesses.of_sightings([Sighting.objects.get()])) == has_guesses  # a whole frame is scenery
    assert Clip.objects.get().edit_list.poster_source_s == (3 if has_guesses else 0)
    assert not describing.is_any_missing()


def test_a_maybe_gets_its_guesses(driver, tmp_path):
    driver.process(scene(tmp_path / "faint.mp4", 4, (FAINT, 0, 4)))
    assert guesses.of_doubts([clip := Clip.objects.get(question="animal")]) == {}
    describing.make_missing()
    assert (guesses.of_doubts([clip])[clip.pk].best[0].name, describing.is_any_missing()) == (
        "Red Fox",
        False,
    )


def test_a_lesson_releases_no_ape(visit, driver):
    for _ in range(2):  # as the model is certain
        review.give("rename", visit(APE), None, "coyote")
    assert (visit(APE).name, Clip.objects.first().is_held) == ("Coyote", True)


def test_a_rejected_lookalike_stops_a_lesson(visit):
    review.give("rename", visit(OTHER_ANIMAL), None, QUOKKA)
    review.give("reject", visit(OTHER_ANIMAL), None)
    assert visit(OTHER_ANIMAL).name == "Animal"


def examples(angles, camera=1, at_s=np.nan):
    vectors = np.array([[np.cos(angle), np.sin(angle)] for angle in angles])
    return Examples(vectors, np.full(len(angles), camera), np.full(len(angles), at_s))


def chances_at(example, lessons, answers, scores):
    checklist = Checklist(species_of(USUAL_REGIONS), is_local=False)
    taxa = [shipped()[name] for name in answers]
    learner = Learner.trained(lessons, [scores] * len(taxa), taxa, checklist, 0.9)
    return checklist, learner.chances(example, [scores], checklist)[0]


@pytest.mark.parametrize(
    ("taught", "expected"),
    [
        ({"Coyote": 0.1}, "Coyote"),
        ({"Coyote": 1.4}, "Red Fox"),  # too unlike it
        ({"Coyote": 0.05, "Raccoon": -0.05}, "Animal"),  # too close to call
        ({"Coyote": 0.1, "Raccoon": 0.9}, "Coyote"),
        ({"Fox": 0.1}, "Red Fox"),  # the model is more exact
    ],
)
def test_a_lesson_counts_for_what_looks_like_it(taught, expected):
    checklist, chances = chances_at(
        examples([0], 2), examples(taught.values()), taught, {"Red Fox": 0.9, "Coyote": 0.01, "Raccoon": 0.01}
    )
    assert checklist.name(chances, 0.7)[0].name == expected


def test_a_lesson_counts_for_more_at_its_camera_its_hour_and_its_visit():
    places = [(2, 0), (1, 12 * 3600), (1, 24 * 3600), (1, 30)]
    lesson, scores = examples([0.8], 1, 0), {"Red Fox": 0.5, "Coyote": 0.1}
    coyote = [chances_at(examples([0], *place), lesson, ["Coyote"], scores)[1]["Coyote"] for place in places]
    assert coyote == sorted(set(coyote))


def test_changing_the_model_re_embeds_and_the_lessons_hold(visit, driver, settings):
    taught, _ = visit(OTHER_ANIMAL), visit(ANIMAL)
    review.give("rename", taught, None, QUOKKA)
    driver.drain()
    spec = replace(choice.chosen(Kind.SIGHT), name="wider", backend=f"{__name__}.WiderSight")
    cache.folder_of(spec).mkdir()
    cache.accept(spec)
    choice.use(spec)

    settings.SLICE_S = 0
    describing.make_missing()
    assert Embedding.objects.get(model_name="wider").sighting == taught  # lessons go first
    describing.make_missing()
    settings.SLICE_S = 60
    renaming.ask_if_due()
    dispatch.retrigger(taught.clip, Stage.CAPTIONS)  # whose evidence is still the old model's
    driver.drain()
    assert {len(embeddings.as_vector(row.vector)) for row in Embedding.objects.all()} == {3}
    assert visit(OTHER_ANIMAL).name == "Quokka"


def test_a_lesson_whose_crops_are_gone_stays_as_a_record(visit, driver):
    review.give("rename", visit(OTHER_ANIMAL), None, QUOKKA)
    driver.drain()
    Embedding.objects.update(model_name="vit-base-patch16-224", crops=["deleted.jpg"])
    describing.make_missing()
    assert (Embedding.objects.get().sighting.name, describing.is_any_missing()) == ("Quokka", False)
    assert visit(OTHER_ANIMAL).name == "Fox"  # its vector means nothing to this model


def test_find_similar_puts_the_closest_first(visit, operator):
    first, fox, second = visit(OTHER_ANIMAL), visit(ANIMAL), visit(OTHER_ANIMAL)
    assert operator.get(reverse("similar", args=[first.pk])).context["sightings"] == [second, fox]


def test_small_scores_are_kept_since_their_sum_decides():
    scores = {f"Species {number}": 0.0004 for number in range(200)}
    assert Classification.at(
        Crop("", 0, WHOLE_FRAME, 1), Impression(scores, np.ones(2))
    ).animalness == pytest.approx(0.08)
