"""Prometheus metrics. They are read from the database, so one web server speaks for every machine."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import Count, Min, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from redis import RedisError

from clips.errors import Outage
from clips.models import Feed, StageRun, StageTotal
from clips.models.stages import Stage
from clips.pipeline.sending import queue_of
from clips.storage import space
from streaming.models import Channel, Destination
from wildlife_site.api import tokens
from wildlife_site.api.models import Token
from wildlife_site.delivery.models import SUBSCRIBERS
from wildlife_site.ops.monitoring import readiness
from wildlife_site.ops.supervisor import workers


def metrics(request: HttpRequest) -> HttpResponse:
    token = tokens.in_header(request.headers.get("Authorization", ""))
    if not (token and Token.Scope.METRICS in token.scopes and not token.area_ids):
        why = "Send a token that has the scope “metrics”, and is for every area.\n"
        return HttpResponse(why, "text/plain; charset=utf-8", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(Everything()), CONTENT_TYPE_LATEST)


class Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        for part in (_queues, _stages, _cameras, _channel, _services):
            yield from part()


def _queues() -> Iterator[Metric]:
    depths, ages = dict.fromkeys(map(queue_of, Stage), 0), dict.fromkeys(map(queue_of, Stage), 0.0)
    waiting = StageRun.objects.due().filter(state=StageRun.State.PENDING).order_by().values_list("stage")
    for stage, count, since in waiting.annotate(Count("pk"), Min("not_before")):
        depths[queue_of(stage)] += count
        ages[queue_of(stage)] = max(ages[queue_of(stage)], (timezone.now() - since).total_seconds())
    yield _gauge("queue_depth", "Stages that are due and have not begun.", "queue", depths)
    yield _gauge("queue_age_seconds", "Since the oldest of those was asked for.", "queue", ages)


def _stages() -> Iterator[Metric]:
    totals = {stage.value: StageTotal() for stage in Stage} | StageTotal.objects.in_bulk(field_name="stage")
    for name, field, text in [
        ("stage_runs", "finished", "Stages finished."),
        ("stage_seconds", "seconds", "Time spent in stages."),
        ("stage_failures", "failed", "Stages that failed for good."),
    ]:
        yield _counter(name, text, "stage", {stage: getattr(row, field) for stage, row in totals.items()})
    live_checks = Feed.objects.aggregate(n=Sum("checks", default=0))["n"]
    calls = {"files": totals[Stage.GATE].model_calls, "live": live_checks}
    yield _counter("detector_calls", "Pictures shown to the gate's models.", "source", calls)


def _cameras() -> Iterator[Metric]:
    feeds = {str(feed): feed for feed in Feed.objects.select_related("camera__area") if feed.secret_url}
    working = (Feed.State.WATCHING, Feed.State.VISIT)
    are_up = {name: feed.is_leased and feed.state in working for name, feed in feeds.items()}
    yield _gauge("camera_up", "Whether a live camera is being recorded.", "camera", are_up)
    dropped = {name: feed.dropped_frames for name, feed in feeds.items()}
    yield _counter("camera_dropped_frames", "Frames dropped under overload.", "camera", dropped)
    reconnects = {name: feed.reconnects for name, feed in feeds.items()}
    yield _counter("camera_reconnects", "Connections made again.", "camera", reconnects)


def _channel() -> Iterator[Metric]:
    channel, enabled = Channel.load(), Destination.objects.filter(enabled=True)
    rows = list(enabled.annotate(sent=Sum("sessions__bytes_sent", default=0), connections=Count("sessions")))
    sending = {row.name: channel.worker_is_running and row.state == Destination.State.SENDING for row in rows}
    are_up = sending if channel.switched_on else {}
    yield _gauge("channel_up", "Whether a destination is taking the stream.", "destination", are_up)
    rates = {row.name: 1000 * row.kbps * sending[row.name] for row in rows}
    yield _gauge("channel_bits_per_second", "What it took lately.", "destination", rates)
    sent = {row.name: row.sent for row in rows}
    yield _counter("channel_sent_bytes", "What it has taken.", "destination", sent)
    reconnects = {row.name: max(0, row.connections - 1) for row in rows}
    yield _counter("channel_reconnects", "Connections after its first.", "destination", reconnects)


def _services() -> Iterator[Metric]:
    services = [*workers.QUEUES, workers.HOUSEKEEPING]
    ready = readiness.of_each_part(queues=()) | dict.fromkeys(services, False)
    with suppress(RedisError):
        ready |= dict.fromkeys(set(services) - set(workers.silent(services)), True)
    yield _gauge("up", "Whether a service answers, or a queue has a worker.", "part", ready)
    failing = {
        model.__name__.lower(): model.objects.filter(enabled=True).exclude(error="").count()
        for model in SUBSCRIBERS
    }
    yield _gauge("subscribers_failing", "Those that events are not reaching.", "kind", failing)
    with suppress(Outage):
        disk = space.measure()
        for name in ("free", "total", "floor"):
            text = "Of the media folder's disk, on the web server's machine."
            yield _gauge(f"disk_{name}_bytes", text, "machine", {settings.MACHINE: getattr(disk, name)})


def _metric(family: Any, name: str, text: str, label: str, values: Mapping[str, float]) -> Metric:
    metric = family(f"wildlife_{name}", text, labels=[label])
    for labelled, value in values.items():
        metric.add_metric([labelled], float(value))
    return metric


_gauge, _counter = partial(_metric, GaugeMetricFamily), partial(_metric, CounterMetricFamily)
