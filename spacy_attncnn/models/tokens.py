"""A batch of Docs as one table of token attributes. No Token or Span is made."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from spacy import attrs, symbols
from spacy.tokens import Doc

ATTRIBUTES = [
    *(attrs.ORTH, attrs.POS, attrs.LOWER, attrs.SUFFIX, attrs.SHAPE, attrs.IS_SPACE),
    *(attrs.IDX, attrs.LENGTH, attrs.SENT_START, attrs.ENT_IOB, attrs.ENT_TYPE),
]
ORTH, POS, LOWER, SUFFIX, SHAPE, IS_SPACE = range(6)
IDX, LENGTH, SENT_START, ENT_IOB, ENT_TYPE = range(6, len(ATTRIBUTES))

# The paper's 15 coarse tags, from Universal Dependencies' 17. Row 0 takes all others.
_TAG_GROUPS = "ADJ ADP ADV AUX CCONJ,CONJ DET NOUN NUM PART PRON PROPN PUNCT,SYM SCONJ VERB"
TAG_ROWS = np.zeros(symbols.IDS["SPACE"] + 1, np.int64)
for _row, _group in enumerate(_TAG_GROUPS.split(), 1):
    TAG_ROWS[[symbols.IDS[name] for name in _group.split(",")]] = _row


class Tokens:
    """`table` is (tokens, attributes); Doc `i` has the rows `bounds[i]` to `bounds[i + 1]`."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        arrays = [doc.to_array(ATTRIBUTES) for doc in docs]
        self.bounds = np.array([0, *accumulate(map(len, arrays))])
        self.table = np.concatenate(arrays or [np.empty((0, len(ATTRIBUTES)), "u8")]).view(np.int64)

    def words(self) -> list[str]:
        """The distinct spellings."""
        return self.strings(np.unique(self.table[:, ORTH]))

    def strings(self, ids: np.ndarray) -> list[str]:
        """The strings that values of the table stand for."""
        strings = self.docs[0].vocab.strings
        return [strings[key] for key in ids.view(np.uint64).tolist()]

    def doc_of(self, tokens: np.ndarray) -> np.ndarray:
        return self.bounds.searchsorted(tokens, "right") - 1

    def characters(self, spans: np.ndarray) -> np.ndarray:
        """(n, 2) start and end tokens, as character offsets into their Docs."""
        edges = spans - (0, 1)
        characters = self.table[edges, IDX]
        characters[:, 1] += self.table[edges[:, 1], LENGTH]
        return characters
