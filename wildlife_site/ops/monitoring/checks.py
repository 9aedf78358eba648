"""Looks at each thing that must keep working. Something that is switched off is left out."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import Exists, Q
from django.template.defaultfilters import pluralize
from django.urls import reverse_lazy
from redis import RedisError

from clips import folders
from clips.errors import Outage
from clips.models import Area, Card, CardImport, Event, Feed, Pause, StageRun, StageTotal
from clips.models.stages import Stage
from clips.pipeline.sending import queue_of
from clips.sizes import in_units
from clips.storage import faults, space, store
from streaming.models import Channel, Destination
from streaming.programme import destination_status
from wildlife_site.ops.backups import nightly
from wildlife_site.ops.models import BackupPlan, RetentionRule
from wildlife_site.ops.monitoring import youtube_checks
from wildlife_site.ops.monitoring.conditions import Condition, State, well_if
from wildlife_site.ops.supervisor import model_setup, workers
from wildlife_site.website.models import Copy

Kind = Event.Kind
# With fewer than FEW_DAYS left, a disk is in trouble until it has more than ENOUGH_DAYS. Without that gap,
# each new file would raise the alarm and end it.
FEW_DAYS, ENOUGH_DAYS = 7, 10
OFFERED_RULE = {"kind": RetentionRule.Kind.DISCARDED, "days": "7"}
# Each with what it is called, and what stops without it.
SERVICES = {
    "gpu": ("The worker that examines footage", "no footage is being examined"),
    "cpu": ("The worker that makes clips", "no clips are being made"),
    workers.HOUSEKEEPING: ("Housekeeping", "lost work is not sent again, and nothing is backed up"),
    workers.SOURCES: ("The watcher of inboxes, cards and cameras", "no footage comes in by itself"),
    workers.DELIVERY: ("The sender of messages", "nobody is told of anything, and no posted video is hidden"),
}
# A site can do without these, so they are missed only on a machine that started them.
OPTIONAL = {workers.SOURCES, workers.DELIVERY}


def work() -> Iterator[Condition]:
    try:
        silent: list[str] | None = workers.silent(SERVICES)
    except RedisError:
        silent = None
    condition = partial(Condition, Kind.WORK, remedy=_how_to_restart())
    texts = "Redis answers.", "Redis is not answering, so all work waits."
    yield condition("redis", well_if(silent is not None), *texts)
    unused, set_ups = OPTIONAL - set(workers.started_here()), model_setup.reports()
    if set_ups:
        yield _set_up_of_models(set_ups.values())
    for name, (title, loss) in SERVICES.items():
        if name in unused:
            continue
        state = State.UNKNOWN if silent is None else well_if(name not in silent)
        if state == State.TROUBLE and name in set_ups:  # it is waiting for its models
            state = State.UNKNOWN
        yield condition(name, state, f"{title} is running.", f"{title} is not running, so {loss}.")
    if not Pause.objects.exists():  # other stages may be waiting for the one that is paused
        for queue in ("gpu", "cpu"):
            progress = _progress_of(queue)
            yield replace(progress, state=State.UNKNOWN) if silent is None or queue in silent else progress


def _set_up_of_models(reports: Collection[model_setup.Progress]) -> Condition:
    failure = max(progress.failure for progress in reports)
    is_known = failure or all(progress.is_finished for progress in reports)
    state = well_if(not failure) if is_known else State.UNKNOWN
    remedy = "It is tried again by itself. Check the internet connection, the disk and the memory."
    return Condition(Kind.WORK, "models", state, "The models are set up.", failure, remedy)


def _progress_of(queue: str) -> Condition:
    stages = [stage for stage in Stage if queue_of(stage) == queue]
    # A plan may be waiting for the gate of an adjoining file, which can take hours.
    may_wait = Q(stage=Stage.PLAN) & Exists(StageRun.objects.unfinished().filter(stage=Stage.GATE))
    state, progress = State.WELL, ""
    if StageRun.objects.due().filter(~may_wait, stage__in=stages).exists():
        # Every slice that ends adds to one of these.
        totals = StageTotal.objects.filter(stage__in=stages).values_list("seconds", "failed")
        state, progress = State.WORKING, f"{sum(map(sum, totals)):.3f}"
    job = "Examining footage" if queue == "gpu" else "Making clips"
    stalled = f"{job} has stalled: footage is waiting, and none has moved on for a long time."
    texts = f"{job} is not held up.", stalled, "See what it is waiting for"
    return Condition(Kind.WORK, f"{queue}_progress", state, *texts, reverse_lazy("status"), progress=progress)


def channel() -> Iterator[Condition]:
    row = Channel.objects.first() or Channel()
    if settings.DEMO or not (row.switched_on and (wanted := list(Destination.objects.filter(enabled=True)))):
        return
    texts = (
        "The channel's worker is running.",
        "The channel is off the air, because its worker is not running.",
    )
    yield Condition(Kind.CHANNEL, "worker", well_if(row.worker_is_running), *texts, _how_to_restart())
    for destination in wanted:
        if destination.is_connected_youtube and row.worker_is_running:
            yield from youtube_checks.broadcast(destination)
        if destination.url or not destination.is_connected_youtube:  # or YouTube has yet to give its address
            yield _sending_to(destination, row)


def _sending_to(destination: Destination, channel: Channel) -> Condition:
    state = State.TROUBLE if destination.state in Destination.UNWELL else State.STARTING
    state = State.WELL if destination.state == Destination.State.SENDING else state
    detail = destination_status.detail_of(destination, channel)
    return Condition(
        Kind.CHANNEL,
        str(destination.pk),
        state if channel.worker_is_running else State.UNKNOWN,
        f"The channel is being sent to {destination}.",
        f"The channel is not reaching {destination}. {detail}".strip(),
        *_remedy_for(destination, channel),
    )


def _remedy_for(destination: Destination, channel: Channel) -> tuple[str, Any]:
    if destination.state == Destination.State.SLOW:
        if channel.sends_its_least:
            return "See whether something else is using your connection.", ""
        return "Change the channel's picture", reverse_lazy("admin:streaming_channel_changelist")
    if destination.is_connected_youtube:
        return "Check this machine's internet connection", reverse_lazy("youtube")
    page = reverse_lazy("admin:streaming_destination_change", args=[destination.pk])
    return "Check its address and stream key", page


def cameras() -> Iterator[Condition]:
    wanted = Feed.objects.filter(enabled=True).exclude(address="").select_related("camera__area")
    for feed in () if settings.DEMO else wanted:
        state, why = well_if(feed.state in (Feed.State.WATCHING, Feed.State.VISIT)), feed.detail
        if not feed.is_leased:
            state, why = State.STARTING, "No machine is recording it."
        elif feed.state in (Feed.State.OFF, Feed.State.CONNECTING):
            state = State.STARTING
        camera = f"The camera {feed.camera} at {feed.camera.area}"
        texts = f"{camera} is recording.", f"{camera} is not recording. {why}".strip(), "See the cameras"
        yield Condition(
            Kind.CAMERA, str(feed.pk), state, *texts, reverse_lazy("cameras"), feed.camera.area_id
        )


def cards() -> Iterator[Condition]:
    for card in Card.objects.exclude(mount=""):
        if (latest := card.imports.first()) and latest.state == CardImport.State.FAILED:
            texts = "", f"The card {card} was not fully imported.", "See why"
            yield Condition(Kind.CARD, str(card.pk), State.TROUBLE, *texts, reverse_lazy("sd_cards"))


def disk(*, asks_the_bucket: bool) -> Iterator[Condition]:
    storage = partial(Condition, Kind.DISK, "away", well_text="The media storage answers.")
    remedy = "New footage waits until it is back."
    try:
        if asks_the_bucket:
            store.check()
        faults.check_writable()
        measured = space.measure()
    except Outage as error:
        yield storage(State.TROUBLE, trouble_text=str(error), remedy=remedy)
        yield from (Condition(Kind.DISK, name, State.UNKNOWN, "", "") for name in ("low", "filling"))
        return
    is_known = asks_the_bucket or not settings.STORAGE
    # A drive can fail for one file or folder, and still take a new file elsewhere.
    waiting = StageRun.objects.unfinished().filter(error__startswith=faults.DRIVE_FAULT)
    fault = waiting.values_list("error", flat=True).first() or ""
    state = State.TROUBLE if fault else State.WELL if is_known else State.UNKNOWN
    yield storage(state, trouble_text=fault, remedy=remedy)
    yield from _room_on(measured)


def inboxes() -> Iterator[Condition]:
    ours = folders.at_risk_from_inboxes()
    for area in Area.objects.all():
        if overlap := folders.overlap(area.inbox_path, ours, follow_links=False):
            text = f"The inbox of {area} overlaps {overlap}, so nothing is taken from it."
            remedy = "Choose another inbox", reverse_lazy("admin:clips_area_change", args=[area.pk])
            yield Condition(Kind.DISK, f"inbox_{area.pk}", State.TROUBLE, "", text, *remedy)


def _room_on(disk: space.Space) -> Iterator[Condition]:
    days, free = space.days_left(disk), f"{in_units(disk.free)} of disk is free"
    low = State.TROUBLE if disk.is_tight else State.WELL if disk.free > 2.5 * disk.floor else State.UNKNOWN
    filling = State.WELL if days is None or days > ENOUGH_DAYS else State.UNKNOWN
    filling = State.TROUBLE if days is not None and days < FEW_DAYS and not disk.is_tight else filling
    remedy = "Make room, or tighten the retention rules", reverse_lazy("disk")
    offered_rule = RetentionRule.objects.filter(kind=OFFERED_RULE["kind"])
    if {low, filling} != {State.WELL} and not offered_rule.exists():
        page = reverse_lazy("disk", query=OFFERED_RULE)
        remedy = "Make room, or delete discarded footage after a week", page
    paused = ", so new footage is waiting. The channel plays on" if disk.shortfall else ""
    yield Condition(Kind.DISK, "low", low, f"{free}.", f"Only {free}{paused}.", *remedy)
    if not settings.STORAGE:  # a bucket's room is not known
        whole_days = max(1, round(days or 0))
        soon = f"At this rate, the disk will be full in about {whole_days} day{pluralize(whole_days)}."
        yield Condition(
            Kind.DISK, "filling", filling, "The disk will last for more than a week.", soon, *remedy
        )


def backups() -> Iterator[Condition]:
    plan = BackupPlan.load()
    if settings.DEMO or not (plan.is_nightly or plan.error):
        return
    state, text = well_if(not plan.error), f"The last backup failed. {plan.error}"
    if not plan.error and nightly.is_overdue(plan):
        state, text = State.TROUBLE, "No backup has been finished for two days."
    latest = plan.summary if plan.made_at else "The first backup is still to come."
    yield Condition(Kind.BACKUP, "nightly", state, latest, text, "See the backups", reverse_lazy("backups"))


def website() -> Iterator[Condition]:
    for copy in Copy.objects.all():
        trouble = (
            f"The website in {copy} cannot be changed, so a clip that was taken down may still be on it. "
            f"{copy.trouble}"
        )
        texts = f"The website in {copy} is kept up to date.", trouble, "See the website"
        yield Condition(
            Kind.WEBSITE, str(copy.pk), well_if(not copy.trouble), *texts, reverse_lazy("website")
        )


def _how_to_restart() -> str:
    if settings.STORAGE:
        return "Check that its machine is on, and running “wildlife up”."
    return "If this lasts a minute, stop Wildlife Pipeline and start it again."
