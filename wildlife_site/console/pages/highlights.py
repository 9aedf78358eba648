"""A highlight's page, where it is watched, shared and edited."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from clips.editing.spans import Span
from highlights import by_hand, wording
from highlights.models import Highlight
from highlights.posting import orders, sources
from highlights.queries import published_highlights
from highlights.rules import Moment, Reason
from wildlife_site.console.pages import posts
from wildlife_site.console.responses import action, cleaned, page
from wildlife_site.web.access import is_operator, is_viewer, only
from wildlife_site.web.action_log import log


class EditForm(forms.Form):
    title = forms.CharField(label="Title", required=False, max_length=100)
    description = forms.CharField(label="Text", required=False, max_length=4000)
    start = forms.FloatField(label="From", min_value=0)
    end = forms.FloatField(label="To", min_value=0)


@only(is_viewer)
def highlight(request: HttpRequest, highlight_id: int) -> HttpResponse:
    """An operator also sees one that is being made again."""
    operator = is_operator(request.user)
    rows = (
        Highlight.objects.filter(clip__edit_list_json__isnull=False) if operator else published_highlights()
    )
    row = get_object_or_404(rows.select_related("clip__area", "edit"), pk=highlight_id)
    return page(
        request,
        "highlight",
        row.title or row.name,
        highlight=row,
        is_ready=published_highlights().filter(pk=row.pk).exists(),
        is_being_made=row.clip.stage_runs.unfinished().exists(),
        **(_for_editing(row) if operator else {}),
    )


@action
def edit_highlight(request: HttpRequest, highlight_id: int) -> str:
    row = get_object_or_404(Highlight, pk=highlight_id, clip__edit_list_json__isnull=False)
    asked = cleaned(EditForm(request.POST))
    text = asked["description"].replace("\r\n", "\n")
    # Words that were left as they were suggested go on following the facts, such as a corrected name.
    title = "" if asked["title"] == row.title and not (row.edit and row.edit.title) else asked["title"]
    text = "" if text == row.description and not (row.edit and row.edit.description) else text
    by_hand.edit(row, Span(asked["start"], asked["end"]), title, text)
    return log(request, row.clip, "Edited a highlight. It is being made again.")


def _for_editing(row: Highlight) -> dict[str, Any]:
    edit_list, span = row.clip.edit_list, Span(row.source_start_s, row.source_end_s)
    assert edit_list
    edit = row.edit.as_value() if row.edit else None
    moment = Moment(row.name, "", span, tuple(map(Reason, row.reasons)), edit)
    return {
        "cut": Span(*map(edit_list.timeline.to_cut, edit.trimmed if edit else span)),
        "posting": posts.offer(orders.posts_of(row)),
        "can_be_a_short": sources.can_be_a_short(row),
        "own_title": wording.title(row.clip, moment),
        "own_text": (edit and edit.description) or row.description,
        "suggestions": wording.suggested_titles(row.clip, moment),
    }
