"""Has the main detector look at footage that was discarded on less: by the finder alone, or by an older gate.

What it finds in a discarded clip is offered in Review, and not published.
"""

from collections.abc import Iterable

from django.db import transaction

from clips.models import Clip, Pause, Rerun, StageRun
from clips.models.footage import SecondLook
from clips.models.stages import Stage
from clips.pipeline import reruns

AT_ONCE = 20


@transaction.atomic
def ask_for(clip_ids: Iterable[int]) -> None:
    ids = list(clip_ids)
    for status, stage, asked in (
        (Clip.Status.DISCARDED, Stage.GATE, SecondLook.ASKED),
        # Its plan has the rest searched. Running the whole gate again might miss an animal that is published.
        (Clip.Status.READY, Stage.PLAN, SecondLook.ASKED_OF_KEPT),
    ):
        due = Clip.objects.filter(pk__in=ids, status=status)
        reruns.ask_for(due, [stage])
        due.update(second_look=asked)


def start_some_if_idle() -> None:
    """The latest first."""
    if not (
        StageRun.objects.unfinished().exists() or Rerun.objects.exists() or Pause.holding(Stage.GATE).exists()
    ):
        old = Clip.objects.filter(second_look=SecondLook.WHEN_IDLE, status=Clip.Status.DISCARDED)
        ask_for(
            old.filter(original_deleted_at=None, superseded_by=None).values_list("pk", flat=True)[:AT_ONCE]
        )
