"""Add the mentions to a batch's entities."""

from functools import cache

import numpy as np
from spacy.strings import get_string_id

from ..lazy import LazyModule
from ..models.tokens import Tokens
from . import english

search = LazyModule(".search", __package__)

PRONOUN, NAME, DEMONYM = TYPES = "PRONOUN", "NAME", "NORP"
"""The entity types that mentions get. A capitalised adjective gets spaCy's type for demonyms."""
_SLOTS = 1024


def string_id(text: str) -> int:
    """As a table of tokens has it."""
    return int(np.uint64(get_string_id(text)).view(np.int64))


PRONOUN_ID = string_id(PRONOUN)
_TYPE_IDS = np.array(list(map(string_id, TYPES)))


def with_mentions(
    tokens: Tokens, spans: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Takes and gives the `spans` and `labels` of `Candidates`. The entities stay as they are."""
    for name in TYPES if len(tokens) else ():
        tokens[0].vocab.strings.add(name)
    return search.add_mentions(tokens.table, tokens.bounds, spans, labels, _words(), _TYPE_IDS)


@cache
def _words() -> np.ndarray:
    """The listed words, as `search.kind_of` reads them."""
    table = np.zeros((_SLOTS, 2), np.int64)
    for kind, words in (
        (search.PRONOUN_WORD, english.PRONOUNS),
        (search.UNTAGGED_PRONOUN_WORD, english.UNTAGGED_PRONOUNS),
        (search.ARTICLE_WORD, english.ARTICLES),
        (search.ORGANIZATION_WORD, english.ORGANIZATIONS),
        (search.TITLE_WORD, english.TITLES),
        (search.JOINER_WORD, english.JOINERS),
    ):
        for key in map(string_id, words):
            slot = key % _SLOTS
            while table[slot, 1]:
                slot = (slot + 1) % _SLOTS
            table[slot] = key, kind
    return table
