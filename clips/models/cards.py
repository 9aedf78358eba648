import re
import unicodedata
from fnmatch import fnmatchcase

from django.db import models
from django.utils import timezone

from clips.models.areas import Camera
from clips.models.single_row import SingleRow


def _plain(name: str) -> str:
    text = re.sub(r"[\\\ufeff\"'\u2018\u2019\u201c\u201d]", "", unicodedata.normalize("NFKC", name))
    return " ".join(text.casefold().split()).removeprefix("- ")


class CardSettings(SingleRow):
    paused = models.BooleanField(default=False)
    ignored = models.TextField(
        "ignore list", blank=True, help_text="The names of drives that are never to be touched, one a line."
    )

    class Meta:
        verbose_name = verbose_name_plural = "card settings"
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_card_settings")]

    def __str__(self) -> str:
        return "Cards"

    def ignores(self, name: str) -> bool:
        """The name matches however it is typed. That is safe, since an ignored card loses nothing."""
        lines = self.ignored.splitlines()
        entries = (*lines, *(part for line in lines for part in re.split(r"[,;\t]", line)))
        patterns = {_plain(entry.strip().rstrip("/\"'").rpartition("/")[2]) for entry in entries} - {""}
        # udisks adds a number when the folder is taken.
        plain = _plain(name)
        names = {plain[:end] for end in range(len(plain.rstrip("0123456789")), len(plain) + 1)}
        return any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)


class Card(models.Model):
    """Until it has a camera, it waits for an operator, and nothing on it is touched."""

    name = models.CharField(max_length=255)
    marker = models.UUIDField(null=True, editable=False)
    capacity = models.PositiveBigIntegerField(editable=False)
    camera = models.ForeignKey(Camera, models.CASCADE, null=True, related_name="cards")
    wipe = models.BooleanField(default=False)
    wipe_photos = models.BooleanField(
        default=False, help_text="The choice to wipe it was made for these too."
    )
    eject = models.BooleanField(default=True)

    mount = models.TextField(blank=True, help_text="Where it is now. Empty while it is out.")
    machine = models.CharField(max_length=255, blank=True, help_text="The one that it was last in.")
    contents = models.TextField(blank=True, help_text="What the operator is shown of a new card.")
    fingerprint = models.CharField(max_length=64, blank=True, help_text="Of those contents.")
    is_due = models.BooleanField(default=True, help_text="It has yet to be imported since it came in.")

    class Meta:
        ordering = ["pk"]
        # A backup of a card holds its marker too, and must not be wiped for it.
        constraints = [models.UniqueConstraint(fields=["marker", "capacity"], name="one_card_a_marker")]

    def __str__(self) -> str:
        return self.name


class CardImport(models.Model):
    class State(models.TextChoices):
        COPYING = "copying"
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed", "Not finished"

    card = models.ForeignKey(Card, models.SET_NULL, null=True, related_name="imports")
    name = models.CharField("card", max_length=255)
    camera = models.ForeignKey(Camera, models.CASCADE, related_name="card_imports")
    state = models.CharField(max_length=10, choices=State, default=State.COPYING)
    message = models.TextField(blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    files = models.PositiveIntegerField(default=0)
    size = models.PositiveBigIntegerField(default=0)
    read_size = models.PositiveBigIntegerField(default=0)
    copied = models.PositiveIntegerField(default=0)
    copied_size = models.PositiveBigIntegerField(default=0)
    duplicates = models.PositiveIntegerField(default=0)
    deleted = models.PositiveIntegerField(default=0)
    is_deleting = models.BooleanField(default=False, help_text="Each file from the card, once it is stored.")
    must_not_delete = models.BooleanField(default=False, help_text="An operator has said so midway.")
    left = models.PositiveIntegerField(default=0, help_text="The files that were not taken.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def import_id(self) -> str:
        return f"card-{self.pk}"

    @property
    def progress(self) -> float:
        return min(1, self.read_size / self.size) if self.size else 0
