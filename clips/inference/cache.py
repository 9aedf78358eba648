"""Fetched and converted models, in the user's cache folder, where every home finds them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.module_loading import import_string
from filelock import FileLock

from clips.errors import ModelUnavailable, Outage
from clips.inference.catalogue import Kind, ModelSpec
from clips.inference.download import fetch

# Lists the jobs whose trials the model has passed, as this version has converted it.
ACCEPTED = "accepted"


def folder_of(spec: ModelSpec) -> Path:
    return settings.MODEL_CACHE / spec.folder_name


def is_prepared(spec: ModelSpec) -> bool:
    return spec.kind in _accepted_for(spec) and all(map(is_prepared, spec.parts))


def _accepted_for(spec: ModelSpec) -> set[Kind]:
    accepted = folder_of(spec) / ACCEPTED
    return set(map(Kind, accepted.read_text().split())) if accepted.exists() else set()


def accept(spec: ModelSpec) -> None:
    with (folder_of(spec) / ACCEPTED).open("a") as file:
        print(spec.kind, file=file)


def prepare(spec: ModelSpec, *, again: bool = False) -> None:
    """Fetch the model, convert it, and accept it only if it passes a trial."""
    for part in spec.parts:
        prepare(part, again=again)
    folder = folder_of(spec)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if is_prepared(spec) and not again:
            return
        jobs = _accepted_for(spec)
        if again or not jobs:
            (folder / ACCEPTED).unlink(missing_ok=True)
            for weights in spec.files:
                fetch(spec, weights, folder)
            with _as_unavailable():
                if hasattr(backend := import_string(spec.backend), "convert"):
                    backend.convert(spec, folder)
        for kind in (jobs | {spec.kind}) - _accepted_for(spec):
            try_out(replace(spec, kind=kind))
            accept(replace(spec, kind=kind))


def try_out(spec: ModelSpec) -> None:
    from clips.inference.trials import TRIALS

    with _as_unavailable():
        TRIALS[spec.kind](import_string(spec.backend)(spec, folder_of(spec)))


@contextmanager
def _as_unavailable() -> Iterator[None]:
    try:
        yield
    except ModelUnavailable:
        raise
    except Exception as error:
        raise ModelUnavailable(f"it could not be loaded ({type(error).__name__}: {error})") from error


def load(spec: ModelSpec) -> Any:
    remedy = "Run `wildlife models --repair`."
    if not is_prepared(spec):
        raise ModelUnavailable(f"{spec.title} is missing from the model cache. {remedy}")
    try:
        return import_string(spec.backend)(spec, folder_of(spec))
    except Exception as error:
        if type(error).__name__ == "OutOfMemoryError":  # torch's, which is not to be imported here
            raise Outage(f"The GPU has no memory free for {spec.title}.") from error
        raise ModelUnavailable(f"{spec.title} could not be loaded ({error}). {remedy}") from error
