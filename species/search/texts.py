"""Gets a description's vector from the one place that has the text model loaded.

That is a thread of housekeeping, and not a job, as each worker may be a minute from the end of its slice.
Nothing here is a record: a question that is lost is asked again by the next search.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty

import numpy as np
from celery import current_app
from django.conf import settings
from django.core.cache import cache
from django.utils.module_loading import import_string
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from clips.errors import ModelUnavailable
from clips.fingerprints import fingerprint
from clips.inference import cache as model_cache
from clips.inference import choice
from clips.inference.catalogue import Kind, ModelSpec

QUEUE = "descriptions"
TEMPLATE = "a trail camera photo of {}."
# A picture's likeness to these is taken off its score, or a typical picture would match any words.
ANYTHING = ("", "an animal")
# In the cache, these stand for an answer that has not come.
ASKED, FAILED = "asked", "failed"
ASKED_FOR_S, KEPT_S, POLL_S = 60, 24 * 3600, 0.02
Reader = Callable[[str], np.ndarray]
# Gives a text's vector, or None if it is not ready. It raises ModelUnavailable if it will not be.
Source = Callable[[ModelSpec, str], np.ndarray | None]


def from_housekeeping(spec: ModelSpec, text: str, wait_s: float = 1.5) -> np.ndarray | None:
    key, until = _key(spec, text), time.monotonic() + wait_s
    try:
        if cache.add(key, ASKED, ASKED_FOR_S):
            with current_app.connection_for_write(transport_options={"max_retries": 0}) as broker:
                broker.SimpleQueue(QUEUE, no_ack=True).put([key, text])
        while (answer := cache.get(key)) == ASKED and time.monotonic() < until:
            time.sleep(POLL_S)
    except (RedisError, BrokerError) as error:
        raise ModelUnavailable("Redis is not answering.") from error
    if answer == FAILED:
        raise ModelUnavailable(f"{spec.title} could not be loaded. Run `wildlife models --repair`.")
    return np.array(answer, np.float32) if isinstance(answer, list) else None


@contextmanager
def reading(spec: ModelSpec) -> Iterator[Reader]:
    """Loads the text model for the length of the block."""
    if settings.STORAGE:  # another machine may have chosen it
        model_cache.prepare(spec)
    with import_string(spec.backend).reading_texts(spec, model_cache.folder_of(spec)) as embed:
        anything = np.mean([embed(TEMPLATE.format(text)) for text in ANYTHING], axis=0)
        yield lambda text: embed(TEMPLATE.format(text)) - anything


def answer_until_idle() -> None:
    """The model is loaded for the first question, and unloaded once none has come for a while."""
    with current_app.connection_for_read() as broker, ExitStack() as loaded, suppress(Empty):
        questions, reader_of = broker.SimpleQueue(QUEUE, no_ack=True), None
        while True:
            key, text = questions.get(timeout=settings.IDLE_S).payload
            spec = choice.chosen(Kind.WITNESS)
            if not spec or key != _key(spec, text) or cache.get(key) != ASKED:
                continue  # nobody waits for it any more
            try:
                if spec != reader_of:
                    loaded.close()
                    read, reader_of = loaded.enter_context(reading(spec)), spec
                cache.set(key, read(text).tolist(), KEPT_S)
            except ModelUnavailable:
                cache.set(key, FAILED, ASKED_FOR_S)
                raise


def _key(spec: ModelSpec, text: str) -> str:
    return f"description:{fingerprint((spec.name, text))}"
