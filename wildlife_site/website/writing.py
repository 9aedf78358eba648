"""Brings a folder or a bucket into step with the website's contents.

A list there names each file that we wrote, and no other is ever replaced or deleted. It lies with the files
so that a restored database still finds them all. A file is listed before it is written, and until it is gone.
"""

import hashlib
import io
import json
import logging
import re
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from clips.errors import BadFootage, FileMoved, Impossible
from streaming.compilation import files
from streaming.models import Compilation
from wildlife_site.website import media
from wildlife_site.website.contents import Contents
from wildlife_site.website.pages import HOME, Page, pages_of
from wildlife_site.website.places import Place

logger = logging.getLogger(__name__)
LIST = ".wildlife-website.json"
OUR_PATHS = re.compile(r"(pictures/|films/)?[\w-]+\.\w+")
# Pictures are added for this long, and then it looks again for anything that must go.
ADDING_S = 1.5
# The list has these for a picture or a film, and for a page its version and its hash.
UNFINISHED, WRITTEN = "", "written"


class NotOurs(Impossible):
    """Someone else's file is in the way."""


class Writer:
    def __init__(self, place: Place, address: str = "", *, overwrites: bool = False) -> None:
        self._place, self._address, self._overwrites = place, address, overwrites
        self._listed: dict[str, str] = {}
        self._saved: dict[str, str] = {}
        self.unreadable: set[str] = set()  # they are passed over until this is emptied
        self._reported: set[str] = set()
        # A film can take minutes to send, and a pull must not wait for it.
        self._sending: tuple[str, Future[None]] | None = None
        self._sender = ThreadPoolExecutor(1)

    @property
    def is_sending(self) -> bool:
        return self._sending is not None

    def try_place(self) -> None:
        """Raises an error if it cannot be written to, or holds another website."""
        self._load()
        self._refuse_others([HOME] * (not self._is_free(HOME)))
        self._claim([HOME])

    def write_all(self, contents: Callable[[], Contents]) -> None:
        while not self.write_some(contents()):
            time.sleep(0.05 * self.is_sending)

    def write_some(self, contents: Contents) -> bool:
        """Removes the media that must go, adds more for a moment, and renews the pages. True once whole."""
        sources: dict[str, Callable[[], bytes] | int] = {**media.pictures_in(contents)}
        sources |= contents.film_ids
        self._load()
        self._remove({path for path in self._listed.keys() - sources.keys() if not _is_page(path)})
        self._refuse_others([HOME] * (not self._listed and not self._is_free(HOME)))
        try:
            self._claim([path for path in sources if not (self._listed.get(path) or path in self.unreadable)])
            self._add(sources, time.monotonic() + ADDING_S)
        finally:  # no page may go on naming what has been pulled
            pages = pages_of(contents, {path for path in sources if self._listed.get(path)}, self._address)
            self._remove(self._listed.keys() - {*sources, *pages})
            self._rewrite(pages)
        return not self._sending and all(self._listed.get(path) for path in sources.keys() - self.unreadable)

    def remove_all(self) -> bool:
        """False while a film is still being sent."""
        self._load()
        self._remove(set(self._listed))
        if not self._listed:
            self._place.delete(LIST)
        return not self._listed

    def _load(self) -> None:
        try:
            listed = json.loads(self._place.read_all(LIST))
            self._saved = {path: version for path, version in listed.items() if OUR_PATHS.fullmatch(path)}
        except FileNotFoundError:
            self._saved = {}
        except (ValueError, AttributeError):
            raise NotOurs(f"{LIST} is damaged. Delete it, and the website's other files.") from None
        written = [path for path, version in self._saved.items() if version]
        self._listed = self._saved | dict.fromkeys(self._place.lost(written), UNFINISHED)

    def _save(self) -> None:
        if self._listed != self._saved:
            self._place.write(LIST, io.BytesIO(json.dumps(self._listed).encode()))
            self._saved = dict(self._listed)

    def _is_free(self, path: str) -> bool:
        """Whether we may replace or delete it. Only a page can be someone else's, as the rest are hashes."""
        if not _is_page(path) or self._listed.get(path) == UNFINISHED:
            return True
        try:
            return self._listed.get(path, "").endswith(_hash_of(self._place.read_all(path)))
        except FileNotFoundError:
            return True

    def _refuse_others(self, paths: Collection[str]) -> None:
        if paths and not self._overwrites:
            raise NotOurs(f"{min(paths)} is there, and is not ours. Move it, or choose another place.")

    def _claim(self, paths: Collection[str]) -> None:
        self._listed |= dict.fromkeys(paths, UNFINISHED)
        self._save()

    def _add(self, sources: dict[str, Callable[[], bytes] | int], deadline: float) -> None:
        """Each source makes a picture, or is a film's id."""
        self._note_sent_film()
        for path, source in sources.items():
            if self._listed.get(path) or path in self.unreadable or time.monotonic() > deadline:
                continue
            with self._passing_over_unreadable(path):
                if callable(source):
                    self._place.write(path, io.BytesIO(source()))
                    self._listed[path] = WRITTEN
                elif not self._sending:
                    self._start_sending(path, source)

    def _rewrite(self, pages: dict[str, Page]) -> None:
        changed = [
            path for path, page in pages.items() if not self._listed.get(path, "").startswith(page.version)
        ]
        free = [path for path in changed if self._overwrites or self._is_free(path)]
        self._claim(free)
        for path in free:
            self._place.write(path, io.BytesIO(content := pages[path].make()))
            self._listed[path] = f"{pages[path].version} {_hash_of(content)}"
        self._save()
        self._refuse_others({*changed} - {*free})

    def _remove(self, paths: Collection[str]) -> None:
        """A film that is being sent stays on the list, and goes as soon as it has arrived."""
        for path in sorted(paths, key=_is_page):
            if not (self._sending and self._sending[0] == path and not self._sending[1].done()):
                if self._is_free(path):
                    self._place.delete(path)
                del self._listed[path]
        self._save()

    def _note_sent_film(self) -> None:
        if self._sending and self._sending[1].done():
            (path, sent), self._sending = self._sending, None
            with self._passing_over_unreadable(path):
                sent.result()
                if path in self._listed:  # or it has been removed since
                    self._listed[path] = WRITTEN

    def _start_sending(self, path: str, compilation_id: int) -> None:
        def send(film: Compilation) -> None:
            with files.local_copy(film) as video, video.open("rb") as content:
                self._place.write(path, content)

        film = Compilation.objects.filter(pk=compilation_id).first()
        if not (film and files.has_its_video(film)):
            raise FileNotFoundError(path)
        self._sending = path, self._sender.submit(send, film)

    @contextmanager
    def _passing_over_unreadable(self, path: str) -> Iterator[None]:
        try:
            with suppress(FileMoved):  # it is tried again
                yield
        except (FileNotFoundError, BadFootage) as error:
            if path not in self._reported:
                logger.warning("The website goes without %s: %r", path, error)
            self.unreadable.add(path)
            self._reported.add(path)


def _is_page(path: str) -> bool:
    """Pictures and films are in folders."""
    return "/" not in path


def _hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
