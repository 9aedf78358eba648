from django.db import models


class Lease(models.Model):
    """Says which machine is doing a job that only one may do. See `clips.leases`."""

    name = models.CharField(max_length=50, unique=True)
    holder = models.CharField(max_length=255)
    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.name}, held by {self.holder}"
