"""Deletes live cameras' discards. They are a cache, and are the first to go when room is wanted."""

import time
from datetime import timedelta

from django.db.models import Sum
from django.utils import timezone

from clips.models import Discard
from clips.storage import store

FOLDER = "discards"
KEPT_FOR = timedelta(days=1)


def size() -> int:
    return Discard.objects.aggregate(total=Sum("size", default=0))["total"]


def free(wanted_bytes: int) -> int:
    """Deletes the oldest until so much is freed, or none is left. Returns how much was."""
    freed = 0
    while freed < wanted_bytes and (oldest := Discard.objects.order_by("pk").first()):
        freed += oldest.size
        delete(oldest)
    return freed


def delete_expired() -> None:
    for discard in Discard.objects.filter(recorded_at__lt=timezone.now() - KEPT_FOR):
        delete(discard)
    # A crash or a restore leaves files with no row.
    known = set(Discard.objects.values_list("key", flat=True))
    for file in store.listing(FOLDER):
        if file.key not in known and time.time() - file.stored_at > KEPT_FOR.total_seconds():
            store.delete(file.key)


def delete(discard: Discard) -> None:
    store.delete(discard.key)
    Discard.objects.filter(pk=discard.pk).delete()
