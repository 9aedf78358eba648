"""All that has happened, from every table that records something, in one list with the newest first."""

import heapq
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django import forms
from django.contrib.admin.models import LogEntry
from django.db.models import Q, QuerySet

from clips.models import Arrival, CardImport, Event
from clips.sizes import in_units
from streaming.models import Airing, StreamSession
from wildlife_site.console import fields, listings
from wildlife_site.console.routes import Context, Request, page
from wildlife_site.console.templatetags.console import lasting

PAGE = 50


class Summary(NamedTuple):
    """What one row says."""

    at: datetime
    what: str
    detail: str
    clip_id: int | str | None = None


def _arrival(row: Arrival) -> Summary:
    detail = f"{row.get_outcome_display()}, for {row.area}. {row.reason}"
    return Summary(row.arrived_at, row.source, detail, row.clip_id)


def _card_import(row: CardImport) -> Summary:
    return Summary(row.started_at, f"{row} to {row.camera}", f"{row.get_state_display()}. {row.message}")


def _event(row: Event) -> Summary:
    change = "" if row.change == Event.Change.NEW else f"{row.get_change_display()}."
    return Summary(row.written_at, row.description, change, row.clip_id)


def _airing(row: Airing) -> Summary:
    detail = f"{row.get_outcome_display()}{', as a rerun' * row.is_rerun}."
    return Summary(row.started_at, str(row.clip), detail, row.clip_id)


def _connection(row: StreamSession) -> Summary:
    lasted = f"It lasted {lasting((row.ended_at - row.started_at).total_seconds())}. " if row.ended_at else ""
    detail = f"{lasted}{in_units(row.bytes_sent)} sent. {row.end_reason}"
    return Summary(row.started_at, f"Sending to {row.destination_name}", detail)


def _action(row: LogEntry) -> Summary:
    is_of_a_clip = row.content_type and row.content_type.model == "clip"
    detail = f"{row.user}: {row.get_change_message() or row.get_action_flag_display()}"
    return Summary(row.action_time, row.object_repr, detail, row.object_id if is_of_a_clip else None)


@dataclass(frozen=True)
class Kind:
    title: str
    rows: QuerySet[Any]
    searched: tuple[str, ...]
    summarise: Callable[[Any], Summary]

    def summaries(self, ids: Collection[int], user: Any) -> dict[int, Summary]:
        return {row.pk: self.summarise(row) for row in self.rows.filter(pk__in=ids)}


KINDS = {
    "files": Kind(
        "Files", Arrival.objects.select_related("area"), ("source", "reason", "clip__camera__name"), _arrival
    ),
    "cards": Kind(
        "Cards",
        CardImport.objects.select_related("camera"),
        ("name", "message", "camera__name"),
        _card_import,
    ),
    "news": Kind(
        "Animals and news", Event.objects.defer("details"), ("description", "clip__camera__name"), _event
    ),
    "played": Kind(
        "Played", listings.with_clips(Airing.objects.all()), ("clip__name", "clip__camera__name"), _airing
    ),
    "sent": Kind("Channel", StreamSession.objects.all(), ("destination_name", "end_reason"), _connection),
    "actions": Kind(
        "Who did what",
        LogEntry.objects.select_related("user", "content_type"),
        ("object_repr", "change_message", "user__username"),
        _action,
    ),
}


class Entry(NamedTuple):
    summary: Summary
    kind: str
    pk: int


class HistoryForm(forms.Form):
    kind = fields.one_of(*KINDS, required=False)
    q = fields.optional_text(200, label="Search")
    not_taken = fields.checkbox()
    import_id = fields.optional_text(40)

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # A page starts, in each table, where the last one ended.
        self.fields |= {f"{name}_before": fields.IdField(required=False) for name in KINDS}

    def entries(self, name: str) -> Iterator[Entry]:
        asked, kind = self.cleaned_data, KINDS[name]
        rows = kind.rows.order_by("-pk")
        if before := asked[f"{name}_before"]:
            rows = rows.filter(pk__lt=before)
        if asked["q"]:
            rows = rows.filter(
                Q(*((f"{field}__icontains", asked["q"]) for field in kind.searched), _connector=Q.OR)
            )
        if rows.model is Arrival:
            rows = rows.exclude(outcome__in=Arrival.STORED) if asked["not_taken"] else rows
            rows = rows.filter(import_id=asked["import_id"]) if asked["import_id"] else rows
        return (Entry(kind.summarise(row), name, row.pk) for row in rows[: PAGE + 1])


@page("history/", "History")
def history_page(request: Request) -> Context:
    form, entries = HistoryForm(request.GET), []
    if form.is_valid():
        names = [form.cleaned_data["kind"]] if form.cleaned_data["kind"] else KINDS
        merged = heapq.merge(*map(form.entries, names), key=attrgetter("summary.at"), reverse=True)
        entries = list(islice(merged, PAGE + 1))
    older = request.GET.dict() | {f"{entry.kind}_before": entry.pk for entry in entries[:PAGE]}
    return {
        "form": form,
        "kinds": {"": "Everything"} | {name: kind.title for name, kind in KINDS.items()},
        "entries": [(KINDS[entry.kind].title, entry) for entry in entries[:PAGE]],
        "older": urlencode(older) if len(entries) > PAGE else "",
    }
