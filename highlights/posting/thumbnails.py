"""Gives each posted video its thumbnail. YouTube takes only a few in a row, so no video waits for its own."""

from highlights.models import Post
from highlights.posting import outcomes
from streaming.models import YouTubeAccount
from streaming.youtube import errors, videos
from streaming.youtube.client import YouTube
from streaming.youtube.quota import Purpose

REFUSED = "YouTube did not take its thumbnail. For that, verify your phone at youtube.com/verify."


def send_next() -> bool:
    """False if there was nothing to do. While the oldest waits, so do the rest, as each try costs quota."""
    # Not before it is posted, as a Short loses a thumbnail that is set before YouTube has processed it.
    waiting = Post.objects.filter(
        state=Post.State.POSTED, channel_id__in=YouTubeAccount.objects.values("channel_id")
    ).exclude(thumbnail=b"")
    post = waiting.defer("thumbnail").order_by("pk").first()
    if not (post and post.is_due and (account := YouTubeAccount.objects.first())):
        return False
    longest_wait_minutes = errors.TooManyThumbnails.longest_wait_minutes
    with outcomes.retried(post, longest_wait_minutes), YouTube(account, Purpose.POSTING) as youtube:
        try:
            videos.set_thumbnail(youtube, post.video_id, bytes(post.thumbnail))
        except errors.Refused:
            waiting.filter(pk=post.pk).update(detail=f"{post.detail} {REFUSED}".strip())
        post.note(thumbnail=b"")
    return True
