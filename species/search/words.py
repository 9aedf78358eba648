"""Which names a typed word fits. Case, accents, punctuation and an English plural make no difference."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

FILLERS = frozenset(["a", "an", "and", "at", "by", "from", "in", "near", "of", "on", "the", "with"])
PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("mice", "mouse"), ("geese", "goose"))
# A shorter word is a part of too many others.
SHORTEST_PART = 4


def split(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("grey", "gray"))
    # Only the accents of European alphabets are dropped. Other scripts' marks are letters.
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f'\u2019]", "", letters))


def typed_in(text: str) -> list[str]:
    """The words that must all be found."""
    words = list(dict.fromkeys(split(text)))
    return [word for word in words if word not in FILLERS] or words


def forms_of(word: str) -> set[str]:
    return {word} | {word.removesuffix(many) + one for many, one in PLURALS if word.endswith(many)} - {""}


class Names:
    """Things by their ids, each with all that it is called."""

    def __init__(self, names: Mapping[int, Iterable[str]]) -> None:
        self._words = {pk: set(split(" ".join(own))) for pk, own in names.items()}

    def with_word(self, word: str) -> set[int]:
        forms = forms_of(word)
        return {pk for pk, own in self._words.items() if forms & own}

    def fitting(self, word: str) -> set[int]:
        """Failing a whole word, a part of one: “squir”, or the “fuchs” of “Rotfuchs”."""
        if (whole := self.with_word(word)) or (word.isascii() and len(word) < SHORTEST_PART):
            return whole
        return {pk for pk, own in self._words.items() if any(word in other for other in own)}
