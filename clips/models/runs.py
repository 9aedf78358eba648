from typing import Any

from django.db import models
from django.utils import timezone

from clips.models.footage import Clip
from clips.models.leases import Leased
from clips.models.stages import Priority, Stage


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


class StageRunQuerySet(models.QuerySet["StageRun"]):
    def unfinished(self) -> "StageRunQuerySet":
        return self.filter(state__in=[StageRun.State.PENDING, StageRun.State.RUNNING])

    def due(self) -> "StageRunQuerySet":
        """The stages that each clip has got to."""
        earlier = StageRun.objects.filter(clip=models.OuterRef("clip"), step__lt=models.OuterRef("step"))
        return self.unfinished().filter(~models.Exists(earlier.unfinished()))

    def startable(self) -> "StageRunQuerySet":
        is_paused = models.Exists(Pause.holding(models.OuterRef("stage")))
        return self.due().filter(~is_paused, state=StageRun.State.PENDING, not_before__lte=timezone.now())


class StageRun(Leased):
    """One stage of one run of a clip. This row is the record; a Celery message only points at it."""

    class State(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="stage_runs")
    run = models.PositiveIntegerField()
    stage = models.CharField(max_length=10, choices=Stage)
    step = models.PositiveSmallIntegerField(editable=False)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING, db_index=True)
    priority = models.PositiveSmallIntegerField(default=Priority.STARTED)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)

    not_before = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, help_text="None when no message can be on its way.")
    asked_to_search = models.JSONField(
        null=True, help_text="For a gate that only adds these spans to the last."
    )
    checkpoint = models.FloatField(default=0, help_text="Where the next slice starts.")
    progress = models.FloatField(default=0)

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
        return f"{self.get_stage_display()}, run {self.run}"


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
