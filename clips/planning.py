"""The plan stage: gathers the evidence, and stores the edit list."""

from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from clips import evidence, neighbours, pipeline, stumps, suspects
from clips.audio.filler import screened_fillers
from clips.editing import coverage, people, spans
from clips.editing.edit_list import EditList
from clips.editing.plan import Facts, make_plan
from clips.errors import BadFootage
from clips.findings import Listening, SecondOpinion
from clips.models import Clip
from clips.stages import Priority, Stage
from clips.storage import withdrawal
from clips.tuning import Tuning
from clips.values import to_json
from clips.work import Work

PROMPTLY = timedelta(hours=1)


def plan(work: Work) -> None:
    clip, tuning = work.clip, work.tuning
    beside = neighbours.next_door(clip, tuning)
    facts = replace(facts_of(clip), people_next_door=beside.people, unsearched_next_door=beside.unsearched)
    needed = coverage.needed(facts, tuning)
    # After a decision, a changed setting or a second opinion, more may be kept than the gate expected.
    if (more := coverage.unsearched(facts, needed)) and clip.has_original:
        with work.finishing():
            pipeline.search(clip, more, urgent=work.stage_run.priority == Priority.URGENT)
        return
    beside.have_searched(needed)

    facts = replace(facts, fillers=screened_fillers(tuning, work.scratch))
    edit_list, before = make_plan(facts, tuning), clip.edit_list
    if before and not (clip.has_original or before.looks_like(edit_list)):
        raise BadFootage(
            "Its original is missing, so it cannot be cut again. Its old files are kept, unpublished."
        )
    claims = people.claims(facts.scan, tuning, facts.excuses)
    longest = max(claims, key=lambda claim: claim.trail.span.length, default=None)
    still_animals = stumps.still_animals(facts, tuning)
    new_stumps = stumps.discover(clip, still_animals) if tuning.learn_stumps else []

    with work.finishing():
        Clip.objects.filter(pk=clip.pk).update(
            edit_list_json=to_json(edit_list),
            revision=clip.revision if before and before.looks_like(edit_list) else clip.revision + 1,
            main_claim_json=longest and to_json(longest.surest),
            still_animals_json=list(map(to_json, still_animals)),
            **_totals(edit_list),
        )
        _note_for_retention(clip, before, edit_list)
        if before and not before.looks_like(edit_list):
            withdrawal.follow(Clip.objects.filter(pk=clip.pk))
        suspects.review(clip.camera)
        for mask, clip_ids in new_stumps:
            stumps.learn(mask, clip_ids)


def facts_of(clip: Clip) -> Facts:
    return Facts(
        duration_s=clip.media.duration_s,
        frame_rate=clip.media.frame_rate,
        scan=evidence.scan_of(clip),
        opinion=evidence.one(clip, SecondOpinion),
        listening=evidence.one(clip, Listening),
        corrections=clip.decisions.corrections(),
        masks=clip.camera.masks.as_values(),
        leads=clip.leads,
    )


def tuning_of(clip: Clip) -> Tuning:
    """The settings that the clip was last planned with."""
    used = (
        clip.stage_runs.filter(stage=Stage.PLAN, tuning__isnull=False).values_list("tuning", flat=True).last()
    )
    return Tuning.model_validate(used) if used else clip.area.tuning()


def _note_for_retention(clip: Clip, before: EditList | None, after: EditList) -> None:
    """A clip comes under one rule or another once it is known whether any of it is kept."""
    stored, now = Clip.objects.filter(pk=clip.pk), timezone.now()
    if bool(before.kept) != bool(after.kept) if before else now - clip.arrived_at > PROMPTLY:
        stored.update(under_rule_since=now)
    if before and not before.looks_like(after):
        stored.spare()


def _totals(edit_list: EditList) -> dict[str, float]:
    return {
        "kept_s": spans.total(edit_list.kept),
        "animal_s": spans.total(edit_list.animals),
        "people_s": spans.total(edit_list.people_in_view),
        "shaky_s": spans.total(edit_list.shaky),
        "animal_cut_for_people_s": spans.total(spans.intersect(edit_list.animals, edit_list.people)),
    }
