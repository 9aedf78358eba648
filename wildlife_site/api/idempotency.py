"""A request that is sent again with the same `Idempotency-Key` is answered as before, and not done again."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from ninja import Header, Schema
from ninja.errors import HttpError

from clips.fingerprints import fingerprint
from wildlife_site.api.auth import Call

Key: Any = Header(
    None,
    alias="Idempotency-Key",
    pattern=r"^[ -~]{0,200}$",
    description="Any text of your own. With it, a retry within a day is safe.",
)


def once(request: Call, key: str | None, command: Callable[[], Schema]) -> Any:
    """The command and its receipt are one transaction. A refusal leaves no receipt."""
    with transaction.atomic():
        return earlier_answer(request, key, request.body) or remember(request, key, request.body, command())


def earlier_answer(request: Call, key: str | None, content: bytes) -> Any:
    receipt = request.auth.receipts.filter(key=key).first() if key else None
    if receipt and receipt.request_digest != _digest(request, content):
        raise HttpError(409, "This Idempotency-Key was used for a different request.")
    return receipt and receipt.answer


def remember(request: Call, key: str | None, content: bytes, answer: Schema) -> Any:
    fields = {"request_digest": _digest(request, content), "answer": answer.model_dump(mode="json")}
    receipt = request.auth.receipts.get_or_create(key=key, defaults=fields)[0] if key else None
    return receipt.answer if receipt else fields["answer"]


def _digest(request: Call, content: bytes) -> str:
    return fingerprint((request.path, sorted(request.GET.lists()), content))
