"""One YouTube channel. Each API method is the method of that name here."""

import secrets
from collections import defaultdict
from copy import deepcopy
from datetime import UTC, datetime


class Refusal(Exception):
    def __init__(self, status, reason):
        self.status, self.reason = status, reason


def now():
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


def _require(condition, status, reason):
    if not condition:
        raise Refusal(status, reason)


def _check_words(snippet):
    title, text = snippet.get("title", "x"), snippet.get("description", "")
    _require(0 < len(title) <= 100 and not set(title) & set("<>\n"), 400, "invalidTitle")
    _require(len(text.encode()) <= 5000 and not set(text) & set("<>"), 400, "invalidDescription")


class Channel:
    def __init__(self):
        self.id, self.title = f"UC{secrets.token_hex(8)}", "Creek Cam"
        self.streams, self.broadcasts, self.videos, self.files, self.thumbnails = {}, {}, {}, {}, {}
        self.ingestion_address, self.stream_key = "rtmp://127.0.0.1:0/live", f"key-{secrets.token_hex(8)}"
        self.is_receiving = lambda: True
        self.viewers, self.issues, self.was_ever_open = 7, [], False
        self.may_set_thumbnails = self.may_publish = self.starts_broadcasts = True
        self.may_stop_recording, self.thumbnails_left = False, 3  # as on most new channels
        self.processed_as = {"uploadStatus": "processed"}
        self._times_listed = defaultdict(int)

    @property
    def live(self):
        return [
            broadcast
            for broadcast in self.broadcasts.values()
            if broadcast["status"]["lifeCycleStatus"] == "live"
        ]

    def end_broadcast(self, at=None):
        (broadcast,) = self.live
        broadcast["status"]["lifeCycleStatus"], broadcast["snippet"]["actualEndTime"] = (
            "complete",
            at or now(),
        )

    def privacies(self):
        return [video["status"]["privacyStatus"] for video in self.videos.values()]

    def answer(self, name, query, body):
        reply = getattr(self, name.replace(".", "_").lower())(query, body)
        parts = {"id", *query.get("part", "").split(",")}

        def asked_for(item):
            return {key: deepcopy(value) for key, value in item.items() if key in parts}

        return (
            {"items": list(map(asked_for, reply))} if isinstance(reply, list) else reply and asked_for(reply)
        )

    def channels_list(self, query, body):
        uploads = {"relatedPlaylists": {"uploads": f"UU{self.id[2:]}"}}
        return [{"id": self.id, "snippet": {"title": self.title}, "contentDetails": uploads}] * bool(
            self.title
        )

    def livestreams_insert(self, query, body):
        info = {"rtmpsIngestionAddress": self.ingestion_address, "streamName": self.stream_key}
        stream = body | {"id": secrets.token_hex(8), "cdn": body["cdn"] | {"ingestionInfo": info}}
        self.streams[stream["id"]] = stream | {"status": {"streamStatus": "ready"}}
        return self.streams[stream["id"]]

    def livestreams_list(self, query, body):
        health = {"status": "ok" if self.issues else "good", "configurationIssues": self.issues}
        active = {"streamStatus": "active", "healthStatus": health}
        inactive = {"streamStatus": "inactive", "healthStatus": {"status": "noData"}}
        status = active if self.is_receiving() else inactive
        return [stream | {"status": status} for stream in self._chosen(self.streams, query)]

    def livebroadcasts_insert(self, query, body):
        _check_words(body["snippet"])
        starts_at = datetime.fromisoformat(body["snippet"]["scheduledStartTime"])
        _require(starts_at > datetime.now(UTC), 400, "invalidScheduledStartTime")
        defaults = {
            "recordFromStart": True,
            "enableDvr": True,
            "monitorStream": {"enableMonitorStream": True},
        }
        details = defaults | body.get("contentDetails", {})
        _require(details["recordFromStart"] or self.may_stop_recording, 403, "disableRecordingNotAllowed")
        status = body["status"] | {"lifeCycleStatus": "created"}
        broadcast = body | {"id": secrets.token_urlsafe(8), "contentDetails": details, "status": status}
        self.broadcasts[broadcast["id"]] = broadcast
        return broadcast

    def livebroadcasts_list(self, query, body):
        states = {"active": ["live"], "upcoming": ["created", "ready", "liveStarting"]}
        found = deepcopy(self._chosen(self.broadcasts, query))
        for broadcast in self.broadcasts.values():
            if broadcast["status"]["lifeCycleStatus"] == "liveStarting" and self.starts_broadcasts:
                broadcast["status"]["lifeCycleStatus"], broadcast["snippet"]["actualStartTime"] = (
                    "live",
                    now(),
                )
        return [
            item | {"statistics": {"concurrentViewers": str(self.viewers)}}
            for item in found
            if "broadcastStatus" not in query
            or item["status"]["lifeCycleStatus"] in states[query["broadcastStatus"]]
        ]

    def livebroadcasts_bind(self, query, body):
        broadcast = self._broadcast(query["id"])
        _require(query["streamId"] in self.streams, 404, "liveStreamNotFound")
        _require(
            broadcast["status"]["lifeCycleStatus"] in ("created", "ready"),
            403,
            "liveBroadcastBindingNotAllowed",
        )
        broadcast["contentDetails"]["boundStreamId"] = query["streamId"]
        broadcast["status"]["lifeCycleStatus"] = "ready"
        return broadcast

    def livebroadcasts_transition(self, query, body):
        broadcast, wanted = self._broadcast(query["id"]), query["broadcastStatus"]
        state = broadcast["status"]["lifeCycleStatus"]
        _require(not state.startswith(wanted), 403, "redundantTransition")
        _require((state, wanted) in (("ready", "live"), ("live", "complete")), 403, "invalidTransition")
        if wanted == "live":
            _require(
                not broadcast["contentDetails"]["monitorStream"]["enableMonitorStream"],
                403,
                "invalidTransition",
            )
            _require(self.is_receiving(), 403, "errorStreamInactive")
        broadcast["status"]["lifeCycleStatus"] = "liveStarting" if wanted == "live" else wanted
        return broadcast

    def livebroadcasts_update(self, query, body):
        _check_words(body["snippet"])
        assert "selfDeclaredMadeForKids" not in body.get("status", {}), "Only an insert may set it."
        for part in body.keys() - {"id"}:
            self._broadcast(body["id"])[part] |= body[part]
        return self._broadcast(body["id"])

    def livebroadcasts_delete(self, query, body):
        state = self._broadcast(query["id"])["status"]["lifeCycleStatus"]
        _require(state != "live", 403, "liveBroadcastDeletionNotAllowed")
        del self.broadcasts[query["id"]]

    def check_upload(self, body):
        _check_words(body["snippet"])

    def add_video(self, body, content):
        defaults = {"privacyStatus": "public", "embeddable": True, "license": "youtube"}
        status = defaults | body.get("status", {}) | {"uploadStatus": "uploaded"}
        video = body | {"id": secrets.token_urlsafe(8), "status": status}
        self.videos[video["id"]], self.files[video["id"]] = video, content
        return video

    def videos_list(self, query, body):
        found = self._chosen(self.videos, query)
        for item in found:
            self._times_listed[item["id"]] += 1
            if self._times_listed[item["id"]] == 2:
                item["status"] |= self.processed_as
        return found

    def videos_update(self, query, body):
        _require(video := self.videos.get(body["id"]), 404, "videoNotFound")
        kept = {"uploadStatus": video["status"]["uploadStatus"], "embeddable": False}
        video["status"] = kept | body["status"] | ({} if self.may_publish else {"privacyStatus": "private"})
        self.was_ever_open |= video["status"]["privacyStatus"] != "private"
        return video

    def playlistitems_list(self, query, body):
        _require(self.videos, 404, "playlistNotFound")
        latest = list(reversed(self.videos))[: int(query.get("maxResults", 5))]
        return [{"id": f"item-{item}", "contentDetails": {"videoId": item}} for item in latest]

    def thumbnails_set(self, query, content):
        _require(self.may_set_thumbnails, 403, "forbidden")
        _require(self.thumbnails_left, 429, "uploadRateLimitExceeded")
        _require(content.startswith(b"\xff\xd8"), 400, "invalidImage")
        assert self.videos[query["videoId"]]["status"]["uploadStatus"] == "processed", (
            "A Short would lose it."
        )
        self.thumbnails[query["videoId"]] = content
        self.thumbnails_left -= 1
        return []

    def _broadcast(self, broadcast_id):
        _require(broadcast_id in self.broadcasts, 404, "liveBroadcastNotFound")
        return self.broadcasts[broadcast_id]

    def _chosen(self, things, query):
        assert len(query.keys() & {"id", "mine", "broadcastStatus"}) == 1, "It takes exactly one filter."
        ids = query["id"].split(",") if "id" in query else things
        assert "id" not in query or len(ids) <= 50
        return [things[pk] for pk in ids if pk in things]
