"""Filters clips by whether the sun was up. The database works it out, so a corrected clock counts at once."""

import math
from datetime import datetime
from typing import Any, Literal

from django.db.models import Case, FloatField, Func, Q, When
from django.db.models.functions import Cos, Sin
from django.db.models.lookups import GreaterThan, LessThanOrEqual

from clips.models import Area

Light = Literal["day", "night"]
TILT = math.radians(23.44)
# The air bends light, so the sun rises when its centre is this far below the horizon.
SUNRISE = math.radians(-0.83)


class DaysSince2000(Func):
    """Counted from noon on the first of January, as astronomers do."""

    template = "(julianday(%(expressions)s) - 2451545.0)"
    output_field = FloatField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "(EXTRACT(EPOCH FROM %(expressions)s)::float / 86400 - 10957.5)"
        return self.as_sql(compiler, connection, template=template, **context)


def recorded_by(light: Light) -> Q:
    """Day is from sunrise to sunset."""
    at_areas = (When(area=area, then=_sine_of_suns_height(*_place_of(area))) for area in Area.objects.all())
    compare = GreaterThan if light == "day" else LessThanOrEqual
    return Q(compare(Case(*at_areas, default=0.0), math.sin(SUNRISE)))


def _place_of(area: Area) -> tuple[float, float]:
    """With no coordinates, a place on the equator, whose day is from about 6:00 to 18:00 in winter time."""
    now = datetime.now(area.zone)
    offset, summer_time = now.utcoffset(), now.dst()
    assert offset is not None
    assert summer_time is not None
    return area.place or (0, 15 * (offset - summer_time).total_seconds() / 3600)


def _sine_of_suns_height(latitude: float, longitude: float) -> Any:
    """The almanac's short formula, in radians. It is good to about a minute."""
    days, north = DaysSince2000("recorded_at"), math.radians(latitude)
    along_ecliptic = 4.89495 + 0.017202792 * days + 0.03342 * Sin(6.24004 + 0.01720197 * days)
    sidereal = 4.894961 + math.radians(longitude) + 6.300388099 * days
    around = Cos(sidereal) * Cos(along_ecliptic) + math.cos(TILT) * Sin(sidereal) * Sin(along_ecliptic)
    return math.sin(north) * math.sin(TILT) * Sin(along_ecliptic) + math.cos(north) * around
