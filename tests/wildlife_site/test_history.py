"""The one list of all that has happened."""

from datetime import UTC, datetime, timedelta

import pytest
from django.urls import reverse

from clips.models import Arrival, CardImport, Event
from streaming.models import StreamSession
from wildlife_site.console import live_rows
from wildlife_site.console.pages import history

START = datetime(2026, 6, 1, tzinfo=UTC)


@pytest.fixture
def happenings(area):
    """Their names, with the newest first."""
    for minute in range(0, 12, 4):
        times = [START + timedelta(minutes=minute + step) for step in range(4)]
        outcome = Arrival.Outcome.REFUSED if minute else Arrival.Outcome.TAKEN
        area.arrivals.create(source=f"{minute}.avi", outcome=outcome, import_id=minute, arrived_at=times[0])
        Event.objects.create(subject=minute, kind="card", description=f"<b>{minute}", written_at=times[1])
        StreamSession.objects.create(destination_name=minute, started_at=times[2])
        CardImport.objects.create(name=f"Card {minute}", camera=area.camera("Oak"), started_at=times[3])
    return [
        name
        for minute in (8, 4, 0)
        for name in (f"Card {minute} to Oak", f"Sending to {minute}", f"<b>{minute}", f"{minute}.avi")
    ]


def listed(client, query=""):
    """On all its pages."""
    response = client.get(f"{reverse('history')}?{query}")
    assert "<b>" not in response.text.partition('id="history"')[2].partition("</section>")[0]
    older = response.context["older"]
    return [entry.summary.what for _, entry in response.context["entries"]] + (
        listed(client, older) if older else []
    )


@pytest.mark.parametrize("size", [1, 5, 50])
def test_each_thing_is_listed_once_and_in_order_whatever_the_size_of_a_page(
    operator, happenings, monkeypatch, size
):
    monkeypatch.setattr(history, "PAGE", size)
    assert listed(operator) == happenings


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("kind=files", ["8.avi", "4.avi", "0.avi"]),
        ("kind=files&not_taken=on", ["8.avi", "4.avi"]),
        ("kind=files&import_id=4", ["4.avi"]),
        ("q=4", ["Card 4 to Oak", "Sending to 4", "<b>4", "4.avi"]),
        ("q=CARD+8", ["Card 8 to Oak"]),
        ("q=oak", ["Card 8 to Oak", "Card 4 to Oak", "Card 0 to Oak"]),
        ("kind=nothing", []),
    ],
)
def test_it_is_narrowed(operator, happenings, monkeypatch, query, found):
    monkeypatch.setattr(history, "PAGE", 1)
    assert listed(operator, query) == found


def test_a_rows_state_is_kept_up_to_date_for_operators_alone(operator, viewer, happenings):
    name = f"history_cards-{CardImport.objects.latest('pk').pk}"
    assert f'data-live="{name}"' in operator.get(reverse("history")).text
    CardImport.objects.update(message="The card was taken out.")
    assert "The card was taken out." in live_rows.render([name], operator.user)[name]
    assert live_rows.render([name], viewer.user) == {name: ""}
