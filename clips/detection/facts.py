"""Gathers all that is known of a clip, as the plan reads it."""

from clips.detection import parked_vehicles, scans
from clips.editing.corrections import Masks
from clips.editing.facts import Facts
from clips.editing.findings import Listening, SecondOpinion
from clips.editing.tuning import Tuning
from clips.media.converter import is_same_shape
from clips.models import Clip
from clips.models.stages import Stage
from clips.pipeline import evidence


def facts_of(clip: Clip) -> Facts:
    scan = scans.scan_of(clip)
    return Facts(
        duration_s=clip.media.duration_s,
        frame_rate=clip.media.frame_rate,
        scan=scan,
        opinion=evidence.one(clip, SecondOpinion),
        listening=evidence.one(clip, Listening),
        corrections=clip.decisions.corrections(),
        masks=_masks_of(clip),
        leads=clip.leads,
        photos=clip.media.photos,
        parked=parked_vehicles.in_photos(clip, scan),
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
