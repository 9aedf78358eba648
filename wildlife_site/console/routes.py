"""The decorators that give each of the console's views its address, and say who may use it.

A view is for operators unless it says otherwise. Its URL has its name, less any `_page` at the end.
If it annotates a part of its address with a model, it is given the row with that id, or the answer is 404.
"""

from collections.abc import Callable
from functools import wraps
from inspect import get_annotations
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import user_passes_test
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path, re_path
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from clips.errors import BadFootage, Outage
from species.sightings.review import Question
from species.taxonomy.lists import ListError
from streaming.compilation.orders import CannotCompile
from wildlife_site.delivery.sender import Undelivered
from wildlife_site.ops.backups.backup_file import BackupError
from wildlife_site.web import action_log
from wildlife_site.web.access import Test, is_operator

View = Callable[..., Any]
Decorator = Callable[[View], View]
Context = dict[str, Any]
# What an action tells the operator. A dict has that as its "message", and may have a "url" to go to.
Answer = str | dict[str, Any]

urlpatterns: list[URLPattern] = []


class Request(HttpRequest):
    """A request from a user who has signed in. It only serves as a type."""

    user: User


def route(address: str, who: Test = is_operator, wrap: Decorator = lambda view: view) -> Decorator:
    """Strangers are sent to sign in. An address that starts with ^ is a regular expression."""

    def is_allowed(user: Any) -> bool:
        if not who(user):
            raise PermissionDenied
        return True

    def register(view: View) -> View:
        guarded = staff_member_required(user_passes_test(is_allowed)(wrap(_given_rows(view, address))))
        pattern = re_path if address.startswith("^") else path
        urlpatterns.append(pattern(address, guarded, name=view.__name__.removesuffix("_page")))
        return view

    return register


def download(address: str, who: Test = is_operator) -> Decorator:
    """A file or a picture, which can only be fetched."""
    return route(address, who, require_safe)


def page(address: str, title: str, who: Test = is_operator) -> Decorator:
    """The view returns a response, or the context for the template of its name. The title may use that."""

    def wrap(view: View) -> View:
        def respond(request: Request, **arguments: Any) -> HttpResponseBase:
            context = view(request, **arguments)
            if isinstance(context, HttpResponseBase):
                return context
            return render_page(request, view.__name__.removesuffix("_page"), title.format(**context), context)

        return respond

    return route(f"admin/{address}", who, wrap)


def render_page(request: Request, template: str, title: str, context: Context) -> HttpResponse:
    shared = admin.site.each_context(request) | {"is_fullwidth": "1", "operator": is_operator(request.user)}
    response = render(request, f"console/{template}.html", shared | context | {"title": title})
    add_never_cache_headers(response)
    return response


def action(address: str, /, **fields: forms.Field) -> Decorator:
    """A POST. The view is given the cleaned value of each of these fields, by its name.

    It returns an `Answer`, or raises an error that is meant for the operator. A script gets that as JSON,
    and a plain form is sent back to its page.
    """
    form = type("ActionForm", (forms.Form,), fields)

    def wrap(view: View) -> View:
        @require_POST
        def respond(request: Request, **arguments: Any) -> HttpResponse:
            result, status = _outcome(lambda: view(request, **arguments, **cleaned(form(request.POST))))
            answer = {"message": result} if isinstance(result, str) else result
            if request.headers.get("Accept") == "application/json":
                return JsonResponse(answer, status=status)
            (messages.success if status == 200 else messages.error)(request, answer["message"])
            came_from = request.headers.get("Referer", "")
            is_ours = url_has_allowed_host_and_scheme(came_from, request.get_host())
            return redirect(came_from if is_ours else "home")

        return respond

    return route(f"admin/do/{address}", is_operator, wrap)


def _outcome(act: Callable[[], Answer]) -> tuple[Answer, int]:
    try:
        return act(), 200
    except Question as question:
        return {"message": question.message, "choices": question.choices}, 400
    except ValidationError as error:
        return " ".join(error.messages), 400
    except (BackupError, CannotCompile, ListError, Undelivered) as error:
        return str(error), 400
    except (BadFootage, Outage) as error:
        return str(error), 409
    except (BrokerError, RedisError):
        return "Redis is not answering. Try again in a moment.", 503


def _given_rows(view: View, address: str) -> View:
    in_address = {name: kind for name, kind in get_annotations(view).items() if f"<int:{name}>" in address}
    models = {name: kind for name, kind in in_address.items() if issubclass(kind, Model)}

    @wraps(view)
    def call(request: Request, **arguments: Any) -> Any:
        rows = {name: get_object_or_404(model, pk=arguments[name]) for name, model in models.items()}
        return view(request, **arguments | rows)

    return call if models else view


def cleaned(form: forms.BaseForm) -> dict[str, Any]:
    """The form's values. Its errors are raised as one, for an action to show."""
    if not form.is_valid():
        labels = {field.name: f"{field.label}: " for field in form}
        errors = form.errors.items()
        raise ValidationError([f"{labels.get(name, '')}{text}" for name, texts in errors for text in texts])
    return form.cleaned_data


def log(request: Request, about: Model | str, message: str) -> str:
    return action_log.record(request.user.pk, about, message)
