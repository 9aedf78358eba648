"""Locks and other marks, which change nothing that is published. Each returns how many it changed."""

from django.utils import timezone

from clips.models.footage import ClipQuerySet


def lock(clips: ClipQuerySet) -> int:
    return clips.filter(locked_at=None).update(locked_at=timezone.now())


def unlock(clips: ClipQuerySet) -> int:
    clips.exclude(locked_at=None).spare()
    return clips.exclude(locked_at=None).update(locked_at=None, under_rule_since=timezone.now())


def star(clips: ClipQuerySet) -> int:
    return clips.filter(starred_at=None).update(starred_at=timezone.now())


def unstar(clips: ClipQuerySet) -> int:
    clips.exclude(starred_at=None).spare()
    return clips.exclude(starred_at=None).update(starred_at=None)


def write_note(clips: ClipQuerySet, note: str) -> int:
    return clips.update(note=note)


def free_for_compilation(clips: ClipQuerySet) -> int:
    return clips.exclude(used_at=None).update(used_at=None)
