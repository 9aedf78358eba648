from collections.abc import AsyncIterator, Iterator

from asgiref.sync import sync_to_async
from django import forms
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from clips.models import Area
from species.exports import FORMATS
from species.exports.scope import BLURS, USUAL_BLUR, CannotExport, Scope
from wildlife_site.console import fields
from wildlife_site.console.responses import page
from wildlife_site.web.access import is_operator, only
from wildlife_site.web.action_log import log


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices={name: one.title for name, one in FORMATS.items()})
    area = forms.ModelChoiceField(Area.objects.all(), required=False, empty_label="Every area")
    since = fields.DayField(label="Recorded from", required=False)
    until = fields.DayField(label="Recorded to", required=False)
    blur = forms.ChoiceField(
        label="Coordinates", choices={name: label for name, (_, label) in BLURS.items()}, initial=USUAL_BLUR
    )


@only(is_operator)
def export(request: HttpRequest) -> HttpResponseBase:
    form = ExportForm(request.POST or None)
    if form.is_valid():
        asked = dict(form.cleaned_data)
        chosen = FORMATS[name := asked.pop("format")]
        try:
            chunks = chosen.stream(Scope(**asked))
        except CannotExport as error:
            form.add_error(None, str(error))
        else:
            log(request, asked["area"] or "Every area", f"Exported as {name}.")
            saved_as = content_disposition_header(
                True, f"wildlife-{name}-{timezone.localdate()}{chosen.suffix}"
            )
            return StreamingHttpResponse(
                _as_async(chunks), chosen.media_type, headers={"Content-Disposition": saved_as}
            )
    return page(request, "export", "Export", form=form)


async def _as_async(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, Django would read a plain iterator whole before it sent any."""
    while (chunk := await sync_to_async(lambda: next(chunks, None))()) is not None:
        yield chunk
