"""What can go wrong with a call to Google, sorted by what would help. The messages are for the user."""

import json

from clips.coordination import retries

QUOTA = (
    "Today's allowance of requests to YouTube is used up. "
    "Google renews it at midnight in California, and we try again by ourselves."
)
LIMITS = {
    "quotaExceeded": QUOTA,
    "dailyLimitExceeded": QUOTA,
    "uploadLimitExceeded": "YouTube takes no more videos from this channel today. We try again by ourselves.",
    "userRequestsExceedRateLimit": "YouTube has had too many requests. We try again by ourselves.",
    "userBroadcastsExceedLimit": (
        "YouTube says that the channel has too many broadcasts. Delete some unused ones in YouTube Studio."
    ),
}
NO_CHANNEL = (
    "That Google account has no YouTube channel. Make one on youtube.com, or connect another account."
)
REFUSALS = {
    "accessNotConfigured": "“YouTube Data API v3” is not enabled in your Google project. Enable it there.",
    "youtubeSignupRequired": NO_CHANNEL,
    "liveStreamingNotEnabled": (
        "This YouTube channel may not go live yet. Ask for that at youtube.com/features. It can take a day."
    ),
    "livePermissionBlocked": "YouTube has blocked this channel from going live. YouTube Studio says why.",
}
PASSING = {"rateLimitExceeded", "userRateLimitExceeded", "backendError"}
FIRST_WAIT_MINUTES = 5 / 60


class YouTubeError(Exception):
    # A failed write costs 50 units of quota, so it is not repeated often.
    longest_wait_minutes: float = 60

    def wait_minutes(self, failures: int) -> float:
        return retries.wait_after(failures + 1, FIRST_WAIT_MINUTES, self.longest_wait_minutes)


class Passing(YouTubeError):
    """Asking again may well work."""


class Unreachable(Passing):
    def __init__(self) -> None:
        super().__init__("Google cannot be reached. We keep trying.")


class ServerFault(Passing):
    def __init__(self) -> None:
        super().__init__("YouTube is busy, or has a fault of its own. We keep trying.")


class TooManyThumbnails(Passing):
    """Google does not say how long its limit lasts."""

    longest_wait_minutes = 3 * 60

    def __init__(self) -> None:
        super().__init__("YouTube takes only a few thumbnails at a time, so this video gets its own later.")

    def wait_minutes(self, failures: int) -> float:
        return self.longest_wait_minutes


class OverLimit(YouTubeError):
    longest_wait_minutes = 10


class SignedOut(YouTubeError):
    def __init__(self) -> None:
        super().__init__("Google no longer lets us use your YouTube channel. Connect it again.")


class Refused(YouTubeError):
    """Asking again will not help until something is changed."""

    def __init__(self, message: str, reason: str = "", status: int = 0) -> None:
        super().__init__(message)
        self.reason, self.status = reason, status


class NeedsAChange(Refused):
    """Trying costs quota, and cannot work until the operator changes something, which tries it again."""

    def wait_minutes(self, failures: int) -> float:
        return 12 * 60


def from_reply(status: int, content: bytes) -> YouTubeError:
    try:
        error = json.loads(content)["error"]
        reason, message = error["errors"][0]["reason"], error["message"]
    except (ValueError, LookupError, TypeError):
        reason, message = "", f"error {status}."
    if reason in LIMITS:
        return OverLimit(LIMITS[reason])
    if reason == "uploadRateLimitExceeded":
        return TooManyThumbnails()
    if reason in REFUSALS:
        return Refused(REFUSALS[reason], reason, status)
    if status >= 500 or status in (408, 429) or reason in PASSING:
        return ServerFault()
    # The library has already tried again with a new access token.
    if status == 401 or reason == "insufficientPermissions":
        return SignedOut()
    return Refused(f"YouTube refused, saying: {message[:300]}", reason, status)
