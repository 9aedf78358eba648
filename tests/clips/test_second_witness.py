"""The fake detector never sees a SLEEVE or anything STRANGE, so only the witness can cut them."""

import numpy as np
import pytest
from django.urls import reverse

from clips.corrections.timeline import claims_in
from clips.editing.findings import SeenBy, WitnessScores
from clips.inference import cache, choice
from clips.inference.catalogue import Kind
from clips.inference.protocols import Impression
from clips.models import Clip
from tests.support import fakes
from tests.support.console import act
from tests.support.footage import (
    ANIMAL,
    APE,
    PERSON,
    PLACES,
    SLEEVE,
    STRANGE,
    dated,
    frames_of,
    patch,
    scene,
    shows,
    texture,
    write_video,
)

# A person at 9 s leaves this much of an animal that is there for all of 10 s.
BEFORE_THE_BUFFER = [[0, 5]]


def with_at_nine(path, draw, until_s=9.2):
    plain = patch(texture((160, 96)), ANIMAL, *PLACES[ANIMAL])
    other = plain.copy()
    draw(other)
    return write_video(path, [other if 9 <= n / 10 < until_s else plain for n in range(100)])


def kept_of(driver, path, camera=""):
    clip = driver.take(path, camera)
    driver.drain(skip=["render"])
    clip.refresh_from_db()
    return np.round(clip.edit_list.kept, 2).tolist()


def witnesses():
    return {claim.seen_by for claim in claims_in(Clip.objects.get()).values()}


def on_the_animal(image):
    image[29:53, 16:26] = SLEEVE


@pytest.mark.parametrize("trained_on_camera_traps", [True, False])
@pytest.mark.parametrize(
    "draw",
    [
        lambda image: patch(image, SLEEVE, 0.7, 0.2),
        lambda image: patch(image, SLEEVE, 0, 0, 2),
        on_the_animal,
    ],
    ids=["beside the animal", "over the lens", "in the animal's box"],
)
def test_it_cuts_with_any_detector(driver, tmp_path, monkeypatch, draw, trained_on_camera_traps):
    monkeypatch.setattr(fakes.Detector, "trained_on_camera_traps", trained_on_camera_traps)
    assert kept_of(driver, with_at_nine(tmp_path / "a.mp4", draw)) == BEFORE_THE_BUFFER
    assert witnesses() - {SeenBy.UNNAMED_OBJECT} == {SeenBy.WITNESS}


@pytest.mark.parametrize("slice_s", [60, 0])
def test_someone_who_stops_moving_is_still_there_while_the_animal_moves(driver, tmp_path, settings, slice_s):
    settings.SLICE_S, background = slice_s, texture((160, 96))

    def frame(at_s):
        image = patch(background.copy(), ANIMAL, 0.1 + 0.05 * np.sin(at_s), 0.3)
        return patch(image, SLEEVE, 0.7, 0.2, 0.2) if at_s >= 8 else image

    path = write_video(tmp_path / "a.mp4", map(frame, np.arange(0, 22, 0.5)), fps=2)
    assert kept_of(driver, path) == [[0, 4]]


def in_shadow(image):
    image[:] = np.where(image[..., :1] == image[..., 1:2], image // 2, image)


@pytest.mark.parametrize(
    ("draw", "is_cut"),
    [
        (lambda image: patch(image, STRANGE, 0.4, 0, 1), True),
        (lambda image: patch(image, STRANGE, 0.7, 0.2), False),  # it is small
        (lambda image: image.fill(130), True),  # the witness calls it scenery, but it has no detail
        (in_shadow, False),
        (lambda image: image.fill(5), False),  # nobody can be seen in the dark
    ],
)
def test_something_large_that_no_model_can_name_is_cut(driver, tmp_path, draw, is_cut):
    kept = kept_of(driver, with_at_nine(tmp_path / "a.mp4", draw))
    assert (kept, witnesses()) == (
        (BEFORE_THE_BUFFER, {SeenBy.UNNAMED_OBJECT}) if is_cut else ([[0, 10]], set())
    )


@pytest.mark.parametrize(("then", "expected"), [(ANIMAL, [[0, 10]]), (None, BEFORE_THE_BUFFER)])
def test_a_blur_that_no_model_can_name_stays_only_if_it_proves_an_animal(driver, tmp_path, then, expected):
    def frame(number):
        image = texture((160, 96))
        if number < 85:
            patch(image, ANIMAL, *PLACES[ANIMAL])
        if colour := STRANGE if number in (90, 91) else then if number > 91 else None:
            patch(image, colour, 0.6, 0.2, 0.5)
        return image

    assert kept_of(driver, write_video(tmp_path / "a.mp4", map(frame, range(100)))) == expected


@pytest.mark.parametrize("cover", [SLEEVE, STRANGE])
def test_someone_who_passes_in_front_of_one_of_two_animals_is_cut(driver, tmp_path, cover):
    plain = patch(patch(texture((160, 96)), ANIMAL, 0.6, 0.2, 0.5), APE, *PLACES[APE])
    covered = patch(plain.copy(), cover, 0.6, 0.2, 0.5)
    path = write_video(tmp_path / "a.mp4", [covered if n in (90, 91) else plain for n in range(100)])
    assert kept_of(driver, path) == BEFORE_THE_BUFFER


def test_what_no_model_can_name_is_cut_at_any_setting(driver, tmp_path, monkeypatch):
    driver.tune(person_confidence=0.8)
    monkeypatch.setattr(fakes.Witness, "UNSURE", WitnessScores(0.45, 0.1, 0.1))
    path = with_at_nine(tmp_path / "a.mp4", lambda image: patch(image, STRANGE, 0, 0, 2))
    assert kept_of(driver, path) == BEFORE_THE_BUFFER


def test_someone_at_the_edge_of_a_sudden_change_is_found_in_its_corner(driver, tmp_path):
    def draw(image):
        image[:, 64:] = texture((96, 96), seed=1)
        patch(image, SLEEVE, 0.4, 0.75)

    assert kept_of(driver, with_at_nine(tmp_path / "a.mp4", draw)) == BEFORE_THE_BUFFER


@pytest.mark.parametrize(
    ("cover", "is_cut"),
    [
        (lambda part: texture((48, 48), seed=1) // 2, True),
        (lambda part: part // 2, False),
        (lambda part: texture((48, 48), seed=1), False),
    ],
    ids=["camouflage", "a shadow", "wind"],
)
def test_what_suddenly_hides_the_view_is_cut_even_if_it_looks_like_scenery(driver, tmp_path, cover, is_cut):
    def draw(image):
        image[24:72, 104:152] = cover(image[24:72, 104:152])

    kept = kept_of(driver, with_at_nine(tmp_path / "a.mp4", draw))
    assert kept == (BEFORE_THE_BUFFER if is_cut else [[0, 10]])


def test_a_place_that_no_model_can_name_is_clear_once_it_is_as_it_was(driver, tmp_path):
    plain = patch(patch(texture((160, 96)), ANIMAL, *PLACES[ANIMAL]), STRANGE, 0.65, 0.3, 0.25)
    covered = patch(plain.copy(), STRANGE, 0.6, 0.2, 0.5)
    path = write_video(tmp_path / "a.mp4", [covered if n == 2 else plain for n in range(24)], fps=2)
    assert kept_of(driver, path) == [[5.5, 12]]


def test_the_view_that_someone_uncovers_by_leaving_is_not_taken_for_a_cover(driver, tmp_path):
    plain = patch(texture((160, 96)), ANIMAL, *PLACES[ANIMAL])
    covered = patch(plain.copy(), PERSON, 0.65, 0.25, 0.5)
    path = write_video(tmp_path / "a.mp4", [covered if 2 <= n < 6 else plain for n in range(24)], fps=2)
    assert kept_of(driver, path) == [[7, 12]]


def test_the_page_says_who_saw_it_and_an_operator_can_overrule(driver, operator, tmp_path):
    report = driver.process(scene(tmp_path / "a.mp4", 10, (ANIMAL, 0, 10), (SLEEVE, 9, 10)))
    assert not shows(frames_of(report["video"]), SLEEVE).any()
    page = operator.get(reverse("clip", args=[report["clip"]]))
    assert "The second check for people saw a person" in page.text
    act(operator, "overrule_people", report["clip"], claim=list(page.context["claims"]), confirmed="on")
    driver.drain()
    assert driver.report(report["clip"])["kept"] == [[0, 10]]


def test_the_species_models_human_cuts_and_reaches_the_adjoining_file(driver, tmp_path, monkeypatch):
    later = dated(scene(tmp_path / "IMAG0002.mp4", 8, (ANIMAL, 0, 8)), 1e9 + 12)
    assert kept_of(driver, later) == [[0, 8]]
    monkeypatch.setattr(fakes.Sight, "classify", lambda *_: [Impression({}, np.ones(2), person=0.95)])
    assert kept_of(driver, dated(scene(tmp_path / "IMAG0001.mp4", 4, (ANIMAL, 0, 4)), 1e9 + 4)) == []
    assert Clip.objects.get(name=later.name).edit_list.kept == [(4, 8)]


def test_nothing_is_published_without_the_witness(driver, tmp_path):
    (cache.folder_of(choice.chosen(Kind.WITNESS)) / cache.ACCEPTED).unlink()
    report = driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    assert (report["status"], report["video"]) == ("failed", None)
