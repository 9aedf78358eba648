"""Records how an attempt at a post ended, and tells the operator what they need to know."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction

from clips.coordination import retries
from clips.pipeline import events
from highlights.models import Post
from streaming.youtube.errors import FIRST_WAIT_MINUTES, YouTubeError

logger = logging.getLogger(__name__)


@transaction.atomic
def fail(post: Post, why: str) -> None:
    if post.move(Post.State.FAILED, detail=why, is_news=True):
        events.youtube_news(f"{post.named} was not posted. {why}")


@contextmanager
def retried(post: Post, longest_wait_minutes: float = 10) -> Iterator[None]:
    """Unless the block moves the post on, it waits before its next attempt, so that others get their turn."""
    state, failing = post.state, post.failing("Something unexpected went wrong. The log has the details.")
    wait_minutes = retries.wait_after(post.attempts + 1, FIRST_WAIT_MINUTES, longest_wait_minutes)
    try:
        yield
        failing = post.failing("")
    except YouTubeError as error:
        if str(error) != post.error:
            logger.warning("Post %s: %s", post.pk, error)
        failing = post.failing(str(error))
        wait_minutes = error.wait_minutes(failing["failures"])
    finally:
        waiting = post.waiting(settings.YOUTUBE_MINUTE_S * min(wait_minutes, longest_wait_minutes))
        post.row.filter(state=state).update(**failing, **waiting)


def due(state: str) -> list[Post]:
    return [
        post for post in Post.objects.filter(state=state).defer("thumbnail").order_by("pk") if post.is_due
    ]
