"""Looks at the connection to YouTube, the broadcast, and the videos that must be made private."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from django.urls import reverse_lazy
from django.utils import timezone

from clips.models import Event
from highlights.models import Post
from streaming.models import Destination, YouTubeAccount, YouTubeLive
from streaming.youtube.live import QUICK_CHECKS
from wildlife_site.ops.monitoring.conditions import Condition, State, well_if

# Google is often away for a few minutes, and the broadcast goes on.
UNCHECKED_MINUTES = 15
# Once the connection has ended, no video can be made private, so the operator is told beforehand.
REMINDED_AHEAD = timedelta(days=2)


def connection() -> Iterator[Condition]:
    condition = partial(Condition, Event.Kind.YOUTUBE, url=reverse_lazy("youtube"))
    if account := YouTubeAccount.objects.first():
        lost = f"Google no longer lets us use your YouTube channel, {account}."
        texts = "Your YouTube channel is connected.", lost, "Connect it again"
        yield condition("sign_in", well_if(not account.is_signed_out), *texts)
        yield _expiry(account)
    stuck = Post.objects.filter(state=Post.State.HIDING).exclude(error="").defer("thumbnail").first()
    if account or stuck:
        text = f"We have yet to make “{stuck}” private on YouTube. {stuck.error}" if stuck else ""
        texts = "No video is waiting to be made private on YouTube.", text, "Make it private yourself"
        yield condition("hiding", well_if(not stuck), *texts)


def _expiry(account: YouTubeAccount) -> Condition:
    state, text = State.WELL, ""
    if account.token_expires_at and account.token_expires_at - timezone.now() < REMINDED_AHEAD:
        # Being signed out has a condition of its own.
        state = State.UNKNOWN if account.is_signed_out else State.TROUBLE
        at = timezone.localtime(account.token_expires_at)
        text = f"Google ends the connection to your YouTube channel on {at:%A} at {at:%H:%M}."
    texts = "The connection to your YouTube channel is not about to end.", text, "Connect it again"
    return Condition(Event.Kind.YOUTUBE, "expiry", state, *texts, reverse_lazy("youtube"))


def broadcast(destination: Destination) -> Iterator[Condition]:
    """For the connected channel's destination, while the channel's worker is running."""
    live, state = YouTubeLive.objects.first() or YouTubeLive(), State.WELL
    text = f"The channel is not live on YouTube. {live.error or live.detail}".strip()
    if live.is_live and not live.was_checked_within(UNCHECKED_MINUTES):
        state = State.TROUBLE
        text = f"We cannot tell whether the channel is live on YouTube. {live.error}".strip()
    elif destination.state in Destination.UNWELL:  # which has a condition of its own
        state = State.UNKNOWN
    elif not live.is_live:
        state = State.TROUBLE if live.error or live.attempts > QUICK_CHECKS else State.STARTING
    texts = "The channel is live on YouTube.", text, "See why"
    yield Condition(Event.Kind.CHANNEL, "youtube", state, *texts, reverse_lazy("youtube"))
