from django.db import models

from clips.editing.boxes import Box
from clips.editing.corrections import Masks
from clips.models.areas import Camera


class MaskQuerySet(models.QuerySet["Mask"]):
    def hiding(self) -> "MaskQuerySet":
        return self.filter(kind__in=[Mask.Kind.BLUR, Mask.Kind.CROP])

    def not_inherited(self) -> "MaskQuerySet":
        """Without those that a camera was given by one that it was split from."""
        same = {name: models.OuterRef(name) for name in ("kind", "left", "top", "right", "bottom")}
        split_from = Camera.split_from.through.objects.filter(
            from_camera=models.OuterRef(models.OuterRef("camera"))
        )
        return self.exclude(
            models.Exists(Mask.objects.filter(camera__in=split_from.values("to_camera"), **same))
        )

    def as_values(self) -> Masks:
        rows = list(self.defer("picture"))
        boxes = {kind: tuple(row.box for row in rows if row.kind == kind) for kind in Mask.Kind}
        return Masks(
            ignored=boxes[Mask.Kind.IGNORE],
            blurred=boxes[Mask.Kind.BLUR],
            crop=next(iter(boxes[Mask.Kind.CROP]), None),
            fixed_objects=frozenset(row.pk for row in rows if row.kind == Mask.Kind.FIXED_OBJECT),
            stumps=frozenset(row.pk for row in rows if row.kind == Mask.Kind.STUMP),
            stump_places=boxes[Mask.Kind.STUMP],
            nests=boxes[Mask.Kind.NO_STUMP],
        )


class Mask(models.Model):
    """A part of a camera's picture, in fractions of the upright, uncropped frame."""

    class Kind(models.TextChoices):
        IGNORE = "ignore", "Ignore animals"
        BLUR = "blur", "Blur"
        CROP = "crop", "Crop to"
        FIXED_OBJECT = "fixed", "Not a person"
        SUGGESTED = "suggested", "Perhaps no animal"
        STUMP = "stump", "No animal"
        NO_STUMP = "no_stump", "An animal, although it keeps still"

    DRAWN = (Kind.IGNORE, Kind.BLUR, Kind.CROP)

    camera = models.ForeignKey(Camera, models.CASCADE, related_name="masks")
    kind = models.CharField(max_length=10, choices=Kind)
    left = models.FloatField()
    top = models.FloatField()
    right = models.FloatField()
    bottom = models.FloatField()
    picture = models.BinaryField(
        blank=True, help_text="For a fixed object or stump: the whole frame, as a JPEG."
    )
    # For a suggested stump that version 0.1 learned, and ignored, without asking.
    was_ignored = models.BooleanField(default=False, editable=False)

    objects = MaskQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["camera"], condition=models.Q(kind="crop"), name="one_crop"),
            models.CheckConstraint(
                condition=models.Q(left__gte=0, top__gte=0, right__lte=1, bottom__lte=1)
                & models.Q(left__lt=models.F("right"), top__lt=models.F("bottom")),
                name="mask_within_the_frame",
            ),
        ]

    def __str__(self) -> str:
        return self.get_kind_display()

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, self.right, self.bottom)
