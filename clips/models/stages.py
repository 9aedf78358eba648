from enum import IntEnum

from django.db import models


class Stage(models.TextChoices):
    INTAKE = "intake", "Reading the file"
    GATE = "gate", "Looking for animals"
    SIGHT = "sight", "Naming by sight"
    BIRDSONG = "birdsong", "Naming by sound"
    SOUND = "sound", "Listening for voices"
    PLAN = "plan", "Choosing the cuts"
    CAPTIONS = "captions", "Captions"
    RENDER = "render", "Making the clip"
    FRAMING = "framing", "Checking the close-ups"
    EVENTS = "events", "Best pictures and messages"
    BROADCAST = "broadcast", "Preparing for the channel"
    HIGHLIGHTS = "highlights", "Highlights"


class Priority(IntEnum):
    """Redis serves the lowest first."""

    URGENT = 0  # an operator is waiting
    STARTED = 3  # finish a clip before the next is begun
    FRESH = 6  # the first files of whatever has just been sent
    BACKLOG = 9  # at which the cameras take turns
