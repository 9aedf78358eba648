"""The requests about videos that are on YouTube."""

import io
from collections.abc import Collection

from streaming.youtube import errors
from streaming.youtube.client import Resource, YouTube

MOST_LISTED = 50
# An update clears whatever it leaves out. So it keeps these, and drops `publishAt`, which would publish it.
KEPT_STATUS = (
    "embeddable",
    "license",
    "publicStatsViewable",
    "selfDeclaredMadeForKids",
    "containsSyntheticMedia",
)


def fetch(youtube: YouTube, video_id: str) -> Resource | None:
    return youtube.one("videos", part="status", id=video_id)


def with_tag(youtube: YouTube, tag: str, likely_ids: Collection[str]) -> list[Resource]:
    """Among the channel's latest videos, and those others."""
    playlist_id = youtube.account.uploads_playlist_id
    try:
        latest = youtube.items(
            "playlistItems", part="contentDetails", playlistId=playlist_id, maxResults=MOST_LISTED
        )
    except errors.Refused as error:
        if error.reason != "playlistNotFound":  # which is what it says until there is a first video
            raise
        latest = []
    ids = list(dict.fromkeys([*likely_ids, *(item["contentDetails"]["videoId"] for item in latest)]))
    found = youtube.items("videos", part="snippet,status", id=",".join(ids[:MOST_LISTED])) if ids else []
    return [video for video in found if tag in video["snippet"].get("tags", ())]


def has_privacy(video: Resource, privacy: str) -> bool:
    return video["status"]["privacyStatus"] == privacy and "publishAt" not in video["status"]


def set_privacy(youtube: YouTube, video: Resource, privacy: str) -> str:
    """Returns the privacy that YouTube says it has afterwards."""
    status = video["status"]
    kept = {name: status[name] for name in KEPT_STATUS if name in status}
    body = {"id": video["id"], "status": kept | {"privacyStatus": privacy}}
    return youtube.call("videos.update", part="status", body=body)["status"]["privacyStatus"]


def set_thumbnail(youtube: YouTube, video_id: str, jpeg: bytes) -> None:
    from googleapiclient.http import MediaIoBaseUpload

    picture = MediaIoBaseUpload(io.BytesIO(jpeg), "image/jpeg")
    youtube.call("thumbnails.set", videoId=video_id, media_body=picture)
