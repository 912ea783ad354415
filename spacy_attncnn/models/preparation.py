"""The thesis's preparation of a question, done to its token table so that the Doc is untouched."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from spacy.strings import get_string_id

from ..errors import InputError, needs_extra
from ..nn.words import WordEmbedding
from .tokens import ENT_IOB, ENT_TYPE, LOWER, ORTH, Tokens

MASK = "entity"
SHORTEST_CORRECTED, LONGEST_CORRECTED = 3, 24
_INSIDE = 1


def mask_entities(tokens: Tokens) -> np.ndarray:
    """Turn each entity into one placeholder. Gives the tokens that are left."""
    if any(len(doc) and not doc.has_annotation("ENT_IOB") for doc in tokens.docs):
        raise InputError("mask_entities needs an `ner` before the text categorizer.")
    _respell(tokens, tokens.table[:, ENT_TYPE] != 0, MASK)
    return np.flatnonzero(tokens.table[:, ENT_IOB] != _INSIDE)


def correct_spelling(tokens: Tokens, embedding: WordEmbedding) -> None:
    """Replace each lower-case word that has no vector by an English word one edit away."""
    keys = embedding.index()[0]
    if not len(keys) or tokens.docs[0].lang_ != "en":
        raise InputError("correct_spelling needs English, and word vectors to tell known words by.")
    lower = tokens.table[:, LOWER]
    unknown = (keys.take(keys.searchsorted(lower), mode="clip") != lower) & (
        tokens.table[:, ORTH] == lower
    )
    strings = tokens.docs[0].vocab.strings
    for token in np.flatnonzero(unknown):
        word = strings[int(lower[token].view(np.uint64))]
        if word.isalpha() and SHORTEST_CORRECTED <= len(word) <= LONGEST_CORRECTED:
            _respell(tokens, token, _speller()(word))


def _respell(tokens: Tokens, where: Any, word: str) -> None:
    forms = word, word[-3:], "x" * min(len(word), 4)
    text, *spelling = np.array(list(map(get_string_id, forms)), np.uint64).view(np.int64)
    tokens.table[where, ORTH] = tokens.table[where, LOWER] = text
    tokens.spelling[where] = spelling


@cache
def _speller() -> Callable[[str], str]:
    with needs_extra("questions", "Spelling correction"):
        from symspellpy import SymSpell, Verbosity
    speller = SymSpell(max_dictionary_edit_distance=1)
    speller.load_dictionary(str(files("symspellpy") / "frequency_dictionary_en_82_765.txt"), 0, 1)
    return lambda word: speller.lookup(word, Verbosity.TOP, include_unknown=True)[0].term
