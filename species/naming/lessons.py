"""A small classifier that corrects the species model's scores by what operators have said.

It is a kernel logistic regression. Each lesson raises its own name and lowers the others, for animals that
look like it, and a little for those at the same camera, hour or visit. With no lessons, it changes nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from species.taxonomy.tree import Checklist, Taxon

NO_ANIMAL = Taxon("", "", "")
# These were chosen on half of the cameras of a public data set. See the figures.
LOOKS_WEIGHT, CAMERA_WEIGHT, HOUR_WEIGHT, VISIT_WEIGHT = 60.0, 0.5, 0.5, 2.0
REACH = 1.5  # a lesson fades over this many times the distance between two crops of one species
SAME_VISIT_S, DAY_S = 300, 86400
# The least chance that the model is taken to give a taught name, so that a lesson can overrule it.
LEAST_CHANCE = 2e-3


class Examples(NamedTuple):
    """Some animals' embeddings, and where and when each was seen. Each array has a row for each."""

    vectors: np.ndarray
    cameras: np.ndarray
    times_s: np.ndarray  # Unix times, or NaN where the camera's clock is in doubt


@dataclass(frozen=True)
class Learner:
    """`weights` has a row for each lesson, and a column for each of the taught taxa."""

    lessons: Examples
    taught: Sequence[Taxon]
    same_species: float  # the cosine that two crops of one species reach, with this model
    weights: np.ndarray

    @classmethod
    def trained(
        cls,
        lessons: Examples,
        scores: Sequence[Mapping[str, float]],
        answers: Sequence[Taxon],
        checklist: Checklist,
        same_species: float,
    ) -> "Learner":
        """An answer may be a group, such as "Fox". Then any of its members counts as right."""
        learner = cls(lessons, list(dict.fromkeys(answers)), same_species, np.zeros(0))
        names, members = learner._classes(checklist, scores)
        logits, is_right = (
            _logits(scores, names, members),
            members[[learner.taught.index(taxon) for taxon in answers]],
        )
        # In this basis the penalty is a plain sum of squares, and the fit takes few steps.
        kernel = learner._kernel(lessons) + 1e-2 * np.eye(len(answers), dtype=np.float32)
        features = scipy.linalg.cholesky(kernel, lower=True)

        def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(len(answers), -1).astype(np.float32)
            chances = scipy.special.softmax(logits + features @ weights @ members, axis=1)
            right = (chances * is_right).sum(axis=1, keepdims=True) + 1e-30
            gradient = features.T @ ((chances - chances * is_right / right) @ members.T) + weights
            return -np.log(right).sum() + (flat**2).sum() / 2, gradient.ravel().astype(float)

        start = np.zeros(len(answers) * len(learner.taught))
        fitted = scipy.optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-5).x
        weights = scipy.linalg.solve_triangular(features.T, fitted.reshape(len(answers), -1))
        return replace(learner, weights=weights.astype(np.float32))

    def chances(
        self, examples: Examples, scores: Sequence[Mapping[str, float]], checklist: Checklist
    ) -> list[dict[str, float]]:
        """By name, for each. What they lack of 1 is the chance that it is no animal."""
        names, members = self._classes(checklist, scores)
        logits = _logits(scores, names, members) + self._kernel(examples) @ self.weights @ members
        rows = scipy.special.softmax(logits, axis=1)[:, :-1].tolist()
        return [dict(zip(names, row, strict=False)) for row in rows]

    def checklist(self, own: Checklist) -> Checklist:
        """With the species that it has been taught, which the area need not list."""
        new = [taxon for taxon in self.taught if taxon.scientific_name and not own.has(taxon.name)]
        return own.with_candidates(new) if new else own

    def _classes(self, own: Checklist, scores: Sequence[Mapping[str, float]]) -> tuple[list[str], np.ndarray]:
        """The names to choose from, and which of them each taught taxon covers. The last is no animal."""
        checklist = self.checklist(own)
        names = [candidate.name for candidate in checklist.candidates()]
        names += sorted({name for own_scores in scores for name in own_scores if name in checklist})
        names += [taxon.name for taxon in self.taught if taxon.name and not checklist.has(taxon.name)]
        names = [*dict.fromkeys(names), NO_ANIMAL.name]
        covers = [[checklist.is_within(name, taxon.name) for name in names] for taxon in self.taught]
        return names, np.array(covers, np.float32)

    def _kernel(self, examples: Examples) -> np.ndarray:
        """How much each lesson has to say about each of these."""
        distance = np.maximum(0, 1 - examples.vectors @ self.lessons.vectors.T)
        looks = np.exp(-distance / (REACH * (1 - self.same_species)))
        apart_s = np.abs(examples.times_s[:, None] - self.lessons.times_s)
        hour = np.exp(2 * (np.cos(2 * np.pi * apart_s / DAY_S) - 1))
        when = np.nan_to_num(HOUR_WEIGHT * hour + VISIT_WEIGHT * np.exp(-apart_s / SAME_VISIT_S))
        where = (examples.cameras[:, None] == self.lessons.cameras) * (CAMERA_WEIGHT + when)
        return (LOOKS_WEIGHT * looks + where).astype(np.float32)


def _logits(scores: Sequence[Mapping[str, float]], names: Sequence[str], members: np.ndarray) -> np.ndarray:
    chances = np.array([[own.get(name, 0) for name in names] for own in scores], np.float32)
    chances[:, -1] = 1 - chances.sum(axis=1)
    least = (LEAST_CHANCE * members / members.sum(axis=1, keepdims=True)).max(axis=0)
    return np.log(np.maximum(chances, least + 1e-6))
