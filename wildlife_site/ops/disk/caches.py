"""Makes room from live cameras' discards, and then from what can be made again."""

from django.conf import settings

from clips.corrections import previews
from clips.sources.live import discards
from clips.storage import space, store
from streaming.broadcast import copies


def drop_if_short() -> None:
    discards.make_room()
    disk = space.measure()
    if settings.STORAGE or not disk.shortfall:  # a bucket's caches take no room here
        return
    # Half a floor more, so that intake does not stop again with the next file.
    wanted = disk.shortfall + disk.floor // 2
    for file in store.listing(previews.FOLDER):
        store.delete(file.key)
        wanted -= file.size
    copies.evict(wanted)
