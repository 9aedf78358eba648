"""All that an operator can pause, each by the name that the console's forms send."""

from clips.corrections import areas
from clips.models import Area, CardSettings, Pause
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.sources.cards import controls

ALL_STAGES, CARDS = "all", "cards"


def choices() -> dict[str, str]:
    inboxes = {_inbox_of(area): f"{area}'s inbox" for area in Area.objects.all()}
    return {ALL_STAGES: "All processing", CARDS: "Card imports", **inboxes, **dict(Stage.choices)}


def in_force() -> dict[str, str]:
    """Those of `choices` that are paused. A fresh start's pause is not among them, as it ends by itself."""
    stages = list(Pause.objects.filter(stage__in=Stage.values).values_list("stage", flat=True))
    names = [ALL_STAGES] if len(stages) == len(Stage) else stages
    names += [CARDS] * CardSettings.load().paused
    names += map(_inbox_of, Area.objects.filter(inbox_paused=True))
    return {name: label for name, label in choices().items() if name in names} if names else {}


def change(name: str, *, paused: bool) -> None:
    if name == CARDS:
        controls.pause(paused=paused)
    for area in Area.objects.all():
        if name == _inbox_of(area):
            areas.pause_inbox(area, paused=paused)
    for stage in Stage:
        if name in (stage, ALL_STAGES):
            (dispatch.pause if paused else dispatch.resume)(stage)


def _inbox_of(area: Area) -> str:
    return f"inbox-{area.pk}"
