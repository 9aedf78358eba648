"""Calls YouTube's API through Google's library. It is imported late, as many homes never need it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from http.client import HTTPException
from typing import Any, Self

from django.conf import settings

from streaming.models import YouTubeAccount
from streaming.youtube import errors, quota
from streaming.youtube.quota import Purpose

Resource = dict[str, Any]
API_URL, TIMEOUT_S = "https://youtube.googleapis.com/", 30


def oauth_url(path: str) -> str:
    return f"{settings.GOOGLE_URL or 'https://oauth2.googleapis.com'}/{path}"


class YouTube:
    """For one thread, and one piece of work. Every failure is a YouTubeError, with no secret in it."""

    def __init__(self, account: YouTubeAccount, purpose: Purpose) -> None:
        self.account, self._purpose = account, purpose

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if "http" in vars(self):
            self.http.close()

    def call(self, method: str, **arguments: Any) -> Resource:
        """`method` is as in Google's reference, such as "videos.list"."""
        with self.calling(quota.cost_of(method)):
            reply = self.request(method, **arguments).execute()
        if reply and not isinstance(reply, dict):  # such as a hotel's sign-in page
            raise errors.Unreachable
        return reply or {}

    def items(self, resource: str, **arguments: Any) -> list[Resource]:
        return self.call(f"{resource}.list", **arguments).get("items", [])

    def one(self, resource: str, **arguments: Any) -> Resource | None:
        return next(iter(self.items(resource, **arguments)), None)

    def request(self, method: str, **arguments: Any) -> Any:
        resource, verb = method.split(".")
        return getattr(getattr(self._service, resource)(), verb)(**arguments)

    @contextmanager
    def calling(self, units: int) -> Iterator[None]:
        """Around one exchange with Google. It counts the quota, and notes whether we are still signed in."""
        if units and quota.used_today() + units > self._purpose:
            raise errors.OverLimit(errors.QUOTA)
        try:
            with _translated():
                yield
        except errors.SignedOut:
            self._note_signed_out(True)
            raise
        except (errors.Passing, errors.Refused) as error:
            is_cheap = units <= 1
            if is_cheap and isinstance(error, errors.Passing):
                error.longest_wait_minutes = 1
            if not (is_cheap and isinstance(error, errors.Unreachable)):  # a write may have got through
                quota.spend(units)
            raise
        quota.spend(units)
        self._note_signed_out(False)

    @cached_property
    def http(self) -> Any:
        from google_auth_httplib2 import AuthorizedHttp
        from googleapiclient.http import build_http

        plain, account = build_http(), self.account
        plain.timeout = TIMEOUT_S
        secrets = account.client_id, account.client_secret, account.refresh_token
        return AuthorizedHttp(_credentials(*secrets, oauth_url("token")), plain)

    @cached_property
    def _service(self) -> Any:
        from googleapiclient.discovery import build_from_document

        return build_from_document(_discovery_document(settings.GOOGLE_URL), http=self.http)

    def _note_signed_out(self, is_signed_out: bool) -> None:
        if self.account.is_signed_out != is_signed_out:
            self.account.is_signed_out = is_signed_out
            # Not if it has been connected again meanwhile.
            same = YouTubeAccount.objects.filter(refresh_token=self.account.refresh_token)
            same.update(is_signed_out=is_signed_out)


@lru_cache(maxsize=1)
def _discovery_document(stand_in_url: str) -> str:
    """Google's description of the API. As text, since the library changes what it is given, in any thread."""
    from googleapiclient.discovery_cache import get_static_doc

    document = get_static_doc("youtube", "v3")
    return document.replace(API_URL, f"{stand_in_url}/") if stand_in_url else document


@lru_cache(maxsize=2)
def _credentials(client_id: str, client_secret: str, refresh_token: str, url: str) -> Any:
    """They hold the access token, which lasts an hour and is never stored."""
    from google.oauth2.credentials import Credentials

    return Credentials(None, refresh_token, token_uri=url, client_id=client_id, client_secret=client_secret)


@contextmanager
def _translated() -> Iterator[None]:
    """The library's own errors are dropped, as they can hold an upload's address, which is a secret."""
    from google.auth.exceptions import RefreshError, TransportError
    from googleapiclient.errors import HttpError
    from httplib2 import HttpLib2Error

    try:
        yield
    except HttpError as error:
        raise errors.from_reply(error.status_code, error.content) from None
    except RefreshError as error:
        with suppress(LookupError, TypeError):  # a reply that is not OAuth's, such as a proxy's
            if isinstance(error.args[1]["error"], str) and not error.retryable:
                raise errors.SignedOut from None
        raise errors.Unreachable from None
    except (TransportError, HttpLib2Error, HTTPException, OSError):
        raise errors.Unreachable from None
