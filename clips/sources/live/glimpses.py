"""The bounded queue from each camera to the detector, and the detector's turn at all of them."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np
from celery import current_app
from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.db.models import F, Max
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from clips.editing.coverage import FAINT
from clips.findings import Subject
from clips.gate.change import cells_in
from clips.gate.fixed_objects import recognise
from clips.inference.catalogue import Kind
from clips.inference.choice import model_for
from clips.inference.protocols import Detector
from clips.masks import fixed_objects_of
from clips.media import stills
from clips.models import Feed, Glimpse, Pause
from clips.sources.live.motion import Moved
from clips.sources.live.visits import Verdict
from clips.stages import Priority, Stage

MOST_WAITING = 120
TURN = "detector-turn-for-cameras"
# After its turn, the worker is given this long to pick up a slice of the backlog.
REST_S = 1


def offer(feed_id: int, piece: int, frames: Sequence[Moved]) -> None:
    Glimpse.objects.bulk_create(
        Glimpse(feed_id=feed_id, piece=piece, jpeg=one.jpeg, changed_cells=one.changed_cells)
        for one in frames
    )


def drop_excess(feed_id: int, oldest_piece: int) -> None:
    """The newest frames win. A piece that loses one loses all, and has no verdict."""
    queue = Glimpse.objects.filter(feed=feed_id)
    waiting = list(queue.filter(has_animal=None).order_by("-pk").values_list("piece", flat=True))
    if losers := {*waiting[MOST_WAITING:], *(piece for piece in waiting if piece < oldest_piece)}:
        count_dropped(feed_id, sum(piece in losers for piece in waiting))
        queue.filter(piece__in=losers).delete()


def count_dropped(feed_id: int, frames: int) -> None:
    Feed.objects.filter(pk=feed_id).update(dropped_frames=F("dropped_frames") + frames)


def verdicts(feed_id: int) -> dict[int, Verdict]:
    """One animal settles a piece. Otherwise it is new until all its frames have been checked."""
    answers = defaultdict(list)
    for piece, has_animal in Glimpse.objects.filter(feed=feed_id).values_list("piece", "has_animal"):
        answers[piece].append(has_animal)
    return {
        piece: Verdict.ANIMAL if any(own) else Verdict.NEW if None in own else Verdict.IDLE
        for piece, own in answers.items()
    }


def ask_for_turn() -> None:
    """One message at a time, however many cameras there are. If it is lost, the claim lapses."""
    with suppress(RedisError, BrokerError):
        if cache.add(TURN, True, lapse_s := 4 * settings.SLICE_S):
            current_app.send_task(
                "clips.tasks.look_at_cameras",
                queue="gpu",
                priority=Priority.URGENT,
                expires=lapse_s,
                ignore_result=True,
            )


def take_turn() -> None:
    """No longer than a slice of the backlog gets. Camera by camera, each one's newest frame first."""
    deadline = time.monotonic() + settings.SLICE_S
    try:
        while time.monotonic() < deadline and not Pause.holding(Stage.GATE).exists():
            newest = Glimpse.objects.filter(has_animal=None).values("feed").annotate(newest=Max("pk"))
            if not (ids := list(newest.values_list("newest", flat=True))):
                break
            for glimpse in Glimpse.objects.filter(pk__in=ids).select_related("feed__camera__area"):
                _answer(glimpse, _shows_moving_animal(glimpse, model_for(Kind.DETECTOR)[1]))
    finally:
        cache.set(TURN, True, REST_S)


@transaction.atomic
def _answer(glimpse: Glimpse, has_animal: bool) -> None:
    # One animal settles its piece.
    settled = {"feed": glimpse.feed, "piece": glimpse.piece} if has_animal else {"pk": glimpse.pk}
    Glimpse.objects.filter(**settled).update(has_animal=has_animal, jpeg=b"")
    Feed.objects.filter(pk=glimpse.feed_id).update(checks=F("checks") + 1)


def _shows_moving_animal(glimpse: Glimpse, detector: Detector) -> bool:
    """A faint one will do: the gate judges the clip again, while an idle piece is gone for good."""
    camera, picture = glimpse.feed.camera, stills.from_jpeg(glimpse.jpeg)
    image = cv2.resize(picture, detector.input_size(picture.shape[1::-1]), interpolation=cv2.INTER_AREA)
    least, masks = FAINT * camera.area.tuning().animal_confidence, camera.masks.as_values()
    return any(
        found.subject == Subject.ANIMAL
        and found.confidence >= least
        and cells_in(np.array(glimpse.changed_cells), found.box).any()
        and not masks.ignores(recognise(found, image, fixed_objects_of(camera)))
        for found in detector.detect([image])[0]
    )
