"""The rows of lists that keep themselves up to date. Each is named by its kind and id, such as `clip-12`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from django.template.loader import render_to_string

from clips.models import Photo
from highlights.models import Post
from streaming.models import Channel, Destination
from streaming.programme import destination_status
from wildlife_site.console import fields, listings
from wildlife_site.console.pages import history
from wildlife_site.web.access import Test, is_operator, is_viewer

Ids = Collection[int]


def _clips(ids: Ids, user: Any) -> dict[int, Any]:
    """A photo that has since joined a burst is shown as that burst."""
    joined = dict(Photo.objects.filter(first_clip_id__in=ids).values_list("first_clip_id", "clip"))
    now = {pk: joined.get(pk, pk) for pk in ids}
    clips = listings.of_clips(listings.clips_for(user).filter(pk__in=now.values()), len(ids))
    by_id = {clip.pk: clip for clip in clips}
    return {pk: by_id[now[pk]] for pk in ids if now[pk] in by_id}


def _films(ids: Ids, user: Any) -> dict[int, Any]:
    films = listings.of_compilations(listings.compilations_for(user).filter(pk__in=ids), len(ids))
    return {film.pk: film for film in films}


def _posts(ids: Ids, user: Any) -> dict[int, Any]:
    return Post.objects.defer("thumbnail").in_bulk(ids)


def _destinations(ids: Ids, user: Any) -> dict[int, Any]:
    channel = Channel.load()
    return {pk: destination_status.of(row, channel) for pk, row in Destination.objects.in_bulk(ids).items()}


class Kind(NamedTuple):
    may_see: Test
    fetch: Callable[[Ids, Any], dict[int, Any]]
    template: str
    variable: str  # by which the template knows the row


KINDS = {
    "clip": Kind(is_viewer, _clips, "console/parts/clip_state.html", "clip"),
    "card": Kind(is_viewer, _clips, "console/parts/clip_card.html", "clip"),
    "film": Kind(is_viewer, _films, "console/parts/compilation_card.html", "compilation"),
    "post": Kind(is_operator, _posts, "console/parts/post.html", "post"),
    "destination": Kind(is_operator, _destinations, "console/parts/destination_state.html", "status"),
} | {
    f"history_{name}": Kind(is_operator, kind.summaries, "console/parts/history_row.html", "summary")
    for name, kind in history.KINDS.items()
}


def render(names: Iterable[str], user: Any) -> dict[str, str]:
    """A row that has gone, or that this user may no longer see, is empty."""
    ids, rendered, shared = defaultdict(set), {}, {"operator": is_operator(user)}
    for name in names:
        kind_name, _, number = name.partition("-")
        if kind_name in KINDS and (pk := fields.as_id(number)):
            ids[kind_name].add(pk)
    for kind_name, wanted in ids.items():
        kind = KINDS[kind_name]
        rows = kind.fetch(wanted, user) if kind.may_see(user) else {}
        for pk in wanted:
            html = render_to_string(kind.template, shared | {kind.variable: rows[pk]}) if pk in rows else ""
            rendered[f"{kind_name}-{pk}"] = html
    return rendered
