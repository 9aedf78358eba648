from datetime import datetime
from typing import Any

from django import template
from django.utils.html import format_html

from clips.editing.spans import Span
from clips.inference.protocols import ANIMAL
from clips.media.recording_time import TimeSource
from clips.models import Clip
from clips.sizes import in_units
from species.models import Sighting
from species.taxonomy.tree import is_vague
from wildlife_site.console import navigation, panels
from wildlife_site.web.access import is_operator

register = template.Library()

TIME_SOURCES: dict[str, str] = {
    TimeSource.METADATA: "the camera's record in the file",
    TimeSource.NAME: "the file's name",
    TimeSource.STRIP: "what is printed on the picture",
    TimeSource.FILE: "when the file was written",
    TimeSource.LIVE: "this machine's clock",
}
BADGES = {"pulled": "Taken down", "used": "In a film", "due": "Being made again"}
register.filter("size", in_units)


@register.simple_tag(takes_context=True)
def panel(context: Any, name: str) -> str:
    return format_html('<div data-live="{}">{}</div>', name, panels.render(name, context.request.user))


@register.simple_tag(takes_context=True)
def help_link(context: Any) -> str:
    if not is_operator(context.request.user):
        return ""
    url = navigation.help_url(context.request.resolver_match.url_name or "")
    return format_html('<a class="link help-link" href="{}">{}Help</a>', url, icon("help"))


@register.simple_tag(takes_context=True)
def menu_tabs(context: Any) -> list[tuple[navigation.Page, bool]]:
    return navigation.tabs(context.request)


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<span class="material-symbols-outlined" aria-hidden="true">{}</span>', name)


@register.filter
def lasting(seconds: float | None) -> str:
    hours, rest = divmod(round(seconds or 0), 3600)
    minutes, seconds = divmod(rest, 60)
    if hours:
        return f"{hours:,} h {minutes} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


@register.filter
def clock(seconds: float | None) -> str:
    minutes, seconds = divmod(round(seconds or 0), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02d}:{seconds:02d}" if hours else f"{minutes}:{seconds:02d}"


@register.filter
def moment(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


@register.filter
def place_of(clip: Clip, span: Span) -> str:
    """Where in the clip this part of its original is."""
    if not (clip.is_burst and clip.photos and (indices := clip.photos.touched_by([span]))):
        return f"{moment(span.start)} to {moment(span.end)}"
    first, last = min(indices) + 1, max(indices) + 1
    return f"Photo {first}" if first == last else f"Photos {first} to {last}"


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def degrees(celsius: float) -> str:
    both = f"{round(celsius)} °C ({round(celsius * 1.8 + 32)} °F)"
    return both.replace("-", "\N{MINUS SIGN}").replace(" ", "\N{NO-BREAK SPACE}")


@register.filter
def thousands(number: int) -> str:
    return f"{number:,}"


@register.filter
def when(clip: Clip) -> str:
    """In the area's own time."""
    return moment_of_day(clip.local_time) + " (?)" * clip.time_doubtful


@register.filter
def moment_of_day(moment: datetime | None) -> str:
    """In the zone that it comes with."""
    return f"{moment.day} {moment:%b %Y, %H:%M}" if moment else ""


@register.filter
def names(sightings: list[Sighting]) -> str:
    seen = [sighting.name for sighting in sightings if sighting.kind != Sighting.Kind.HEARD]
    heard = [sighting.name for sighting in sightings if sighting.kind == Sighting.Kind.HEARD]
    seen = sorted([name for name in seen if name != ANIMAL] or seen, key=is_vague)
    return ", ".join(dict.fromkeys([*seen, *(f"♪\N{NO-BREAK SPACE}{name}" for name in heard)]))


@register.filter
def badges(clip: Clip) -> dict[str, str]:
    """The style of each, and its text."""
    if clip.status == Clip.Status.PROCESSING:
        names = ["pulled"] * bool(clip.pulled_at)
    elif clip.status != Clip.Status.READY:
        names = [clip.status, *["deleted"] * clip.is_only_a_record, *["locked"] * bool(clip.locked_at)]
    else:
        facts = {"pulled": clip.pulled_at, "held": clip.is_held, "aired": clip.aired_at, "used": clip.used_at}
        facts |= {"deleted": clip.expired_at, "due": getattr(clip, "is_due", False)}
        names = [name for name, holds in facts.items() if holds] or ["ready"]
        names += ["locked"] * bool(clip.locked_at)
    return {name: BADGES.get(name, name.capitalize()) for name in names}


@register.filter
def placed(box: Any) -> str:
    """The style that lays a box over its picture."""
    left, top, right, bottom = box
    return f"left:{left:.2%};top:{top:.2%};width:{right - left:.2%};height:{bottom - top:.2%}"


@register.filter
def photos_kept(clip: Clip) -> str:
    """Such as "2 of 3 photos"."""
    assert clip.photos
    kept, count = round(clip.kept_s / clip.photos.shown_s), len(clip.photos)
    is_part = kept != count and clip.status != Clip.Status.PROCESSING
    return f"{kept:,} of " * is_part + f"{count:,} photo{'s' * (count != 1)}"


@register.filter
def time_source(clip: Clip) -> str:
    if clip.time_doubtful:
        return clip.get_time_doubt_display() or "Its time is too long ago, or in the future."
    corrected = ", and has been corrected" * bool(clip.clock_offset)
    return f"Its time is from {TIME_SOURCES[clip.time_source]}{corrected}."
