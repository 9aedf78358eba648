"""What each area hides, never airs and leaves on its cards, and its cameras' blurs and crops."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from clips.corrections import areas, masks
from clips.editing.boxes import Box
from clips.editing.corrections import Masks
from clips.editing.tuning import Tuning
from clips.models import Area, Camera, Mask, SiteTuning
from species.taxonomy import lists

# For each setting that keeps people and voices out, what picks the safer of two values.
SAFER: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(
        ("person_confidence", "voice_confidence", "voice_activity_confidence", "wary_factor"), min
    ),
    **dict.fromkeys(("person_buffer_s", "person_bridge_s", "checks_per_second", "sound_margin_s"), max),
    **dict.fromkeys(("cut_moving_vehicles", "hold_apes", "replace_all_sound", "hold_for_approval"), max),
}
# From taking no card unasked, to wiping every one.
NEW_CARDS = Area.NewCards.values
PLAIN_FIELDS = ("name", "inbox", "time_zone", "latitude", "longitude", "species_list", "never_aired")
SWITCHES = ("airs_photos", "wipes_photos", "new_cards", "inbox_paused")


@dataclass(frozen=True)
class CameraState:
    names: list[str]  # its own, and then those that it has had
    first_clip_sha256: str  # of those that it recorded itself
    hidden: Masks
    fixed_objects: list[Box]


@dataclass(frozen=True)
class AreaState:
    """A restore gives ids out again, so an area is known by its inbox or name, and a camera by its names."""

    fields: dict[str, Any]
    settings: dict[str, Any]
    cameras: list[CameraState]  # those that have masks


@dataclass(frozen=True)
class State:
    settings: dict[str, Any]
    areas: list[AreaState]


def read() -> State:
    site = SiteTuning.tuning()
    return State(site.model_dump(include=set(SAFER)), [_read_area(area, site) for area in Area.objects.all()])


def apply(saved: State) -> Iterator[str]:
    """Yields what an operator should be told."""
    if safer := _safer(SiteTuning.tuning(), saved.settings):
        SiteTuning(overrides=SiteTuning.load().overrides | safer).save()
    for state in saved.areas:
        fields = state.fields
        found = {
            *Area.objects.filter(inbox=fields["inbox"]),
            *filter(None, [Area.objects.named(fields["name"])]),
        }
        found = found or {camera.area for own in state.cameras for camera in _with_its_first_clip(own)}
        if not found and (state.cameras or fields["never_aired"]):
            found = {Area.objects.create(**{name: fields[name] for name in PLAIN_FIELDS})}
            yield f"The area {fields['name']} is newer than the backup. Check its settings."
        for area in found:
            yield from _tighten(area, state)
            _give_masks(area, state.cameras)


def _tighten(area: Area, state: AreaState) -> Iterator[str]:
    fields = state.fields
    area.overrides |= _safer(area.tuning(), state.settings)
    if set(fields["never_aired"].splitlines()) - set(area.never_aired.splitlines()):
        # The list may use names that only the area's own species list explains.
        area.species_list = fields["species_list"]
        lines = [*area.never_aired.splitlines(), *fields["never_aired"].splitlines()]
        area.never_aired = _first_that_reads(["\n".join(dict.fromkeys(lines)), fields["never_aired"]], area)
    area.airs_photos &= fields["airs_photos"]
    area.wipes_photos &= fields["wipes_photos"]
    area.new_cards = min(area.new_cards, fields["new_cards"], key=NEW_CARDS.index)
    if area.inbox != fields["inbox"] and not area.inbox_paused:
        yield f"The inbox of {area} is {area.inbox_path} again, so it has been paused."
    area.inbox_paused |= fields["inbox_paused"] or area.inbox != fields["inbox"]
    areas.save(area)


def _first_that_reads(texts: list[str], area: Area) -> str:
    """Two lists that were typed in different forms may not make one."""
    for text in texts:
        with suppress(lists.ListError):
            lists.Selection(text, area)
            break
    return text


def _safer(tuning: Tuning, saved: dict[str, Any]) -> dict[str, Any]:
    """The saved settings that are safer than this tuning's."""
    own = tuning.model_dump()
    safest = {name: SAFER[name](own[name], value) for name, value in saved.items() if name in SAFER}
    return {name: value for name, value in safest.items() if value != own[name]}


def _read_area(area: Area, site: Tuning) -> AreaState:
    return AreaState(
        {name: getattr(area, name) for name in (*PLAIN_FIELDS, *SWITCHES)},
        site.overridden(area.overrides).model_dump(include=set(SAFER)),
        list(map(_read_camera, area.cameras.filter(masks__isnull=False).distinct())),
    )


def _read_camera(camera: Camera) -> CameraState:
    own_clips = camera.clips.filter(moved_from=None).order_by("pk")
    return CameraState(
        [camera.name, *camera.former_names.values_list("name", flat=True)],
        own_clips.values_list("sha256", flat=True).first() or "",
        camera.masks.hiding().as_values(),
        [mask.box for mask in camera.masks.filter(kind=Mask.Kind.FIXED_OBJECT).defer("picture")],
    )


def _with_its_first_clip(state: CameraState) -> list[Camera]:
    return list(Camera.objects.filter(clips__sha256=state.first_clip_sha256, clips__moved_from=None))


def _give_masks(area: Area, states: list[CameraState]) -> None:
    """Footage under any of a camera's names must reach one that has its masks."""
    still_fixed = [box for state in states for box in state.fixed_objects]
    for mask in Mask.objects.filter(camera__area=area, kind=Mask.Kind.FIXED_OBJECT):
        if mask.box not in still_fixed:
            masks.forget_fixed_object(mask)
    for state in (state for state in states if state.hidden != Masks()):
        cameras = list(filter(None, map(area.find_camera, state.names)))
        cameras = cameras or [camera for camera in _with_its_first_clip(state) if camera.area == area]
        cameras = cameras or [area.camera(state.names[0])]
        for name in state.names:
            if not area.find_camera(name):
                cameras[0].former_names.create(name=name)
        for camera in cameras:
            masks.hide_as_well(camera, state.hidden)
