from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from clips.errors import Outage


class LivenessMiddleware(MiddlewareMixin):
    """It comes first, as a probe may use plain HTTP and any host name, and must need no other service."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        return _text("ok", 200) if request.path == "/healthz" else None


class OutageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError | InterfaceError):
            return _text("The database is not answering. Try again in a moment.", 503)
        return _text(str(error), 503) if isinstance(error, Outage) else None


def _text(text: str, status: int) -> HttpResponse:
    headers = {"Cache-Control": "no-store"}
    return HttpResponse(f"{text}\n", "text/plain; charset=utf-8", status, headers=headers)
