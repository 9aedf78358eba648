"""A file that is the beginning of another, and a photo that came twice with different tags."""

import pytest
from django.urls import reverse

from clips.corrections import decisions, masks, superseding
from clips.editing.boxes import Box
from clips.editing.corrections import Action
from clips.editing.spans import Span
from clips.models import Clip
from clips.publishing import policy, pulls
from clips.storage.originals import has_original
from species.models import Sighting
from species.sightings import review
from tests.support.console import act, catch_up, refused
from tests.support.footage import ANIMAL, scene
from tests.support.photos import photo
from wildlife_site.ops.disk import retention
from wildlife_site.ops.models import RetentionRule


@pytest.fixture
def files(tmp_path):
    whole = scene(tmp_path / "whole.mkv", 12, (ANIMAL, 0, 12), options=["-g", "10"])
    (fragment := tmp_path / "fragment.mkv").write_bytes(whole.read_bytes()[: whole.stat().st_size * 3 // 4])
    return fragment, whole


def kept():
    return {clip.name: clip.edit_list.kept for clip in policy.publishable()}


@pytest.mark.parametrize("order", [1, -1], ids=["fragment first", "whole first"])
def test_a_person_marked_in_the_whole_file_is_in_no_fragment(files, driver, operator, settings, order):
    ids = {path.stem: driver.process(path)["clip"] for path in files[::order]}
    assert kept() == {"whole.mkv": [Span(0, 12)]}
    assert "Make your change there" in refused(
        operator, "act_on_clips", do="rerun", stage="plan", clip=ids["fragment"]
    )
    act(operator, "edit_span", ids["whole"], do="person", start=8, end=9)
    catch_up(driver)
    assert kept() == {"whole.mkv": [Span(0, 4)]}
    assert len(list(settings.MEDIA_ROOT.glob("clips/**/clip.mp4"))) == Sighting.objects.current().count() == 1
    assert "only the beginning of whole.mkv" in operator.get(reverse("clip", args=[ids["fragment"]])).text
    RetentionRule.objects.create(kind="discarded", gigabytes=1e-9)
    retention.apply_rules()
    assert all(map(has_original, Clip.objects.all()))
    act(operator, "act_on_clips", do="pull", clip=ids["fragment"])
    assert kept() == {}


def test_safeguards_and_names_carry_over_but_no_approval(files, driver, area):
    driver.tune(hold_for_approval=True)
    masks.redraw(area.camera("Gate"), [], [("blur", blur := Box(0, 0, 0.2, 0.2))])
    area.cameras.create(name="Other", standing="known")
    fragment = Clip.objects.get(pk=driver.process(files[0], "Gate")["clip"])
    review.give("rename", Sighting.objects.get(), None, "Coyote")
    decisions.decide(fragment, Action.CUT, Span(0, 1), None)
    driver.drain()
    pulls.approve(fragment.as_queryset()), pulls.pull(fragment.as_queryset())

    whole = Clip.objects.get(pk=driver.process(files[1], "Other")["clip"])
    assert (whole.edit_list.kept, whole.edit_list.blurred) == ([Span(1, 12)], (blur,))
    assert (whole.is_held, bool(whole.pulled_at)) == (True, True)
    assert [(sighting.clip, sighting.name) for sighting in Sighting.objects.current()] == [(whole, "Coyote")]


def test_a_file_that_only_starts_alike_is_a_clip_of_its_own(files, driver):
    files[0].write_bytes(files[0].read_bytes()[:-1] + b"?")
    for path in files:
        driver.take(path)
    for clip in Clip.objects.all():
        superseding.note_beginning(clip)
    assert list(Clip.objects.values_list("superseded_by", flat=True)) == [None, None]


@pytest.mark.parametrize(("at_s", "name"), [(0, "fox.jpg"), (None, "IMG_1.jpg")])
def test_a_copy_with_other_tags_is_stored_and_not_published_again(driver, tmp_path, at_s, name):
    driver.process(photo(tmp_path / "IMG_1.jpg", 0, ANIMAL))
    report = driver.process(photo(tmp_path / "foxes" / name, at_s, ANIMAL))
    assert (report["status"], "the same picture" in report["reason"]) == ("discarded", True)
    driver.process(photo(tmp_path / "IMG_2.jpg", 1, ANIMAL))
    assert [len(clip.edit_list.photos) for clip in policy.publishable()] == [2]
    assert [has_original(clip) for clip in Clip.objects.all()] == [True, True]
