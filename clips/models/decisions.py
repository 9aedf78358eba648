"""What operators have decided. It is anchored to source time and place, so no re-run undoes it."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from clips.editing.boxes import WHOLE_FRAME
from clips.editing.corrections import Action, Correction
from clips.editing.spans import Span
from clips.editing.trails import Trail
from clips.json_values import from_json
from clips.models.footage import Clip


class DecisionQuerySet(models.QuerySet["Decision"]):
    def in_force(self) -> "DecisionQuerySet":
        return self.filter(replaced_by=None)

    def corrections(self) -> list[Correction]:
        """In the order that they were made. A verdict that replaces another takes that one's turn.

        Otherwise, correcting the name in a "Keep and name" would keep again what has been cut since.
        """
        by_turn: dict[int, Decision] = {}
        turns: dict[int | None, int] = {}
        for decision in self.order_by("pk"):
            turns[decision.pk] = turns.get(decision.replaces_id, decision.pk)
            by_turn[turns[decision.pk]] = decision
        return [decision.correction for decision in by_turn.values()]


class Decision(models.Model):
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="decisions")
    action = models.CharField(max_length=10, choices=[(action.value, action.value) for action in Action])
    source_start_s = models.FloatField()
    source_end_s = models.FloatField()
    trails = models.JSONField(default=list)
    heard_as = models.CharField(max_length=100, blank=True)
    name = models.CharField(max_length=100, blank=True)
    scientific_name = models.CharField(max_length=100, blank=True)
    # For a stretch that was kept and named while it showed no sighting.
    is_only_animal = models.BooleanField(default=False)
    # An earlier verdict on the same sighting. Undoing this one brings it back.
    replaces = models.OneToOneField("self", models.SET_NULL, null=True, related_name="replaced_by")
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)

    objects = DecisionQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        what = {
            Action.CUT: "Cut",
            Action.KEEP: "Pointed out an animal" if self._has_a_place else "Kept",
            Action.MUTE: "Replaced the sound",
            Action.PERSON: "Marked a person",
            Action.NO_PERSON: "Overruled a person",
            Action.NAME: f"Named {self.name}",
            Action.REJECT: "Rejected a call" if self.heard_as else "Not an animal",
        }[Action(self.action)]
        if photos := self.clip.photos:
            first, last = (
                photos.index_at(at_s) + 1 for at_s in (self.source_start_s, self.source_end_s - 0.01)
            )
            return f"{what}, photo {first}" if first == last else f"{what}, photos {first} to {last}"
        return f"{what}, {self.source_start_s:.1f} to {self.source_end_s:.1f} s"

    @property
    def _has_a_place(self) -> bool:
        return any(trail.points[0].box != WHOLE_FRAME for trail in self.correction.trails)

    @property
    def may_change_the_cut(self) -> bool:
        """Naming an animal that is in the clip already, or judging a call, changes only words."""
        is_in_the_clip = self.trails or self.replaces_id
        return not (self.heard_as or (self.action == Action.NAME and is_in_the_clip))

    @property
    def correction(self) -> Correction:
        return Correction(
            Action(self.action),
            Span(self.source_start_s, self.source_end_s),
            tuple(from_json(Trail, trail) for trail in self.trails),
            self.heard_as,
            self.name,
            self.scientific_name,
            self.pk,
            self.is_only_animal,
        )


class UnsavedSafeguard(models.Model):
    """A clip whose safeguards have changed, until `clips.publishing.safeguards` has written them down."""

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Of {self.clip}"
