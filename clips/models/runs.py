from functools import cache
from typing import Any, Self

from django.db import models
from django.db.models.expressions import Combinable

from clips.models.deferred import Deferred, DeferredQuerySet
from clips.models.footage import Clip
from clips.models.stages import Stage


class Pause(models.Model):
    """While this row exists, no slice of its stage is begun."""

    # Also stops the intake, and all else that writes to the media folder.
    EVERYTHING = "everything"

    stage = models.CharField(max_length=10, unique=True, choices=[*Stage.choices, (EVERYTHING, "Everything")])

    def __str__(self) -> str:
        return self.get_stage_display()

    @classmethod
    def holding(cls, stage: Any) -> models.QuerySet["Pause"]:
        return cls.objects.filter(models.Q(stage=stage) | models.Q(stage=cls.EVERYTHING))


class StageRunQuerySet(DeferredQuerySet["StageRun"]):
    def due(self) -> Self:
        """The stages that each clip has got to."""
        return self.unfinished().filter(_is_next())

    def startable(self) -> Self:
        return super().startable().filter(_is_next(), _is_not_paused())


@cache  # as building these takes longer than running them
def _is_next() -> Combinable:
    earlier = StageRun.objects.filter(clip=models.OuterRef("clip"), step__lt=models.OuterRef("step"))
    return ~models.Exists(earlier.unfinished())


@cache
def _is_not_paused() -> Combinable:
    return ~models.Exists(Pause.holding(models.OuterRef("stage")))


class StageRun(Deferred):
    """One stage of one run of a clip."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="stage_runs")
    run = models.PositiveIntegerField()
    stage = models.CharField(max_length=10, choices=Stage)
    step = models.PositiveSmallIntegerField(editable=False)
    asked_to_search = models.JSONField(
        null=True, help_text="For a gate that only adds these spans to the last."
    )
    checkpoint = models.FloatField(default=0, help_text="Where the next slice starts.")

    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)
    seconds = models.FloatField(default=0)
    tuning = models.JSONField(null=True)
    model_name = models.CharField("model", max_length=255, blank=True)
    device = models.CharField(max_length=100, blank=True, help_text="What did the heavy work.")
    model_calls = models.PositiveIntegerField(default=0)

    objects = StageRunQuerySet.as_manager()

    class Meta:
        verbose_name = "stage"
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["clip", "run", "stage"], name="one_row_for_a_stage")]
        indexes = [models.Index(fields=["stage", "state", "sent_at"], name="stages_in_line")]

    def __str__(self) -> str:
        return f"{self.title}, run {self.run}"

    @property
    def title(self) -> str:
        return self.get_stage_display()


class Rerun(models.Model):
    """A stage that is due to run again. See `clips.pipeline.reruns`."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="reruns")
    stage = models.CharField(max_length=10, choices=Stage)
    recut = models.BooleanField(help_text="Plan with today's settings.")
    withholds = models.BooleanField(help_text="Publish nothing of the clip meanwhile.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["clip", "stage", "recut", "withholds"], name="one_rerun_of_a_kind"
            )
        ]

    def __str__(self) -> str:
        return f"{self.clip} from {self.get_stage_display()}"


class StageTotal(models.Model):
    """Counters for the metrics, which only ever rise."""

    stage = models.CharField(max_length=10, choices=Stage, unique=True)
    finished = models.PositiveBigIntegerField(default=0)
    failed = models.PositiveBigIntegerField(default=0)
    seconds = models.FloatField(default=0)
    model_calls = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return self.get_stage_display()

    @classmethod
    def add(cls, stage: str, **amounts: float) -> None:
        """Call it within a transaction."""
        if not cls.objects.filter(stage=stage).update(
            **{name: models.F(name) + amounts[name] for name in amounts}
        ):
            cls.objects.create(stage=stage, **amounts)


class Evidence(models.Model):
    """What one slice of a stage found: a dataclass as JSON, and perhaps a stored file."""

    stage_run = models.ForeignKey(StageRun, models.CASCADE, related_name="evidence")
    kind = models.CharField(max_length=40)
    data = models.JSONField()
    key = models.CharField(max_length=255, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.kind} from {self.stage_run}"
