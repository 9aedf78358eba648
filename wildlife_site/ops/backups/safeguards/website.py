"""What the website leaves out, who may look at it, and where it is kept."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from clips.fingerprints import fingerprint
from wildlife_site.website.models import Copy, Website

SWITCHES = ("shows_camera", "shows_area", "is_on_network")


@dataclass(frozen=True)
class State:
    delay_days: int = 0
    switched_on: list[str] = field(default_factory=list)
    family_key: str = ""  # its hash
    places: list[str] = field(default_factory=list)  # without their secrets


def read() -> State:
    website = Website.load()
    return State(
        website.delay_days,
        [name for name in SWITCHES if getattr(website, name)],
        fingerprint(website.family_key),
        [str(copy) for copy in Copy.objects.filter(enabled=True)],
    )


def apply(saved: State) -> Iterator[str]:
    """Yields what an operator should be told."""
    website, copies = Website.load(), {str(copy): copy.pk for copy in Copy.objects.all()}
    switched_off = dict.fromkeys(set(SWITCHES) - set(saved.switched_on), False)
    Website.change(delay_days=max(website.delay_days, saved.delay_days), **switched_off)
    if website.family_key and fingerprint(website.family_key) != saved.family_key:
        Website.change(family_key="", is_on_network=False)
        yield "The family's link was changed after the backup, so none works now. Make a new one."
    Copy.objects.exclude(pk__in=[copies.get(place, 0) for place in saved.places]).update(enabled=False)
    for place in set(saved.places) - copies.keys():
        yield (
            f"The website in {place} is newer than the backup. "
            "Nothing can be taken down from it until you add it again."
        )
