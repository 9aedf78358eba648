"""The state of one thing that must keep working."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from clips.models import Event


class State(Enum):
    WELL = auto()
    TROUBLE = auto()
    STARTING = auto()  # it becomes trouble if it lasts
    WORKING = auto()  # it becomes trouble if its `progress` stops changing
    UNKNOWN = auto()  # it counts as whatever it last was


@dataclass(frozen=True)
class Condition:
    kind: Event.Kind
    name: str
    state: State
    well_text: str
    trouble_text: str
    remedy: str = ""
    # The console's page for the remedy. It is lazy, so that `deliver` need not load every page.
    url: Any = ""
    area_id: int | None = None
    progress: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.kind, self.name


def well_if(is_well: object) -> State:
    return State.WELL if is_well else State.TROUBLE
