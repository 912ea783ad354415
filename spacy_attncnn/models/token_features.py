"""The built-in token features: what the network knows of each token before it sees the others."""

import numpy as np
import torch
from torch import nn

from ..errors import InputError
from ..lazy import LazyModule
from ..nn import ops
from ..nn.ops import Array
from ..nn.parts import Sizes, TokenFeature
from ..nn.words import WordEmbedding
from .batches import Batch
from .lexicon import Lexicon, word_ids
from .parts import part
from .tokens import POS, POS_TAGS, TAG_ROWS

indexing = LazyModule(".indexing", __package__)


@part("attncnn.Words.v1", takes_numpy=True)
class Words(WordEmbedding, TokenFeature):
    """The word's vector, and a trained embedding of its spelling.

    By default there is spelling only where there are no vectors. Beside them, it memorises names.
    With `trained_width`, each word of the table also has a vector that training changes.
    """

    is_word = True

    def __init__(
        self, sizes: Sizes, *, spelling_width: int | None = None, trained_width: int = 0
    ) -> None:
        if spelling_width is None:
            spelling_width = 0 if sizes.vector_width else 96
        table = {"keys": sizes.keys, "rows": sizes.rows, "vector_width": sizes.vector_width}
        super().__init__(**table, spelling_width=spelling_width, trained_width=trained_width)

    def initialize(self, batch: Batch, lexicon: Lexicon) -> None:
        lexicon.fill(self)

    def read(self, batch: Batch) -> np.ndarray:
        return word_ids(self, batch.tokens)


class _Embedded(TokenFeature):
    """A trained vector for each of `count` values."""

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.width, self.vectors = width, nn.Parameter(torch.randn(count, width) * 0.3)

    def forward(self, ids: Array) -> Array:
        return ops.take(self.vectors, ids[:, 0])


@part("attncnn.Pos.v1", takes_numpy=True)
class Pos(_Embedded):
    """The coarse POS tag."""

    def __init__(self, sizes: Sizes, *, width: int = 16) -> None:
        super().__init__(POS_TAGS, width)

    def read(self, batch: Batch) -> np.ndarray:
        tags = batch.tokens.table[:, POS]
        if not tags.all():
            _require_tags(batch)
        return TAG_ROWS.take(tags)


@part("attncnn.TokenEntityType.v1", takes_numpy=True)
class TokenEntityType(_Embedded):
    """The type of the candidate entity that the token is in, if any."""

    def __init__(self, sizes: Sizes, *, width: int = 16) -> None:
        super().__init__(1 + sizes.types, width)

    def read(self, batch: Batch) -> np.ndarray:
        return indexing.token_types(len(batch.tokens.table), batch.candidates.spans, batch.types)


def _require_tags(batch: Batch) -> None:
    """A tagger may leave some tokens without a tag, but a Doc with pairs must have met one."""
    tokens, (spans, _, _, pairs) = batch.tokens, batch.candidates
    starts = spans[pairs[:, 0], 0]
    suspects = np.unique(tokens.doc_of(starts[tokens.table[starts, POS] == 0]))
    if not all(tokens.docs[number].has_annotation("POS") for number in suspects):
        raise InputError(
            "This Doc has no POS tags. Put a `tagger` and its `attribute_ruler`, or a "
            "`morphologizer`, before the relation component, or train with `init-config "
            "--tagger none`."
        )
