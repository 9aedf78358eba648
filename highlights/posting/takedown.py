"""Makes a posted video private once something in it may no longer be published, and keeps trying until it is.

It looks at the clips themselves rather than wait to be told, so no way of changing one is missed.
"""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from clips.editing.edit_list import EditList
from clips.json_values import from_json
from clips.models import Clip, Decision
from clips.models.footage import IS_HELD
from clips.pipeline import events
from highlights.models import Post, PostedClip
from highlights.posting import changes, outcomes
from species.sightings import never_aired
from streaming.models import Privacy, YouTubeAccount
from streaming.youtube import errors, videos
from streaming.youtube.client import YouTube
from streaming.youtube.quota import Purpose

State = Post.State
LONGEST_WAIT_MINUTES = 5
BY_HAND = "You asked for that."


def mark_affected() -> None:
    if Post.objects.filter(state__in=Post.ON_YOUTUBE).exists():
        for post_id, why in [*_of_withdrawn_clips(), *_of_changed_clips()]:
            affected = Post.objects.filter(pk=post_id, state__in=Post.ON_YOUTUBE)
            affected.update(
                state=State.HIDING, detail=why, error="", is_news=False, thumbnail=b"", **Post.AT_ONCE
            )


def hide_next() -> bool:
    """False if there was nothing to do."""
    if not (posts := outcomes.due(State.HIDING)):
        return False
    with outcomes.retried(post := posts[0], LONGEST_WAIT_MINUTES):
        if not (account := YouTubeAccount.objects.first()):
            raise errors.Refused("No YouTube channel is connected.")
        with YouTube(account, Purpose.URGENT) as youtube:
            if not (video := videos.fetch(youtube, post.video_id)):
                _check_is_gone(youtube, post)
            elif videos.set_privacy(youtube, video, Privacy.PRIVATE) != Privacy.PRIVATE:
                raise errors.Refused("YouTube has not changed its privacy.")
        _note_hidden(post, is_there=bool(video))
    return True


def _check_is_gone(youtube: YouTube, post: Post) -> None:
    """It may only be too new to be listed."""
    try:
        videos.set_privacy(youtube, {"id": post.video_id, "status": {"privacyStatus": ""}}, Privacy.PRIVATE)
    except errors.Refused as error:
        if error.status != 404:
            raise


@transaction.atomic
def _note_hidden(post: Post, *, is_there: bool) -> None:
    why, now = post.detail, "is now private on YouTube" if is_there else "can no longer be seen on YouTube"
    if post.move(State.HIDDEN, detail=why, actual_privacy=Privacy.PRIVATE, is_news=why != BY_HAND):
        events.youtube_news(f"“{post}” {now}. {why}")


def _of_withdrawn_clips() -> Iterator[tuple[int, str]]:
    parts, clips = _posted_parts(), Clip.objects.all()
    reasons = [
        ("A clip in it has been pulled.", clips.exclude(pulled_at=None)),
        ("A clip in it is held, as it may show a person.", clips.filter(IS_HELD)),
        ("A clip in it could not be checked again.", clips.filter(status=Clip.Status.FAILED)),
        (
            "A clip in it may show a species that is never aired.",
            never_aired.kept_off_air().filter(status=Clip.Status.READY),
        ),
        (changes.MASK, clips.filter(reruns__withholds=True)),
    ]
    for why, withdrawn in reasons:
        affected = parts.filter(Exists(withdrawn.filter(pk=OuterRef("clip"))))
        yield from ((post_id, why) for post_id in affected.values_list("post", flat=True))
    for post_id in parts.filter(clip=None).values_list("post", flat=True):
        yield post_id, "A clip in it is no longer on record, so it cannot be checked."


def _of_changed_clips() -> Iterator[tuple[int, str]]:
    has_new_decision = Exists(
        Decision.objects.filter(clip=OuterRef("clip"), pk__gt=OuterRef("checked_decision_id"))
    )
    changed = _posted_parts().filter(~Q(checked_revision=F("clip__revision")) | has_new_decision)
    for part in changed.exclude(clip=None).select_related("clip"):
        assert part.clip
        decisions = list(part.clip.decisions.filter(pk__gt=part.checked_decision_id))
        posted = from_json(EditList, part.edit_list_json)
        if why := changes.why_to_hide(
            posted, part.span, part.clip.edit_list, (one.correction for one in decisions)
        ):
            yield part.post_id, why
        else:
            part.checked_revision = part.clip.revision
            part.checked_decision_id = decisions[-1].pk if decisions else part.checked_decision_id
            part.save(update_fields=["checked_revision", "checked_decision_id"])


def _posted_parts() -> QuerySet[PostedClip]:
    return PostedClip.objects.filter(post__state__in=Post.ON_YOUTUBE)
