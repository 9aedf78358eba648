"""Once YouTube has processed a video, gives it the privacy that was asked for."""

from contextlib import suppress

from django.db import transaction

from clips.models import Clip
from clips.pipeline import events
from clips.publishing import policy
from highlights.models import Post
from highlights.posting import outcomes, takedown
from streaming.models import Privacy, YouTubeAccount
from streaming.youtube import errors, videos
from streaming.youtube.client import Resource, YouTube
from streaming.youtube.quota import Purpose

State = Post.State
# A new video may take a moment to be listed. The attempts get further apart, so the last is a day later.
LISTED_WITHIN, PROCESSED_WITHIN = 5, 150
REJECTIONS = {
    "length": "It is longer than your channel may post. Verify your phone number at youtube.com/verify.",
    "duplicate": "YouTube says that the channel has this video already.",
}


def finish_next() -> bool:
    """False if there was nothing to do."""
    if not ((posts := outcomes.due(State.UPLOADED)) and (account := YouTubeAccount.objects.first())):
        return False
    with outcomes.retried(post := posts[0]), YouTube(account, Purpose.POSTING) as youtube:
        if not (video := videos.fetch(youtube, post.video_id)):
            if post.attempts >= LISTED_WITHIN:
                outcomes.fail(post, "The connected YouTube channel does not have the video.")
        elif video["status"]["uploadStatus"] == "processed":
            _finish(youtube, post, video)
        elif video["status"]["uploadStatus"] != "uploaded":
            reason = video["status"].get("rejectionReason") or video["status"].get("failureReason", "")
            outcomes.fail(post, REJECTIONS.get(reason, f"YouTube rejected it, saying “{reason}”."))
        elif post.attempts >= PROCESSED_WITHIN:
            outcomes.fail(post, "YouTube has not processed it in a day.")
    return True


def _finish(youtube: YouTube, post: Post, video: Resource) -> None:
    takedown.mark_affected()
    if not post.row.filter(state=State.UPLOADED).exists():
        return
    if (withdrawn := post.parts.filter(~policy.is_published("clip"), clip__expired_at=None)).exists():
        # One that is being cut again is waited for, as it may be about to lose a person.
        if not withdrawn.filter(clip__in=Clip.objects.at_work()).exists():
            takedown.begin(post.pk, "It is no longer published here.")
        return
    actual = video["status"]["privacyStatus"]
    if not videos.has_privacy(video, post.privacy):
        with suppress(errors.Refused):
            actual = videos.set_privacy(youtube, video, post.privacy)
    _note_posted(post, actual)


@transaction.atomic
def _note_posted(post: Post, actual: str) -> None:
    differs = (
        f"YouTube has left it {actual}, and not {post.privacy}. Try in YouTube Studio. "
        "If it is locked there, Google wants your project to pass its audit first."
    )
    detail = "" if actual == post.privacy else differs
    if not post.move(State.POSTED, actual_privacy=actual, detail=detail, is_news=actual != post.privacy):
        return
    if actual != post.privacy:
        events.youtube_news(f"{post.named} is posted. {differs}")
    elif post.by_rule and actual != Privacy.PRIVATE:
        events.youtube_news(f"{post.named} is posted: {post.link}")
