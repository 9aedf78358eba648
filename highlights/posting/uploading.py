"""Sends each post's video to YouTube exactly once. It arrives as private, whatever was asked for."""

import hashlib
import time
from io import BufferedReader

from django.db import transaction
from django.db.models import QuerySet

from clips.errors import Outage
from clips.models import Clip
from highlights.models import Post, PostedClip
from highlights.posting import outcomes, sources
from highlights.posting.sources import Source
from streaming.models import Channel, Destination, Privacy, YouTubeAccount, YouTubeLive
from streaming.youtube import errors, texts, uploads, videos
from streaming.youtube.client import YouTube
from streaming.youtube.quota import Purpose
from streaming.youtube.uploads import Session

State = Post.State
# While the channel is on air, an upload rests for this many times as long as it sends, to share the uplink.
REST = 3


class Interrupted(Exception):
    """The post was cancelled or taken by another machine, or what it is made from has changed."""


def send_next() -> bool:
    """False if there was nothing to do."""
    if not ((posts := outcomes.due(State.SENDING)) and (account := YouTubeAccount.objects.first())):
        return False
    with outcomes.retried(post := posts[0]), YouTube(account, Purpose.POSTING) as youtube:
        try:
            _send(youtube, post)
        except (Interrupted, Outage):
            pass  # the next attempt finds out what to do
        except errors.Refused as error:
            if not (error.status in (404, 410) and post.session_address):  # or its session has run out
                outcomes.fail(post, str(error))
    return True


def _send(youtube: YouTube, post: Post) -> None:
    # First of all, as the video may be there already although we never heard so.
    session = uploads.look_up(youtube, post.session_address, post.size) if post.session_address else None
    if session and session.video_id:
        _note_uploaded(youtube, post, session.video_id)
    elif post.session_address and not session and (video_id := _earlier_video(youtube, post)):
        _note_uploaded(youtube, post, video_id)
    elif (source := sources.of(post)) and source.may_go_out():
        try:
            with source.video() as path, path.open("rb") as file:
                _note_uploaded(youtube, post, _upload(youtube, post, source, file, session))
        except FileNotFoundError:
            if source.may_go_out():
                outcomes.fail(post, "Its file has been moved, changed or deleted.")
    elif not (source and post.parts.filter(clip__in=Clip.objects.at_work(), clip__pulled_at=None).exists()):
        outcomes.fail(post, "It is no longer published here.")


def _upload(
    youtube: YouTube, post: Post, source: Source, file: BufferedReader, session: Session | None
) -> str:
    sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    if not session or sha256 != post.sha256:
        session = None
        _start_afresh(post, source, source.thumbnail(), sha256, file.tell())
        if video_id := _earlier_video(youtube, post):
            return video_id
    piece_began = time.monotonic()

    def before_piece(now: Session) -> None:
        nonlocal piece_began
        if now.received_bytes and _is_on_air():
            time.sleep(REST * (time.monotonic() - piece_began))
        progress = {"session_address": now.address, "sent_bytes": now.received_bytes}
        if now.received_bytes > post.sent_bytes:
            progress |= {"attempts": 0, **post.failing("")}
        if not (source.may_go_out() and _still_ours(post).update(**progress)):
            raise Interrupted
        vars(post).update(progress)
        piece_began = time.monotonic()

    snippet = texts.snippet(post.title, source.description) | {"tags": ["wildlife", _tag(post)]}
    status = {"privacyStatus": Privacy.PRIVATE, **YouTubeLive.load().audience}
    video = {"snippet": snippet, "status": status}
    return uploads.send(youtube, file, video, session, before_piece)


@transaction.atomic
def _start_afresh(post: Post, source: Source, thumbnail: bytes, sha256: str, size: int) -> None:
    """Notes what is about to be sent, which may have been edited since it was asked for."""
    title = post.title if post.kind == Post.Kind.FILM else source.title
    fields = {"session_address": "", "sent_bytes": 0, "sha256": sha256, "size": size, "title": title}
    if not (source.may_go_out() and _still_ours(post).update(**fields, thumbnail=thumbnail)):
        raise Interrupted
    vars(post).update(fields)
    post.parts.all().delete()
    PostedClip.objects.bulk_create(sources.parts_of(source, post))


def _still_ours(post: Post) -> QuerySet[Post]:
    return post.row.filter(state=State.SENDING, session_address=post.session_address)


def _tag(post: Post) -> str:
    """A tag by which we know the same file on YouTube, even if we have lost our record of sending it."""
    return f"wp{post.sha256[:16]}"


def _earlier_video(youtube: YouTube, post: Post) -> str:
    known = Post.objects.filter(sha256=post.sha256).exclude(video_id="").values_list("video_id", flat=True)
    # An upload that was given up can be listed too, but it is never processed.
    may_be_whole = post.session_address and post.sent_bytes + uploads.PIECE_BYTES >= post.size
    for video in videos.with_tag(youtube, _tag(post), known):
        status = video["status"]["uploadStatus"]
        if status == "processed" or (status == "uploaded" and (may_be_whole or video["id"] in known)):
            return video["id"]
    return ""


@transaction.atomic
def _note_uploaded(youtube: YouTube, post: Post, video_id: str) -> None:
    # Where an earlier post had this very video, this one answers for it from now on.
    PostedClip.objects.filter(post__video_id=video_id).delete()
    fields = {
        "video_id": video_id,
        "channel_id": youtube.account.channel_id,
        "sent_bytes": post.size,
        "session_address": "",
    }
    if not post.move(State.UPLOADED, **fields):
        post.note(**fields, detail="It had just arrived, and stays on YouTube as a private video.")


def _is_on_air() -> bool:
    return Channel.load().switched_on and Destination.objects.filter(enabled=True).exists()
