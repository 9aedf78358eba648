"""Queues each camera's frames with motion for the detector, and has it check them. The queue is bounded."""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np
from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import F, Max
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from clips.coordination import pacing
from clips.corrections.masks import fixed_objects_of
from clips.detection.change import cells_in
from clips.detection.fixed_objects import recognise
from clips.editing.boxes import Box
from clips.editing.coverage import FAINT
from clips.editing.findings import Subject
from clips.inference.catalogue import Kind
from clips.inference.choice import model_for
from clips.inference.protocols import Detector
from clips.media import stills
from clips.models import Feed, MotionFrame, Pause
from clips.models.stages import Priority, Stage
from clips.sources.live.motion import Moved
from clips.sources.live.visits import Verdict

MOST_WAITING = 120
TURN = "detector-turn-for-cameras"
# After its turn, the worker is given this long to pick up a slice of the backlog.
REST_S = 1


def enqueue(feed_id: int, piece: int, frames: Sequence[Moved]) -> None:
    MotionFrame.objects.bulk_create(
        MotionFrame(feed_id=feed_id, piece=piece, jpeg=one.jpeg, changed_cells=one.changed_cells)
        for one in frames
    )


def drop_excess(feed_id: int, oldest_piece: int) -> None:
    """Drops the oldest frames. A piece that loses one frame loses them all, and counts as unexamined."""
    queue = MotionFrame.objects.filter(feed=feed_id)
    waiting = list(queue.filter(has_animal=None).order_by("-pk").values_list("piece", flat=True))
    if losers := {*waiting[MOST_WAITING:], *(piece for piece in waiting if piece < oldest_piece)}:
        count_dropped(feed_id, sum(piece in losers for piece in waiting))
        queue.filter(piece__in=losers).delete()


def count_dropped(feed_id: int, frames: int) -> None:
    Feed.objects.filter(pk=feed_id).update(dropped_frames=F("dropped_frames") + frames)


def verdicts(feed_id: int) -> dict[int, Verdict]:
    """Each piece's verdict. One animal decides it; otherwise it is new until all its frames are checked."""
    answers = defaultdict(list)
    for piece, has_animal in MotionFrame.objects.filter(feed=feed_id).values_list("piece", "has_animal"):
        answers[piece].append(has_animal)
    return {
        piece: Verdict.ANIMAL if any(own) else Verdict.NEW if None in own else Verdict.MOTION
        for piece, own in answers.items()
    }


def animals_in(feed_id: int, piece: int) -> tuple[list[Box], np.ndarray] | None:
    """Where the detector found them, and in which picture."""
    frame = MotionFrame.objects.filter(feed=feed_id, piece=piece, has_animal=True).exclude(animals=[]).first()
    return ([Box(*edges) for edges in frame.animals], stills.from_jpeg(frame.jpeg)) if frame else None


def ask_detector() -> None:
    """Sends one message at a time for all cameras. If it is lost, its cache key expires and another goes."""
    with suppress(RedisError, BrokerError):
        if pacing.take_turn(TURN, lapse_s := 4 * settings.SLICE_S):
            current_app.send_task(
                "clips.tasks.check_motion_frames",
                queue="gpu",
                priority=Priority.URGENT,
                expires=lapse_s,
                ignore_result=True,
            )


def check_waiting() -> None:
    """Works for at most one slice, taking the cameras in turn, and each one's newest frame first."""
    deadline = time.monotonic() + settings.SLICE_S
    try:
        while time.monotonic() < deadline and not Pause.holding(Stage.GATE).exists():
            newest = MotionFrame.objects.filter(has_animal=None).values("feed").annotate(newest=Max("pk"))
            if not (ids := list(newest.values_list("newest", flat=True))):
                break
            for frame in MotionFrame.objects.filter(pk__in=ids).select_related("feed__camera__area"):
                _answer(frame, _moving_animals(frame, model_for(Kind.DETECTOR)[1]))
    finally:
        pacing.end_turn(TURN, after_s=REST_S)


@transaction.atomic
def _answer(frame: MotionFrame, animals: list[Box]) -> None:
    own = MotionFrame.objects.filter(pk=frame.pk)
    if animals:  # which settles its piece
        others = MotionFrame.objects.filter(feed=frame.feed, piece=frame.piece).exclude(pk=frame.pk)
        others.update(has_animal=False, jpeg=b"")
        own.update(has_animal=True, animals=animals)
    else:
        own.filter(has_animal=None).update(has_animal=False, jpeg=b"")
    Feed.objects.filter(pk=frame.feed_id).update(checks=F("checks") + 1)


def _moving_animals(frame: MotionFrame, detector: Detector) -> list[Box]:
    """A faint detection will do, as the gate judges the clip again."""
    camera, picture = frame.feed.camera, stills.from_jpeg(frame.jpeg)
    image = cv2.resize(picture, detector.input_size(picture.shape[1::-1]), interpolation=cv2.INTER_AREA)
    least, masks = FAINT * camera.area.tuning().animal_confidence, camera.masks.as_values()
    return [
        found.box
        for found in detector.detect([image])[0]
        if found.subject == Subject.ANIMAL
        and found.confidence >= least
        and cells_in(np.array(frame.changed_cells), found.box).any()
        and not masks.ignores(recognise(found, image, fixed_objects_of(camera)))
    ]
