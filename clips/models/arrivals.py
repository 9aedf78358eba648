from django.db import models
from django.utils import timezone

from clips.models.areas import Area
from clips.models.footage import Clip


class Arrival(models.Model):
    """One file that was offered to the intake, and what became of it."""

    class Outcome(models.TextChoices):
        TAKEN = "taken"
        DUPLICATE = "duplicate"
        REFUSED = "refused"
        UNSUPPORTED = "unsupported"  # it may be footage, of a kind that cannot be read
        SKIPPED = "skipped"  # it is no footage, or only a small copy of some

    STORED = (Outcome.TAKEN, Outcome.DUPLICATE)

    area = models.ForeignKey(Area, models.CASCADE, related_name="arrivals")
    source = models.TextField()
    # Of path, size and time: a file that is left where it was is not read again.
    signature = models.CharField(max_length=64, db_index=True, editable=False)
    outcome = models.CharField(max_length=12, choices=Outcome)
    reason = models.TextField(blank=True)
    clip = models.ForeignKey(Clip, models.CASCADE, null=True, related_name="arrivals")
    # Once it is stored. A zip file has no key and no clip, as it is its members that are stored.
    sha256 = models.CharField("SHA-256", max_length=64, blank=True, editable=False)
    size = models.PositiveBigIntegerField(default=0, editable=False)
    key = models.CharField(max_length=255, blank=True, editable=False)
    zip_file = models.ForeignKey("self", models.CASCADE, null=True, related_name="members", editable=False)
    # The same for all the files of one card, upload, command or drop into an inbox.
    import_id = models.CharField("import", max_length=40, blank=True, db_index=True)
    arrived_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.source

    @property
    def is_stored(self) -> bool:
        return self.outcome in self.STORED
