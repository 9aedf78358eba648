from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django import forms
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from species.exports import FORMATS
from species.reports.scope import BLURS, USUAL_BLUR, CannotExport
from wildlife_site.console.responses import page
from wildlife_site.console.scope_form import ScopeForm
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log


class ExportForm(ScopeForm):
    format = forms.ChoiceField(choices={name: form.title for name, form in FORMATS.items()})
    blur = forms.ChoiceField(
        label="Coordinates", choices={name: label for name, (_, label) in BLURS.items()}, initial=USUAL_BLUR
    )
    names = forms.BooleanField(
        label="Give the areas' and cameras' names, even with blurred coordinates", required=False
    )
    recorder = forms.CharField(label="The recorder's name, for Darwin Core", required=False, max_length=200)


@only(is_operator)
def export(request: HttpRequest) -> HttpResponseBase:
    from_report = {**request.GET.dict(), "area": request.GET.getlist("area")}
    form = ExportForm(
        request.POST or None, initial={"recorder": request.session.get("recorder"), **from_report}
    )
    if form.is_valid():
        chosen = FORMATS[name := form.cleaned_data["format"]]
        try:
            chunks = chosen.stream(form.scope)
        except CannotExport as error:
            form.add_error(None, str(error))
        else:
            request.session["recorder"] = form.scope.recorder
            log(request, ", ".join(map(str, form.scope.areas)) or "Every area", f"Exported as {name}.")
            return download(
                chunks, chosen.media_type, f"wildlife-{name}-{timezone.localdate()}{chosen.suffix}"
            )
    return page(request, "export", "Export", form=form)


def download(chunks: Iterator[bytes], media_type: str, name: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(_as_async(chunks), media_type, headers=headers)


async def _as_async(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django would read a plain iterator whole before it sent any."""
    while (chunk := await sync_to_async(lambda: next(chunks, None))()) is not None:
        yield chunk
