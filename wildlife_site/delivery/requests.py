"""The one HTTP request that webhooks and watchdogs make."""

import ssl
from typing import Any

import httpx

from wildlife_site.delivery.sender import TIMEOUT_S, Undelivered


def request(method: str, address: str, **options: Any) -> None:
    """Raises Undelivered unless it is answered with a 2xx. The answer is not read."""
    # The system's certificates, so that a home's own authority can be added.
    options |= {"timeout": TIMEOUT_S, "verify": ssl.create_default_context()}
    try:
        with httpx.stream(method, address, **options) as answer:
            if not answer.is_success:
                raise Undelivered(f"It answered with status {answer.status_code}.")
    except httpx.TimeoutException:
        raise Undelivered(f"It did not answer within {TIMEOUT_S} s.") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        why = str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
        raise Undelivered(f"It cannot be reached: {why}") from None
