"""Has the main detector look at footage that was discarded on less: by the finder alone, or by an older gate.

Whatever it finds is offered in Review, and not published.
"""

from collections.abc import Iterable

from django.db import transaction

from clips.models import Clip, Pause, Rerun, StageRun
from clips.models.footage import SecondLook
from clips.models.stages import Stage

AT_ONCE = 20


@transaction.atomic
def ask_for(clip_ids: Iterable[int]) -> None:
    due = Clip.objects.filter(pk__in=list(clip_ids), status=Clip.Status.DISCARDED)
    due.rerun_later([Stage.GATE])
    due.update(second_look=SecondLook.ASKED)


def start_some_if_idle() -> None:
    """The latest first."""
    if not (
        StageRun.objects.unfinished().exists() or Rerun.objects.exists() or Pause.holding(Stage.GATE).exists()
    ):
        old = Clip.objects.filter(second_look=SecondLook.WHEN_IDLE, status=Clip.Status.DISCARDED)
        ask_for(
            old.filter(original_deleted_at=None, superseded_by=None).values_list("pk", flat=True)[:AT_ONCE]
        )
