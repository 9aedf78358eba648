import os
import re
import unicodedata
from datetime import date, datetime, time, timedelta
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import pydantic
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.text import slugify

from clips import folders
from clips.editing.tuning import Tuning
from clips.models.languages import ENGLISH, LANGUAGES
from clips.models.single_row import SingleRow

NAME_LENGTH = 100
LARGEST_OFFSET = timedelta(days=100 * 365)
LATITUDES = [MinValueValidator(-90), MaxValueValidator(90)]
LONGITUDES = [MinValueValidator(-180), MaxValueValidator(180)]


def validate_tuning(values: Any) -> None:
    try:
        Tuning.model_validate(values)
    except pydantic.ValidationError as error:
        problems = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()]
        raise ValidationError(problems) from error


def validate_time_zone(name: str) -> None:
    if name not in available_timezones():
        raise ValidationError("Give a time zone by its name, such as Europe/London or America/Chicago.")


def _loosely(name: str) -> str:
    """The same for “Back garden” and “back_garden”."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFC", name).casefold())


def machine_time_zone() -> str:
    return settings.TIME_ZONE


class SiteTuning(SingleRow):
    """The one row that holds the settings changed from their defaults, for every area."""

    overrides = models.JSONField(default=dict, blank=True, validators=[validate_tuning])

    class Meta:
        verbose_name = verbose_name_plural = "settings"
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_site_tuning")]

    def __str__(self) -> str:
        return "Settings for every area"

    def save(self, *args: Any, **kwargs: Any) -> None:
        validate_tuning(self.overrides)
        self.pk = 1
        super().save(*args, **kwargs)

    @classmethod
    def tuning(cls) -> Tuning:
        return Tuning.model_validate(cls.objects.values_list("overrides", flat=True).first() or {})


class AreaManager(models.Manager["Area"]):
    FIRST_NAME = "Home"

    def get_queryset(self) -> models.QuerySet["Area"]:
        return super().get_queryset().filter(is_standby=False)

    def default(self) -> "Area":
        return self.order_by("pk").first() or self.get_or_create(name=self.FIRST_NAME)[0]

    def inboxes(self, but: "Area | None" = None) -> folders.Folders:
        return {f"the inbox of {area}": area.inbox_path for area in self.all() if area != but}

    def named(self, name: str) -> "Area | None":
        # SQLite folds the case of ASCII only.
        return next((area for area in self.all() if area.name.casefold() == name.strip().casefold()), None)


class Area(models.Model):
    """One place. Change it through `clips.corrections.areas`, so that its clips follow."""

    class NewCards(models.TextChoices):
        ASK = "", "Wait for an operator"
        COPY = "copy", "Take every card, and leave its footage on it"
        WIPE = "wipe", "Take every card, and delete its videos once they are stored"

    name = models.CharField(max_length=NAME_LENGTH)
    time_zone = models.CharField(
        max_length=64,
        default=machine_time_zone,
        validators=[validate_time_zone],
        help_text="The zone that the cameras' clocks are set to.",
    )
    latitude = models.FloatField(null=True, blank=True, validators=LATITUDES)
    longitude = models.FloatField(null=True, blank=True, validators=LONGITUDES)
    inbox = models.CharField(
        max_length=1000,
        blank=True,
        unique=True,
        help_text="Files put in this folder are MOVED into the library. Each subfolder is a camera. "
        "Leave it empty to have one made.",
    )
    inbox_paused = models.BooleanField(default=False, editable=False)
    new_cards = models.CharField(
        max_length=4,
        blank=True,
        choices=NewCards,
        help_text="“Every card” means any stick or card that is plugged in, whatever is on it.",
    )
    wipes_photos = models.BooleanField(
        "delete photos too",
        default=False,
        help_text="If it deletes the videos from every card, delete the photos too, once they are stored.",
    )
    airs_photos = models.BooleanField(
        "show photos on the channel",
        default=True,
        help_text="Without this, photos and time-lapses stay off the channel. They can still be in "
        "highlights and films.",
    )
    language = models.CharField(
        max_length=5,
        choices=LANGUAGES,
        default=ENGLISH,
        blank=True,
        help_text="For species' names in captions and events. One with no translation stays in English.",
    )
    more_languages = models.JSONField(default=list, blank=True)
    species_list = models.TextField(
        blank=True,
        help_text="The species that may be seen here, one a line. A continent's name stands for "
        "its whole list. Leave it empty to go by the coordinates.",
    )
    always_allowed = models.TextField(
        blank=True, help_text="Species that may be heard here even if the range map says not."
    )
    never_aired = models.TextField(
        blank=True,
        help_text="Clips in which these species or groups are seen or heard stay off the channel, "
        "and out of highlights and films. So does one with a name such as “Bird” or “Animal”, "
        "which could be one of them, until you name its species.",
    )
    overrides = models.JSONField(default=dict, blank=True, validators=[validate_tuning])
    # It holds the settings for the channel's standby video while that is checked. Users never see it.
    is_standby = models.BooleanField(default=False, editable=False)

    objects = AreaManager()
    with_standby = models.Manager()  # noqa: DJ012  (ruff takes `objects` for a field)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="unique_area_name", violation_error_message="Another area has this name."
            ),
            models.CheckConstraint(
                condition=models.Q(latitude__isnull=True, longitude__isnull=True)
                | models.Q(latitude__isnull=False, longitude__isnull=False),
                name="both_coordinates_or_none",
                violation_error_message="Give both latitude and longitude, or neither.",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        validate_tuning(self.overrides)
        self.inbox = self.inbox or self._free_inbox()
        super().save(*args, **kwargs)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def languages(self) -> list[str]:
        """The area's own language comes first."""
        return list(dict.fromkeys([self.language, *self.more_languages]))

    @property
    def place(self) -> tuple[float, float] | None:
        return None if self.latitude is None or self.longitude is None else (self.latitude, self.longitude)

    @property
    def inbox_path(self) -> Path:
        """A relative inbox is inside the home, so that a home can be moved."""
        return settings.HOME / os.path.expanduser(self.inbox)  # noqa: PTH111  (this one never raises)

    def moment(self, when: date, time_of_day: time) -> datetime:
        moment = when if isinstance(when, datetime) else datetime.combine(when, time_of_day)
        return moment if moment.tzinfo else moment.replace(tzinfo=self.zone)

    def tuning(self) -> Tuning:
        return SiteTuning.tuning().overridden(self.overrides)

    def camera(self, name: str = "") -> "Camera":
        return self.find_camera(name) or self.cameras.get_or_create(name=Camera.tidy_name(name))[0]

    def find_camera(self, name: str) -> "Camera | None":
        """By its name, or by one that it had before. A new spelling must not escape the camera's blurs."""
        spellings = [name := Camera.tidy_name(name), unicodedata.normalize("NFD", name)]
        named = self.cameras.filter(name__in=spellings).order_by("pk").first()
        if exact := named or self.cameras.filter(former_names__name__in=spellings).first():
            return exact
        known = self.cameras.order_by("pk").values_list("pk", "name", "former_names__name")
        alike = (pk for pk, *names in known if _loosely(name) in map(_loosely, filter(None, names)))
        return self.cameras.filter(pk=next(alike, 0)).first()

    def clean(self) -> None:
        if Area.objects.named(self.name) not in (None, self) and not Area.objects.filter(
            pk=self.pk, name=self.name
        ):
            raise ValidationError({"name": "Another area has this name."})
        if self.new_cards and (other := Area.objects.exclude(pk=self.pk).exclude(new_cards="").first()):
            raise ValidationError(f"{other} already takes every card. Only one area can.")
        if self.inbox:
            self._check_inbox()

    def _check_inbox(self) -> None:
        if "://" in self.inbox or os.path.expanduser(self.inbox).startswith("~"):  # noqa: PTH111
            raise ValidationError(
                {"inbox": "Give the path of a folder on this machine. Mount a network share first."}
            )
        if any(path.is_file() for path in (self.inbox_path, *self.inbox_path.parents)):
            raise ValidationError({"inbox": "This is a file, not a folder."})
        # The watcher removes what it takes, so it must never be pointed at our own files or another inbox.
        others = folders.ours() | Area.objects.inboxes(but=self)
        if overlap := folders.overlap(self.inbox_path, others) or folders.danger_to(self.inbox_path):
            raise ValidationError({"inbox": f"This overlaps {overlap}."})

    def _free_inbox(self) -> str:
        stem = f"inbox/{slugify(self.name, allow_unicode=True) or 'area'}"
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(name for name in names if not Area.objects.exclude(pk=self.pk).filter(inbox=name))


class Position(NamedTuple):
    """Where a camera stood between two moves."""

    number: int  # how many moves came before
    place: tuple[float, float] | None
    is_its_areas: bool

    @property
    def suffix(self) -> str:
        """Tells it from the camera's other positions, in an id."""
        return f"-place-{self.number + 1}" if self.number else ""


class CameraManager(models.Manager["Camera"]):
    def get_queryset(self) -> models.QuerySet["Camera"]:
        return super().get_queryset().filter(area__is_standby=False)


class Camera(models.Model):
    class Standing(models.TextChoices):
        UNSEEN = "unseen", "None of its footage has been examined"
        IN_DOUBT = "in_doubt", "Its footage is held until an operator says which camera it is"
        KNOWN = "known"

    DEFAULT_NAME = "Camera"

    area = models.ForeignKey(Area, models.CASCADE, related_name="cameras")
    name = models.CharField(max_length=NAME_LENGTH)
    latitude = models.FloatField(null=True, blank=True, validators=LATITUDES)
    longitude = models.FloatField(null=True, blank=True, validators=LONGITUDES)
    notes = models.TextField(blank=True, max_length=5000)
    clock_offset = models.DurationField(
        default=timedelta,
        validators=[MinValueValidator(-LARGEST_OFFSET), MaxValueValidator(LARGEST_OFFSET)],
        help_text="Given to each new clip, while the camera's clock is known to be wrong.",
    )
    clock_right_at = models.DateTimeField(null=True, editable=False)  # also given to each new clip
    standing = models.CharField(max_length=10, choices=Standing, default=Standing.UNSEEN, editable=False)
    # The camera in whose folder its photos lie. Only their serial number tells the two apart.
    in_folder_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+", editable=False)
    # The cameras whose blurs and crop it has been given, since its folders were once taken for theirs.
    split_from = models.ManyToManyField("self", symmetrical=False, related_name="+", editable=False)
    masks_changed_at = models.DateTimeField(null=True, editable=False)
    # Something fixed in its view that keeps being taken for a person. See `clips.detection.false_people`.
    false_person_json = models.JSONField(null=True, editable=False)

    objects = CameraManager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["area", "name"], name="unique_camera_name")]

    def __str__(self) -> str:
        return self.name

    def position_at(self, moment: datetime) -> Position:
        number = sum(former.until <= moment for former in self.moves)
        stood = self.moves[number] if number < len(self.moves) else self
        if stood.latitude is None or stood.longitude is None:
            return Position(number, self.area.place, is_its_areas=True)
        return Position(number, (stood.latitude, stood.longitude), is_its_areas=False)

    @cached_property
    def moves(self) -> list[Any]:
        return list(self.former_places.all())

    @cached_property
    def others_in_its_folder(self) -> list["Camera"]:
        return list(Camera.objects.filter(in_folder_of=self))

    @classmethod
    def tidy_name(cls, name: str) -> str:
        """Macs and other machines spell “ö” in different bytes, and both are one name."""
        return unicodedata.normalize("NFC", name.strip())[:NAME_LENGTH] or cls.DEFAULT_NAME

    def note_changed_masks(self) -> None:
        """Call it when a mask is drawn or learned. For a while, retention then spares all its clips."""
        Camera.objects.filter(pk=self.pk).update(masks_changed_at=timezone.now())
