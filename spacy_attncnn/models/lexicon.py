"""Fill a WordEmbedding from word vectors, and look tokens up in it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from spacy.strings import get_string_id

from ..lazy import LazyModule
from ..nn.inputs import Words
from ..nn.words import WordEmbedding
from .tokens import Tokens
from .vectors import WordVectors, read_vectors

kernels = LazyModule(".kernels", __package__)

TYPICAL_VALUE = 0.35
"""Tables are scaled to this root mean square, so that one recipe suits them all."""


class Lexicon(NamedTuple):
    """A table on its way into a network: `words` maps each word to its row of `data`."""

    words: dict[str, int]
    data: np.ndarray

    @property
    def sizes(self) -> dict[str, int]:
        return {"keys": len(self.words), "rows": len(self.data), "vector_width": self.data.shape[1]}

    def fill(self, embedding: WordEmbedding) -> None:
        keys = np.array([get_string_id(word) for word in self.words], np.uint64).view(np.int64)
        order = keys.argsort()
        scales = np.abs(self.data).max(1, keepdims=True, initial=1e-9) / 127
        embedding.keys.copy_(torch.from_numpy(keys[order]))
        embedding.key_rows.copy_(torch.tensor(list(self.words.values()))[order])
        embedding.table.copy_(torch.from_numpy(np.rint(self.data / scales)))
        embedding.scales.copy_(torch.from_numpy(scales))


def make_lexicon(source: str | None, most: int, also: Iterable[str] = ()) -> Lexicon:
    """The `most` commonest vectors of `source` and those of `also`, after the unknown rows."""
    vectors = WordVectors([], np.empty(0, int), np.empty((0, 0), np.float32))
    if source:
        vectors = read_vectors(source).select(most, also)
        vectors.data[:] *= TYPICAL_VALUE / np.sqrt(np.square(vectors.data).mean())
    unknown = np.random.uniform(-0.1, 0.1, (1 + kernels.UNKNOWN_ROWS, vectors.data.shape[1]))
    unknown[0] = 0
    words = dict(zip(vectors.words, (vectors.rows + len(unknown)).tolist(), strict=True))
    return Lexicon(words, np.concatenate([unknown, vectors.data], dtype=np.float32))


def read_words(
    embedding: WordEmbedding,
    tokens: Tokens,
    chosen: np.ndarray,
    marks: np.ndarray,
    *,
    spell_known: bool = False,
) -> Words:
    """Look up the `chosen` tokens. Words that have a vector skip the hashed row of their own."""
    index, rows = embedding.index(), embedding.spelling_rows
    return Words(*kernels.find_words(tokens.table, chosen, marks, index, rows, spell_known))
