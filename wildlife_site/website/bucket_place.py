"""A bucket that a website is written to. It is apart from `places`, as boto3 is slow to load."""

from collections.abc import Collection
from contextlib import suppress
from typing import IO

from clips.storage import bucket
from wildlife_site.web.media_types import media_type


class Bucket(bucket.Bucket):
    title = "The bucket"

    def check(self) -> None:
        """It has no marker, as it holds nothing that cannot be made again."""

    def _exists(self, path: str) -> bool:
        with suppress(FileNotFoundError):
            return self.size(path) >= 0
        return False

    def lost(self, paths: Collection[str]) -> Collection[str]:
        """Asking after each file would hold up a pull, so it only notices that the bucket was emptied."""
        first = next(iter(paths), None)
        return paths if first and not self._exists(first) else ()

    def read_all(self, path: str) -> bytes:
        return self.read(path, 0, -1)

    def write(self, path: str, content: IO[bytes]) -> None:
        # Browsers and hosts may keep a file, but must ask each time, since its clip may have been pulled.
        headers = {"ContentType": media_type(path), "CacheControl": "no-cache"}
        with self._outages():
            self._s3.upload_fileobj(content, **self._at(path), ExtraArgs=headers, Config=bucket.TRANSFERS)
