"""The work on posts that `wildlife deliver` does."""

from django.conf import settings

from clips.coordination import loops
from clips.publishing import reconciler
from highlights.models import Post
from highlights.posting import finishing, orders, rules, takedown, thumbnails, uploading
from streaming.youtube import sign_in


def threads() -> list[loops.Steps]:
    """An upload can take hours, and no other request to Google may delay hiding a video."""
    often_s = settings.OFTEN_S
    uploads = [(uploading.send_next, often_s), (rules.apply, settings.YOUTUBE_MINUTE_S)]
    return [] if settings.DEMO else [[(change_privacy, often_s)], [(keep_connected, often_s)], uploads]


def change_privacy() -> bool:
    """One thread does all of these, so that a request to publish can never overtake one to hide."""
    reconciler.withdraw_elsewhere()
    return Post.objects.exists() and (
        takedown.hide_next() or finishing.finish_next() or thumbnails.send_next()
    )


def keep_connected() -> None:
    if sign_in.finish_if_allowed():
        orders.try_all_again()
    sign_in.check_if_due()
