"""Makes sure that a database is only ever used with its own media, and that it is not behind them.

A clip's files are stored under its id. A database that has forgotten some clips would give their ids out
again, and so overwrite their files, or publish them as another clip's.
"""

from contextlib import suppress
from itertools import count

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction
from django.db.models import Max, Q

from clips.coordination import leases
from clips.errors import Outage
from clips.models import Area, Clip, Output
from clips.models.outputs import Place
from clips.publishing import policy, pulls, reconciler, withdrawal
from clips.storage import originals, root, store
from streaming.compilation import files
from streaming.models import Compilation, CompiledClip
from wildlife_site.ops.models import MediaStorage

SAMPLED_CLIPS = 50


def refuse_a_lost_database() -> None:
    """Before migrating, which would turn an empty file into a database that looks new."""
    tables = connection.introspection.table_names()
    present = [model for model in (Area, MediaStorage) if model._meta.db_table in tables]
    is_used = any(model._base_manager.exists() for model in present)
    if not is_used and holds_footage():
        raise ImproperlyConfigured(
            f"The database is empty or missing, but {_where()} has footage. Put a backup back with "
            f"`wildlife restore FILE`; they are in {settings.HOME / 'backups'}. If you have none, choose a "
            "new WILDLIFE_HOME and new media storage, and take in the videos in "
            f"{store.address('originals')}."
        )


def require_our_storage() -> None:
    known, has_clips = MediaStorage.objects.first(), Clip.objects.exists()
    if known and known.is_bucket and not settings.STORAGE:
        raise ImproperlyConfigured("This database keeps its media in a bucket. Set WILDLIFE_STORAGE_URL.")
    if settings.STORAGE and has_clips and not (known and known.is_bucket):
        raise ImproperlyConfigured(
            "This database keeps its media in a folder. Unset WILDLIFE_STORAGE_URL, and use `wildlife move`."
        )
    if settings.STORAGE:
        root.create()  # for this machine's cache
    # Until there is footage, a folder may be swapped, as when its drive is mounted for the first time.
    is_unused = not (has_clips or (known and known.is_bucket))
    marker = store.create() if is_unused else store.marker()
    if known and known.marker == marker:
        return
    if not (_is_free_or_ours() if known is None else is_unused and not holds_footage()):
        raise ImproperlyConfigured(
            f"This database and {_where()} belong to different installations. Point WILDLIFE_MEDIA_ROOT or "
            "WILDLIFE_STORAGE_URL at this database's own media, or `wildlife restore` the right backup."
        )
    MediaStorage.objects.update_or_create(
        pk=1, defaults={"marker": marker, "is_bucket": bool(settings.STORAGE)}
    )


def catch_up_with_storage(*, is_restored: bool = False) -> int:
    """Skips the ids that the media has seen, and pulls what it shows to be withdrawn. Returns how many."""
    is_behind = number_after(Clip._meta.db_table, _highest_stored_id(search_all=is_restored)) or is_restored
    number_after(Compilation._meta.db_table, max(files.ids_in_private_folder(), default=0))
    videos = policy.published_outputs().filter(kind=Output.Kind.VIDEO, place=Place.PUBLIC)
    withdrawn: list[int] = []
    with suppress(leases.Taken), withdrawal.nothing_moving():
        is_behind |= _withhold_compilations_found_private()
        private = {file.key for file in store.private_listing("clips")}
        sizes = {file.key: file.size for file in store.listing("clips")} if is_behind else {}
        rows = videos.values_list("clip", "key", "size") if private or is_behind else ()
        # A video that is gone has been cut again, perhaps for a person.
        withdrawn = [pk for pk, key, size in rows if key in private or (is_behind and sizes.get(key) != size)]
    if is_behind:
        # A file that the database holds to be private may be public.
        for kind in reconciler.public_files():
            kind.model.objects.filter(place=Place.PRIVATE).update(place=Place.MOVING)
    return sum(pulls.pull(Clip.objects.filter(pk=pk)) for pk in withdrawn)


@transaction.atomic
def number_after(table: str, last_id: int) -> bool:
    """Gives the table's next row a higher id than this. False if it would have had one anyway."""
    names: dict[str, str | int] = {"table": table, "id": last_id}
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %(table)s", names)
        else:
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%(table)s, 'id'))", names)
        if (cursor.fetchone()[0] or 0) >= last_id:
            return False
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %(table)s", names)
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%(table)s, %(id)s)", names)
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%(table)s, 'id'), %(id)s)", names)
    return True


def _withhold_compilations_found_private() -> bool:
    """Whether any private film is public by the database, which must have forgotten why it was withdrawn."""
    public = Compilation.objects.filter(place=Place.PUBLIC)
    private_keys = [file.key for file in store.private_listing("films")]
    found = public.filter(Q(pk__in=files.ids_in_private_folder()) | Q(key__in=private_keys))
    CompiledClip.objects.filter(compilation__in=found).update(revision=0)  # which no clip has
    return bool(found.update(place=Place.MOVING))


def holds_footage() -> bool:
    """It gives the right answer even while the media's drive is not mounted."""
    return holds_files() if settings.STORAGE else root.has_been_used()


def holds_files() -> bool:
    with suppress(Outage):  # the bucket has yet to be made
        return any(any(store.listing(folder)) for folder in ("originals", "clips"))
    return False


def latest_files() -> list[tuple[str, int]]:
    """The keys and sizes of the latest originals and videos."""
    latest = list(Clip.objects.filter(original_deleted_at=None).values_list("pk", flat=True)[:SAMPLED_CLIPS])
    stored = originals.among(Clip.objects.filter(pk__in=latest))
    videos = Output.objects.filter(kind=Output.Kind.VIDEO).order_by("-pk").values_list("key", "size")
    return [*((original.key, original.size) for original in stored), *videos[:SAMPLED_CLIPS]]


def _is_free_or_ours() -> bool:
    """With no marker recorded yet, the storage is ours if it holds the latest clips' files."""
    if not (expected := latest_files()) or not any(store.listing("originals")):
        return True
    return any(store.size(key) == size for key, size in expected)


def _highest_stored_id(*, search_all: bool) -> int:
    """A quick search starts at the folder of the database's last clip, and stops at the first empty one."""
    last_id = Clip.objects.aggregate(last=Max("pk"))["last"] or 0
    thousands = (store.folder_for("clips", pk).rpartition("/")[0] for pk in count(last_id, 1000))
    highest = 0
    for number, folder in enumerate(["clips"] if search_all else thousands):
        parts = (file.key.split("/") for file in store.listing(folder))
        ids = [int(part[2]) for part in parts if len(part) > 3 and part[2].isdecimal()]
        if number and not ids:
            break
        highest = max([highest, *ids])
    return highest


def _where() -> str:
    return f"the media in {store.address('')}"
