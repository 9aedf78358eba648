"""Real trail-camera photos for the demo. They are other people's, so they are fetched, and never shipped."""

import csv
import hashlib
from pathlib import Path

import httpx
from django.conf import settings

# Each photo's camera and time, its place in the source, and its SHA-256.
LIST = Path(__file__).with_suffix(".csv")
AREA = {
    "name": "Southern California",
    "latitude": 34.1,
    "longitude": -118.6,
    "time_zone": "America/Los_Angeles",
}
CREDIT = (
    "The photos are from Caltech Camera Traps (Beery, Van Horn and Perona, 2018), "
    "under the Community Data License Agreement, Permissive 1.0 (https://cdla.dev/permissive-1-0/)."
)


class NotFetched(Exception):
    """The message says why."""


def fetch(folder: Path) -> list[Path]:
    """All or none, the oldest first. Those that an earlier demo fetched need no network."""
    photos = list(csv.DictReader(LIST.read_text().splitlines()))
    with httpx.Client(timeout=15, follow_redirects=True) as client:
        for photo in photos:
            path = folder / photo["name"]
            if not (path.exists() and _digest(path.read_bytes()) == photo["sha256"]):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(_download(client, photo["source_path"], photo["sha256"]))
    return [folder / photo["name"] for photo in photos]


def _download(client: httpx.Client, source_path: str, sha256: str) -> bytes:
    if not settings.DEMO_PHOTOS_URL:
        raise NotFetched("WILDLIFE_DOWNLOADS=hub does not allow it")
    try:
        content = client.get(f"{settings.DEMO_PHOTOS_URL}/{source_path}").raise_for_status().content
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise NotFetched("they could not be downloaded") from error
    if _digest(content) != sha256:
        raise NotFetched("one of them does not have the expected hash")
    return content


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
