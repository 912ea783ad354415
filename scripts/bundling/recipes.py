"""What the student reads and how it is trained, without a teacher and with one."""

import random
from typing import NamedTuple

from . import written
from .sources import LABELLED


class Recipe(NamedTuple):
    sentences: int
    shares: dict[str, float]
    """of each 100 sentences, how many come from where"""
    words: int
    """in a batch"""
    rate: float
    decay: float
    dropout: float
    hidden_names: float
    swapped_types: float = 0.04
    """the share of names that get another type at random, as from another NER"""

    def course[Item](self, by_source: dict[str, list[Item]]) -> list[Item]:
        """In a random order. A small source is read many times."""
        joined = {"patterns": written.topics(), "labelled": LABELLED}
        rng, drawn = random.Random(0), []
        for part, share in self.shares.items():
            own = [item for name in joined.get(part, [part]) for item in by_source[name]]
            times, rest = divmod(round(self.sentences * share / 100), len(own))
            drawn += own * times + rng.sample(own, rest)
        rng.shuffle(drawn)
        return drawn


_SINGLE_PAIRS = {"wiki80": 2, "core": 0.6, "fire": 0.4}
UNTAUGHT = Recipe(
    sentences=1_400_000,
    shares={"patterns": 30, "labelled": 55, "knowledgenet": 7, "redocred": 5, **_SINGLE_PAIRS},
    words=2000,
    rate=0.005,
    decay=0.08,
    dropout=0.23,
    hidden_names=0.3,
)
TAUGHT = Recipe(
    sentences=5_000_000,
    shares={
        **{"new": 54, "patterns": 12, "labelled": 15, "knowledgenet": 4, "redocred": 3},
        **{"webtext": 4, "wikisplit": 3, "gap": 2, **_SINGLE_PAIRS},
    },
    words=8000,
    rate=0.006,
    decay=0.03,
    dropout=0.05,
    hidden_names=0.15,
)
