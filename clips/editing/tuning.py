"""Every number, list and switch that steers the pipeline, with its default, limits and help."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Confidence = Annotated[float, Field(ge=0.05, le=1)]
Seconds = Annotated[float, Field(ge=0, le=60)]
HIGHEST_PERSON_CONFIDENCE = 0.8

UnwantedSound = Literal["dog", "aircraft", "vehicle", "power_tool", "music"]


def setting(default: Any, group: str, help_text: str, **limits: Any) -> Any:
    return Field(default, description=help_text, json_schema_extra={"group": group}, **limits)


class Tuning(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    settle_s: float = setting(
        5, "Inbox", "A file is taken once it has not changed for this many seconds.", ge=1, le=3600
    )

    visit_before_s: Seconds = setting(5, "Live cameras", "Seconds recorded before a visit, at least.")
    visit_gap_s: float = setting(
        10,
        "Live cameras",
        "A visit ends when no animal has been in view for this many seconds.",
        ge=2,
        le=300,
    )
    longest_visit_s: float = setting(
        300, "Live cameras", "A longer visit is split into several clips.", ge=10, le=3600
    )

    burst_gap_s: float = setting(
        15,
        "Photos",
        "A camera's photos are one burst while they are at most this many seconds apart.",
        ge=1,
        le=300,
    )

    animal_confidence: Confidence = setting(
        0.35,
        "Animals",
        "How sure a model must be of an animal, from 0 to 1. Lower keeps more, and more wind.",
    )
    keep_before_s: Seconds = setting(2, "Animals", "Seconds kept before an animal.")
    keep_after_s: Seconds = setting(4, "Animals", "Seconds kept after an animal.")
    min_detections: int = setting(
        2,
        "Animals",
        "How often an animal must be seen in a stretch. The footage is usually checked every 2 seconds.",
        ge=1,
        le=100,
    )
    min_kept_s: float = setting(3, "Animals", "A clip with fewer seconds kept is discarded.", ge=0.5, le=600)

    learn_stumps: bool = setting(
        True,
        "Animals",
        "Hold back an animal that looks the same on three days, and ask whether it is a stump.",
    )

    person_confidence: float = setting(
        0.15,
        "People",
        "How sure either check for people must be, from 0 to 1. Lower is safer.",
        ge=0.05,
        le=HIGHEST_PERSON_CONFIDENCE,
    )
    person_buffer_s: float = setting(4, "People", "Seconds removed on each side of a person.", ge=0.5, le=60)
    person_bridge_s: Seconds = setting(6, "People", "A shorter gap between two removals is removed too.")
    cut_moving_vehicles: bool = setting(True, "People", "A moving vehicle counts as a person.")
    checks_per_second: float = setting(
        4,
        "People",
        "How often to check as someone comes or goes. Rain or wind gets this too, but five at the least.",
        ge=4,
        le=60,
    )
    hold_apes: bool = setting(
        True,
        "People",
        "Hold a clip that seems to show an ape, unless the area lists one: it may be a person.",
    )

    cut_shake: bool = setting(True, "Shake", "Cut the stretches in which the camera jerks.")
    shake_limit: float = setting(
        0.02,
        "Shake",
        "The largest jerk kept, as a share of the frame. Steady is under 0.008, bad is over 0.045.",
        ge=0.005,
        le=0.5,
    )

    unwanted_sounds: tuple[UnwantedSound, ...] = setting(
        ("dog", "aircraft", "vehicle", "power_tool", "music"),
        "Sound",
        "Any of dog, aircraft, vehicle, power tool and music, or “none”.",
    )
    sound_confidence: Confidence = setting(0.4, "Sound", "How sure the model must be of one of those sounds.")
    voice_confidence: float = setting(
        0.1, "Sound", "For any voice, such as a shout or a laugh. Lower is safer.", ge=0.05, le=0.8
    )
    voice_activity_confidence: float = setting(
        0.5, "Sound", "For spoken words, which a second model listens for. Lower is safer.", ge=0.05, le=0.9
    )
    wary_factor: float = setting(
        0.5,
        "Sound",
        "Near a person or a voice, 0.5 means being only half as sure of a voice. 1 changes nothing.",
        ge=0.1,
        le=1,
    )
    sound_margin_s: float = setting(1, "Sound", "Seconds replaced on each side of a sound.", ge=0.25, le=30)
    replacement: Literal["in_clip_first", "filler_only", "in_clip_only"] = setting(
        "in_clip_first", "Sound", "Where replacement sound comes from. Generated ambience is the last resort."
    )
    crossfade_ms: int = setting(50, "Sound", "The sound fades over this time at each join.", ge=10, le=200)
    keep_wild_canid_calls: bool = setting(
        True, "Sound", "Leave barks, howls and screams alone while a fox, coyote or wolf is on screen."
    )
    replace_all_sound: bool = setting(False, "Sound", "Publish none of the camera's own sound.")

    sight_confidence: Confidence = setting(0.5, "Species", "How sure a name by sight must be.")
    name_by_sound: bool = setting(
        True, "Species", "Name birds with BirdNET, which is for non-commercial use only."
    )
    birdsong_confidence: Confidence = setting(0.5, "Species", "How sure a name by sound must be.")
    unplaced_confidence: Confidence = setting(
        0.8,
        "Species",
        "Until an area has its coordinates, any species could live there, so names must be surer.",
    )

    max_width: int = setting(3840, "Published clips", "Wider footage is scaled down.", ge=320, le=3840)

    hold_for_approval: bool = setting(
        False, "Published clips", "Publish no new clip until an operator has approved it."
    )

    highlights: bool = setting(
        True, "Highlights", "Make highlights of new species, and of those that you list."
    )
    highlight_species: str = setting("", "Highlights", "Species or groups, one on each line.")
    new_species_days: float = setting(
        14, "Highlights", "A species is new if the area has not seen it for this many days.", ge=0.1, le=3650
    )
    new_species_confidence: Confidence = setting(
        0.7, "Highlights", "How sure a new species' name must be, unless you confirm it."
    )
    highlight_before_s: Seconds = setting(5, "Highlights", "Seconds taken before the sighting.")
    highlight_after_s: Seconds = setting(10, "Highlights", "Seconds taken after the sighting.")
    longest_highlight_s: float = setting(
        180, "Highlights", "A longer one ends here. Its Short lasts at most 30.", ge=5, le=900
    )
    vertical_highlights: bool = setting(
        True, "Highlights", "Also make a 1080x1920 version that follows the animal."
    )
    highlight_captions: bool = setting(
        True, "Highlights", "Show the title, the names and the logo in the picture."
    )

    @property
    def person_reach_s(self) -> float:
        """How far away in time a person can still change a cut."""
        return 2 * self.person_buffer_s + self.person_bridge_s

    def overridden(self, values: dict[str, Any]) -> Self:
        return self.model_validate(self.model_dump() | values)
