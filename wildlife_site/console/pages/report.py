"""The report, and the visits behind each of its numbers."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.urls import reverse
from django.utils import timezone

from clips.models import Clip
from species.exports import report_files
from species.models import Sighting
from species.reports.activity import PHASES
from species.reports.report import Report, SpeciesTotal
from species.reports.visits import Visit
from wildlife_site.console import fields
from wildlife_site.console.pages.exports import download
from wildlife_site.console.responses import page
from wildlife_site.console.scope_form import ScopeForm
from wildlife_site.web.access import is_operator, only

PAGE = 48
DOWNLOADS = {
    "csv": (report_files.as_spreadsheet, "text/csv; charset=utf-8"),
    "html": (report_files.as_page, "text/html; charset=utf-8"),
}


class VisitsForm(ScopeForm):
    species = fields.IdField(required=False)
    kind = forms.ChoiceField(choices=Sighting.Kind, required=False)
    hour = forms.IntegerField(required=False)
    phase = forms.ChoiceField(choices={phase: phase for phase in PHASES}, required=False)
    only = forms.ChoiceField(
        choices={word: word for word in ("by_machine", "cut", "unnamed")}, required=False
    )

    def narrow(self, report: Report) -> list[Visit]:
        asked = self.cleaned_data
        facts: dict[str, Callable[[Visit], Any]] = {
            "species": lambda visit: visit.species_id,
            "kind": lambda visit: visit.first.kind,
            "hour": lambda visit: report.start_of(visit).hour,
            "phase": report.phase_of,
        }
        found = {"by_machine": report.by_machine, "cut": report.cut, "unnamed": report.unnamed}
        wanted = [(fact, asked[name]) for name, fact in facts.items() if asked[name] not in (None, "")]
        return [
            visit
            for visit in found.get(asked["only"], report.visits)
            if all(f(visit) == value for f, value in wanted)
        ]


@only(is_operator)
def report(request: HttpRequest) -> HttpResponseBase:
    asked = request.GET.copy() or QueryDict(_newest_month(), mutable=True)
    suffix = asked.get("download", "")
    form, found = ScopeForm(asked), None
    if form.is_valid():
        found = Report(form.scope)
        if suffix in DOWNLOADS:
            stream, media_type = DOWNLOADS[suffix]
            return download(stream(found), media_type, f"wildlife-report-{timezone.localdate()}.{suffix}")
    query = urlencode({name: asked.getlist(name) or "" for name in form.fields if name in asked}, doseq=True)
    return page(
        request,
        "report",
        "Report",
        form=form,
        report=found,
        pictures=_pictures_of(found) if found else [],
        query=query,
        link=f"{reverse('visits')}?{query}",
        ranges=_ranges(timezone.localdate()),
    )


@only(is_operator)
def visits(request: HttpRequest) -> HttpResponse:
    form, shown = VisitsForm(request.GET), None
    rows = []
    if form.is_valid():
        found = Report(form.scope)
        shown = Paginator(form.narrow(found), PAGE).get_page(request.GET.get("page"))
        rows = [
            {
                "visit": visit,
                "name": found.name_of(visit),
                "camera": found.camera_of(visit),
                "start": found.start_of(visit),
                "best": max(visit.records, key=lambda record: record.merit),
                "clips": list(dict.fromkeys(record.clip_id for record in visit.records)),
            }
            for visit in shown
        ]
    return page(request, "visits", "Visits", form=form, shown=shown, rows=rows)


def _pictures_of(found: Report) -> list[tuple[SpeciesTotal, str]]:
    return [
        (total, reverse("sighting_picture", args=[total.best.pk]) if total.best else "")
        for total in found.visitors
    ]


def _newest_month() -> str:
    """That of the newest footage, which may be from a card that was filled long ago."""
    newest = Clip.objects.exclude(time_doubtful=True).select_related("area").order_by("-recorded_at").first()
    return _month_of(newest.local_time.date() if newest else timezone.localdate())


def _ranges(today: date) -> dict[str, str]:
    return {
        "This month": _month_of(today),
        "Last month": _month_of(today.replace(day=1) - timedelta(days=1)),
        "This year": f"since={today.year}-01-01&until={today.year}-12-31",
        "Last year": f"since={today.year - 1}-01-01&until={today.year - 1}-12-31",
        "All time": "since=&until=",
    }


def _month_of(day: date) -> str:
    first = day.replace(day=1)
    return f"since={first}&until={(first + timedelta(days=31)).replace(day=1) - timedelta(days=1)}"
