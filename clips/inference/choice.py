"""Which model does each job in this home. A choice stands until a retry finds a better one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.cache import cache as shared_memory
from redis import RedisError

from clips.errors import ModelUnavailable, Outage
from clips.inference import cache
from clips.inference.backends import cuda
from clips.inference.catalogue import CATALOGUE, DETECTORS, Kind, ModelSpec, find, own_detector, preferences
from clips.inference.download import own_copy
from clips.inference.protocols import GateModels
from clips.json_values import from_json, to_json
from clips.models import ChosenModel

GPU_REPORT = "gpu-report"
NO_FINDER = "Until it can be had, the detector looks at all footage, which is slower and finds fewer animals."

_loaded: dict[Kind, tuple[ModelSpec, Any]] = {}

JOBS = {
    Kind.FINDER: "The quick check for animals",
    Kind.DETECTOR: "Finds animals, people and vehicles",
    Kind.WITNESS: "The second check for people",
    Kind.SIGHT: "Names species by sight",
    Kind.SOUND: "Finds voices and other unwanted sound",
    Kind.BIRDSONG: "Names species by sound",
}


@dataclass(frozen=True)
class Choice:
    spec: ModelSpec
    note: str  # why a better model is not in use
    has_a_better: bool

    @property
    def job(self) -> str:
        return JOBS[self.spec.kind]


@dataclass(frozen=True)
class GpuReport:
    """A `gpu` worker writes it, since the console loads no torch, and may be on another machine."""

    problem: str = ""
    allows_a_larger_detector: bool = False


def report_on_gpu() -> None:
    is_larger = cuda.has_cuda() and _options(Kind.DETECTOR, retry=True)[0] != chosen(Kind.DETECTOR)
    shared_memory.set(GPU_REPORT, GpuReport(cuda.problem(), is_larger), None)


def gpu_report() -> GpuReport:
    with suppress(RedisError):
        return shared_memory.get(GPU_REPORT, GpuReport())
    return GpuReport()


def in_use() -> list[Choice]:
    allows_larger = gpu_report().allows_a_larger_detector
    specs = [(_spec_of(row), row.note) for row in ChosenModel.objects.all()]
    return [Choice(spec, note, spec.has_a_better(cuda=allows_larger)) for spec, note in specs]


def stand_ins() -> list[str]:
    """The titles of the models that are in use although there is a better one."""
    return [model.spec.title for model in in_use() if model.has_a_better]


def chosen(kind: Kind) -> ModelSpec | None:
    row = ChosenModel.objects.filter(kind=kind).first()
    return _spec_of(row) if row else None


def _spec_of(row: ChosenModel) -> ModelSpec:
    """A model that we ship is read from the catalogue, so that it gets this version's calibration."""
    is_users_own = any(file["path"] for file in row.description["files"])
    ours = None if is_users_own else find(Kind(row.kind), row.description["name"])
    return ours or from_json(ModelSpec, row.description)


def use(spec: ModelSpec, note: str = "") -> None:
    values = {"description": to_json(spec), "note": note}
    ChosenModel.objects.update_or_create(kind=spec.kind, defaults=values)


def model_for(kind: Kind) -> tuple[ModelSpec, Any]:
    """The chosen model, loaded once for each process."""
    spec = chosen(kind)
    if spec is None:
        raise ModelUnavailable(f"No {kind} model is set up. Run `wildlife models`.")
    if kind not in _loaded or _loaded[kind][0] != spec:
        if settings.STORAGE and not cache.is_prepared(spec):  # another machine has chosen it
            try:
                cache.prepare(spec)
            except ModelUnavailable as error:
                raise Outage(f"{settings.MACHINE} cannot set up {spec.title}: {error}.") from error
        # One model may do two jobs, and is then loaded once.
        twins = [model for other, model in _loaded.values() if other.folder_name == spec.folder_name]
        _loaded[kind] = spec, twins[0] if twins and cache.is_prepared(spec) else cache.load(spec)
    return _loaded[kind]


def gate_models() -> GateModels:
    finder = model_for(Kind.FINDER)[1] if chosen(Kind.FINDER) else None
    return GateModels(finder, model_for(Kind.DETECTOR)[1], model_for(Kind.WITNESS)[1], tight_crop_px())


def tight_crop_px() -> int:
    """The size at which the species model takes tight crops, or 0 if it takes squares."""
    return spec.input_px if (spec := chosen(Kind.SIGHT)) and spec.tight_crops else 0


def is_settled(kind: Kind) -> bool:
    current = chosen(kind)
    return current is not None and cache.is_prepared(current) and _asked_for(kind, current) in (None, current)


def choose(kind: Kind, say: Callable[[str], None], *, retry: bool = False) -> None:
    """Set up the best model that can be had. Without `retry`, an earlier choice stands."""
    current, options = chosen(kind), _options(kind, retry=retry)
    if kind == Kind.DETECTOR and (problem := cuda.problem()):
        say(f"The GPU is not used. {problem}")
    refusals: dict[str, str] = {}

    def can_be_had(spec: ModelSpec) -> bool:
        if spec.name in refusals:  # as a part of an earlier option
            return False
        if not cache.is_prepared(spec):
            say(f"Setting up {spec.title}. This happens once.")
        try:
            cache.prepare(spec)
        except ModelUnavailable as error:
            refusals[spec.name] = f"{spec.title} is not available: {error}."
            say(refusals[spec.name])
        return spec.name not in refusals

    for spec in options:
        if all(map(can_be_had, (*spec.parts, spec))):
            if spec != current or refusals:
                use(spec, note=" ".join(refusals.values()))
            return
    if kind == Kind.FINDER and not current:
        say(NO_FINDER)
        return
    raise ModelUnavailable(f"No {kind} model could be set up. {' '.join(refusals.values())}")


def _options(kind: Kind, *, retry: bool) -> list[ModelSpec]:
    """The models to try, in order."""
    current = chosen(kind)
    if current and not (retry and current.has_a_better(cuda=_has_cuda_for(kind))):
        asked, options = _asked_for(kind, current), [current]
    else:
        asked, options = _asked_for(kind, None), preferences(kind, cuda=_has_cuda_for(kind))
        if current and not current.stand_in:  # it is still better than a stand-in
            options[1:] = [current]
    if asked and kind == Kind.DETECTOR and settings.DETECTOR:
        return [asked]
    first = [asked, *filter(_is_supplied, asked.parts if asked != current else ())] if asked else []
    return [*first, *(spec for spec in options if spec not in first)]


def _has_cuda_for(kind: Kind) -> bool:
    """Asking loads torch, so it is asked only for the detector, whose choice depends on it."""
    return kind == Kind.DETECTOR and cuda.has_cuda()


def _asked_for(kind: Kind, preferred: ModelSpec | None) -> ModelSpec | None:
    """The model that the user named, or whose weights they put in their models folder."""
    if kind == Kind.DETECTOR and settings.DETECTOR:
        return _named_detector(settings.DETECTOR)
    first_choices = (spec for spec in CATALOGUE.values() if spec.kind == kind and not spec.stand_in)
    supplied = list(filter(_is_supplied, first_choices))
    if len(supplied) > 1:
        liked = (preferred, *preferences(kind, cuda=_has_cuda_for(kind)), *supplied)
        return next(spec for spec in liked if spec in supplied)
    return supplied[0] if supplied else None


def _is_supplied(spec: ModelSpec) -> bool:
    return any(own_copy(part, file) for part in (spec, *spec.parts) for file in part.files)


def _named_detector(name: str) -> ModelSpec:
    detectors = {spec.name: spec for spec in DETECTORS}
    checkpoint = (settings.MODELS_DIR or Path.cwd()) / Path(name).expanduser()
    if name in detectors:
        return detectors[name]
    if checkpoint.is_file():
        return own_detector(checkpoint)
    raise ModelUnavailable(
        f"WILDLIFE_DETECTOR={name} is neither a YOLO checkpoint file nor one of {', '.join(detectors)}."
    )
