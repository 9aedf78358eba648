from django.db import models
from django.utils import timezone


class Leased(models.Model):
    """A row that one process at a time works on. See `clips.coordination.leases`."""

    lease = models.UUIDField(null=True, editable=False)
    lease_until = models.DateTimeField(null=True, editable=False)
    holder = models.CharField(max_length=255, blank=True, editable=False, help_text="The latest machine.")

    class Meta:
        abstract = True

    @property
    def is_leased(self) -> bool:
        return self.lease_until is not None and self.lease_until > timezone.now()


class NamedLease(Leased):
    """For work that has no row of its own, such as running the channel."""

    name = models.CharField(max_length=50, unique=True)

    class Meta:
        db_table = "clips_lease"

    def __str__(self) -> str:
        return f"{self.name}, held by {self.holder}"
