"""The work on posts that `wildlife deliver` does, each job in a thread of its own."""

from collections.abc import Callable

from django.conf import settings

from highlights.posting import finishing, orders, rules, takedown, thumbnails, uploading
from streaming.youtube import sign_in

POLL_S = 2


def with_intervals() -> list[tuple[Callable[[], object], float]]:
    """A job that returns True is run again at once."""
    if settings.DEMO:
        return []
    return [
        (change_privacy, POLL_S),
        (uploading.send_next, POLL_S),
        (keep_connected, POLL_S),
        (rules.apply, settings.YOUTUBE_MINUTE_S),
    ]


def change_privacy() -> bool:
    """One thread does all three, so that a request to publish can never overtake one to hide."""
    return takedown.hide_next() or finishing.finish_next() or thumbnails.send_next()


def keep_connected() -> None:
    if sign_in.finish_if_allowed():
        orders.try_all_again()
    sign_in.check_if_due()
