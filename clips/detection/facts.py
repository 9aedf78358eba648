"""Gathers all that is known of a clip, as the plan reads it."""

from dataclasses import replace

from clips.detection import scans
from clips.editing.corrections import Masks
from clips.editing.facts import Facts
from clips.editing.findings import Listening, Scan, SecondOpinion
from clips.editing.tuning import Tuning
from clips.media.converter import is_same_shape
from clips.models import Clip
from clips.models.footage import SecondLook
from clips.models.stages import Stage
from clips.pipeline import evidence


def facts_of(clip: Clip) -> Facts:
    return replace(
        facts_for_the_gate(clip, scans.scan_of(clip)),
        opinion=evidence.one(clip, SecondOpinion),
        listening=evidence.one(clip, Listening),
        masks=_masks_of(clip),
    )


def facts_for_the_gate(clip: Clip, scan: Scan) -> Facts:
    """Without what the later stages find."""
    return Facts(
        duration_s=clip.media.duration_s,
        frame_rate=clip.media.frame_rate,
        scan=scan,
        opinion=SecondOpinion(),
        corrections=clip.decisions.corrections(),
        masks=clip.camera.masks.as_values(),
        leads=clip.leads,
        photos=clip.media.photos,
        earlier_people=clip.earlier_people,
        publishes_nothing_new=clip.second_look == SecondLook.ASKED,
    )


def tuning_of(clip: Clip) -> Tuning:
    """The settings that the clip was last planned with."""
    used = (
        clip.stage_runs.filter(stage=Stage.PLAN, tuning__isnull=False).values_list("tuning", flat=True).last()
    )
    return Tuning.model_validate(used) if used else clip.area.tuning()


def _masks_of(clip: Clip) -> Masks:
    if (masks := clip.masks).blurred or masks.crop:
        of_other_kind = clip.camera.clips.filter(
            photos_json__isnull=bool(clip.photos), duration_s__isnull=False
        )
        other, size = of_other_kind.order_by("-pk").first(), clip.media.size
        if other and not is_same_shape(size, other.media.size):
            return masks.also_hiding_in_shape(size[0] / size[1], other.media.size[0] / other.media.size[1])
    return masks
