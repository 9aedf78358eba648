"""Records how an attempt at a post ended, and tells the operator what they need to know."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from clips.pipeline import events
from highlights.models import Post
from streaming.youtube.errors import YouTubeError

logger = logging.getLogger(__name__)


@transaction.atomic
def fail(post: Post, why: str) -> None:
    if post.move(Post.State.FAILED, detail=why, is_news=True):
        events.youtube_news(f"“{post}” was not posted. {why}")


@contextmanager
def retried(post: Post, longest_wait_minutes: float = YouTubeError.longest_wait_minutes) -> Iterator[None]:
    """Unless the block moves the post on, it waits before its next attempt, so that others get their turn."""
    state, error_text = post.state, "Something unexpected went wrong. The log has the details."
    try:
        yield
        error_text = ""
    except YouTubeError as error:
        if (error_text := str(error)) != post.error:
            logger.warning("Post %s: %s", post.pk, error)
        longest_wait_minutes = min(longest_wait_minutes, error.longest_wait_minutes)
    finally:
        waiting = post.waiting(post.back_off_s(longest_wait_minutes))
        post.row.filter(state=state).update(error=error_text, **waiting)


def due(state: str) -> list[Post]:
    return [
        post for post in Post.objects.filter(state=state).defer("thumbnail").order_by("pk") if post.is_due
    ]
