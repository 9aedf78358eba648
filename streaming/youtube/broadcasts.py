"""The requests about YouTube's two kinds of live thing.

A *stream* is an address and key that take our video, and it lasts. A *broadcast* is the page on which viewers
watch a stream. Once it has ended, it can never be started again.
"""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from streaming.models import Channel, YouTubeLive
from streaming.youtube import errors, texts
from streaming.youtube.client import Resource, YouTube

PARTS = "snippet,status,contentDetails"
CANNOT_STOP_RECORDING = (
    "YouTube will not broadcast this channel without keeping a recording, "
    "which needs your consent on the console's YouTube page. "
    "If you take a clip down after it has aired, even for a person, it stays in the recording "
    "until you delete that in YouTube Studio."
)
# The first is what YouTube is reported to answer, and the second is what its reference says.
RECORDING_REFUSALS = ("disableRecordingNotAllowed", "modificationNotAllowed")


def find_or_make_stream(youtube: YouTube, live: YouTubeLive) -> Resource:
    """It is looked for by its title too, as the reply may have been lost when it was made."""
    if live.stream_id and (stream := youtube.one("liveStreams", part="cdn,status", id=live.stream_id)):
        return stream
    for stream in youtube.items("liveStreams", part="snippet,cdn,status", mine=True, maxResults=50):
        if stream["snippet"]["title"] == live.stream_title:
            return stream
    body = {
        "snippet": {"title": live.stream_title},
        "cdn": {"ingestionType": "rtmp", "resolution": "variable", "frameRate": "variable"},
        "contentDetails": {"isReusable": True},
    }
    return youtube.call("liveStreams.insert", part="snippet,cdn,contentDetails,status", body=body)


def address_of(stream: Resource) -> dict[str, str]:
    """As a destination's fields."""
    info = stream["cdn"]["ingestionInfo"]
    url = info.get("rtmpsIngestionAddress") or info["ingestionAddress"]
    return {"url": url, "stream_key": info["streamName"]}


def is_receiving(stream: Resource) -> bool:
    return stream["status"]["streamStatus"] == "active"


def warnings_about(stream: Resource) -> str:
    health = stream["status"].get("healthStatus", {})
    issues = [issue for issue in health.get("configurationIssues", ()) if issue.get("severity") != "info"]
    said = " ".join(issue.get("description") or issue.get("reason", "") for issue in issues)
    is_poor = said or health.get("status") == "bad"
    return f"YouTube warns: {said or 'the stream is in poor health.'}" if is_poor else ""


def fetch(youtube: YouTube, broadcast_id: str) -> Resource | None:
    return youtube.one("liveBroadcasts", part=f"{PARTS},statistics", id=broadcast_id)


def state_of(broadcast: Resource) -> str:
    return broadcast["status"]["lifeCycleStatus"]


def has_ended(broadcast: Resource) -> bool:
    return state_of(broadcast) in ("complete", "revoked")


def keeps_no_more_than_allowed(broadcast: Resource, live: YouTubeLive) -> bool:
    details = broadcast["contentDetails"]
    records, rewinds = details.get("recordFromStart", True), details.get("enableDvr", True)
    return (live.records or not records) and (live.rewinds or not rewinds)


def wanted_of(live: YouTubeLive) -> dict[str, Any]:
    """The settings that can be changed while it is live."""
    snippet = texts.snippet(live.title or Channel.load().name, live.description)
    return {"snippet": snippet, "status": {"privacyStatus": live.privacy}}


def find_spare(youtube: YouTube, live: YouTubeLive) -> Resource | None:
    """One of ours that we have lost track of, through a lost reply or a restored backup."""
    title = wanted_of(live)["snippet"]["title"]
    for state in ("active", "upcoming"):
        for broadcast in youtube.items("liveBroadcasts", part=PARTS, broadcastStatus=state, maxResults=50):
            bound_to = broadcast["contentDetails"].get("boundStreamId")
            is_ours = bound_to == live.stream_id if bound_to else broadcast["snippet"]["title"] == title
            if is_ours and not has_ended(broadcast) and keeps_no_more_than_allowed(broadcast, live):
                return broadcast
    return None


def make(youtube: YouTube, live: YouTubeLive) -> Resource:
    body = wanted_of(live)
    # YouTube insists on a time in the future, but does not wait for it.
    body["snippet"]["scheduledStartTime"] = (timezone.now() + timedelta(minutes=5)).isoformat()
    body["status"] |= live.audience  # which cannot be changed later
    body["contentDetails"] = {
        "recordFromStart": live.records,
        "enableDvr": live.rewinds,
        # Auto-start would not see a stream that is flowing already, and auto-stop would end it in any outage.
        "enableAutoStart": False,
        "enableAutoStop": False,
        "monitorStream": {"enableMonitorStream": False},
    }
    try:
        broadcast = youtube.call("liveBroadcasts.insert", part=PARTS, body=body)
    except errors.Refused as error:
        if error.reason in RECORDING_REFUSALS and not live.records:
            raise errors.NeedsAChange(CANNOT_STOP_RECORDING) from None
        raise
    if not keeps_no_more_than_allowed(broadcast, live):
        end(youtube, broadcast)
        raise errors.NeedsAChange(CANNOT_STOP_RECORDING)
    return broadcast


def update(youtube: YouTube, broadcast: Resource, wanted: dict[str, Any]) -> Resource:
    snippet = wanted["snippet"] | {"scheduledStartTime": broadcast["snippet"]["scheduledStartTime"]}
    body = wanted | {"id": broadcast["id"], "snippet": snippet}
    return broadcast | youtube.call("liveBroadcasts.update", part="snippet,status", body=body)


def start(youtube: YouTube, broadcast: Resource, stream_id: str) -> None:
    if broadcast["contentDetails"].get("boundStreamId") != stream_id:
        youtube.call("liveBroadcasts.bind", part="id", id=broadcast["id"], streamId=stream_id)
    youtube.call("liveBroadcasts.transition", part="id", id=broadcast["id"], broadcastStatus="live")


def end(youtube: YouTube, broadcast: Resource) -> None:
    """One that nobody has seen is deleted, or it would stay on the channel as “upcoming”."""
    if state_of(broadcast) == "live":
        youtube.call("liveBroadcasts.transition", part="id", id=broadcast["id"], broadcastStatus="complete")
    elif not has_ended(broadcast):
        youtube.call("liveBroadcasts.delete", id=broadcast["id"])
