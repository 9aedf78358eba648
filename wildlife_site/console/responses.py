"""What the console's pages and actions have in common."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from clips.errors import BadFootage, Outage
from species.sightings.review import Question
from streaming.compilation.orders import CannotCompile
from wildlife_site.web.access import is_operator, only


def page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    context = admin.site.each_context(request) | {"title": title, "is_fullwidth": "1"} | context
    response = render(request, f"console/{template}.html", context | {"operator": is_operator(request.user)})
    add_never_cache_headers(response)
    return response


def action(view: Callable[..., str | dict[str, Any]]) -> Callable[..., HttpResponse]:
    """An operator's POST. The view returns what to tell them, or raises an error that is meant for them.

    A script gets that as JSON, and a plain form is sent back to its page.
    """

    @wraps(view)
    def respond(request: HttpRequest, **arguments: Any) -> HttpResponse:
        result: str | dict[str, Any]
        try:
            result, status = view(request, **arguments), 200
        except Question as question:
            result, status = {"message": question.message, "choices": question.choices}, 400
        except ValidationError as error:
            result, status = " ".join(error.messages), 400
        except CannotCompile as error:
            result, status = str(error), 400
        except (BadFootage, Outage) as error:
            result, status = str(error), 409
        except (BrokerError, RedisError):
            result, status = "Redis is not answering. Try again in a moment.", 503
        answer = {"message": result} if isinstance(result, str) else result
        if request.headers.get("Accept") == "application/json":
            return JsonResponse(answer, status=status)
        messages.add_message(
            request, messages.SUCCESS if status == 200 else messages.ERROR, answer["message"]
        )
        came_from = request.headers.get("Referer", "")
        return redirect(
            came_from if url_has_allowed_host_and_scheme(came_from, request.get_host()) else "home"
        )

    return only(is_operator)(require_POST(respond))


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        raise ValidationError(
            [
                f"{form[name].label}: {message}" if name in form.fields else str(message)
                for name, errors in form.errors.items()
                for message in errors
            ]
        )
    return form.cleaned_data
