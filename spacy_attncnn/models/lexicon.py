"""Fill a WordEmbedding from word vectors, and look tokens up in it."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.strings import get_string_id

from .. import bundled
from ..lazy import LazyModule
from ..nn.words import WordEmbedding
from .tokens import Tokens
from .vectors import read_vectors

indexing = LazyModule(".indexing", __package__)

TYPICAL_VALUE = 0.35
"""Tables are scaled to this root mean square, so that one recipe suits them all."""


class Lexicon(NamedTuple):
    """A table on its way into a network. `words` maps a word, or its hash, to a row of `data`."""

    words: dict[Any, int]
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


def make_lexicon(source: str | list[str] | None, most: int, also: Collection[str] = ()) -> Lexicon:
    """The `most` commonest vectors and those of `also`, after the unknown rows.

    Several sources are set side by side.
    """
    sources = [source] if isinstance(source, str) else source or []
    tables = [_read(name, most, also) for name in sources if name]
    for table in tables:
        table.data[:] *= TYPICAL_VALUE / np.sqrt(np.square(table.data).mean())
    tables = tables or [Lexicon({}, np.empty((0, 0), np.float32))]
    words, data = _joined(tables) if len(tables) > 1 else tables[0]
    unknown = np.random.uniform(-0.1, 0.1, (1 + indexing.UNKNOWN_ROWS, data.shape[1]))
    unknown[0] = 0
    words = {word: row + len(unknown) for word, row in words.items()}
    return Lexicon(words, np.concatenate([unknown, data], dtype=np.float32))


def _read(source: str, most: int, also: Collection[str]) -> Lexicon:
    if source != "bundled":
        words, rows, data = read_vectors(source).select(most, also)
        return Lexicon(dict(zip(words, rows.tolist(), strict=True)), data)
    saved = bundled.word_table()
    first = 1 + indexing.UNKNOWN_ROWS
    keys, rows = saved["keys"].view(np.uint64), saved["key_rows"] - first
    data = saved["table"][first:] * saved["scales"][first:]
    return Lexicon(dict(zip(keys.tolist(), rows.tolist(), strict=True)), data)


def _joined(tables: Sequence[Lexicon]) -> Lexicon:
    """A word that a table lacks takes its lower case's vector from that table, or else zeros."""
    named = {get_string_id(word): word for table in tables for word in table.words}
    named |= {get_string_id(w): w for table in tables for w in table.words if isinstance(w, str)}
    lower = [get_string_id(w.lower()) if isinstance(w, str) else w for w in named.values()]
    columns = []
    for table in tables:
        row_of = {get_string_id(word): row for word, row in table.words.items()}
        columns.append(
            [row_of.get(key, row_of.get(low, -1)) for key, low in zip(named, lower, strict=True)]
        )
    used, rows = np.unique(np.array(columns), axis=1, return_inverse=True)
    blocks = [t.data[at] * (at >= 0)[:, None] for t, at in zip(tables, used, strict=True)]
    return Lexicon(dict(zip(named.values(), rows.ravel().tolist(), strict=True)), np.hstack(blocks))


def word_ids(embedding: WordEmbedding, tokens: Tokens, *, spell_known: bool = False) -> np.ndarray:
    """The embedding's input for each token. `spell_known` also hashes words that have a vector."""
    spelling = tokens.spelling if embedding.has_spelling else None
    index, rows = embedding.index(), embedding.spelling_rows
    return indexing.word_ids(tokens.table, index, spelling, rows, spell_known)
