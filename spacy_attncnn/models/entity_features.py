"""The built-in entity features, apart from the attention."""

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError, needs_extra
from ..nn import ops
from ..nn.ops import Array
from ..nn.parts import EntityFeature, Sizes, Text
from ..nn.words import WordEmbedding
from .batches import Batch
from .lexicon import Lexicon, word_ids
from .parts import part

HYPERNYMS = 4


@part("attncnn.EntityType.v1", takes_numpy=True)
class EntityType(EntityFeature):
    """A trained vector for the entity's type."""

    def __init__(self, sizes: Sizes, *, width: int = 16) -> None:
        super().__init__()
        self.width, self.vectors = width, nn.Parameter(torch.randn(sizes.types, width) * 0.3)

    def read(self, batch: Batch) -> np.ndarray:
        return batch.types

    def forward(self, text: Text, types: Array) -> Array:
        return ops.take(self.vectors, types)


@part("attncnn.EntityWords.v1", takes_numpy=True)
class EntityWords(EntityFeature):
    """The mean state of the entity's own tokens."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.width = sizes.states

    def forward(self, text: Text, values: None) -> Array:
        return text.entities


@part("attncnn.Lexical.v1")
class Lexical(EntityFeature):
    """The paper's lexical features: the states of the tokens just before and after the entity, and
    the mean vector of its last word's WordNet hypernyms. It keeps its own table of word vectors.
    """

    hypernyms: Tensor

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.width = 2 * sizes.states + sizes.vector_width
        table = {"keys": sizes.keys, "rows": sizes.rows, "vector_width": sizes.vector_width}
        self.words = WordEmbedding(**table, spelling_width=0)
        self.register_buffer("hypernyms", torch.zeros(sizes.rows, HYPERNYMS, dtype=torch.int32))

    def initialize(self, batch: Batch, lexicon: Lexicon) -> None:
        lexicon.fill(self.words)
        self.hypernyms.copy_(torch.from_numpy(hypernym_rows(lexicon)))

    def read(self, batch: Batch) -> np.ndarray:
        return word_ids(self.words, batch.tokens)[batch.candidates.spans[:, 1] - 1, 0]

    def forward(self, text: Text, last_words: Tensor) -> Tensor:
        layout = text.layout
        firsts = layout.member_token[layout.member_starts]
        lasts = layout.member_token[layout.member_starts.roll(-1) - 1]
        around = [
            text.states[text.rows(layout.neighbours[at])] * layout.inside[at][:, None]
            for at in ((firsts, 0), (lasts, 2))
        ]
        hypernyms = self.words.static(self.hypernyms[last_words].flatten())
        return torch.cat([*around, hypernyms.unflatten(0, (-1, HYPERNYMS)).mean(1)], 1)


def hypernym_rows(lexicon: Lexicon) -> np.ndarray:
    """For each row of the table, the rows of the nearest hypernyms of its commonest noun sense."""
    with needs_extra("vectors", "Training with lexical features"):
        from nltk.corpus import wordnet
    try:
        wordnet.ensure_loaded()
    except LookupError as error:
        raise InputError(
            "Lexical features need WordNet to train: python -m nltk.downloader wordnet omw-1.4"
        ) from error
    rows = np.zeros((len(lexicon.data), HYPERNYMS), np.int32)
    for word, row in lexicon.words.items():
        # A word that only the bundled table has is a hash, with no spelling to look up.
        chain = wordnet.synsets(word, "n")[:1] if isinstance(word, str) else []
        for level in range(HYPERNYMS):
            chain = chain and (chain[0].hypernyms() or chain[0].instance_hypernyms())
            if chain:
                name = min(chain).lemma_names()[0].split("_")[-1].lower()
                rows[row, level], chain = lexicon.words.get(name, 0), [min(chain)]
    return rows
