"""The plan stage: gathers the evidence, and stores the edit list."""

from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from clips.audio.filler import screened_fillers
from clips.detection import adjoining_people, false_people, stumps
from clips.detection.facts import facts_of
from clips.editing import coverage, spans
from clips.editing.doubts import with_doubt
from clips.editing.edit_list import EditList, Question
from clips.editing.facts import Facts
from clips.editing.plan import make_plan
from clips.errors import BadFootage
from clips.json_values import to_json
from clips.models import Clip
from clips.models.footage import SecondLook
from clips.models.stages import Priority
from clips.pipeline import dispatch
from clips.pipeline.runner import Work
from clips.publishing import holds
from clips.storage.originals import has_original

# After a first plan that comes this late, retention counts from the plan, not from the arrival.
LATE_PLAN = timedelta(hours=1)
WAITING = "Waiting for the adjoining file {} to be checked for people."


def make_edit_list(work: Work) -> None:
    """It plans only once all that would be kept has been searched for people, in adjoining files too."""
    clip, tuning = work.clip, work.tuning
    beside = adjoining_people.around(clip, tuning)
    if beside.unexamined:
        work.wait(WAITING.format(beside.unexamined.name))
        return
    facts = replace(
        facts_of(clip),
        people_in_adjoining=beside.people,
        unsearched_in_adjoining=beside.unsearched,
        adjoining_names=beside.names,
    )
    needed = coverage.needed(facts, tuning)
    # After a decision, a changed setting or a second opinion, more may be kept than the gate expected.
    more, priority = coverage.unsearched(facts, needed, tuning), Priority(work.stage_run.priority)
    if not more and clip.second_look == SecondLook.ASKED_OF_KEPT:
        more, priority = coverage.seen_by_the_finder_alone(facts), Priority.BACKLOG

    if more and has_original(clip):
        with work.finishing():
            dispatch.search(clip, more, priority)
    elif theirs := beside.to_search(needed, tuning):
        dispatch.search(*theirs)
        work.wait(WAITING.format(theirs[0].name))
    else:
        facts = replace(facts, fillers=screened_fillers(tuning, work.scratch))
        _store(work, facts, _following_on(with_doubt(make_plan(facts, tuning), facts, tuning), clip))


def _following_on(edit_list: EditList, clip: Clip) -> EditList:
    """Keeps what it can of the clip's last edit list, so that it is not published again needlessly."""
    if not (before := clip.edit_list):
        return edit_list
    if spans.clip_to(spans.moment(before.poster_source_s), edit_list.animals):
        # Another thumbnail is no reason for a new revision, which withholds the films that the clip is in.
        with_old_poster = replace(edit_list, poster_source_s=before.poster_source_s)
        edit_list = with_old_poster if before.looks_like(with_old_poster) else edit_list
    if not before.looks_like(edit_list) and not has_original(clip):
        # Keep the old soundtrack: newer rules for sound must not unpublish the only copy.
        edit_list = edit_list.with_sound_of(before)
        if not before.looks_like(edit_list):
            raise BadFootage(
                "Its original is missing, so it cannot be cut again. Its old files are kept, unpublished."
            )
    return edit_list


def _store(work: Work, facts: Facts, edit_list: EditList) -> None:
    clip, before = work.clip, work.clip.edit_list
    longest = max(facts.people.claims(work.tuning), key=lambda claim: claim.trail.span.length, default=None)
    doubt = edit_list.doubt if edit_list.doubt and has_original(clip) else None
    if doubt and doubt.question == Question.STUMP:
        stumps.ask_about(clip, doubt.where)

    with work.finishing():
        clip.as_queryset().update(
            edit_list_json=to_json(edit_list),
            revision=clip.revision if before and before.looks_like(edit_list) else clip.revision + 1,
            main_claim_json=longest and to_json(longest.surest),
            question=doubt.question if doubt else "",
            animal_chance=doubt.where.quality if doubt else 0,
            second_look=_second_look(clip, facts, edit_list),
            # An animal that was once seen keeps retention rules off a discard, whatever a second look finds.
            **_totals(edit_list, clip.animal_s if facts.awaits_an_answer else 0),
        )
        if not clip.is_standby:
            holds.hold_or_release(clip.pk, spans.intersect(facts.opinion.unexpected_apes, edit_list.kept))
        _note_for_retention(clip, before, edit_list)
        if edit_list.animals or before:
            false_people.update_warning(clip.camera)


def _second_look(clip: Clip, facts: Facts, edit_list: EditList) -> str:
    if not edit_list.kept and (clip.second_look == SecondLook.ASKED or facts.scan.is_by_an_older_gate):
        return clip.second_look
    return SecondLook.BEFORE_DELETING if coverage.seen_by_the_finder_alone(facts) else ""


def _note_for_retention(clip: Clip, before: EditList | None, after: EditList) -> None:
    """Retention rules count a clip's age from when it was found to be kept or discarded."""
    stored, now = clip.as_queryset(), timezone.now()
    if bool(before.kept) != bool(after.kept) if before else now - clip.arrived_at > LATE_PLAN:
        stored.update(under_rule_since=now)
    if before and not before.looks_like(after):
        stored.spare()


def _totals(edit_list: EditList, earlier_animal_s: float) -> dict[str, float]:
    return {
        "kept_s": spans.total(edit_list.kept),
        "animal_s": max(spans.total(edit_list.animals), earlier_animal_s),
        "people_s": spans.total(edit_list.people_in_view),
        "shaky_s": spans.total(edit_list.shaky),
        "animal_cut_for_people_s": spans.total(spans.intersect(edit_list.animals, edit_list.people)),
    }
