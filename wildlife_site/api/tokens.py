"""Issues API tokens, and finds the one that a request presents."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.utils import timezone

from wildlife_site.api.models import Token
from wildlife_site.web.access import is_operator

USE_NOTED_EVERY = timedelta(minutes=1)


def issue(**fields: Any) -> tuple[Token, str]:
    """Returns the new token and its secret, which is not stored."""
    secret = f"wl_{secrets.token_urlsafe(32)}"
    return Token.objects.create(digest=_digest(secret), **fields), secret


def revoke(token: Token) -> None:
    Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now())


def in_header(authorization: str) -> Token | None:
    scheme, _, secret = authorization.partition(" ")
    return presented(secret.strip()) if scheme.lower() == "bearer" else None


def presented(secret: str) -> Token | None:
    """A token lasts only as long as its maker is an operator."""
    token = Token.objects.select_related("made_by").filter(digest=_digest(secret), revoked_at=None).first()
    if not (token and is_operator(token.made_by)):
        return None
    if not token.used_at or timezone.now() - token.used_at > USE_NOTED_EVERY:
        Token.objects.filter(pk=token.pk).update(used_at=timezone.now())
    return token


def _digest(secret: str) -> str:
    """A quick hash will do, since the secret is 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()
