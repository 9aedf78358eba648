"""What needs an operator's attention, each with its remedy."""

from collections.abc import Iterator
from typing import NamedTuple

from django.conf import settings
from django.db.models import Count, Exists
from django.template.defaultfilters import pluralize
from django.urls import reverse

from clips.inference import choice
from clips.inference.catalogue import Kind
from clips.models import Area, Camera, Card, CutAway, Feed, Mask, Pause
from clips.models.languages import LANGUAGES
from highlights.models import Post
from species.taxonomy import translations
from streaming.models import Channel, Destination, YouTubeAccount
from wildlife_site.delivery.models import SUBSCRIBERS
from wildlife_site.ops import pauses
from wildlife_site.ops.disk import clock_jumps
from wildlife_site.ops.monitoring import health, totals

MOST_TROUBLES = 8
POST_NEWS: dict[str, str] = {
    Post.State.PROPOSED: "{has} been proposed for YouTube, and will wait for your approval",
    Post.State.POSTED: "on YouTube {has} not been given the privacy that you asked for",
    Post.State.HIDDEN: "on YouTube {has} been made private",
    Post.State.FAILED: "could not be posted to YouTube",
}


class Alert(NamedTuple):
    text: str
    remedy: str
    url: str = ""
    is_urgent: bool = False
    is_button: bool = False  # its `url` is that of an action, and not of a page


def current() -> list[Alert]:
    return [*of_troubles(health.assess()), *notices()]


def of_troubles(found: health.Health) -> list[Alert]:
    troubles = found.troubles[:MOST_TROUBLES]
    return [Alert(trouble.trouble_text, trouble.remedy, trouble.url, is_urgent=True) for trouble in troubles]


def notices() -> Iterator[Alert]:
    """What is worth knowing, but is no trouble."""
    if until := clock_jumps.deletions_wait_until():
        text = f"This machine's clock leapt ahead, so retention rules wait until {until.day} {until:%B %Y}."
        yield Alert(text, "Check that its date is right.")
    yield from _about_publishing()
    for card in Card.objects.exclude(mount="").filter(camera=None):
        yield Alert(f"A new card, {card}, is waiting.", "Say what to do with it", reverse("sd_cards"))
    in_error = (model.objects.filter(enabled=True).exclude(error="").order_by() for model in SUBSCRIBERS)
    first, *others = (rows.values_list("name", flat=True) for rows in in_error)
    if failing := ", ".join(first.union(*others)):
        yield Alert(f"Events are not reaching {failing}.", "See why", reverse("connections"))
    if languages := ", ".join(LANGUAGES[language] for language in translations.missing()):
        text = f"Names in {languages} have yet to be downloaded."
        yield Alert(text, "English is shown until then. The download is tried every ten minutes.")
    yield from _about_footage()


def _about_publishing() -> Iterator[Alert]:
    cut_away = Feed.objects.filter(camera__in=CutAway.objects.in_force().values("camera"))
    for feed in cut_away.select_related("camera__area"):
        text = f"{feed.camera.area}'s {feed.camera} has been cut away from, and stays off air."
        yield Alert(text, "Go there to resume", reverse("cameras"))
    if flagged := totals.flagged_compilations():
        text = f"{flagged} film{pluralize(flagged, ' is,s are')} withheld for a changed clip."
        yield Alert(text, "Have a look", reverse("library", query={"state": "compilations"}))
    unseen = Post.objects.current().filter(is_news=True, state__in=POST_NEWS)
    for state, count in unseen.values_list("state").annotate(Count("pk")).order_by("state"):
        text = f"{count} video{pluralize(count)} {POST_NEWS[state].format(has=pluralize(count, 'has,have'))}."
        yield Alert(text, "Have a look", f"{reverse('youtube')}#posts")
    # BirdNET's licence matters only once there is somewhere to publish.
    can_publish = Exists(Destination.objects.filter(enabled=True)) | Exists(YouTubeAccount.objects.all())
    if Channel.objects.filter(can_publish, knows_birdnet_licence=False).exists() and any(
        area.tuning().name_by_sound or area.language != "en" or area.more_languages
        for area in Area.objects.all()
    ):
        text = (
            "Birdsong is named, and names are translated, by BirdNET, whose licence is non-commercial. "
            "Ask its makers before you earn money from your channel or videos."
        )
        yield Alert(text, "I understand", reverse("note_birdnet_licence"), is_button=True)


def _about_footage() -> Iterator[Alert]:
    if Pause.objects.filter(stage=Pause.EVERYTHING).exists():
        yield Alert("A fresh start is under way.", "It begins once the current work has stopped.")
    if paused := pauses.in_force():
        yield Alert(f"Paused: {', '.join(paused.values())}.", "Go there to resume", reverse("status"))
    for camera in Camera.objects.filter(false_person_json__isnull=False).select_related("area"):
        text = f"Most of the animals on {camera.area}'s {camera} are being cut for people."
        yield Alert(text, "See what it takes for a person", reverse("camera", args=[camera.pk]))
    with_stumps = Camera.objects.filter(masks__kind=Mask.Kind.SUGGESTED).select_related("area").distinct()
    for camera in with_stumps[:MOST_TROUBLES]:
        text = f"An animal on {camera.area}'s {camera} never moves, and may be a stump."
        yield Alert(text, "Say whether it is an animal", reverse("camera", args=[camera.pk]))


def of_models() -> Iterator[Alert]:
    """This can last for good, so only Home says it."""
    if settings.DEMO:
        yield Alert("This is the demo.", "See what was kept, and what was cut", reverse("demo"))
    if weaker := {model.spec.kind for model in choice.in_use() if model.has_a_better}:
        text = "Simpler models are in use, in place of the best ones."
        if weaker - {Kind.SOUND}:
            text += " More animals will be missed or wrongly named."
        if Kind.SOUND in weaker:
            text += (
                " Voices are harder to hear, so more birdsong is replaced to be safe, "
                "and a scream or singing may still be published."
            )
        yield Alert(text, "Fetch the better ones", reverse("system"))
    if choice.gpu_report().problem:
        text = "The graphics card is not being used, so looking for animals is slow."
        yield Alert(text, "See why", reverse("system"))
