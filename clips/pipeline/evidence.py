"""Stores and reads what stages find."""

from django.db.models import QuerySet

from clips.json_values import Value, from_json, to_json
from clips.models import Clip, Evidence, StageRun
from clips.storage import store


def add(stage_run: StageRun, value: object, key: str = "") -> None:
    stage_run.evidence.create(kind=type(value).__name__, data=to_json(value), key=key)


def rows(clip: Clip, kind: type) -> QuerySet[Evidence]:
    return finished(kind).filter(stage_run__clip=clip)


def finished(kind: type) -> QuerySet[Evidence]:
    """The evidence of this kind from finished stages. Finishing a stage drops its earlier runs' evidence."""
    return Evidence.objects.filter(stage_run__state=StageRun.State.DONE, kind=kind.__name__)


def one(clip: Clip, kind: type[Value]) -> Value:
    return from_json(kind, rows(clip, kind).get().data)


def one_with_its_model(clip: Clip, kind: type[Value]) -> tuple[Value, str]:
    data, model_name = rows(clip, kind).values_list("data", "stage_run__model_name").get()
    return from_json(kind, data), model_name


def so_far(stage_run: StageRun, kind: type[Value]) -> list[Value]:
    """The evidence from the earlier slices of a stage that is still running."""
    return [from_json(kind, row.data) for row in stage_run.evidence.filter(kind=kind.__name__)]


def drop(evidence: QuerySet[Evidence]) -> None:
    if keys := dict(evidence.values_list("pk", "key")):
        store.delete_on_commit(filter(None, keys.values()))
        Evidence.objects.filter(pk__in=keys).delete()
