"""Serves the website's files without writing them anywhere. Each request asks the policy afresh."""

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.cache import get_conditional_response
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from django.views.generic import RedirectView

from clips.errors import BadFootage
from streaming.compilation.files import has_its_video
from streaming.models import Compilation
from wildlife_site.web.media_types import media_type
from wildlife_site.web.ranges import send_compilation
from wildlife_site.website import media
from wildlife_site.website.choosing import Chooser
from wildlife_site.website.models import Website
from wildlife_site.website.pages import HOME, Page, pages_of

HEADERS = {
    "Cache-Control": "private, no-cache",
    "Content-Security-Policy": "default-src 'self'; script-src 'none'; style-src 'unsafe-inline'",
    # The address holds the family's key.
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
}
CHOOSER = Chooser()


def serve(request: HttpRequest, name: str, website: Website, console: str = "") -> HttpResponseBase:
    contents = CHOOSER.current(website)
    pictures, films = media.pictures_in(contents), contents.film_ids
    if name in films:
        return send_compilation(request, get_object_or_404(Compilation, pk=films[name]), "film.mp4")
    if name in pictures:
        page = Page(name, pictures[name])
    else:
        playable = {
            film.pk for film in Compilation.objects.filter(pk__in=films.values()) if has_its_video(film)
        }
        present = {*pictures, *(video for video, pk in films.items() if pk in playable)}
        pages = pages_of(contents, present, request.build_absolute_uri("./"), console)
        if not (found := pages.get(name or HOME)):
            raise Http404
        page = found
    headers = HEADERS | {"ETag": f'"{page.version}"'}
    if unchanged := get_conditional_response(request, headers["ETag"]):
        return HttpResponse(status=unchanged.status_code, headers=headers)
    try:
        return HttpResponse(page.make(), media_type(name or HOME), headers=headers)
    except (FileNotFoundError, BadFootage):
        raise Http404 from None


@require_safe
def family(request: HttpRequest, key: str, name: str = "") -> HttpResponseBase:
    website = Website.load()
    try:
        if not (website.family_key and constant_time_compare(key, website.family_key)):
            return _gone("This link no longer works. Ask for a new one.")
        return serve(request, name, website)
    except Http404:
        return _gone("This is no longer on the website.")


def _gone(text: str) -> HttpResponse:
    """The console's own page for this would tell a stranger that there is a console."""
    return HttpResponse(text, "text/plain; charset=utf-8", 404, headers=HEADERS)


urlpatterns = [
    path("family/<key>/", family, name="family"),
    path("family/<key>/<path:name>", family),
    path("family/<key>", RedirectView.as_view(pattern_name="family")),  # a message can lose its last slash
]
