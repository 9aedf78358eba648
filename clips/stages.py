"""The stages of a clip, and what each one needs first."""

from collections.abc import Iterable
from enum import IntEnum

from django.db import models


class Stage(models.TextChoices):
    INTAKE = "intake", "Intake"
    GATE = "gate", "Gate"
    SIGHT = "sight", "Species by sight"
    BIRDSONG = "birdsong", "Species by sound"
    SOUND = "sound", "Unwanted sound"
    PLAN = "plan", "Plan"
    CAPTIONS = "captions", "Captions"
    RENDER = "render", "Render"
    EVENTS = "events", "Events"
    BROADCAST = "broadcast", "Broadcast copy"
    HIGHLIGHTS = "highlights", "Highlights"


# Steps run in order; the stages within a step run side by side.
STEPS = [
    [Stage.INTAKE],
    [Stage.GATE],
    [Stage.SIGHT, Stage.BIRDSONG, Stage.SOUND],
    [Stage.PLAN],
    [Stage.CAPTIONS],
    [Stage.RENDER],
    [Stage.EVENTS, Stage.BROADCAST, Stage.HIGHLIGHTS],
]
NAMING = {Stage.SIGHT, Stage.BIRDSONG}
# A clip is ready even if these fail.
EXTRAS = set(STEPS[-1])
STEP_OF = {stage: number for number, step in enumerate(STEPS) for stage in step}


class Priority(IntEnum):
    """Redis serves the lowest first."""

    URGENT = 0  # an operator is waiting
    STARTED = 3  # finish a clip before the next is begun
    BACKLOG = 6


def queue_of(stage: str) -> str:
    return "gpu" if stage in (Stage.GATE, Stage.SIGHT) else "cpu"


def with_dependants(stages: Iterable[Stage]) -> list[Stage]:
    chosen = set(stages)
    first = min(STEP_OF[stage] for stage in chosen)
    return [stage for stage in Stage if stage in chosen or STEP_OF[stage] > first]
