"""Connects a channel by OAuth's device flow: the user types a short code at Google, on any device.

Google's library does not have this flow, so its two requests are made here.
"""

from contextlib import suppress
from datetime import timedelta
from typing import Any

import httpx
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from streaming.models import YouTubeAccount, YouTubeSignIn
from streaming.youtube import errors, live_settings
from streaming.youtube.client import TIMEOUT_S, YouTube, oauth_url
from streaming.youtube.quota import Purpose

SCOPE = "https://www.googleapis.com/auth/youtube"
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
SLOWER_BY_S = 5
# Without this, a connection that is not in use would be found to be lost only when a video had to be hidden.
CHECK_EVERY_MINUTES = 60
EXPIRED = "The code was not typed in time. Press Connect for a new one."
REFUSALS = {
    "invalid_client": (
        "Google does not accept this client ID and secret. Copy them again, "
        "and check that the client's type is “TVs and Limited Input devices”."
    ),
    "access_denied": (
        "Google says that access was not allowed. If you did not refuse it yourself, "
        "either publish your Google project, or add yourself as a test user under its Audience."
    ),
    "expired_token": EXPIRED,
    "org_internal": "Your Google project's audience is “Internal”. Change it to “External”.",
}


def begin(client_id: str, client_secret: str) -> None:
    """A channel that is connected stays so until this has succeeded."""
    if settings.DEMO:
        raise errors.Refused("The demo never connects to YouTube.")
    reply = _post("device/code", client_id=client_id, scope=SCOPE)
    with transaction.atomic():
        cancel()
        interval_s = reply.get("interval", SLOWER_BY_S)
        YouTubeSignIn.objects.create(
            client_id=client_id,
            client_secret=client_secret,
            device_code=reply["device_code"],
            user_code=reply["user_code"],
            verification_url=reply["verification_url"],
            expires_at=timezone.now() + timedelta(seconds=reply["expires_in"]),
            interval_s=interval_s,
            **YouTubeSignIn.put_off(interval_s),
        )


def cancel() -> None:
    YouTubeSignIn.objects.all().delete()


def finish_if_allowed() -> bool:
    """Call it again and again. True once a channel has been connected."""
    row = YouTubeSignIn.objects.filter(has_failed=False).first()
    if not (row and row.is_due):
        return False
    try:
        if not row.refresh_token:
            _fetch_token(row)
        return _connect(row)
    except errors.Refused as error:
        if error.reason == "slow_down":
            row.note(interval_s=row.interval_s + SLOWER_BY_S)
        if error.reason in ("authorization_pending", "slow_down"):
            row.note(error="", **row.waiting(row.interval_s))
        elif error.reason == "accessNotConfigured":  # they can mend that without typing another code
            row.note(error=str(error), **row.waiting(settings.YOUTUBE_MINUTE_S / 4))
        else:
            _fail(row, str(error))
    except errors.YouTubeError as error:
        row.note(error=str(error), **row.waiting(2 * row.interval_s))
    if timezone.now() > row.expires_at and not row.has_failed:
        _fail(row, f"{row.error} Then press Connect again." if row.refresh_token else EXPIRED)
    return False


def check_if_due() -> None:
    if (account := YouTubeAccount.objects.first()) and account.is_due:
        with suppress(errors.YouTubeError), YouTube(account, Purpose.LIVE) as youtube:
            youtube.items("channels", part="id", mine=True)
        account.note(**account.waiting(CHECK_EVERY_MINUTES * settings.YOUTUBE_MINUTE_S))


def disconnect(account: YouTubeAccount) -> bool:
    """False if Google could not be told, so that the user has to withdraw our access there."""
    live_settings.forget_channel(account)
    account.delete()
    try:
        _post("revoke", token=account.refresh_token)
    except errors.YouTubeError as error:
        return isinstance(error, errors.Refused) and error.reason == "invalid_token"
    return True


def _fetch_token(row: YouTubeSignIn) -> None:
    client = {"client_id": row.client_id, "client_secret": row.client_secret}
    reply = _post("token", **client, device_code=row.device_code, grant_type=DEVICE_GRANT)
    if SCOPE not in reply["scope"].split():
        raise errors.Refused("We were not allowed to manage your YouTube account. Tick that box at Google.")
    lasts_s = reply.get("refresh_token_expires_in")
    expires_at = timezone.now() + timedelta(seconds=lasts_s) if lasts_s else None
    row.note(refresh_token=reply["refresh_token"], token_expires_at=expires_at)


def _connect(row: YouTubeSignIn) -> bool:
    shared = ("client_id", "client_secret", "refresh_token", "token_expires_at")
    account = YouTubeAccount(pk=1, **{name: getattr(row, name) for name in shared})
    with YouTube(account, Purpose.URGENT) as youtube:
        if not (channel := youtube.one("channels", part="snippet,contentDetails", mine=True)):
            raise errors.Refused(errors.NO_CHANNEL)
    account.channel_id, account.title = channel["id"], channel["snippet"]["title"][:200]
    account.uploads_playlist_id = channel["contentDetails"]["relatedPlaylists"]["uploads"]
    if not row.row.delete()[0]:  # it has been cancelled
        return False
    if other := YouTubeAccount.objects.exclude(channel_id=account.channel_id).first():
        live_settings.forget_channel(other)
    account.save()
    live_settings.try_again()
    return True


def _fail(row: YouTubeSignIn, why: str) -> None:
    row.note(error=why, has_failed=True, client_secret="", device_code="", refresh_token="")


def _post(path: str, **form: str) -> dict[str, Any]:
    try:
        response = httpx.post(oauth_url(path), data=form, timeout=TIMEOUT_S)
        reply = response.json() if response.content else {}
    except (httpx.HTTPError, ValueError):
        raise errors.Unreachable from None
    if response.is_success:
        return reply
    if response.is_server_error or not isinstance(code := reply.get("error"), str):
        raise errors.ServerFault
    raise errors.Refused(REFUSALS.get(code, f"Google refused, saying “{code[:100]}”."), code)
