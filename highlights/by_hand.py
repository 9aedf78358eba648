"""Highlights that an operator chooses."""

from django.core.exceptions import ValidationError
from django.db import transaction

from clips.editing.spans import Span
from clips.models import Clip
from clips.models.stages import Stage
from clips.pipeline import dispatch
from highlights.models import HandPicked
from species.sightings import never_aired


@transaction.atomic
def pick(clip: Clip, span: Span) -> HandPicked:
    if never_aired.kept_off_air().filter(pk=clip.pk).exists():
        raise ValidationError(
            "This clip may show a species that is never aired, so it can have no highlight."
        )
    picked = HandPicked(clip=clip, source_start_s=span.start, source_end_s=span.end)
    picked.full_clean()
    picked.save()
    dispatch.start(clip, [Stage.HIGHLIGHTS], urgent=True)
    return picked


@transaction.atomic
def unpick(picked: HandPicked) -> None:
    picked.delete()
    dispatch.start(picked.clip, [Stage.HIGHLIGHTS], urgent=True)
