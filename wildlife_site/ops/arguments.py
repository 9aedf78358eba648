"""What several commands take."""

from collections.abc import Callable

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from clips.models import Area


def area_named(name: str | None, say: Callable[[str], object]) -> Area:
    """It is made if it is new. With no name, the first area."""
    if not name:
        return Area.objects.default()
    if area := Area.objects.named(name):
        return area
    area = Area(name=name.strip())
    try:
        area.full_clean()
    except ValidationError as error:
        raise CommandError(f"--area: {' '.join(error.messages)}") from error
    area.save()
    say(f"Made the area {area}, in the time zone {area.time_zone}.")
    return area
