from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.template.defaultfilters import pluralize
from django.utils import timezone

from clips.models.single_row import SingleRow


class CachedTotals(models.Model):
    """The home page's totals for a large archive, as housekeeping last counted them."""

    published_only = models.BooleanField(unique=True)
    data = models.JSONField()
    stale_at = models.DateTimeField()

    class Meta:
        db_table = "ops_tally"

    def __str__(self) -> str:
        return "Published totals" if self.published_only else "Totals"


class RetentionRule(models.Model):
    """With no row for a kind, nothing of that kind is ever deleted."""

    class Kind(models.TextChoices):
        DISCARDED = "discarded", "Discarded footage"
        ORIGINALS = "originals", "Originals of published clips"
        ARCHIVE = "archive", "The archive"

    kind = models.CharField(max_length=10, choices=Kind, unique=True)
    days = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(36500)]
    )
    gigabytes = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0.001), MaxValueValidator(10**6)]
    )

    def __str__(self) -> str:
        limits = [f"after {self.days:,} day{pluralize(self.days)}"] if self.days else []
        limits += [f"beyond {self.gigabytes:,g} GB"] if self.gigabytes else []
        fate = f"deleted {' or '.join(limits)}" if limits else "kept for ever"
        return f"{self.get_kind_display()}: {fate}"


class MediaStorage(models.Model):
    """The marker in the folder or bucket that holds this database's media, so that no other is used."""

    marker = models.CharField(max_length=64)
    is_bucket = models.BooleanField(default=True)
    # From a restore until the records have been compared with the media, which may be copied in later.
    is_just_restored = models.BooleanField(default=False)
    safeguards_digest = models.CharField(max_length=64, blank=True, help_text="Of those last written there.")

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_shared_storage")]

    def __str__(self) -> str:
        return self.marker


class Restore(models.Model):
    """It exists from a restore until an operator has checked what Home says of it."""

    done_at = models.DateTimeField(default=timezone.now)
    has_safeguards = models.BooleanField(default=False, help_text="Those from after the backup were found.")
    notes = models.JSONField(default=list)
    unknown_originals = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"The restore of {self.done_at:%Y-%m-%d}"

    @property
    def summary(self) -> str:
        if self.has_safeguards:
            return (
                "Marked people, blurs, locks and the species that are never aired have all been kept, "
                "and what was taken down stays down."
            )
        return (
            "No record was found of what you changed after the backup. Check the blurs, the species that are "
            "never aired, the users and the cards, and mark again any person whom you had marked since."
        )

    @classmethod
    def note_safeguards(cls, notes: list[str]) -> None:
        for restore in cls.objects.all():
            restore.notes = list(dict.fromkeys([*restore.notes, *notes]))
            restore.has_safeguards = True
            restore.save()


class BackupPlan(SingleRow):
    """The one row that says what is backed up each night, and how that last went."""

    is_nightly = models.BooleanField(default=True)
    # On another disk. With one, the media is backed up too.
    folder = models.CharField(max_length=1000, blank=True)
    is_asked_for = models.BooleanField(default=False, editable=False)
    tried_at = models.DateTimeField(null=True, editable=False)
    made_at = models.DateTimeField(null=True, editable=False)
    took_media = models.BooleanField(default=False, editable=False)
    # Since when each backup that was begun has been cut short, as by running out of memory.
    unfinished_since = models.DateTimeField(null=True, editable=False)
    error = models.TextField(blank=True, editable=False)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_backup_plan")]

    def __str__(self) -> str:
        return "Backups"

    @property
    def summary(self) -> str:
        made_at = timezone.localtime(self.made_at)
        what = "with the videos" if self.took_media else "of the records alone"
        return f"The last good backup, {what}, was on {made_at.day} {made_at:%B, at %H:%M}."
