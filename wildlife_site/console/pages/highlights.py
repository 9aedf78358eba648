"""A highlight's page, where it is watched, shared and edited."""

from django import forms
from django.shortcuts import get_object_or_404

from clips.editing.spans import Span
from highlights import by_hand, wording
from highlights.models import Highlight
from highlights.posting import orders, sources
from highlights.queries import published_highlights
from highlights.rules import Moment, Reason
from wildlife_site.console import fields
from wildlife_site.console.pages import youtube
from wildlife_site.console.routes import Answer, Context, Request, action, log, page
from wildlife_site.web.access import is_operator, is_viewer

EDITABLE = Highlight.objects.filter(clip__edit_list_json__isnull=False)


@page("highlights/<int:highlight_id>/", "{name}", is_viewer)
def highlight_page(request: Request, highlight_id: int) -> Context:
    """An operator also sees one that is being made again."""
    operator = is_operator(request.user)
    rows = EDITABLE if operator else published_highlights()
    row = get_object_or_404(rows.select_related("clip__area", "edit"), pk=highlight_id)
    return (_for_editing(row) if operator else {}) | {
        "highlight": row,
        "name": row.title or row.name,
        "is_ready": published_highlights().filter(pk=row.pk).exists(),
        "is_being_made": row.clip.stage_runs.unfinished().exists(),
    }


@action(
    "edit-highlight/<int:pk>",
    title=fields.optional_text(100),
    description=fields.optional_text(4000, label="Text"),
    start=forms.FloatField(label="From", min_value=0),
    end=forms.FloatField(label="To", min_value=0),
)
def edit_highlight(request: Request, pk: int, title: str, description: str, **span: float) -> Answer:
    row, text = get_object_or_404(EDITABLE, pk=pk), description.replace("\r\n", "\n")
    # Suggested words that were left alone are not saved, so that they still change when a name is corrected.
    title = "" if title == row.title and not (row.edit and row.edit.title) else title
    text = "" if text == row.description and not (row.edit and row.edit.description) else text
    by_hand.edit(row, Span(**span), title, text)
    return log(request, row.clip, "Edited a highlight. It is being made again.")


def _for_editing(row: Highlight) -> Context:
    edit_list, span = row.clip.edit_list, Span(row.source_start_s, row.source_end_s)
    assert edit_list
    edit = row.edit.as_value() if row.edit else None
    moment = Moment(row.name, "", span, tuple(map(Reason, row.reasons)), edit)
    return {
        "cut": Span(*map(edit_list.timeline.to_cut, edit.trimmed if edit else span)),
        "posting": youtube.posting_section(orders.posts_of(row)),
        "can_be_a_short": sources.can_be_a_short(row),
        "own_title": wording.title(row.clip, moment),
        "own_text": (edit and edit.description) or row.description,
        "suggestions": wording.suggested_titles(row.clip, moment),
    }
