"""However decisions follow each other, only a Keep or an undo adds published time."""

from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError
from django.db import transaction
from hypothesis import example, given, settings
from hypothesis import strategies as st

from clips.corrections import decisions
from clips.detection import facts
from clips.editing import spans
from clips.editing.corrections import Action
from clips.editing.plan import make_plan
from clips.editing.spans import Span
from clips.json_values import to_json
from clips.models import Clip
from species.models import Sighting
from species.sightings import records, review
from tests.support.console import act
from tests.support.footage import ANIMAL, APE, frames_of, scene

SECONDS = 24
stretches = st.tuples(st.integers(0, 2 * SECONDS - 1), st.integers(1, 20)).map(
    lambda halves: Span(halves[0] / 2, min(SECONDS, sum(halves) / 2))
)
steps = st.tuples(st.sampled_from(["cut", "keep", "name", "mute", "person"]), stretches) | st.tuples(
    st.sampled_from(["confirm", "rename", "rename", "reject", "a person", "undo"]), st.integers(0, 5)
)


def test_correcting_a_name_does_not_bring_back_a_cut(driver, operator, tmp_path):
    clip_id = driver.process(scene(tmp_path / "a.mp4", 10))["clip"]
    act(operator, "edit_span", clip_id, do="name", name="Coyote", start=2, end=9)
    act(operator, "edit_span", clip_id, do="cut", start=4, end=6.5)
    driver.drain()
    before = driver.report(clip_id)
    act(operator, "judge_sightings", do="rename", name="Bobcat", sighting=Sighting.objects.get().pk)
    driver.drain()
    after = driver.report(clip_id)
    assert (after["kept"], after["video"]) == ([[2, 4], [6.5, 9]], before["video"])
    assert ([sighting["name"] for sighting in after["sightings"]], len(frames_of(after["video"]))) == (
        ["Bobcat"],
        45,
    )


def take(clip, what, target):
    area = clip.area
    if what == "name":
        review.name_span(clip, target, review.taxon_named("Coyote", area), None)
    elif isinstance(target, Span):
        decisions.decide(clip, Action(what), target, None)
    elif rows := list(clip.decisions.all() if what == "undo" else clip.sightings.current()):
        row = rows[target % len(rows)]
        with suppress(ValidationError):
            review.undo(row) if what == "undo" else review.give(what.removeprefix("a "), row, None, "Bobcat")


def kept_after_planning(clip):
    clip.edit_list_json = to_json(make_plan(facts.facts_of(clip), clip.area.tuning()))
    clip.save(update_fields=["edit_list_json"])
    records.refresh(clip)
    return clip.edit_list.kept


@pytest.mark.slow
def test_only_a_keep_or_an_undo_adds_published_time(driver, tmp_path):
    driver.tune(hold_apes=False, keep_before_s=1, keep_after_s=1)
    visitors = (ANIMAL, 1, 5), (APE, 8, 12), (ANIMAL, 15, 15.2), (ANIMAL, 19, 21)
    clip = driver.take(scene(tmp_path / "a.mp4", SECONDS, *visitors))
    driver.drain()
    # So that all of it has been searched, whatever is kept.
    everything = decisions.decide(clip, Action.KEEP, Span(0, SECONDS), None)
    driver.drain()
    review.undo(everything)
    driver.drain()

    @settings(max_examples=40)
    @given(st.lists(steps, min_size=3, max_size=7))
    @example([("name", Span(13, 18)), ("cut", Span(14, 16)), ("rename", 2)])
    @transaction.atomic
    def check(sequence):
        clip = Clip.objects.get()
        kept = clip.edit_list.kept
        for what, target in sequence:
            take(clip, what, target)
            before, kept = kept, kept_after_planning(clip)
            assert what in ("keep", "name", "undo") or not spans.subtract(kept, before), (what, before, kept)
        transaction.set_rollback(True)

    check()
