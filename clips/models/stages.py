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


class Priority(IntEnum):
    """Redis serves the lowest first."""

    URGENT = 0  # an operator is waiting
    STARTED = 3  # finish a clip before the next is begun
    BACKLOG = 6
