"""Copies a home's rows to PostgreSQL and its files to a bucket, and checks both. The home is not changed."""

from collections.abc import Callable, Iterable
from itertools import islice, zip_longest
from typing import Any

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connections, transaction
from django.db.models import Model

from clips.models import Area, Clip
from clips.models.outputs import Place
from clips.storage import originals, store
from clips.storage.backend import hash_of
from clips.storage.bucket import Bucket
from streaming.compilation.files import has_its_video, video_path
from streaming.models import Compilation
from wildlife_site.ops.models import MediaStorage

TARGET = "target"
BATCH = 500
KNOWN_BY: dict[Any, list[str]] = {Clip: ["sha256"], Area: ["name"], User: ["username", "date_joined"]}
# What only holds for the moment.
LEFT_BEHIND = {"django_celery_results", "sessions", "axes", "clips.joblease"}


class CannotMove(Exception):
    """The message is for the user."""


def connect(database: dict[str, Any]) -> None:
    connections.settings[TARGET] = connections.configure_settings({"default": database})["default"]
    call_command("migrate", database=TARGET, verbosity=0, interactive=False)
    # After a move that was cut short, it holds this home's own rows.
    for model, known_by in KNOWN_BY.items():
        ours, theirs = (
            set(model.objects.using(database).values_list(*known_by)) for database in ("default", TARGET)
        )
        if theirs - ours:
            raise CannotMove("That database is in use. Give an empty one.")


def copy_files(bucket: Bucket, track: Callable[[Any], Iterable[Any]]) -> tuple[int, int]:
    """How many, and their size. Each is read back and hashed. One that is there is not sent again."""
    folders = [*store.FOLDERS, *map(store.private_key, store.PUBLIC_FOLDERS), store.SAFEGUARDS]
    files = {
        file.key: settings.MEDIA_ROOT / file.key
        for folder in folders
        for file in store.backend().listing(folder)
    }
    files |= {store.private_key(key): video_path(film) for film, key in _films()}
    recorded = {original.key: original.sha256 for original in originals.among(Clip.objects.all())}
    for key, path in track(files.items()):
        sha256 = hash_of(path)
        if recorded.get(key, sha256) != sha256:
            raise CannotMove(
                f"{path} has changed since it was taken in. Mend it first: see `wildlife audit`."
            )
        if _hash_in(bucket, key) != sha256:
            bucket.upload(key, path)
            if _hash_in(bucket, key) != sha256:
                raise CannotMove(f"The bucket's copy of {key} differs from the file.")
    return len(files), sum(path.stat().st_size for path in files.values())


def copy_rows(marker: str) -> int:
    """In one transaction, which commits only if every row reads back the same."""
    target, count = connections[TARGET], 0
    with transaction.atomic(TARGET), target.cursor() as cursor:
        tables = [model._meta.db_table for model in _models()]
        for statement in target.ops.sql_flush(no_style(), tables, allow_cascade=True):
            cursor.execute(statement)
        for model in _models():
            rows = model._base_manager.order_by("pk").iterator(BATCH)
            while batch := list(islice(rows, BATCH)):
                model._base_manager.using(TARGET).bulk_create(batch)
            count += _verified_count(model)
        _carry_on_numbering(cursor)
        MediaStorage(pk=1, marker=marker, is_bucket=True).save(using=TARGET)
        for film, key in _films():
            Compilation.objects.using(TARGET).filter(pk=film.pk).update(key=key, place=Place.MOVING)
    return count


def _carry_on_numbering(cursor: Any) -> None:
    """From the highest id ever used, as a deleted row's may live on in an event or a cursor."""
    with connections["default"].cursor() as source:
        for table, last_id in source.execute(
            "SELECT name, seq FROM sqlite_sequence WHERE seq > 0"
        ).fetchall():
            if table in {model._meta.db_table for model in _models()}:
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last_id])


def _verified_count(model: type[Model]) -> int:
    ours, theirs = (
        model._base_manager.using(database).order_by("pk").values_list() for database in ("default", TARGET)
    )
    if any(row != copy for row, copy in zip_longest(ours.iterator(), theirs.iterator())):
        raise CannotMove(f"The copied rows of {model._meta.label} differ from this home's.")
    return ours.count()


def _models() -> list[type[Model]]:
    every = apps.get_models(include_auto_created=True)
    return [model for model in every if not LEFT_BEHIND & {model._meta.app_label, model._meta.label_lower}]


def _films() -> list[tuple[Compilation, str]]:
    return [
        (compilation, f"films/moved-{compilation.pk}.mp4")
        for compilation in Compilation.objects.all()
        if has_its_video(compilation)
    ]


def _hash_in(bucket: Bucket, key: str) -> str | None:
    try:
        return bucket.sha256(key)
    except FileNotFoundError:
        return None
